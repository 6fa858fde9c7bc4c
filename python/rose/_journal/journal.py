"""What a run or an evaluation has paid for. Pools, outputs and reports follow from it."""

from __future__ import annotations

import contextlib
import json
import os
import sqlite3
import threading
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rose._database import Format, cause_of, transaction
from rose._errors import InputError
from rose._journal.migrations import MIGRATIONS
from rose._journal.packing import DICTIONARY_LENGTH, packed, unpacked
from rose._pool.experience import Entry, PoolUpdate, Probe, experience_from_json

Shelf = Literal["notes", "cache"]
Embed = Callable[[Sequence[str]], Sequence[NDArray[np.float32]]]

_FORMAT = Format(
    name="journal",
    application_id=int.from_bytes(b"RoSR", "big"),
    version=4,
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
        self._has_log, self._dictionary, self._expected = False, "", ""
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
                self._has_log = self._execute("PRAGMA journal_mode") == [("wal",)]
            except BaseException:
                self._connection.close()
                raise

    def expect(self, words: str) -> None:
        """Names what many lines will hold, such as labels, so that they take less room."""
        self._expected = words

    def add(self, key: str, line: str, update: PoolUpdate, keeps_vector: bool = True) -> None:
        experience = update.entry and json.dumps(update.entry.experience, default=vars)
        dictionary = self._dictionary_from(experience or "", line)
        stored: tuple[object, ...] = (None, None, None)
        if update.entry and experience:
            embedding = update.entry.embedding.astype("<f4").tobytes() if keeps_vector else None
            stored = (packed(experience, dictionary), update.entry.rank, embedding)
        probe = update.probe and json.dumps(asdict(update.probe))
        insert = "INSERT OR IGNORE INTO lines VALUES (NULL, ?, ?, ?, ?, ?, ?)"
        self._execute(insert, key, packed(line, dictionary), *stored, probe)

    @contextlib.contextmanager
    def unsynced(self) -> Iterator[None]:
        """Lets commits outlive the process at once, but a power cut only after the next `sync`."""
        if self._path and not self._has_log:
            self._has_log = self._execute("PRAGMA journal_mode = WAL") == [("wal",)]
        self._execute(f"PRAGMA synchronous = {'NORMAL' if self._has_log else 'FULL'}")
        try:
            yield
        finally:
            self._execute("PRAGMA synchronous = FULL")
            self.sync()

    def sync(self) -> None:
        if self._has_log:
            self._execute("PRAGMA wal_checkpoint")

    def set_lines(self, lines: Mapping[str, str]) -> None:
        """Adds or rewords lines, and leaves alone what their answers left in a pool."""
        upsert = """INSERT INTO lines (key, line) VALUES (?, ?)
            ON CONFLICT (key) DO UPDATE SET line = excluded.line"""
        if lines:
            dictionary = self._dictionary_from("", next(iter(lines.values())))
            rows = ((key, packed(line, dictionary)) for key, line in lines.items())
            with self._using(), transaction(self._connection, "IMMEDIATE"):
                self._connection.executemany(upsert, rows)

    def updates(self, keys: Sequence[str], embed: Embed) -> list[PoolUpdate]:
        """Gives what some answers left in the pool. `embed` makes any vector that was not kept."""
        query = "SELECT experience, rank, embedding, probe FROM lines WHERE key = ?"
        found = [self._execute(query, key)[0] for key in keys]
        rows = [text and json.loads(self._unpacked(text)) for text, *_ in found]
        rows = [fields and experience_from_json(fields) for fields in rows]
        pairs = list(zip(rows, found, strict=True))
        made = iter(embed([row.line for row, (_, _, saved, _) in pairs if row and not saved]))
        updates = []
        for row, (_, rank, saved, probe) in pairs:
            entry = None
            if row:
                entry = Entry(row, rank, np.frombuffer(saved, "<f4") if saved else next(made))
            updates.append(PoolUpdate(entry, probe and Probe(**json.loads(probe))))
        return updates

    def remove(self, keys: Collection[str]) -> None:
        with self._using(), transaction(self._connection, "IMMEDIATE"):
            for key in keys:
                self._execute("DELETE FROM lines WHERE key = ?", key)

    def keys(self) -> list[str]:
        """Lists the oldest first."""
        return [key for (key,) in self._execute("SELECT key FROM lines ORDER BY sequence")]

    def line(self, key: str) -> str | None:
        found = self._execute("SELECT line FROM lines WHERE key = ?", key)
        return self._unpacked(found[0][0]) if found else None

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
        self._dictionary = ""

    def close(self) -> None:
        with self._using(), contextlib.closing(self._connection):
            if self._has_log:  # so that the file can be read alone, even from a read-only folder
                with contextlib.suppress(sqlite3.Error):
                    self._connection.execute("PRAGMA journal_mode = DELETE")

    def _dictionary_from(self, experience: str, line: str) -> str:
        """The first line of a journal decides its dictionary for good."""
        if not self._dictionary:
            length = DICTIONARY_LENGTH // 4
            sample = self._expected[: 2 * length] + experience[-length:] + line[-length:]
            self._execute(
                "INSERT OR IGNORE INTO notes VALUES ('dictionary', ?)", json.dumps(sample)
            )
            self._dictionary = self.get("notes", "dictionary")
        return self._dictionary

    def _unpacked(self, stored: str | bytes) -> str:
        self._dictionary = self._dictionary or self.get("notes", "dictionary") or ""
        with self._using():
            return unpacked(stored, self._dictionary)

    def _execute(self, query: str, *values: object) -> list[Any]:
        with self._using():
            return self._connection.execute(query, values).fetchall()

    @contextlib.contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, json.JSONDecodeError, zlib.error) as error:
            cause = cause_of(error, self._path)
            cause = "another rose run is using it" if "locked" in cause else cause
            raise InputError(f"cannot keep progress in {self._path}: {cause}") from error


def lines_in(path: Path) -> Iterator[str]:
    """Reads a journal's lines without changing it. It raises what SQLite and zlib do."""
    address = f"{path.resolve().as_uri()}?mode=ro"
    with contextlib.closing(sqlite3.connect(address, timeout=0.5, uri=True)) as connection:
        notes = connection.execute("SELECT value FROM notes WHERE key = 'dictionary'").fetchall()
        lines = connection.execute("SELECT line FROM lines").fetchall()
    dictionary = json.loads(notes[0][0]) if notes else ""
    return (unpacked(line, dictionary) for (line,) in lines)
