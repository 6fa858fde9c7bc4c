"""Answers the rows of a file, so that each is paid for, stored and written exactly once.

A row goes to the journal, then to the pool, then to the output. Whatever stops a run, the next
one repeats the last two steps from the journal, and repeating them changes nothing.
"""

from __future__ import annotations

import contextlib
import json
import threading
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rose._background import in_order
from rose._errors import ModelError
from rose._files.inputs import Row
from rose._models.base import Usage
from rose._pool.experience import Entry
from rose._reasoning.pipeline import Pipeline
from rose._reasoning.result import Result
from rose._runs.budget import Budget
from rose._runs.output import output_line
from rose._runs.resume import Destination


@dataclass(frozen=True)
class Run:
    pipeline: Pipeline
    rows: Sequence[Row]
    destination: Destination
    budget: Budget
    evidence: bool

    def records(self, jobs: int) -> Generator[dict[str, Any], None, None]:
        """Yield each row's record once it is in the output, the earlier runs' included."""
        self._restore()
        with contextlib.closing(in_order(self._line, self._admitted(), jobs)) as lines:
            for number, line in enumerate(lines):
                if number >= self.destination.written:
                    self.destination.stream.write(line.encode())
                    self.destination.stream.flush()
                yield json.loads(line)

    def _restore(self) -> None:
        if journal := self.destination.journal:
            for entry in journal.entries(
                self.destination.written if len(self.pipeline.pool) else 0
            ):
                self.pipeline.store(entry)
            for number in self.destination.answered:
                self.budget.charge(Usage(**json.loads(journal.line(number))["usage"]).total_tokens)

    def _admitted(self) -> Iterator[int]:
        for number in range(len(self.rows)):
            if number not in self.destination.answered and not self.budget.admit():
                return
            yield number

    def _line(self, number: int, abandoned: threading.Event) -> str:
        row, journal = self.rows[number], self.destination.journal
        if journal and number in self.destination.answered:
            return journal.line(number)

        def record(result: Result, entry: Entry | None) -> None:
            self.budget.charge(result.usage.total_tokens)
            if journal:
                line = output_line(row, result, self.evidence)
                journal.record(number, row.fingerprint(), line, entry)

        try:
            result = self.pipeline.ask(row.question, abandoned, before_storing=record)
        except ModelError as error:
            raise ModelError(f"at {row.place} of the input: {error}") from error
        finally:
            self.budget.release()
        return output_line(row, result, self.evidence)
