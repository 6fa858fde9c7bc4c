"""A pool's tables, in the SQL that SQLite and PostgreSQL share. The index is rebuilt from them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rose._errors import PoolError
from rose._identity import key_of
from rose._pool.connection import Connection
from rose._pool.experience import VERIFIED_RANK, Entry, Experience, Recipe, experience_from_json
from rose._pool.owners import OPERATOR, UNKNOWN, is_caller

_BATCH, _PAGE = 1024, 256
# A reader that is further behind than this rebuilds its index.
_REMOVALS_KEPT = 256
_PLACE = ("owner", "task", "held")
_OF_QUESTION = "id >= ? AND id <= ?"


class Vectors(NamedTuple):
    """Some rows of the `vectors` table, column by column."""

    positions: tuple[int, ...]
    answer_types: tuple[str, ...]
    ranks: tuple[float, ...]
    complexities: tuple[float, ...]
    embeddings: tuple[bytes, ...]
    owners: tuple[str, ...]
    tasks: tuple[str, ...]
    helds: tuple[str | None, ...]
    labels: tuple[str | None, ...]


def slot_of(question_id: str, owner: str, task: str = "") -> str:
    """A row's key. A question with an unknown owner stands where the operator's own would."""
    holder = owner if is_caller(owner) else ""
    return f"{question_id}{key_of(holder, task)}" if holder or task else question_id


class Store(Connection):
    """Writers take turns and positions are never reused, so a reader that has seen one position
    has seen all below it.
    """

    def count(self) -> int:
        """Without those that are held."""
        held = "(SELECT count(*) FROM @vectors WHERE held IS NOT NULL)" if self.version > 2 else 0
        return int(self.execute(f"SELECT count(*) - {held} FROM @experiences")[0][0])

    def recipe(self) -> tuple[Recipe, int] | None:
        """How the vectors were made, and their length. The first experience decides both."""
        more = "prefix, long_text" if self.version > 2 else "'', 'cut'"
        found = self.execute(f"SELECT name, {more}, dimensions FROM @embedder")
        return (Recipe(*found[0][:3]), found[0][3]) if found else None

    def set_recipe(self, recipe: Recipe, dimensions: int) -> None:
        self.execute("DELETE FROM @embedder")
        values = (recipe.embedder, dimensions, recipe.prefix, recipe.long_text)
        self.execute("INSERT INTO @embedder VALUES (?, ?, ?, ?)", *values)

    def put(self, entry: Entry, overrule: bool = False) -> bool:
        """It is left out if its slot has an experience that is at least as certain.

        With `overrule`, it is left out only if that one is verified and it is not. What was marked
        wrong stays so, unless it is now verified.
        """
        new = entry.experience
        slot = slot_of(new.id, new.owner, new.task)
        if earlier := self.entry(slot):
            old = earlier.experience
            wrong = dict.fromkeys(old.wrong + new.wrong)
            if new.verified:
                wrong.pop(new.answer, None)
            new = replace(
                new, wrong=tuple(wrong), held="wrong" if new.answer in wrong else new.held
            )
            may_overrule = overrule and (new.verified or not old.verified)
            is_better = not new.held and entry.rank < earlier.rank
            if not (old.held or may_overrule or is_better):
                return False
        self.overwrite(replace(entry, experience=new))
        return True

    def overwrite(self, entry: Entry) -> None:
        experience = entry.experience
        if found := self.find(slot_of(experience.id, experience.owner, experience.task)):
            self.remove(found)
        self.insert(entry)

    def trim_review(self, most: int) -> None:
        """The oldest go first. Of one with answers that were marked wrong, those marks stay."""
        query = "SELECT position FROM @vectors WHERE held = 'review' ORDER BY position DESC"
        for (position,) in self.execute(f"{query} LIMIT ? OFFSET ?", 2**31, most):
            ((_, entry),) = self._entries("position = ?", position)
            self.remove(position)
            if wrong := entry.experience.wrong:
                marks = replace(entry.experience, answer=wrong[-1], rationale="", held="wrong")
                self.insert(replace(entry, experience=marks))

    def latest_unverified(self, limit: int) -> list[Experience]:
        found = self._entries("rank <> ? ORDER BY position DESC LIMIT ?", VERIFIED_RANK, limit)
        return [entry.experience for _, entry in found]

    def find(self, slot: str) -> int | None:
        """An experience's position."""
        found = self.execute("SELECT position FROM @experiences WHERE id = ?", slot)
        return found[0][0] if found else None

    def entry(self, slot: str) -> Entry | None:
        return next((entry for _, entry in self._entries("id = ?", slot)), None)

    def entries_of_question(self, question_id: str) -> list[Entry]:
        """Of every owner and task."""
        found = self._entries(_OF_QUESTION, *_slots_between(question_id))
        return [entry for _, entry in found if entry.experience.id == question_id]

    def positions_of_question(self, question_id: str) -> list[int]:
        query = f"SELECT position FROM @experiences WHERE {_OF_QUESTION}"
        return [position for (position,) in self.execute(query, *_slots_between(question_id))]

    def experiences_at(self, positions: Iterable[int]) -> list[Experience]:
        """Those that are still there."""
        return [e.experience for p in positions for _, e in self._entries("position = ?", p)]

    def entries_from(self, position: int, limit: int) -> list[tuple[int, Entry]]:
        return self._entries("position >= ? ORDER BY position LIMIT ?", position, limit)

    def entries(self) -> Iterator[Entry]:
        """Oldest first, in a transaction for each page."""
        start = 0
        while page := self.read(partial(self.entries_from, start, _PAGE)):
            yield from (entry for _, entry in page)
            start = page[-1][0] + 1

    def first_middle_and_last(self) -> list[Entry]:
        ((first, last),) = self.execute(
            "SELECT (SELECT min(position) FROM @vectors), (SELECT max(position) FROM @vectors)"
        )
        starts = {first, (first + last) // 2, last} if first is not None else set()
        return list(dict(row for start in starts for row in self.entries_from(start, 1)).values())

    def shown_to(self, experience_id: str) -> list[Experience]:
        found = self._entries("fields LIKE ? ORDER BY position", f"%{experience_id}%")
        return [entry.experience for _, entry in found if experience_id in entry.experience.shown]

    def vectors_after(self, position: int) -> Iterator[Vectors]:
        more = f"{self._place()}, {'label' if self.version > 3 else 'NULL'}"
        query = f"""SELECT position, answer_type, rank, complexity, embedding, {more}
            FROM @vectors WHERE position > ? ORDER BY position LIMIT ?"""
        while rows := self.execute(query, position, _BATCH):
            yield Vectors(*zip(*rows, strict=True))
            if len(rows) < _BATCH:
                return
            position = rows[-1][0]

    def last_removal(self) -> int:
        return int(self.execute("SELECT coalesce(max(number), 0) FROM @removals")[0][0])

    def removals_after(self, number: int) -> list[tuple[int, int]]:
        query = "SELECT number, position FROM @removals WHERE number > ? ORDER BY number"
        return self.execute(query, number)

    def remove(self, position: int) -> None:
        number = self.last_removal() + 1
        self.execute("DELETE FROM @experiences WHERE position = ?", position)
        self.execute("DELETE FROM @vectors WHERE position = ?", position)
        self.execute("INSERT INTO @removals VALUES (?, ?)", number, position)
        self.execute("DELETE FROM @removals WHERE number <= ?", number - _REMOVALS_KEPT)

    def remove_owner(self, owner: str) -> int:
        positions = self.execute("SELECT position FROM @vectors WHERE owner = ?", owner)
        for (position,) in positions:
            self.remove(position)
        self.execute("DELETE FROM @probes WHERE owner = ?", owner)
        return len(positions)

    def adopt(self) -> int:
        ((count,),) = self.execute("SELECT count(*) FROM @vectors WHERE owner = ?", UNKNOWN)
        self.execute("UPDATE @vectors SET owner = ? WHERE owner = ?", OPERATOR, UNKNOWN)
        self.outdate_indexes()
        return int(count)

    def set_vector(self, position: int, vector: Any) -> None:
        """`outdate_indexes` must follow."""
        data = vector.astype("<f4").tobytes()
        self.execute("UPDATE @vectors SET embedding = ? WHERE position = ?", data, position)

    def outdate_indexes(self) -> None:
        """A gap in the removals makes every reader build its index anew."""
        self.execute("INSERT INTO @removals VALUES (?, 0)", self.last_removal() + 2)

    def insert(self, entry: Entry) -> None:
        experience, fields = entry.experience, asdict(entry.experience)
        slot = slot_of(experience.id, experience.owner, experience.task)
        place = [fields.pop(name) for name in _PLACE]
        text = json.dumps(fields, ensure_ascii=False)
        self.execute("INSERT INTO @experiences (id, fields) VALUES (?, ?)", slot, text)
        self.execute(
            """INSERT INTO @vectors
            SELECT position, ?, ?, ?, ?, ?, ?, ?, ? FROM @experiences WHERE id = ?""",
            *(experience.answer_type, entry.rank, experience.complexity),
            *(entry.embedding.astype("<f4").tobytes(), *place),
            *(experience.answer if experience.answer_type == "label" else None, slot),
        )

    def _place(self) -> str:
        return ", ".join(_PLACE) if self.version > 2 else f"'{UNKNOWN}', '', NULL"

    def _entries(self, condition: str, *values: object) -> list[tuple[int, Entry]]:
        query = f"""SELECT position, fields, rank, embedding, {self._place()}
            FROM @experiences JOIN @vectors USING (position) WHERE {condition}"""
        try:
            return [
                (position, Entry(_parsed(fields, place), rank, np.frombuffer(embedding, "<f4")))
                for position, fields, rank, embedding, *place in self.execute(query, *values)
            ]
        except (KeyError, TypeError, ValueError) as error:
            raise PoolError(f"the pool {self.name} is damaged: {error}") from error


def _slots_between(question_id: str) -> tuple[str, str]:
    """Slots are hexadecimal, and begin with their question's id."""
    return question_id, question_id + "g"


def _parsed(fields: str, place: list[Any]) -> Experience:
    return experience_from_json(json.loads(fields) | dict(zip(_PLACE, place, strict=True)))
