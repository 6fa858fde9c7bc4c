"""Answer a file of questions, and write one JSON object a line."""

from __future__ import annotations

import argparse
import contextlib
import os
import sys
from pathlib import Path

from rose._checks import whole_number
from rose._cli.opening import examples_from, open_rose
from rose._cli.options import add_layout_arguments, add_rose_arguments, given_settings, layout_from
from rose._cli.terminal import Progress, say
from rose._files.inputs import Row, read_file
from rose._models.embedders import DEFAULT_EMBEDDER
from rose._models.local.model import DEFAULT_MODEL
from rose._pool.location import is_url, open_store
from rose._reasoning.rose import MAX_JOBS
from rose._reasoning.settings import Settings
from rose._runs.budget import Budget
from rose._runs.resume import Destination, open_output
from rose._runs.run import Run
from rose._seeds import derive_seed

_ALWAYS_RECORDED = ("k", "paths", "temperature", "lam", "seed", "max_tokens")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", help="text, JSON Lines, JSON, CSV or TSV; - for standard input")
    add("--output", type=Path, metavar="FILE", help="write here, and resume if stopped")
    add("--jobs", type=int, default=1, metavar="N", help="questions in flight (default 1)")
    add("--max-total-tokens", type=int, metavar="N", help="stop before the whole run exceeds this")
    add("--evidence", action="store_true", help="add the exact prompt and every path")
    add_layout_arguments(parser)
    add_rose_arguments(parser)


def execute(arguments: argparse.Namespace) -> None:
    jobs, limit = whole_number("--jobs", arguments.jobs, most=MAX_JOBS), arguments.max_total_tokens
    budget = Budget(None if limit is None else whole_number("--max-total-tokens", limit))
    rows = read_file(arguments.file, layout_from(arguments))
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


def _open_destination(
    arguments: argparse.Namespace, rows: list[Row]
) -> contextlib.AbstractContextManager[Destination]:
    output, settings = arguments.output, Settings(**given_settings(arguments))
    if output is None or str(output) == "-":
        return contextlib.nullcontext(Destination(sys.stdout.buffer))
    target, pool = os.path.realpath(output), arguments.pool
    if is_url(pool):
        with contextlib.closing(open_store(pool, settings.learn)) as store:
            pool = store.name  # which holds no password
    elif pool:
        pool = os.path.relpath(os.path.realpath(os.path.expanduser(pool)), os.path.dirname(target))
    if pool == os.path.basename(target) or target == os.path.realpath(arguments.file):
        raise ValueError("--output must not be the input or the pool")
    # What decides the answers. The server's address, the jobs and the budget may change freely.
    decisive = {name: getattr(settings, name) for name in _ALWAYS_RECORDED} | settings.changes()
    decisive |= {
        "model": arguments.model or DEFAULT_MODEL,
        "embedder": arguments.embedder or DEFAULT_EMBEDDER,
        "pool": pool,
        "examples": arguments.examples and derive_seed(examples_from(arguments)),
    }
    for name in ("quantization", "context", "chat_turns", "evidence", "verify"):
        decisive[name] = getattr(arguments, name)
    return open_output(output, rows, decisive)
