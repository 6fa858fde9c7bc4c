"""Answers many rows, so that each is paid for, stored and written exactly once."""

from __future__ import annotations

import contextlib
import json
import os
import threading
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rose._background import in_order
from rose._checks import whole_number
from rose._errors import BudgetError, ModelError
from rose._files.columns import Layout
from rose._files.inputs import Row, Source, describe_rows, rows_from
from rose._models.base import Usage
from rose._reasoning.rose import MAX_JOBS, Rose
from rose._runs.budget import Budget
from rose._runs.destination import Destination, key_of_row, open_destination
from rose._runs.progress import Progress, Summary, describe_guard
from rose._runs.resuming import resumed


def run(
    reasoner: Rose,
    questions: Source,
    *,
    output: str | os.PathLike[str] | None = None,
    jobs: int = 1,
    max_total_tokens: int | None = None,
    evidence: bool = False,
    progress: bool = True,
    **layout: Any,
) -> list[dict[str, Any]]:
    """Answer every question, as `rose run` does, and return a plain row for each.

    Args:
        reasoner: A resumed run goes on with its recorded settings, wherever this names none.
        questions: A file, texts, mappings or a DataFrame. Other columns are carried along.
        output: Gets the rows as JSON Lines. With it, the same call resumes.
        jobs: Questions in flight.
        max_total_tokens: Stop before the whole run, resumed parts included, exceeds this. That
            raises a `RoseError`, whose `rows` are those answered.
        evidence: Add the exact prompt and every path.
        progress: Show it on standard error.
        layout: `question_column`, `choices_column`, `id_column`, `answer_type`, `format`,
            `encoding`, `no_header` and `sheet`, where rose cannot tell.
    """
    if not isinstance(reasoner, Rose):
        raise ValueError(f"reasoner must be a rose.Rose, not {type(reasoner).__name__}")
    plan = Run(rows_from(questions, Layout.of(layout)), jobs, max_total_tokens, evidence, progress)
    refuse_overwriting(output, questions, reasoner.pool.address)
    with open_destination(output) as destination:
        rows: list[dict[str, Any]] = []
        try:
            rows.extend(plan.records(reasoner, destination))
        except BudgetError as error:
            error.rows = rows
            raise
        return rows


def refuse_overwriting(output: str | os.PathLike[str] | None, *others: object) -> None:
    files = [
        os.path.expanduser(f) for f in others if isinstance(f, (str, os.PathLike)) and f != "-"
    ]
    if output is not None and os.path.realpath(output) in map(os.path.realpath, files):
        raise ValueError("the output must not be the input or the pool")


@dataclass(frozen=True)
class Run:
    rows: Sequence[Row]
    jobs: int
    max_total_tokens: int | None
    evidence: bool
    shows_progress: bool = True

    def __post_init__(self) -> None:
        whole_number("jobs", self.jobs, most=MAX_JOBS)
        if self.max_total_tokens is not None:
            whole_number("max_total_tokens", self.max_total_tokens)

    def records(
        self, reasoner: Rose, destination: Destination
    ) -> Generator[dict[str, Any], None, None]:
        """Yield each row's record once it is in the output, the earlier attempts' included."""
        rows, journal, budget = self.rows, destination.journal, Budget(self.max_total_tokens)
        evidence = self.evidence or bool(destination.begun and destination.begun["evidence"])
        keys = [key_of_row(number, row) for number, row in enumerate(rows)]

        def admitted() -> Iterator[int]:
            for number, key in enumerate(keys):
                if key not in answered and not budget.admit():
                    return
                yield number

        def line_of(number: int, abandoned: threading.Event) -> str:
            if keys[number] in answered:
                return journal.line(keys[number]) or ""
            try:
                line = journal.answer(keys[number], rows[number], pipeline, evidence, abandoned)
                budget.charge(_tokens(line))
                return line
            except ModelError as error:
                raise ModelError(f"at {rows[number].place} of the input: {error}") from error
            finally:
                budget.release()

        with contextlib.ExitStack() as stack:
            pipeline = stack.enter_context(resumed(reasoner, destination, evidence))
            answered = destination.answered(rows)
            written = stack.enter_context(destination.writing(keys))
            has_them = pipeline.pool.address and len(pipeline.pool) and pipeline.settings.learn
            journal.restore(keys[written if has_them else 0 :], pipeline)
            for key in answered:
                budget.charge(_tokens(journal.line(key) or ""))
            progress = Progress(len(rows), len(answered), self.shows_progress)
            stack.callback(progress.close)
            progress.say(describe_rows(rows))
            summary = Summary(len(rows), len(answered))
            lines = stack.enter_context(
                contextlib.closing(in_order(line_of, admitted(), self.jobs))
            )
            try:
                for number, line in enumerate(lines):
                    if number >= written:
                        destination.write(line)
                    summary.add(record := json.loads(line))
                    if keys[number] not in answered:
                        progress.advance(record)
                    yield record
            except KeyboardInterrupt:
                progress.say(f"{summary}{'; the same command resumes' * bool(destination.path)}")
                raise
            probes = pipeline.pool.probes(pipeline.model.name)
        progress.say(f"{summary}{describe_guard(probes)}")
        if summary.done < len(rows):
            raise BudgetError(
                f"stopped after {summary.done} of {len(rows)} questions, as another would pass the "
                f"budget of {self.max_total_tokens:,} tokens: raise it to go on"
            )


def _tokens(line: str) -> int:
    return Usage(**json.loads(line)["usage"]).total_tokens
