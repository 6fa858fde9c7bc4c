"""Answers many rows, so that each is paid for, stored and written exactly once."""

from __future__ import annotations

import contextlib
import json
import os
import threading
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rose._background import in_order
from rose._checks import whole_number
from rose._errors import BudgetError, ModelError
from rose._files.columns import Layout
from rose._files.inputs import Row, Source, describe_rows, rows_from
from rose._models.base import Usage
from rose._pipeline.rose import MAX_JOBS, Rose
from rose._pipeline.settings import Settings
from rose._runs.answering import Answering
from rose._runs.budget import Budget
from rose._runs.destination import Destination, key_of_row
from rose._runs.estimate import cost_of, priced
from rose._runs.opening import is_begun, open_destination, recorded_setup
from rose._runs.output import newer_field
from rose._runs.progress import Progress, Summary, describe_guard
from rose._runs.resuming import resumed


def run(
    reasoner: Rose,
    questions: Source,
    *,
    output: str | os.PathLike[str] | None = None,
    jobs: int = 1,
    max_total_tokens: int | None = None,
    prices: Sequence[float] | None = None,
    max_cost: float | None = None,
    retry_failed: bool = False,
    dry_run: bool = False,
    evidence: bool = False,
    progress: bool = True,
    **layout: Any,
) -> list[dict[str, Any]]:
    """Answer every question, as `rose run` does, and return a plain row for each.

    A question that fails gives a row with an `error` and no `answer`.

    Args:
        reasoner: A resumed run goes on with its recorded settings, wherever this names none.
        questions: A file, texts, mappings or a DataFrame. Other columns are carried along.
        output: Gets the rows: as CSV, TSV, XLSX or Parquet by its suffix, or else as JSON Lines.
            With it, the same call resumes.
        jobs: Questions in flight.
        max_total_tokens: Stop before the whole run, resumed parts included, exceeds this. That
            raises a `RoseError`, whose `rows` are those answered.
        prices: Of a million tokens: input and output, and maybe cached input and a cache write.
        max_cost: As `max_total_tokens`, in money.
        retry_failed: Ask again the questions that failed, and no others.
        dry_run: Only estimate the calls, the tokens and the cost, in one row.
        evidence: Add the exact prompt and every path.
        progress: Show it on standard error.
        layout: `question_column`, `choices_column`, `id_column`, `answer_type`, `format`,
            `encoding`, `no_header` and `sheet`, where rose cannot tell.
    """
    if not isinstance(reasoner, Rose):
        raise ValueError(f"reasoner must be a rose.Rose, not {type(reasoner).__name__}")
    budget = Budget(max_total_tokens, prices, max_cost)
    refuse_overwriting(output, questions, reasoner.pipeline.memory.store.address)
    begun = recorded_setup(output)
    settings = Settings.of(reasoner.named, begun.inherited(reasoner.named) if begun else None)
    read = rows_for(settings, questions, Layout.of(layout))
    plan = Run(read, jobs, budget, evidence, retry_failed, progress)
    if dry_run:
        return [plan.estimate(settings, len(reasoner.pool), output)]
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


def rows_for(settings: Settings, questions: Source, layout: Layout) -> list[Row]:
    """Reads the input. A row that cannot be asked is kept, to get an error of its own."""
    cuts = settings.task.reads_start_of_long_text
    return rows_from(questions, replace(layout, keeps_faulty_rows=True, cuts_long_text=cuts))


@dataclass(frozen=True)
class Run:
    rows: Sequence[Row]
    jobs: int
    budget: Budget
    evidence: bool
    retries_failed: bool = False
    shows_progress: bool = True

    def __post_init__(self) -> None:
        whole_number("jobs", self.jobs, most=MAX_JOBS)

    def estimate(
        self, settings: Settings, stored: int, output: str | os.PathLike[str] | None
    ) -> dict[str, Any]:
        """Estimates the rows that `output` does not hold yet. It writes nothing."""
        answered: set[str] = set()
        if is_begun(output):
            with open_destination(output) as destination:
                answered = destination.answered(self.rows)
        numbered = enumerate(self.rows)
        left = [r.question for n, r in numbered if not (r.fault or key_of_row(n, r) in answered)]
        return priced(cost_of(settings, left, stored + len(answered)), self.budget.prices)

    def records(
        self, reasoner: Rose, destination: Destination
    ) -> Generator[dict[str, Any], None, None]:
        """Yields each row's record once it is in the output, the earlier attempts' included."""
        rows, journal, budget, begun = (
            self.rows,
            destination.journal,
            self.budget,
            destination.begun,
        )
        evidence = self.evidence or bool(begun and begun.details["evidence"])
        keys = [key_of_row(number, row) for number, row in enumerate(rows)]
        answering = Answering(journal, evidence)

        def admitted() -> Iterator[int]:
            for number, key in enumerate(keys):
                if key not in answered and not budget.admit():
                    return
                yield number

        def line_of(number: int, abandoned: threading.Event) -> str:
            if keys[number] in answered:
                return journal.line(keys[number]) or ""
            try:
                line = answering.answer(keys[number], rows[number], pipeline, abandoned)
                budget.charge(_usage(line))
                return line
            except ModelError as error:
                raise ModelError(f"at {rows[number].place} of the input: {error}") from error
            finally:
                budget.release()

        def is_retried(key: str) -> bool:
            may_pass = answering.may_pass(key)
            is_wanted = may_pass or (may_pass is not None and self.retries_failed)
            return bool(is_wanted and newer_field(json.loads(journal.line(key) or ""), "error"))

        with contextlib.ExitStack() as stack:
            pipeline = stack.enter_context(resumed(reasoner, destination, evidence))
            answered = destination.answered(rows)
            written = stack.enter_context(destination.writing(keys, rows))
            store = pipeline.memory.store
            is_kept = store.address and pipeline.settings.learn and not store.is_empty()
            list(answering.restored(keys[written if is_kept else 0 :], pipeline))
            for key in answered:
                budget.charge(_usage(journal.line(key) or ""))
            if again := [key for key in keys if key in answered and is_retried(key)]:
                written = min(written, keys.index(again[0]))
                destination.rewind(keys[:written])
                journal.remove(again)
                answered -= set(again)
            progress = Progress(len(rows), len(answered), self.shows_progress)
            stack.callback(progress.close)
            progress.say(describe_rows(rows))
            summary = Summary(len(rows), len(answered), budget.prices)
            lines = in_order(line_of, admitted(), self.jobs)
            stack.callback(lines.close)
            try:
                for number, line in enumerate(lines):
                    if number >= written:
                        destination.write(line)
                    summary.add(record := json.loads(line))
                    if keys[number] not in answered:
                        progress.advance(record)
                    yield record
            except KeyboardInterrupt:
                progress.say(
                    f"{summary}; the same command resumes" if destination.path else f"{summary}"
                )
                raise
            probes = pipeline.memory.probes(pipeline.model.name)
        progress.say(f"{summary}{describe_guard(probes)}")
        if summary.done < len(rows):
            raise BudgetError(
                f"stopped after {summary.done} of {len(rows)} questions, as another would pass the "
                f"budget of {budget.reached()}: raise it to go on"
            )


def _usage(line: str) -> Usage:
    return Usage(**json.loads(line)["usage"])
