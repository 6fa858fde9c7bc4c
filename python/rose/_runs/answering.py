"""Answers a row through the journal, for a run or an evaluation.

An answer goes to the journal before it goes anywhere else. Whatever stops the work, the next
attempt repeats the later steps from there, and repeating them changes nothing.
"""

from __future__ import annotations

import threading
from collections.abc import Collection, Iterator
from dataclasses import replace

from rose._errors import ModelError, QuestionError
from rose._files.inputs import Row
from rose._models.base import Usage
from rose._pipeline.pipeline import Pipeline, PoolUpdate
from rose._reasoning.result import Result, unsampled
from rose._runs.journal import Journal
from rose._runs.output import output_line

MOST_FAILURES_IN_A_ROW = 10


class Answering:
    def __init__(self, journal: Journal, evidence: bool) -> None:
        self._journal, self._evidence = journal, evidence
        self._failures_in_a_row = 0

    def answer(self, key: str, row: Row, pipeline: Pipeline, abandoned: threading.Event) -> str:
        """Gives the row's line once that is in the journal, and its experience in the pool.

        A question that fails gets a line too, but many in a row mean that something else is wrong.
        """

        def record(result: Result, update: PoolUpdate) -> None:
            self._journal.add(key, output_line(row, result, self._evidence), update)

        if row.fault:
            return self._failed(key, row, row.fault, Usage())
        try:
            result = pipeline.ask(row.question, abandoned, before_storing=record)
        except QuestionError as error:
            self._failures_in_a_row += 1
            if self._failures_in_a_row >= MOST_FAILURES_IN_A_ROW:
                raise ModelError(
                    f"{MOST_FAILURES_IN_A_ROW} questions in a row failed, the last with: {error}"
                ) from error
            self._journal.put("notes", f"may pass {key}", error.may_pass)
            return self._failed(key, row, str(error), Usage(*error.paid))
        self._failures_in_a_row = 0
        return output_line(row, result, self._evidence)

    def may_pass(self, key: str) -> bool | None:
        """Says whether a failed question could succeed later, or `None` if it never failed."""
        verdict: bool | None = self._journal.get("notes", f"may pass {key}")
        return verdict

    def restored(self, keys: Collection[str], pipeline: Pipeline) -> Iterator[str]:
        """Stores those answers' experiences again, oldest first, and yields each key after that."""
        memory, settings, wanted = pipeline.memory, pipeline.settings, set(keys)
        for key in filter(wanted.__contains__, self._journal.keys() if wanted else ()):
            update = self._journal.update(key, memory.embedding.vector)
            pipeline.store(update, memory.open_task(settings.task, settings.learn))
            yield key

    def _failed(self, key: str, row: Row, error: str, paid: Usage) -> str:
        result = unsampled(row.question, None, row.question.known_type or "text")
        result = replace(result, confidence=0.0, source="model", usage=paid)
        self._journal.add(
            key, line := output_line(row, result, self._evidence, error), PoolUpdate()
        )
        return line
