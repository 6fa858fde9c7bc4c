"""Reads a sheet of answers that has come back with corrections.

A correction is stored exactly, or the whole sheet is refused with that row's place.
"""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from rose._errors import InputError, NotFoundError
from rose._files.cells import unguarded
from rose._files.columns import key
from rose._files.inputs import Row, other_column
from rose._pool import lookup
from rose._pool.changes import Verdict, with_verdict
from rose._pool.examples import verified
from rose._pool.experience import Experience, RowKey
from rose._pool.memory import Memory
from rose._pool.owners import UNKNOWN, owner_for
from rose._tasks.task import Task

CORRECTION_COLUMNS = (
    *("correction", "corrections", "corrected", "corrected answer", "corrected label"),
    *("correct answer", "correct label", "right answer", "feedback"),
)
_MARKS = {"yes": True, "y": True, "true": True, "1": True, "no": False, "n": False}
_MARKS |= {"false": False, "0": False}


@dataclass(frozen=True)
class _Reading:
    place: str
    verdict: Verdict
    outcome: Experience


class Corrections:
    def __init__(self, memory: Memory, task: Task | None, user: str | None) -> None:
        self._memory, self._task, self._user = memory, task, user
        self._record = task and memory.open_task(task, may_write=True, asks=False)

    def take(self, rows: Sequence[Row], column: str | None, accepts: bool) -> list[Verdict]:
        """Commits the sheet's verdicts. With `accepts`, an uncorrected answer is right."""
        names, columns = [column] if column else CORRECTION_COLUMNS, rows[0].others
        wanted = {*map(key, names), *["correct"] * (not column)}
        if not (accepts and not column) and not any(
            key(c) in wanted for r in rows for c in r.others
        ):
            raise InputError(
                f"none of {list(columns)} is called {column or 'correction or correct'}: "
                "see --correction-column"
            )
        found: dict[tuple[str, str], _Reading] = {}
        for row in rows:
            try:
                if not row.fault and (reading := self._read(row, names, accepts)):
                    made = reading.outcome
                    earlier = found.get((made.id, made.task), reading)
                    are_both_verified = made.verified and earlier.outcome.verified
                    if are_both_verified and made.answer != earlier.outcome.answer:
                        raise ValueError(f"{earlier.place} gives this question another answer")
                    if made.verified or not earlier.outcome.verified:
                        found[made.id, made.task] = reading
            except (ValueError, NotFoundError) as error:
                raise InputError(f"{row.place}: {error}") from None
        verdicts = [reading.verdict for reading in found.values()]
        self._memory.review(verdicts, self._task, [self._record] if self._record else [])
        return verdicts

    def _read(self, row: Row, names: Sequence[str], accepts: bool) -> _Reading | None:
        answer, mark = _cell(row, ["answer"]), _cell(row, ["correct"])
        right = _cell(row, names) or (None if mark.lower() in _MARKS else mark)
        is_right = _MARKS.get(mark.lower(), True if accepts else None)
        if not right and (is_right is None or not answer):
            return None
        stored = self._stored(row)
        row_key = stored.key if stored else self._new_key(row)
        task = self._memory.task_of(row_key.task, row_key.question.answer_type, self._task)
        judged = stored
        if not right and answer != (stored and stored.answer):
            judged = verified(task.typed(row_key.question), answer, None, task)
            judged = replace(judged, verified=False, owner=row_key.owner, task=row_key.task)
        verdict = Verdict(row_key, right or None, None if right else is_right, judged)
        return _Reading(row.place, verdict, with_verdict(stored, verdict, task))

    def _stored(self, row: Row) -> Experience | None:
        store, task_id = self._memory.store, self._record.id if self._record else None
        # A spreadsheet program may have changed the text, or taken the id for a number.
        for name in filter(None, [row.question.id, _cell(row, ["experience id"])]):
            with contextlib.suppress(NotFoundError):
                found = store.read(partial(lookup.entry_for, store, name, self._user, task_id))
                if found.experience.owner in (owner_for(self._user), UNKNOWN):
                    return found.experience
        return None

    def _new_key(self, row: Row) -> RowKey:
        question = replace(row.question, text=unguarded(row.question.text))
        if self._record:
            return RowKey(question, owner_for(self._user), self._record.id)
        task_ids = self._memory.store.read(self._memory.store.task_ids) or [""]
        if len(task_ids) > 1:
            raise ValueError("the pool has several tasks: give --labels or --task")
        return RowKey(question, owner_for(self._user), task_ids[0])


def _cell(row: Row, names: Sequence[str]) -> str:
    value = other_column(row, names, "correction")
    return "" if value is None else unguarded(str(value).strip())
