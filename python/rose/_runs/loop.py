"""Asks the rows that the journal lacks, so that each is paid for, stored and written once.

An answer goes to the journal, then to the pool, then to the output. Whatever stops the work, the
next attempt takes the steps that are missing.
"""

from __future__ import annotations

import contextlib
import itertools
import threading
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from msgspec import structs

from rose._background import in_order
from rose._deciding.decision import Call
from rose._deciding.result import Result, unsampled
from rose._errors import ModelError, QuestionError
from rose._files.inputs import Row
from rose._journal.journal import Journal
from rose._journal.results import RowResult
from rose._models.base import Usage
from rose._pipeline.pipeline import Pipeline, shows_only_verified
from rose._pipeline.settings import Settings
from rose._pool.changes import with_answer
from rose._pool.experience import Entry, Experience, PoolUpdate, RowKey
from rose._pool.memory import View
from rose._pool.owners import Asker
from rose._question import Question
from rose._runs.budget import Budget
from rose._runs.collector import collector_paused
from rose._runs.output import Output
from rose._runs.progress import Progress
from rose._tasks.kinds import kind_of

_SECONDS_BETWEEN_FLUSHES = 1
_RESTORED_AT_ONCE, _READ_AHEAD = 1024, 96
_NAMING_LABELS = ("answer", "votes", "probabilities", "forecast", "second_look", "strong")


class Loop(contextlib.ExitStack):
    """Rows go by their numbers, from 0. Leaving it saves the output."""

    @collector_paused()
    def __init__(
        self,
        rows: Sequence[Row],
        keys: Sequence[str],
        output: Output,
        budget: Budget,
        progress: Progress,
        jobs: int,
    ) -> None:
        super().__init__()
        self.rows, self.journal, self.progress = rows, output.journal, progress
        self._keys, self._output, self.budget, self._jobs = keys, output, budget, jobs
        output.answered(rows, keys)  # which refuses an input that has changed
        self.results = output.earlier_results()
        """Each answered row's, as the journal has it."""
        for result in self.results.values():
            budget.charge(result.usage)
        self.enter_context(output.showing(rows, self.results))
        self.is_over_budget = False
        self.is_pool_kept = False
        """Whether the pool still has what the earlier attempts stored."""

    def take_up(self, pipeline: Pipeline, retries_failed: bool) -> None:
        """Stores what the pool lacks, and reopens the failures that are to be retried."""
        store = pipeline.memory.store
        self.is_pool_kept = bool(store.address and pipeline.settings.learn and not store.is_empty())
        self._restore(pipeline)
        retried = (True, False) if retries_failed else (True,)
        self.reopen([n for n, result in self.results.items() if result.may_pass in retried])
        if retries_failed:  # a reply that was no label has failed too
            self.reopen([n for n, own in self.results.items() if own.evidence and not own.answer])

    def ask(
        self, numbers: Iterable[int], pipeline: Pipeline, writes: bool = True, again: bool = False
    ) -> bool:
        """Answers those that have no result yet, or all `again`. Says if the budget sufficed."""
        if not (wanted := [number for number in numbers if again or number not in self.results]):
            return True
        self._output.outdate(wanted if again else ())
        page = _Page(pipeline) if are_independent(pipeline.settings) else None
        journalled, due = list[str](), time.monotonic()
        left = set(wanted)

        def answer(place: int, abandoned: threading.Event) -> tuple[int, RowResult]:
            number, keeps_prompt = wanted[place], self._output.has_prompts
            key, row = self._keys[number], self.rows[number]
            coming = (self.rows[n] for n in wanted[place + 1 : place + _READ_AHEAD])
            ask = partial(page.ask, coming=coming) if page else pipeline.ask
            ask = partial(ask, abandoned=abandoned)
            paid = self.results[number].usage if number in self.results else None
            try:
                return number, answered(
                    key, row, ask, self.journal, self.budget, keeps_prompt, paid
                )
            except ModelError as error:
                raise ModelError(f"at {row.place} of the input: {error}") from error

        def flush() -> None:
            self.journal.sync()
            if page:
                page.store()
            self.journal.mark_stored(journalled)
            journalled.clear()
            if writes:
                self.write()

        admitted = itertools.takewhile(lambda _: self.budget.admit(), range(len(wanted)))
        answers = in_order(answer, admitted, self._jobs)
        with self.journal.unsynced(), contextlib.closing(answers):
            try:
                for number, result in answers:
                    self.results[number] = result
                    left.remove(number)
                    journalled.append(self._keys[number])
                    if page is None or time.monotonic() >= due:
                        flush()
                        due = time.monotonic() + _SECONDS_BETWEEN_FLUSHES
                    self.progress.advance(result)
            finally:
                flush()
        self.is_over_budget = bool(left)
        return not left

    def note_faults(self, faults: Mapping[int, str]) -> None:
        """Keeps those rows from the model, and reopens any whose fault has gone."""
        self.rows = [
            replace(row, fault=faults[n]) if n in faults else row for n, row in enumerate(self.rows)
        ]
        unasked = (n for n, own in self.results.items() if own.error and own.may_pass is None)
        self.reopen([number for number in unasked if not self.rows[number].fault])

    def reopen(self, numbers: Collection[int]) -> None:
        """Forgets those rows' results, so that they can be asked."""
        self._output.outdate(numbers)
        self.journal.remove({self._keys[number] for number in numbers})
        for number in numbers:
            self.results.pop(number, None)

    def relabel(self, page: range, labels: Mapping[int, RowResult]) -> None:
        """Gives some rows of a page new answers, asked or not, and keeps what was paid."""
        olds = {number: self.results[number] for number in page if number in self.results}
        revised = {}
        for number, label in labels.items():
            new, old = label.beside(self.rows[number]), olds.get(number)
            if (new := old.relabelled(new) if old else new) != old:
                revised[number] = new
        if revised:
            self._output.outdate(revised)
            whole = {self._keys[number]: own for number, own in (olds | revised).items()}
            self.journal.put_page(page.start, whole)
            self.results.update(revised)

    def write(self) -> None:
        """Gives the output every row that has no gap before it."""
        self._output.write()

    def _restore(self, pipeline: Pipeline) -> None:
        """A row that has reached the pool may have changed there since, so it is left alone."""
        memory, settings = pipeline.memory, pipeline.settings
        keys = self.journal.keys_of_answers(only_unstored=self.is_pool_kept)
        unstored, restored = set(self.journal.keys_of_answers(only_unstored=True)), set[str]()
        # What is evicted depends on how many rows arrive together.
        at_once = 1 if settings.max_size else _RESTORED_AT_ONCE
        for page in (keys[start : start + at_once] for start in range(0, len(keys), at_once)):
            task = memory.open_task(settings.task, settings.learn)
            updates = self.journal.updates(page, memory.embedding.vectors)
            rows = {n: update.entry.experience for n, update in enumerate(updates) if update.entry}
            stored = memory.entries([replace(row.key, task=task.id) for row in rows.values()])
            for (n, row), own in zip(rows.items(), stored, strict=True):
                is_due = own is None or row.id in restored
                if is_due or (own and page[n] in unstored and _has_other_call(row, own.experience)):
                    restored.add(row.id)
                else:
                    updates[n] = replace(updates[n], entry=None)
            pipeline.store(updates, task)
        self.journal.mark_stored(unstored)


