"""Answers many rows, so that each is paid for, stored and written exactly once."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from rose._checks import count_or_share, whole_number
from rose._files.columns import Layout
from rose._files.inputs import Row, Source, describe_rows, is_frame, rows_from
from rose._journal.output import was_asked
from rose._models.local.model import LocalModel
from rose._pipeline.pipeline import Pipeline
from rose._pipeline.rose import MAX_JOBS, Rose
from rose._pipeline.settings import Settings
from rose._pool.store import Store
from rose._runs.attempt import Attempt
from rose._runs.budget import Budget
from rose._runs.destination import Destination, key_of_row
from rose._runs.estimate import cost_of, priced
from rose._runs.frames import with_answers
from rose._runs.opening import is_begun, open_destination, recorded_setup
from rose._runs.progress import Progress, Summary, describe_guard
from rose._runs.resuming import folder_of, resumed

_NEXT_STEP = "Next, `rose review` on this pool improves the labels, and `rose report` scores them."


def run(
    reasoner: Rose,
    questions: Source,
    *,
    output: str | os.PathLike[str] | None = None,
    jobs: int = 1,
    max_calls: float | None = None,
    max_total_tokens: int | None = None,
    prices: Sequence[float] | None = None,
    max_cost: float | None = None,
    retry_failed: bool = False,
    dry_run: bool = False,
    evidence: bool = False,
    as_frame: bool = False,
    progress: bool = True,
    **layout: Any,
) -> Any:
    """Answer every question, as `rose run` does, and return a plain row for each.

    A question that fails gives a row with an `error` and no `answer`.

    Args:
        reasoner: A resumed run goes on with its recorded settings, wherever this names none.
        questions: A file, texts, mappings or a DataFrame. Other columns are carried along.
        output: Gets the rows: as CSV, TSV, XLSX or Parquet by its suffix, or else as JSON Lines.
            With it, the same call resumes.
        jobs: Questions in flight.
        max_calls: With labels, the most rows that the model sees: a count, or as a float a share.
            The memory labels the others.
        max_total_tokens: Stop before the whole run, resumed parts included, exceeds this. That
            raises a `RoseError`, whose `rows` are those answered.
        prices: Of a million tokens: input and output, and maybe cached input and a cache write.
        max_cost: As `max_total_tokens`, in money.
        retry_failed: Ask again the questions that failed, and no others.
        dry_run: Only estimate the calls, the tokens and the cost, in one row.
        evidence: Add the exact prompt and every path.
        as_frame: Return a copy of the DataFrame `questions` with rose's columns, in place of rows.
        progress: Show it on standard error.
        layout: `question_column`, `choices_column`, `id_column`, `answer_type`, `format`,
            `encoding`, `no_header` and `sheet`, where rose cannot tell.
    """
    if not isinstance(reasoner, Rose):
        raise ValueError(f"reasoner must be a rose.Rose, not {type(reasoner).__name__}")
    if as_frame and not is_frame(questions):
        raise ValueError(f"as_frame needs a DataFrame, not {type(questions).__name__}")
    budget = Budget(max_total_tokens, prices, max_cost)
    refuse_overwriting(output, questions, reasoner.pipeline.memory.store.address)
    begun = recorded_setup(output)
    settings = Settings.of(reasoner.named, begun.inherited(reasoner.named) if begun else None)
    source = (questions, Layout.of(layout))
    plan = Run(
        rows_for(settings, *source),
        source,
        jobs,
        budget,
        evidence,
        retry_failed,
        max_calls,
        progress,
    )
    if dry_run:
        is_local = isinstance(reasoner.model, LocalModel)
        return [plan.estimate(settings, reasoner.pipeline.memory.store, is_local, output)]
    with open_destination(output) as destination:
        records = plan.records(reasoner, destination)
    return with_answers(questions, records) if as_frame else records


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
    source: tuple[Source, Layout]
    jobs: int
    budget: Budget
    evidence: bool
    retries_failed: bool = False
    max_calls: float | None = None
    shows_progress: bool = True

    def __post_init__(self) -> None:
        whole_number("jobs", self.jobs, most=MAX_JOBS)
        if self.max_calls is not None:
            object.__setattr__(self, "max_calls", count_or_share("max_calls", self.max_calls))

    def estimate(
        self,
        settings: Settings,
        store: Store,
        is_local: bool,
        output: str | os.PathLike[str] | None,
    ) -> dict[str, Any]:
        """Estimates the rows that `output` does not hold yet. It writes nothing."""
        answered, most_calls = set[str](), self.most_calls(settings, None)
        if is_begun(output):
            with open_destination(output) as destination:
                answered = destination.answered(self.rows)
                most_calls = self.most_calls(settings, destination)
                if most_calls is not None:  # the rows left to the memory may yet be asked
                    answered = {key for key in answered if _was_asked(destination, key)}
                    most_calls = max(most_calls - len(answered), 0)
        numbered = enumerate(self.rows)
        left = [r.question for n, r in numbered if not (r.fault or key_of_row(n, r) in answered)]
        stored, counts = store.read(lambda: (store.count(), store.verified_counts()))
        verified = sum(count for *_, count in counts)
        cost = cost_of(settings, left, stored + len(answered), most_calls, verified, is_local)
        return priced(cost, self.budget.prices)

    def records(self, reasoner: Rose, destination: Destination) -> list[dict[str, Any]]:
        """Gives each row's record once all are in the output, the earlier attempts' included."""
        begun, total = destination.begun, len(self.rows)
        evidence = self.evidence or bool(begun and begun.details["evidence"])
        with (
            resumed(reasoner, destination, evidence) as pipeline,
            contextlib.closing(Progress(self.shows_progress)) as progress,
            Attempt(self.rows, destination, self.budget, progress, self.jobs, evidence) as attempt,
        ):
            most_calls = self.most_calls(pipeline.settings, destination)
            if self.max_calls is not None:
                destination.journal.put("notes", "max_calls", self.max_calls)
            attempt.take_up(pipeline, self.retries_failed)
            summary = Summary(total, len(attempt.answered), self.budget.prices)
            progress.begin(total, len(attempt.answered), most_calls)
            progress.say(describe_rows(self.rows))
            try:
                notes = self._answer(attempt, pipeline, most_calls, destination)
            except KeyboardInterrupt:
                so_far = summary.of(attempt.records())
                progress.say(f"{so_far}; the same command resumes" if destination.path else so_far)
                raise
            notes += describe_guard(pipeline.memory.probes(pipeline.model.name))
        records = attempt.records()  # only now, so that they and the sheet are not both in memory
        progress.say("\n".join([summary.of(records), *notes]))
        if len(records) < total:
            raise self.budget.refusal(f"after {len(records)} of {total} questions", records)
        return records

    def most_calls(self, settings: Settings, destination: Destination | None) -> int | None:
        """Turns `max_calls`, or else the value that the run has recorded, into a count."""
        limit = self.max_calls
        if limit is None and destination:
            limit = destination.journal.get("notes", "max_calls")
        if limit is not None and settings.sheet_labeller is None:
            raise ValueError("max_calls needs labels, and a method that uses the pool")
        # Through its decimal digits, since 0.29 * 100 falls just short of 29.
        return int(Decimal(str(limit)) * len(self.rows)) if isinstance(limit, float) else limit

    def _answer(
        self, attempt: Attempt, pipeline: Pipeline, most_calls: int | None, destination: Destination
    ) -> list[str]:
        """Answers and writes the rows, and gives the notes that close the run."""
        labeller, notes = pipeline.settings.sheet_labeller, list[str]()
        if labeller is None or all(row.fault for row in self.rows):
            attempt.write()
            attempt.ask(range(len(self.rows)), pipeline)
            return notes
        # SciPy takes a while to import, which only a labelling task should pay.
        from rose._runs.whole_sheet import SheetRun

        sheet = SheetRun(attempt, pipeline, labeller)
        # A pipe cannot be rewritten, so it gets its lines once they are final.
        if sheet.ask(most_calls, writes=destination.path is not None):
            notes = sheet.decide()
            if pipeline.settings.learn and pipeline.memory.store.address:
                notes.append(_NEXT_STEP)
            if pipeline.settings.learn and destination.path:
                pipeline.memory.note_sheet(sheet.task_record, destination.path)
                destination.journal.put("notes", "input", self._input_from(destination.path))
        attempt.write()
        return notes

    def _input_from(self, output: Path) -> dict[str, Any] | None:
        """Says how to read the input again, if it is a file."""
        file, layout = self.source
        if not (isinstance(file, (str, os.PathLike)) and os.path.isfile(file)):
            return None
        name = os.path.relpath(os.path.realpath(file), folder_of(output))
        return {"file": name, "layout": asdict(layout)}


def _was_asked(destination: Destination, key: str) -> bool:
    return was_asked(json.loads(destination.journal.line(key) or ""))
