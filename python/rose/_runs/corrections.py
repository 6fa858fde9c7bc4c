"""Reads a sheet of answers that has come back with corrections."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rose._errors import InputError, NotFoundError
from rose._files.cells import unguarded
from rose._files.columns import key
from rose._files.inputs import Row, other_column
from rose._pool.examples import verified
from rose._pool.experience import Experience, Subject
from rose._pool.feedback import Verdict
from rose._pool.owners import owner_for
from rose._pool.pool import Pool
from rose._pool.tasks import Task

CORRECTION_COLUMNS = (
    *("correction", "corrections", "corrected", "corrected answer", "corrected label"),
    *("correct answer", "correct label", "right answer", "feedback"),
)
_MARKS = {"yes": True, "y": True, "true": True, "1": True, "no": False, "n": False}
_MARKS |= {"false": False, "0": False}


class Corrections:
    def __init__(self, pool: Pool, task: Task, user: str | None) -> None:
        self._pool, self._user = pool, user
        known = pool.tasks()
        self.task = pool.identified(task) if task != Task() else None
        self._usual = self.task or (known[0] if len(known) == 1 else Task())
        self._is_ambiguous = self.task is None and len(known) > 1

    def verdicts(self, rows: Sequence[Row], column: str | None, accepts: bool) -> list[Verdict]:
        """With `accepts`, an answer that has no correction is right."""
        names, columns = [column] if column else CORRECTION_COLUMNS, rows[0].others
        wanted = {*map(key, names), *["correct"] * (not column)}
        if not (accepts and not column) and not any(
            key(c) in wanted for r in rows for c in r.others
        ):
            raise InputError(
                f"none of {list(columns)} is called {column or 'correction or correct'}: "
                "see --correction-column"
            )
        found: dict[tuple[str, str], tuple[Row, Verdict, Experience]] = {}
        for row in rows:
            try:
                if not row.fault and (judged := self._verdict(row, names, accepts)):
                    verdict, made = judged
                    first, _, earlier = found.get((made.id, made.task), (row, verdict, made))
                    if made.verified and earlier.verified and made.answer != earlier.answer:
                        raise ValueError(f"{first.place} gives the same question another answer")
                    if made.verified or not earlier.verified:
                        found[made.id, made.task] = row, verdict, made
            except (ValueError, NotFoundError) as error:
                raise InputError(f"{row.place}: {error}") from None
        return [verdict for _, verdict, _ in found.values()]

    def _verdict(
        self, row: Row, names: Sequence[str], accepts: bool
    ) -> tuple[Verdict, Experience] | None:
        answer, mark = _cell(row, ["answer"]), _cell(row, ["correct"])
        right = _cell(row, names) or (None if mark.lower() in _MARKS else mark)
        is_right = _MARKS.get(mark.lower(), True if accepts else None)
        if not right and (is_right is None or not answer):
            return None
        stored = self._stored(row)
        subject = self._subject(row, stored)
        labels = self._pool.labels_of(subject.task, self.task)
        question = replace(subject.question, answer_type="label") if labels else subject.question
        given = stored
        if not right and answer != (stored and stored.answer):
            given = verified(question, answer, None, labels=labels)
            given = replace(given, verified=False, owner=subject.owner, task=subject.task)
        verdict = Verdict(subject, right or None, None if right else is_right, given)
        return verdict, verdict.applied_to(stored, labels)

    def _stored(self, row: Row) -> Experience | None:
        # A spreadsheet program may have changed the text, or taken the id for a number.
        for name in filter(None, [row.question.id, _cell(row, ["experience id"])]):
            with contextlib.suppress(NotFoundError):
                found = self._pool.entry(name, self._user, self.task).experience
                is_own = self.task is None or found.task == self.task.id
                if is_own and found.owner in (owner_for(self._user), "unknown"):
                    return found
        return None

    def _subject(self, row: Row, stored: Experience | None) -> Subject:
        if stored:
            return Subject(stored.asked, stored.owner, stored.task)
        if self._is_ambiguous:
            raise ValueError("the pool has several tasks: give --labels or --task")
        question = replace(row.question, text=unguarded(row.question.text))
        return Subject(question, owner_for(self._user), self._usual.id)


def _cell(row: Row, names: Sequence[str]) -> str:
    value: Any = other_column(row, names, "correction")
    return "" if value is None else unguarded(str(value).strip())
