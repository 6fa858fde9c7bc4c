"""A pool's tables, in the SQL that SQLite and PostgreSQL share. The index is rebuilt from them."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rose._errors import PoolError
from rose._pool.experience import Entry, Experience, experience_from_json

Value = TypeVar("Value")

FORMAT_VERSION = 2
_BATCH = 1024
# A reader that is further behind than this rebuilds its index.
_REMOVALS_KEPT = 256


class Vectors(NamedTuple):
    """Some rows of the `vectors` table, column by column."""

    positions: tuple[int, ...]
    answer_types: tuple[str, ...]
    ranks: tuple[float, ...]
    complexities: tuple[float, ...]
    embeddings: tuple[bytes, ...]


class Store(ABC):
    """Every query runs inside `read` or `write`, one thread at a time.

    Writers take turns and positions are never reused, so a reader that has seen one position has
    seen all below it.
    """

    name: str

    @abstractmethod
    def read(self, work: Callable[[], Value]) -> Value:
        """Run `work` on one snapshot. It may be run again after a lost connection."""

    @abstractmethod
    def write(self, work: Callable[[], Value]) -> Value:
        """Run `work` as the only writer, and commit. It too must bear being run again."""

    @abstractmethod
    def scrub(self) -> None:
        """Erase what deleted rows have left behind."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _execute(self, query: str, *values: object) -> list[Any]:
        """In `query`, `@` precedes a table's name and `?` stands for a value."""

    def count(self) -> int:
        return int(self._execute("SELECT count(*) FROM @experiences")[0][0])

    def embedder(self) -> tuple[str, int] | None:
        return next(iter(self._execute("SELECT name, dimensions FROM @embedder")), None)

    def set_embedder(self, name: str, dimensions: int) -> None:
        self.unset_embedder()
        self._execute("INSERT INTO @embedder VALUES (?, ?)", name, dimensions)

    def unset_embedder(self) -> None:
        self._execute("DELETE FROM @embedder")

    def find(self, experience_id: str) -> tuple[int, float] | None:
        """An experience's position and rank."""
        query = (
            "SELECT position, rank FROM @experiences JOIN @vectors USING (position) WHERE id = ?"
        )
        return next(iter(self._execute(query, experience_id)), None)

    def experience(self, position: int) -> Experience:
        return self.entries_from(position, 1)[0][1].experience

    def entries_from(self, position: int, limit: int) -> list[tuple[int, Entry]]:
        query = """SELECT position, fields, rank, embedding
            FROM @experiences JOIN @vectors USING (position)
            WHERE position >= ? ORDER BY position LIMIT ?"""
        return [
            (found, Entry(self._parse(fields), rank, np.frombuffer(embedding, "<f4")))
            for found, fields, rank, embedding in self._execute(query, position, limit)
        ]

    def shown_to(self, experience_id: str) -> list[Experience]:
        query = "SELECT fields FROM @experiences WHERE fields LIKE ? ORDER BY position"
        mentions = (self._parse(row[0]) for row in self._execute(query, f"%{experience_id}%"))
        return [experience for experience in mentions if experience_id in experience.shown]

    def vectors_after(self, position: int) -> Iterator[Vectors]:
        query = "SELECT * FROM @vectors WHERE position > ? ORDER BY position LIMIT ?"
        while rows := self._execute(query, position, _BATCH):
            yield Vectors(*zip(*rows, strict=True))
            if len(rows) < _BATCH:
                return
            position = rows[-1][0]

    def last_removal(self) -> int:
        return int(self._execute("SELECT coalesce(max(number), 0) FROM @removals")[0][0])

    def removals_after(self, number: int) -> list[tuple[int, int]]:
        query = "SELECT number, position FROM @removals WHERE number > ? ORDER BY number"
        return self._execute(query, number)

    def remove(self, position: int) -> None:
        number = self.last_removal() + 1
        self._execute("DELETE FROM @experiences WHERE position = ?", position)
        self._execute("DELETE FROM @vectors WHERE position = ?", position)
        self._execute("INSERT INTO @removals VALUES (?, ?)", number, position)
        self._execute("DELETE FROM @removals WHERE number <= ?", number - _REMOVALS_KEPT)

    def insert(self, entry: Entry) -> None:
        experience = entry.experience
        fields = json.dumps(asdict(experience), ensure_ascii=False)
        self._execute("INSERT INTO @experiences (id, fields) VALUES (?, ?)", experience.id, fields)
        self._execute(
            "INSERT INTO @vectors SELECT position, ?, ?, ?, ? FROM @experiences WHERE id = ?",
            *(experience.answer_type, entry.rank, experience.complexity),
            *(entry.embedding.astype("<f4").tobytes(), experience.id),
        )

    def _parse(self, fields: str) -> Experience:
        try:
            return experience_from_json(json.loads(fields))
        except (KeyError, TypeError, ValueError) as error:
            raise PoolError(f"the pool {self.name} is damaged: {error}") from error
