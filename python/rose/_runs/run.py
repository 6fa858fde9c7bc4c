"""Answers many rows, so that each is paid for, stored and written exactly once."""

from __future__ import annotations

import contextlib
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from rose._checks import count_or_share, true_or_false, whole_number
from rose._errors import InputError
from rose._files.atomic import path_from
from rose._files.columns import Layout
from rose._files.inputs import (
    Row,
    Source,
    describe_rows,
    is_frame,
    other_column,
    refuse_unseen_passage,
    rows_from,
)
from rose._journal.results import RowResult
from rose._models.local.model import LocalModel
from rose._models.sampling import SAMPLING_NAMES
from rose._pipeline.pipeline import Pipeline
from rose._pipeline.rose import MAX_JOBS, Rose
from rose._pipeline.settings import Settings
from rose._pool.store import Store
from rose._prices import Prices, money
from rose._runs.budget import Budget
from rose._runs.collector import collector_paused
from rose._runs.estimate import SECOND_LOOK_SHARE, cost_of, priced, second_opinions
from rose._runs.loop import Loop
from rose._runs.output import is_begun, keys_of, open_output
from rose._runs.progress import Progress, describe_guard, describe_renamed
from rose._runs.resuming import folder_of, resumed
from rose._runs.tables import with_answers

_ASKED_AGAIN_FOR = ("instructions", "labels", "none_label", "explain", "paths", *SAMPLING_NAMES)
_NEXT_STEP = "Next, `rose review` on this pool improves the labels, and `rose report` scores them."


