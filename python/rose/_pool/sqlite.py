"""The pool's file. It is the truth, and the index is rebuilt from it."""

from __future__ import annotations

import contextlib
import json
import os
import sqlite3
import time
from collections.abc import Iterator
from dataclasses import asdict
from typing import NamedTuple

from rose._database import Format, transaction
from rose._errors import PoolError
from rose._pool.experience import Entry, Experience, experience_from_json

_FORMAT = Format(
    name="pool",
    application_id=int.from_bytes(b"RoSE", "big"),
    version=1,
    tables=[
        "CREATE TABLE embedder (name TEXT NOT NULL, dimensions INTEGER NOT NULL)",
        # AUTOINCREMENT never reuses a position, so a reader need only look past its last one.
        """CREATE TABLE experiences (
            position INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            fields TEXT NOT NULL)""",
        # Apart from the texts, so that opening a pool reads none of them.
        """CREATE TABLE vectors (
            position INTEGER PRIMARY KEY,
            answer_type TEXT NOT NULL,
            rank REAL NOT NULL,
            complexity REAL NOT NULL,
            embedding BLOB NOT NULL)""",
        # Tells the processes that have the pool open which rows to take out of their indexes.
        "CREATE TABLE removals (number INTEGER PRIMARY KEY AUTOINCREMENT, position INTEGER)",
    ],
)
_BUSY_SECONDS = 60
_BATCH = 1024


class Vectors(NamedTuple):
    """Some rows of the `vectors` table, column by column."""

    positions: tuple[int, ...]
    answer_types: tuple[str, ...]
    ranks: tuple[float, ...]
    complexities: tuple[float, ...]
    embeddings: tuple[bytes, ...]


class SqliteStore:
    """Every query runs inside `reading` or `writing`, one thread at a time."""

    def __init__(self, path: str | None) -> None:
        self.name = path or "in memory"
        with self._explained("open"):
            self._connection = sqlite3.connect(
                os.path.abspath(os.path.expanduser(path)) if path else ":memory:",
                timeout=_BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
            try:
                if _FORMAT.is_blank(self._connection):
                    self._connection.execute("PRAGMA page_size = 16384")  # several vectors a page
                    self._use_write_ahead_log()
                    _FORMAT.create(self._connection)
            except BaseException:
                self._connection.close()
                raise

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        with self._explained("read"), transaction(self._connection, "DEFERRED"):
            yield

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        with self._explained("write to"), transaction(self._connection, "IMMEDIATE"):
            yield

    def close(self) -> None:
        self._connection.close()

    def count(self) -> int:
        return int(self._connection.execute("SELECT count(*) FROM experiences").fetchone()[0])

    def embedder(self) -> tuple[str, int] | None:
        row = self._connection.execute("SELECT name, dimensions FROM embedder").fetchone()
        return (row[0], row[1]) if row else None

    def set_embedder(self, name: str, dimensions: int) -> None:
        self._connection.execute("INSERT INTO embedder VALUES (?, ?)", (name, dimensions))

    def find(self, experience_id: str) -> tuple[int, float] | None:
        """An experience's position and rank."""
        query = "SELECT position, rank FROM experiences JOIN vectors USING (position) WHERE id = ?"
        row = self._connection.execute(query, (experience_id,)).fetchone()
        return (row[0], row[1]) if row else None

    def experiences_from(self, position: int, limit: int) -> list[tuple[int, Experience]]:
        query = "SELECT position, fields FROM experiences WHERE position >= ? ORDER BY 1 LIMIT ?"
        rows = self._connection.execute(query, (position, limit))
        return [(found, experience_from_json(json.loads(fields))) for found, fields in rows]

    def vectors_after(self, position: int) -> Iterator[Vectors]:
        query = "SELECT * FROM vectors WHERE position > ? ORDER BY position"
        cursor = self._connection.execute(query, (position,))
        while rows := cursor.fetchmany(_BATCH):
            yield Vectors(*zip(*rows, strict=True))

    def removals_after(self, number: int) -> list[tuple[int, int]]:
        query = "SELECT number, position FROM removals WHERE number > ? ORDER BY number"
        return self._connection.execute(query, (number,)).fetchall()

    def remove(self, position: int) -> None:
        self._connection.execute("DELETE FROM experiences WHERE position = ?", (position,))
        self._connection.execute("DELETE FROM vectors WHERE position = ?", (position,))
        self._connection.execute("INSERT INTO removals VALUES (NULL, ?)", (position,))

    def insert(self, entry: Entry) -> None:
        experience, execute = entry.experience, self._connection.execute
        fields = json.dumps(asdict(experience), ensure_ascii=False)
        added = execute("INSERT INTO experiences VALUES (NULL, ?, ?)", (experience.id, fields))
        merits = (experience.answer_type, entry.rank, experience.complexity)
        execute(
            "INSERT INTO vectors VALUES (?, ?, ?, ?, ?)",
            (added.lastrowid, *merits, entry.embedding.astype("<f4").tobytes()),
        )

    def _use_write_ahead_log(self) -> None:
        # This switch does not wait for other processes that are creating the same pool.
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    @contextlib.contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, json.JSONDecodeError) as error:
            raise PoolError(f"cannot {action} the pool {self.name}: {error}") from error
