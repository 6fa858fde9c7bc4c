"""What a run has paid for, kept beside its output. The pool and the output follow from it."""

from __future__ import annotations

import contextlib
import json
import sqlite3
import threading
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from rose._database import Format, transaction
from rose._errors import InputError
from rose._pool.experience import Entry, experience_from_json

_FORMAT = Format(
    name="progress file",
    application_id=int.from_bytes(b"RoSR", "big"),
    version=1,
    tables=[
        "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """CREATE TABLE answers (
            sequence INTEGER PRIMARY KEY,
            row INTEGER NOT NULL UNIQUE,
            fingerprint TEXT NOT NULL,
            line TEXT NOT NULL,
            experience TEXT,
            rank REAL,
            embedding BLOB)""",
    ],
)


class Journal:
    """Holds its file's lock until it is closed, so two runs never write one output."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._lock = threading.RLock()
        with self._using():
            self._connection = sqlite3.connect(
                path, timeout=0.5, isolation_level=None, check_same_thread=False
            )
            try:
                self._connection.execute("PRAGMA locking_mode = EXCLUSIVE")
                _FORMAT.create(self._connection, "EXCLUSIVE")
            except BaseException:
                self._connection.close()
                raise

    def settings(self) -> dict[str, Any]:
        with self._using():
            rows = self._connection.execute("SELECT name, value FROM settings")
            return {name: json.loads(value) for name, value in rows}

    def restart(self, settings: dict[str, Any]) -> None:
        with self._using(), transaction(self._connection, "EXCLUSIVE"):
            self._connection.execute("DELETE FROM answers")
            self._connection.execute("DELETE FROM settings")
            rows = [(name, json.dumps(value)) for name, value in settings.items()]
            self._connection.executemany("INSERT INTO settings VALUES (?, ?)", rows)

    def fingerprints(self) -> dict[int, str]:
        with self._using():
            return dict(self._connection.execute("SELECT row, fingerprint FROM answers"))

    def line(self, row: int) -> str:
        with self._using():
            query = "SELECT line FROM answers WHERE row = ?"
            return str(self._connection.execute(query, (row,)).fetchone()[0])

    def entries(self, first_row: int) -> Iterator[Entry]:
        """The experiences of `first_row` and later rows, in the order they were found."""
        query = "SELECT experience, rank, embedding FROM answers WHERE row >= ? ORDER BY sequence"
        with self._using():
            for fields, rank, embedding in self._connection.execute(query, (first_row,)):
                if fields is not None:
                    experience = experience_from_json(json.loads(fields))
                    yield Entry(experience, rank, np.frombuffer(embedding, "<f4"))

    def record(self, row: int, fingerprint: str, line: str, entry: Entry | None) -> None:
        stored: tuple[object, ...] = (None, None, None)
        if entry:
            embedding = entry.embedding.astype("<f4").tobytes()
            stored = (json.dumps(asdict(entry.experience)), entry.rank, embedding)
        with self._using():
            insert = "INSERT INTO answers VALUES (NULL, ?, ?, ?, ?, ?, ?)"
            self._connection.execute(insert, (row, fingerprint, line, *stored))

    def close(self) -> None:
        with self._using():
            self._connection.close()

    @contextlib.contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            cause = "another rose run is using it" if "locked" in str(error) else error
            raise InputError(f"cannot keep progress in {self._path}: {cause}") from error
