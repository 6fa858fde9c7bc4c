"""A pool's tables, in the SQL that SQLite and PostgreSQL share. The index is rebuilt from them."""

from __future__ import annotations

import json
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from rose._errors import PoolError
from rose._pool.experience import VERIFIED_RANK, Entry, Experience, experience_from_json

Value = TypeVar("Value")

FORMAT_VERSION = 2
_BATCH, _PAGE = 1024, 256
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
    """Every query runs inside `read` or `write`, which let in one thread at a time.

    Writers take turns and positions are never reused, so a reader that has seen one position has
    seen all below it.
    """

    def __init__(self, name: str, address: str | None) -> None:
        self.name = name
        self.address = address
        """A real path, a URL with no password, or `None` for memory."""
        self.failed_writes = 0
        self._lock = threading.Lock()

    def read(self, work: Callable[[], Value]) -> Value:
        """Run `work` on one snapshot. It may be run again after a lost connection."""
        with self._lock:
            return self._read(work)

    def write(self, work: Callable[[], Value]) -> Value:
        """Run `work` as the only writer, and commit. It too must bear being run again."""
        attempts = 0

        def attempt() -> Value:
            nonlocal attempts
            self.failed_writes += attempts > 0
            attempts += 1
            return work()

        with self._lock:
            try:
                return self._write(attempt)
            except BaseException:
                self.failed_writes += 1
                raise

    def entries(self) -> Iterator[Entry]:
        """Oldest first, in a transaction for each page."""
        start = 0
        while page := self.read(partial(self.entries_from, start, _PAGE)):
            yield from (entry for _, entry in page)
            start = page[-1][0] + 1

    @abstractmethod
    def scrub(self) -> None:
        """Erase what deleted rows have left behind."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _read(self, work: Callable[[], Value]) -> Value: ...

    @abstractmethod
    def _write(self, work: Callable[[], Value]) -> Value: ...

    @abstractmethod
    def _execute(self, query: str, *values: object) -> list[Any]:
        """In `query`, `@` precedes a table's name and `?` stands for a value."""

    def count(self) -> int:
        return int(self._execute("SELECT count(*) FROM @experiences")[0][0])

    def embedder(self) -> tuple[str, int] | None:
        return next(iter(self._execute("SELECT name, dimensions FROM @embedder")), None)

    def dimensions(self, embedder: str, found: int | None = None) -> int | None:
        """The first experience binds a pool to its embedder. Another is refused here."""
        if (recorded := self.embedder()) is None:
            return None
        name, expected = recorded
        if name != embedder:
            raise PoolError(
                f"the pool {self.name} was made with the embedder {name}, not {embedder}: use "
                "that embedder, or change the pool's with `rose pool reembed`"
            )
        if found not in (None, expected):
            raise PoolError(
                f"the pool {self.name} holds vectors of {expected} dimensions, but the "
                f"embedder {name} now gives {found}"
            )
        return expected

    def put(self, entry: Entry, embedder: str, overrule: bool = False) -> bool:
        """It is left out if its question has an experience that is at least as certain.

        With `overrule`, it is left out only if that one is verified and it is not.
        """
        if self.dimensions(embedder, len(entry.embedding)) is None:
            self._execute("INSERT INTO @embedder VALUES (?, ?)", embedder, len(entry.embedding))
        if earlier := self.find(entry.experience.id):
            position, rank = earlier
            may_overrule = overrule and (entry.experience.verified or rank != VERIFIED_RANK)
            if rank <= entry.rank and not may_overrule:
                return False
            self.remove(position)
        self.insert(entry)
        return True

    def replace_vectors(
        self, embedder: str, embed: Callable[[Experience], NDArray[np.float32]]
    ) -> None:
        self._execute("DELETE FROM @embedder")
        for _, entry in self.entries_from(0, 2**62):
            self.put(replace(entry, embedding=embed(entry.experience)), embedder, overrule=True)

    def find(self, experience_id: str) -> tuple[int, float] | None:
        """An experience's position and rank."""
        query = (
            "SELECT position, rank FROM @experiences JOIN @vectors USING (position) WHERE id = ?"
        )
        return next(iter(self._execute(query, experience_id)), None)

    def entry(self, experience_id: str) -> Entry | None:
        found = self.find(experience_id)
        return found and self.entries_from(found[0], 1)[0][1]

    def experiences_at(self, positions: Iterable[int]) -> list[Experience]:
        """Those that are still there."""
        query = "SELECT fields FROM @experiences WHERE position = ?"
        return [self._parse(row[0]) for p in positions for row in self._execute(query, p)]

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
