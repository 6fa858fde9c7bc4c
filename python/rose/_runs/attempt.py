"""One attempt at a run. It asks the rows that the journal lacks, and writes those that it has."""

from __future__ import annotations

import contextlib
import json
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from rose._background import in_order
from rose._errors import ModelError
from rose._files.inputs import Row
from rose._models.base import Usage
from rose._pipeline.pipeline import Pipeline
from rose._runs.answering import Answering
from rose._runs.budget import Budget
from rose._runs.destination import Destination, key_of_row
from rose._runs.output import newer_field
from rose._runs.progress import Progress


class Attempt(contextlib.ExitStack):
    """Rows go by their numbers, from 0. The output is always the journal's first lines."""

    def __init__(
        self,
        rows: Sequence[Row],
        destination: Destination,
        budget: Budget,
        progress: Progress,
        jobs: int,
        evidence: bool,
    ) -> None:
        super().__init__()
        self.rows, self.journal, self.evidence = rows, destination.journal, evidence
        self.progress, self._destination, self._budget = progress, destination, budget
        self._answering, self._jobs = Answering(self.journal, evidence), jobs
        self._keys = [key_of_row(number, row) for number, row in enumerate(rows)]
        earlier = destination.answered(rows)
        self.answered = {number for number, key in enumerate(self._keys) if key in earlier}
        self._written = self.enter_context(destination.writing(self._keys, rows))
        self.is_pool_kept = False
        """Whether the pool still has what the earlier attempts stored."""

    def take_up(self, pipeline: Pipeline, retries_failed: bool) -> None:
        """Restores the pool and the spending, and reopens the failures that are to be retried."""
        store = pipeline.memory.store
        self.is_pool_kept = bool(store.address and pipeline.settings.learn and not store.is_empty())
        unsure = self._keys[self._written if self.is_pool_kept else 0 :]
        list(self._answering.restored(unsure, pipeline))
        failed = []
        for number, record in self.records():
            self._budget.charge(Usage(**record["usage"]))
            if newer_field(record, "error"):
                failed.append(number)
        may_pass = {number: self._answering.may_pass(self._keys[number]) for number in failed}
        self.reopen([n for n, may in may_pass.items() if may or (may is False and retries_failed)])

    def record(self, number: int) -> dict[str, Any]:
        record: dict[str, Any] = json.loads(self._line(number))
        return record

    def records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        return ((number, self.record(number)) for number in sorted(self.answered))

    def ask(self, numbers: Iterable[int], pipeline: Pipeline, writes: bool = True) -> bool:
        """Answers those that have no line yet, and says whether the budget sufficed."""
        wanted = [number for number in numbers if number not in self.answered]

        def admitted() -> Iterator[int]:
            for number in wanted:
                if not self._budget.admit():
                    return
                yield number

        def answer(number: int, abandoned: threading.Event) -> tuple[int, dict[str, Any]]:
            key, row = self._keys[number], self.rows[number]
            try:
                record = json.loads(self._answering.answer(key, row, pipeline, abandoned))
                self._budget.charge(Usage(**record["usage"]))
                return number, record
            except ModelError as error:
                raise ModelError(f"at {row.place} of the input: {error}") from error
            finally:
                self._budget.release()

        with contextlib.closing(in_order(answer, admitted(), self._jobs)) as answers:
            for number, record in answers:
                self.answered.add(number)
                if writes:
                    self.write()
                self.progress.advance(record)
        return self.answered.issuperset(wanted)

    def write(self) -> None:
        """Writes every line that has no gap before it."""
        while self._written in self.answered:
            self._destination.write(self._line(self._written))
            self._written += 1

    def reopen(self, numbers: Collection[int]) -> None:
        """Forgets those rows' lines, so that they can be asked."""
        self._rewind_before(numbers)
        self.journal.remove([self._keys[number] for number in numbers])
        self.answered.difference_update(numbers)

    def revise(self, lines: Mapping[int, str]) -> None:
        """Gives those rows these lines, whether or not they have one."""
        changed = {number: line for number, line in lines.items() if line != self._line(number)}
        self._rewind_before(changed)
        self.journal.set_lines({self._keys[number]: line for number, line in changed.items()})
        self.answered.update(changed)

    def _rewind_before(self, numbers: Collection[int]) -> None:
        """The output goes first, since it is checked against the journal on resuming."""
        if numbers and min(numbers) < self._written:
            self._written = min(numbers)
            self._destination.rewind(self._keys[: self._written])

    def _line(self, number: int) -> str:
        return self.journal.line(self._keys[number]) or ""
