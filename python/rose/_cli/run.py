"""Answer a file of questions, and write one JSON object a line."""

from __future__ import annotations

import argparse
import contextlib
import os
import sys
from pathlib import Path
from typing import Any

from rose._checks import whole_number
from rose._cli.options import add_shared_arguments, method_settings, open_rose
from rose._cli.terminal import Progress, say
from rose._errors import InputError
from rose._models.local.model import DEFAULT_MODEL
from rose._reasoning.rose import MAX_JOBS
from rose._runs.budget import Budget
from rose._runs.inputs import Layout, Row, read_rows
from rose._runs.records import FORMATS
from rose._runs.resume import Destination, open_output
from rose._runs.run import Run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", help="text, JSON Lines, JSON, CSV or TSV; - for standard input")
    add("--output", type=Path, metavar="FILE", help="write here, and resume if stopped")
    add("--jobs", type=int, default=1, metavar="N", help="questions in flight (default 1)")
    add("--max-total-tokens", type=int, metavar="N", help="stop before the whole run exceeds this")
    add("--evidence", action="store_true", help="add the exact prompt and every path")

    add = parser.add_argument_group("the file, where rose cannot tell").add_argument
    add("--format", choices=FORMATS)
    add("--encoding", help="such as cp1252 (default: Unicode)")
    repeatable: dict[str, Any] = {"action": "append", "default": [], "metavar": "NAME"}
    add("--question-column", **repeatable, help="repeat it to join several")
    add("--choices-column", **repeatable, help="repeat it for one column a choice")
    add("--id-column", metavar="NAME")
    add_shared_arguments(parser)


def execute(arguments: argparse.Namespace) -> None:
    jobs, limit = whole_number("--jobs", arguments.jobs, most=MAX_JOBS), arguments.max_total_tokens
    budget = Budget(None if limit is None else whole_number("--max-total-tokens", limit))
    rows = _read(arguments)
    with contextlib.ExitStack() as stack:
        destination = stack.enter_context(_open_destination(arguments, rows))
        if destination.answered:
            say(f"Resuming: {len(destination.answered)} of {len(rows)} are answered already.")
        reasoner = stack.enter_context(open_rose(arguments))
        run = Run(reasoner._pipeline, rows, destination, budget, arguments.evidence)
        progress = stack.enter_context(contextlib.closing(Progress(len(rows), destination.written)))
        try:
            for record in stack.enter_context(contextlib.closing(run.records(jobs))):
                progress.advance(record)
        except KeyboardInterrupt:
            say(progress.summary() + ("; the same command resumes" if destination.journal else ""))
            raise
    if progress.done < len(rows):
        say(f"Stopped: another question would pass the budget of {limit:,} (--max-total-tokens).")
    say(progress.summary())


def _read(arguments: argparse.Namespace) -> list[Row]:
    layout = Layout(
        arguments.format,
        arguments.encoding,
        arguments.question_column,
        arguments.choices_column,
        arguments.id_column,
        arguments.answer_type,
    )
    if arguments.file == "-":
        return read_rows(sys.stdin.buffer.read(), "standard input", layout)
    try:
        return read_rows(Path(arguments.file).read_bytes(), arguments.file, layout)
    except OSError as error:
        raise InputError(f"cannot read {arguments.file}: {error.strerror}") from None


def _open_destination(
    arguments: argparse.Namespace, rows: list[Row]
) -> contextlib.AbstractContextManager[Destination]:
    output, settings = arguments.output, method_settings(arguments)
    if output is None or str(output) == "-":
        return contextlib.nullcontext(Destination(sys.stdout.buffer))
    target = os.path.realpath(output)
    pool = arguments.pool and os.path.realpath(os.path.expanduser(arguments.pool))
    if target in (pool, os.path.realpath(arguments.file)):
        raise ValueError("--output must not be the input or the pool")
    # What decides the answers. The server's address, the jobs and the budget may change freely.
    settings |= {
        "model": arguments.model or DEFAULT_MODEL,
        "pool": pool and os.path.relpath(pool, os.path.dirname(target)),
    }
    for name in ("embedder", "quantization", "context", "chat_turns", "evidence"):
        settings[name] = getattr(arguments, name)
    return open_output(output, rows, settings)
