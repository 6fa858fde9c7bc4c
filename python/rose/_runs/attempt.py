"""One attempt at a run. It asks the rows that the journal lacks, and writes those that it has."""

from __future__ import annotations

import contextlib
import itertools
import json
import sys
import threading
import time
from collections.abc import Collection, Generator, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from rose._background import in_order
from rose._errors import ModelError
from rose._files.inputs import Row
from rose._files.records import json_line
from rose._journal.output import newer_fields
from rose._models.base import Usage
from rose._pipeline.batch import Batch, can_be_batched
from rose._pipeline.pipeline import Pipeline
from rose._runs.answering import Answering
from rose._runs.budget import Budget
from rose._runs.destination import Destination, key_of_row
from rose._runs.progress import Progress

_SECONDS_BETWEEN_FLUSHES = 1
_RESTORED_AT_ONCE = 1024


class Outcome(NamedTuple):
    """Holds what a run keeps in memory of a row's record."""

    answer: str | None
    model_answer: str | None
    was_asked: bool
    has_failed: bool

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> Outcome:
        newer = newer_fields(record)
        answer, said = (
            own and sys.intern(own) for own in (record["answer"], newer.get("model_answer"))
        )
        return cls(answer, said, newer.get("source") != "memory", bool(newer.get("error")))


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
        earlier = destination.answered(rows, self._keys)
        self.answered: dict[int, Outcome] = {}
        for number, key in enumerate(self._keys):
            if key in earlier:
                self.answered[number] = Outcome.of(record := self.record(number))
                budget.charge(Usage(**record["usage"]))
        self._written = self.enter_context(destination.writing(self._keys, rows))
        self.is_pool_kept = False
        """Whether the pool still has what the earlier attempts stored."""

    def take_up(self, pipeline: Pipeline, retries_failed: bool) -> None:
        """Restores the pool, and reopens the failures that are to be retried."""
        store, answering = pipeline.memory.store, self._answering
        self.is_pool_kept = bool(store.address and pipeline.settings.learn and not store.is_empty())
        unsure = self._keys[self._written if self.is_pool_kept else 0 :]
        # What is evicted depends on how many rows arrive together.
        at_once = 1 if pipeline.settings.max_size else _RESTORED_AT_ONCE
        list(answering.restored(unsure, pipeline, at_once))
        failed = [number for number, outcome in self.answered.items() if outcome.has_failed]
        may_pass = {number: answering.may_pass(self._keys[number]) for number in failed}
        self.reopen([n for n, may in may_pass.items() if may or (may is False and retries_failed)])

    def record(self, number: int) -> dict[str, Any]:
        record: dict[str, Any] = json.loads(self._line(number))
        return record

    def records(self) -> list[dict[str, Any]]:
        """Parses many lines at once, so that their records share the names of their fields."""
        numbers, records = sorted(self.answered), list[dict[str, Any]]()
        for start in range(0, len(numbers), _RESTORED_AT_ONCE):
            lines = map(self._line, numbers[start : start + _RESTORED_AT_ONCE])
            records += json.loads(f"[{','.join(lines)}]")
        return records

    def ask(self, numbers: Iterable[int], pipeline: Pipeline, writes: bool = True) -> bool:
        """Answers those that have no line yet, and says whether the budget sufficed."""
        wanted = [number for number in numbers if number not in self.answered]
        if wanted and can_be_batched(pipeline.settings):
            self._ask_in_batches(wanted, pipeline, writes)
        else:
            with contextlib.closing(self._asked(wanted, pipeline)) as answers:
                for _ in answers:
                    if writes:
                        self.write()
        return all(number in self.answered for number in wanted)

    def write(self) -> None:
        """Writes every line that has no gap before it."""
        first = end = self._written
        while end in self.answered:
            end += 1
        if end > first:
            self._written = end  # first, so that lines which are cut off are not begun again
            self._destination.write(map(self._line, range(first, end)))

    def reopen(self, numbers: Collection[int]) -> None:
        """Forgets those rows' lines, so that they can be asked."""
        self._rewind_before(numbers)
        self.journal.remove([self._keys[number] for number in numbers])
        for number in numbers:
            self.answered.pop(number, None)

    def revise(self, records: Mapping[int, Mapping[str, Any]]) -> None:
        """Gives those rows these records, whether or not they have one."""
        self._rewind_before(records)
        self.journal.set_lines({self._keys[n]: json_line(own) for n, own in records.items()})
        self.answered |= {number: Outcome.of(record) for number, record in records.items()}

    def _ask_in_batches(self, numbers: Sequence[int], pipeline: Pipeline, writes: bool) -> None:
        """Each answer goes to the journal at once, and to the disk, pool and output with others."""
        batch, due = Batch(pipeline), time.monotonic()

        def flush() -> None:
            self.journal.sync()
            batch.flush()
            if writes:
                self.write()

        with self.journal.unsynced(), contextlib.closing(self._asked(numbers, batch)) as answers:
            try:
                for _ in answers:
                    if time.monotonic() >= due:
                        flush()
                        due = time.monotonic() + _SECONDS_BETWEEN_FLUSHES
            finally:
                flush()

    def _asked(
        self, numbers: Sequence[int], pipeline: Pipeline | Batch
    ) -> Generator[None, None, None]:
        """Yields after each answer, in the order of the rows."""

        def answer(number: int, abandoned: threading.Event) -> tuple[int, dict[str, Any]]:
            key, row = self._keys[number], self.rows[number]
            try:
                record = self._answering.answer(key, row, pipeline, abandoned)
                self._budget.charge(Usage(**record["usage"]))
                return number, record
            except ModelError as error:
                raise ModelError(f"at {row.place} of the input: {error}") from error
            finally:
                self._budget.release()

        admitted = itertools.takewhile(lambda _: self._budget.admit(), numbers)
        with contextlib.closing(in_order(answer, admitted, self._jobs)) as answers:
            for number, record in answers:
                self.answered[number] = Outcome.of(record)
                yield
                self.progress.advance(record)

    def _rewind_before(self, numbers: Collection[int]) -> None:
        """The output goes first, since it is checked against the journal on resuming."""
        if numbers and min(numbers) < self._written:
            self._written = min(numbers)
            self._destination.rewind(self._keys[: self._written])

    def _line(self, number: int) -> str:
        return self.journal.line(self._keys[number]) or ""
