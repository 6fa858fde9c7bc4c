"""One file holds an evaluation's plan, each question's record, and what the models replied."""

from __future__ import annotations

import contextlib
import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from rose._database import Format
from rose._errors import InputError

FILE_NAME = "records.sqlite"

Table = Literal["plan", "records", "samples", "embeddings"]
Record = dict[str, Any]

_FORMAT = Format(
    name="evaluation",
    application_id=int.from_bytes(b"RoSV", "big"),
    version=1,
    tables=[
        f"CREATE TABLE {table} (key TEXT PRIMARY KEY, value TEXT NOT NULL)"
        for table in ("plan", "records", "samples", "embeddings")
    ],
)


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


class Records:
    """Every `put` is committed at once. Threads and processes may share the file."""

    def __init__(self, file: Path | None) -> None:
        self._file, self._lock = file, threading.Lock()
        with self._explained():
            self._connection = sqlite3.connect(
                file or ":memory:", timeout=60, isolation_level=None, check_same_thread=False
            )
            try:
                if _FORMAT.is_blank(self._connection):
                    _FORMAT.create(self._connection)
            except BaseException:
                self._connection.close()
                raise

    def get(self, table: Table, key: str) -> Any:
        with self._explained():
            found = self._connection.execute(f"SELECT value FROM {table} WHERE key = ?", [key])
            return next((json.loads(value) for (value,) in found.fetchall()), None)

    def put(self, table: Table, key: str, value: object) -> None:
        with self._explained():
            query = f"INSERT OR REPLACE INTO {table} VALUES (?, ?)"
            self._connection.execute(query, [key, json.dumps(value)])

    def finished(self, keys: Sequence[str]) -> Iterator[Record]:
        """A stream's records, as far as it has come."""
        for key in keys:
            if (record := self.get("records", key)) is None:
                return
            yield record

    def count_finished(self, keys: Sequence[str]) -> int:
        return sum(1 for _ in self.finished(keys))

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, json.JSONDecodeError) as error:
            raise InputError(f"cannot use {self._file}: {error}") from error