def answered(
    key: str,
    row: Row,
    ask: Callable[..., Result],
    journal: Journal,
    budget: Budget,
    keeps_prompt: bool = True,
    paid_before: Usage | None = None,
) -> RowResult:
    """Gives the result of a row that `budget` has admitted, once that is in the journal.

    A question that fails has a result too. An evaluation takes this step in an order of its own.
    """
    kept: list[RowResult] = []

    def keep(result: Result, update: PoolUpdate, **failure: Any) -> None:
        own = RowResult.of(result, keeps_prompt).beside(row)
        usage = own.usage + paid_before if paid_before else own.usage
        kept.append(structs.replace(own, usage=usage, **failure))
        journal.add(key, kept[0], update)
        budget.charge(result.usage)

    def fail(paid: Usage, **failure: Any) -> None:
        result = unsampled(row.question, None, row.question.known_type or "text")
        keep(replace(result, confidence=0.0, source="model", usage=paid), PoolUpdate(), **failure)

    try:
        if row.fault:
            fail(Usage(), error=row.fault)
        else:
            ask(row.question, before_storing=keep)
            budget.note_success()
    except QuestionError as error:
        budget.note_failure(error)
        fail(Usage(*error.paid), error=str(error), may_pass=error.may_pass)
    finally:
        budget.release()
    return kept[0]


def are_independent(settings: Settings) -> bool:
    """Says whether no prompt, and no choice to ask, depends on an unverified row."""
    labeller = settings.sheet_labeller
    if labeller is None or labeller.skip_at or labeller.task.needs_shortlist:
        return False
    return bool(labeller.sheet_engine) and shows_only_verified(settings)


class _Page:
    """Answers independent questions as the operator. It reads and stores their rows in batches."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._memory, settings = pipeline, pipeline.memory, pipeline.settings
        self._task = self._memory.open_task(settings.task, settings.learn)
        self._asker = Asker(shares=settings.shares, task=self._task.id)
        self._lock, self._waiting = threading.Lock(), dict[str, Entry]()
        self.store()

    def ask(
        self,
        question: Question,
        abandoned: threading.Event,
        before_storing: Callable[[Result, PoolUpdate], None],
        coming: Iterable[Row],
    ) -> Result:
        pipeline, settings = self._pipeline, self._pipeline.settings
        key = RowKey(settings.task.typed(question), task=self._task.id)
        with self._memory.turn_of(key):
            view = View(
                self._memory,
                settings.task,
                key.question,
                self._asker,
                searches=self._has_examples,
                given_vector=pipeline.vector_of(question.id),
                only_verified=True,
                given_rows=self._own_rows(key, coming),
            )
            result, update = pipeline.answer(view, Call(pipeline.model, abandoned), settings.learn)
            before_storing(result, update)
            if update.entry:
                with self._lock:
                    self._waiting[question.id] = update.entry
        return result

    def store(self) -> None:
        with self._lock:
            self._pipeline.store([PoolUpdate(own) for own in self._waiting.values()], self._task)
            self._waiting, self._stored = {}, dict[str, Entry | None]()
        self._has_examples = self._memory.has_verified_rows()

    def _own_rows(self, key: RowKey, coming: Iterable[Row]) -> list[Experience]:
        """Gives the question's row as it will be once the page is stored."""
        with self._lock:
            if key.question.id not in self._stored:
                keys = [key, *(RowKey(row.question, task=key.task) for row in coming)]
                ids = (own.question.id for own in keys)
                self._stored.update(zip(ids, self._memory.entries(keys), strict=True))
            stored, waiting = self._stored[key.question.id], self._waiting.get(key.question.id)
        entry = with_answer(stored, waiting, True) if stored and waiting else stored or waiting
        return [entry.experience] if entry else []


def _has_other_call(row: Experience, stored: Experience) -> bool:
    """Says whether the pool lacks one of a row's calls, though labels may have been renamed."""
    ignored = dict.fromkeys(_NAMING_LABELS if kind_of(row.answer_type).has_fixed_answers else ())
    known = [vars(said) | ignored for said in stored.evidence]
    return any(vars(said) | ignored not in known for said in row.evidence)