def run(
    reasoner: Rose,
    questions: Source,
    *,
    output: str | os.PathLike[str] | None = None,
    jobs: int = 1,
    max_calls: float | None = None,
    second_look: bool = False,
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
        second_look: With labels, ask the model again about the most doubtful rows, up to 15%.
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
    store, budget = reasoner.pipeline.memory.store, Budget(max_total_tokens, prices, max_cost)
    options = Options(budget, jobs, max_calls, retry_failed, evidence, second_look, progress)
    job = Run(reasoner.named, store.address, questions, Layout.of(layout), output, options)
    if dry_run:
        return [job.estimate(store, isinstance(reasoner.model, LocalModel))]
    results = job.finish(reasoner)
    return with_answers(questions, job.rows, results) if as_frame else job.records()


def refuse_overwriting(output: str | os.PathLike[str] | None, *others: object) -> None:
    files = [
        os.path.expanduser(f) for f in others if isinstance(f, (str, os.PathLike)) and f != "-"
    ]
    if output is not None and os.path.realpath(output) in map(os.path.realpath, files):
        raise ValueError("the output must not be the input or the pool")


def rows_for(settings: Settings, questions: Source, layout: Layout) -> list[Row]:
    """Reads the input. A row that cannot be asked is kept, to get an error of its own."""
    return rows_from(questions, replace(settings.task.layout(layout), keeps_faulty_rows=True))


@dataclass(frozen=True)
class Options:
    """Says how a run goes about its work. `run` explains each."""

    budget: Budget
    jobs: int
    max_calls: float | None
    retry_failed: bool
    evidence: bool
    second_look: bool
    progress: bool = True


class Run:
    """Making one reads and checks the input. It needs no model, and creates no file."""

    @collector_paused()
    def __init__(
        self,
        named: Mapping[str, Any],
        pool: str | None,
        questions: Source,
        layout: Layout,
        output: str | os.PathLike[str] | None,
        options: Options,
    ) -> None:
        refuse_overwriting(output, questions, pool)
        self._questions, self._layout, self._target = questions, layout, output
        self._options, self._jobs = options, whole_number("jobs", options.jobs, most=MAX_JOBS)
        with open_output(output if is_begun(output) else None) as earlier:
            inherited = earlier.begun.inherited(named) if earlier.begun else None
            self.settings = Settings.of(named, inherited)
            self.rows = rows_for(self.settings, questions, layout)
            self._keys, self._begun = keys_of(self.rows), earlier.begun
            self._answered = earlier.answered(self.rows, self._keys)
            self._max_calls = earlier.journal.get("notes", "max_calls")
        if not self._answered:
            refuse_unseen_passage(self.rows, layout)
        self._refuse_callers()
        if options.max_calls is not None:
            self._max_calls = count_or_share("max_calls", options.max_calls)
        if self._max_calls is not None and self.settings.sheet_labeller is None:
            raise ValueError("max_calls needs labels, and a method that uses the pool")
        settings, strong = self.settings, self.settings.strong
        is_one_call = settings.sheet_labeller and settings.is_one_call
        if true_or_false("second_look", options.second_look) and not is_one_call:
            raise ValueError(
                "second_look needs labels, the pool and one call a row: no paths or explain"
            )
        if strong and options.budget.prices and strong.prices is None:
            raise ValueError("prices are the first model's: give strong_prices too")

    @property
    def needs_model(self) -> bool:
        is_unfinished = self._most_calls != 0 and len(self._answered) < len(self.rows)
        return is_unfinished or self._options.second_look

    def estimate(self, store: Store, is_local: bool) -> dict[str, Any]:
        """Estimates the rows that the output does not hold yet. It writes nothing."""
        done, most_calls = self._answered, self._most_calls
        recorded, now = self._begun.inherited({}) if self._begun else {}, self.settings.values()
        if any(now[name] != recorded.get(name, now[name]) for name in _ASKED_AGAIN_FOR):
            done = set()  # at most: only the run can tell which rows a new label could affect
        if done and most_calls is not None:  # the rows left to the memory may yet be asked
            with open_output(self._target) as output:
                done = {n for n, result in output.earlier_results().items() if result.was_asked}
            most_calls = max(most_calls - len(done), 0)
        left = [row.question for n, row in enumerate(self.rows) if not (row.fault or n in done)]
        stored, counts = store.read(lambda: (store.count(), store.verified_counts()))
        verified = sum(count for *_, count in counts)
        cost = cost_of(self.settings, left, stored + len(done), most_calls, verified, is_local)
        # A sheet's second opinions are drawn from all its rows, the answered ones too.
        sheet = [row.question for row in self.rows if not row.fault]
        doubted = sheet if self.settings.sheet_labeller else left
        if self._options.second_look:
            cost += second_opinions(
                self.settings, sheet, SECOND_LOOK_SHARE, is_local, looks_again=True
            )
        estimate = Counter(priced(cost, self._options.budget.prices))
        if strong := self.settings.strong:
            cost = second_opinions(self.settings, doubted, strong.share, is_local=False)
            estimate.update(priced(cost, Prices.of(strong.prices)))
        return dict(estimate)

    def finish(self, reasoner: Rose) -> list[RowResult]:
        """Gives each row's result once all are in the output, the earlier attempts' included."""
        options, budget, total = self._options, self._options.budget, len(self.rows)
        with open_output(self._target) as self._output:
            output = self._output
            output.has_prompts |= options.evidence
            with (
                resumed(reasoner, output, output.has_prompts) as pipeline,
                contextlib.closing(Progress(options.progress)) as progress,
                Loop(self.rows, self._keys, output, budget, progress, self._jobs) as loop,
            ):
                output.journal.put("notes", "max_calls", self._max_calls)
                loop.take_up(pipeline, options.retry_failed)
                progress.begin(total, len(loop.results), self._most_calls)
                progress.say(describe_rows(self.rows))
                try:
                    notes = self._answer(loop, pipeline, output.path)
                    loop.write()
                except KeyboardInterrupt:
                    so_far = progress.summary(loop.results.values(), budget.prices)
                    progress.say(f"{so_far}; the same command resumes" if output.path else so_far)
                    raise
                notes += describe_guard(pipeline.memory.probes(pipeline.model.name))
                notes += describe_renamed({name for row in self.rows for name in row.others})
        self._answered = set(loop.results)
        progress.say("\n".join([progress.summary(loop.results.values(), budget.prices), *notes]))
        if len(loop.results) < total or loop.is_over_budget:
            raise budget.refusal(f"after {len(loop.results)} of {total} questions", self.records())
        return [loop.results[number] for number in range(total)]

    @collector_paused()
    def records(self) -> list[dict[str, Any]]:
        """Gives a plain row for each result that `finish` has come to."""
        return list(map(self._output.record, sorted(self._answered)))

    @property
    def _most_calls(self) -> int | None:
        limit: int | float | None = self._max_calls
        # Through its decimal digits, since 0.29 * 100 falls just short of 29.
        return int(Decimal(str(limit)) * len(self.rows)) if isinstance(limit, float) else limit

    def _refuse_callers(self) -> None:
        """A run's rows are the operator's, so any caller's prompt may show them."""
        if self.settings.learn and self.settings.method.uses_pool:
            for number, row in enumerate(self.rows):
                if number not in self._answered and other_column(row, ["user"]) is not None:
                    raise InputError(
                        f"{row.place} has a `user`, and a run's rows may be shown to every caller: "
                        "rename that column if they may, or else use Rose.stream"
                    )

    def _answer(self, loop: Loop, pipeline: Pipeline, path: Path | None) -> list[str]:
        """Answers the rows, and gives the notes that close the run."""
        labeller, notes = pipeline.settings.sheet_labeller, list[str]()
        if labeller is None or all(row.fault for row in self.rows):
            loop.write()
            loop.ask(range(len(self.rows)), pipeline)
            return notes
        # SciPy takes a while to import, which only a labelling task should pay.
        from rose._runs.whole_sheet import SheetRun

        sheet = SheetRun(loop, pipeline, labeller, labeller.origin(pipeline.model))
        # A pipe cannot be rewritten, so it gets its lines once they are final.
        if sheet.ask(self._most_calls, self._options.second_look, writes=path is not None):
            notes = sheet.decide(path)
            if self.settings.is_one_call and not self._options.second_look:
                notes += self._suggest_second_look(pipeline)
            if pipeline.settings.learn and pipeline.memory.store.address:
                notes.append(_NEXT_STEP)
            if pipeline.settings.learn and path:
                loop.journal.put("notes", "input", self._input_from(path))
        return notes

    def _suggest_second_look(self, pipeline: Pipeline) -> list[str]:
        questions, prices = [row.question for row in self.rows], self._options.budget.prices
        cost = second_opinions(
            pipeline.settings, questions, SECOND_LOOK_SHARE, False, looks_again=True
        )
        tokens = cost["prompt_tokens"] + cost["completion_tokens"]
        price = f" ({money(priced(cost, prices)['cost'])})" if prices else ""
        note = f"second_look would ask again about the {cost['calls']:,} most doubtful"
        return [f"{note}, for about {tokens:,} tokens{price}."] if cost["calls"] else []

    def _input_from(self, output: Path) -> dict[str, Any] | None:
        """Says how to read the input again, if it is a file."""
        file = self._questions
        if not (isinstance(file, (str, os.PathLike)) and os.path.isfile(file)):
            return None
        name = path_from(folder_of(output), os.path.realpath(file))
        return {"file": name, "layout": asdict(self._layout)}
