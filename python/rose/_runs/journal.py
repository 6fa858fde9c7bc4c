"""What a run or an evaluation has paid for. Pools, outputs and reports follow from it."""

from __future__ import annotations

import contextlib
import json
import os
import sqlite3
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import asdict
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rose._database import Format, cause_of, transaction
from rose._errors import InputError
from rose._pipeline.pipeline import PoolUpdate
from rose._pool.experience import Entry, Probe, experience_from_json
from rose._runs.migrations import MIGRATIONS

Shelf = Literal["notes", "cache"]

_FORMAT = Format(
    name="journal",
    application_id=int.from_bytes(b"RoSR", "big"),
    version=3,
    tables=[
        "CREATE TABLE IF NOT EXISTS notes (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
        "CREATE TABLE IF NOT EXISTS cache (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """CREATE TABLE IF NOT EXISTS lines (
            sequence INTEGER PRIMARY KEY,
            key TEXT NOT NULL UNIQUE,
            line TEXT NOT NULL,
            experience TEXT,
            rank REAL,
            embedding BLOB,
            probe TEXT)""",
    ],
    migrations=MIGRATIONS,
)


class Journal:
    """A change is committed at once. Threads may share one, and processes if not `exclusive`."""

    def __init__(self, path: str | os.PathLike[str] | None, exclusive: bool = False) -> None:
        self._path, self._lock = path, threading.RLock()
        with self._using():
            self._connection = sqlite3.connect(
                path or "",  # a temporary file
                timeout=0.5 if exclusive else 60,
                isolation_level=None,
                check_same_thread=False,
            )
            try:
                if exclusive:
                    self._connection.execute("PRAGMA locking_mode = EXCLUSIVE")
                _FORMAT.create(self._connection, "EXCLUSIVE")
            except BaseException:
                self._connection.close()
                raise

    def add(self, key: str, line: str, update: PoolUpdate) -> None:
        stored: tuple[object, ...] = (None, None, None)
        if entry := update.entry:
            embedding = entry.embedding.astype("<f4").tobytes()
            stored = (json.dumps(asdict(entry.experience)), entry.rank, embedding)
        probe = update.probe and json.dumps(asdict(update.probe))
        insert = "INSERT OR IGNORE INTO lines VALUES (NULL, ?, ?, ?, ?, ?, ?)"
        self._execute(insert, key, line, *stored, probe)

    def set_lines(self, lines: Mapping[str, str]) -> None:
        """Adds or rewords lines, and leaves alone what their answers left in a pool."""
        upsert = """INSERT INTO lines (key, line) VALUES (?, ?)
            ON CONFLICT (key) DO UPDATE SET line = excluded.line"""
        with self._using(), transaction(self._connection, "IMMEDIATE"):
            for key, line in lines.items():
                self._execute(upsert, key, line)

    def update(self, key: str, embed: Callable[[str], NDArray[np.float32]]) -> PoolUpdate:
        """Gives what an answer left in the pool. `embed` makes a vector that was not kept."""
        query = "SELECT experience, rank, embedding, probe FROM lines WHERE key = ?"
        ((fields, rank, saved, probe),) = self._execute(query, key)
        entry = None
        if fields is not None:
            row = experience_from_json(json.loads(fields))
            entry = Entry(row, rank, np.frombuffer(saved, "<f4") if saved else embed(row.line))
        return PoolUpdate(entry, probe and Probe(**json.loads(probe)))

    def remove(self, keys: Collection[str]) -> None:
        with self._using(), transaction(self._connection, "IMMEDIATE"):
            for key in keys:
                self._execute("DELETE FROM lines WHERE key = ?", key)

    def keys(self) -> list[str]:
        """Lists the oldest first."""
        return [key for (key,) in self._execute("SELECT key FROM lines ORDER BY sequence")]

    def line(self, key: str) -> str | None:
        found = self._execute("SELECT line FROM lines WHERE key = ?", key)
        return found[0][0] if found else None

    def get(self, shelf: Shelf, key: str) -> Any:
        with self._using():
            found = self._execute(f"SELECT value FROM {shelf} WHERE key = ?", key)
            return json.loads(found[0][0]) if found else None

    def put(self, shelf: Shelf, key: str, value: object) -> None:
        self._execute(f"INSERT OR REPLACE INTO {shelf} VALUES (?, ?)", key, json.dumps(value))

    def clear(self) -> None:
        with self._using(), transaction(self._connection, "EXCLUSIVE"):
            for table in ("lines", "notes"):
                self._execute(f"DELETE FROM {table}")

    def close(self) -> None:
        with self._using():
            self._connection.close()

    def _execute(self, query: str, *values: object) -> list[Any]:
        with self._using():
            return self._connection.execute(query, values).fetchall()

    @contextlib.contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, json.JSONDecodeError) as error:
            cause = cause_of(error, self._path)
            cause = "another rose run is using it" if "locked" in cause else cause
            raise InputError(f"cannot keep progress in {self._path}: {cause}") from error
