"""What a run or an evaluation has paid for. Pools, outputs and reports follow from it."""

from __future__ import annotations

import contextlib
import json
import os
import sqlite3
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rose._database import Format, cause_of, transaction, uri_of
from rose._errors import InputError
from rose._journal.migrations import MIGRATIONS
from rose._journal.results import RowResult, results_in
from rose._json import encoded
from rose._pool.experience import Entry, PoolUpdate, Probe, experience_from_json
from rose._tasks.kinds import kind_of

Shelf = Literal["notes", "cache"]
Embed = Callable[[Sequence[str]], Sequence[NDArray[np.float32]]]

_FORMAT = Format(
    name="journal",
    application_id=int.from_bytes(b"RoSR", "big"),
    version=6,
    tables=[
        "CREATE TABLE IF NOT EXISTS notes (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
        "CREATE TABLE IF NOT EXISTS cache (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """CREATE TABLE IF NOT EXISTS results (
            sequence INTEGER PRIMARY KEY,
            key TEXT NOT NULL UNIQUE,
            result BLOB NOT NULL,
            experience BLOB,
            rank REAL,
            embedding BLOB,
            probe TEXT,
            is_stored INTEGER NOT NULL DEFAULT 1)""",
        """CREATE TABLE IF NOT EXISTS pages (
            sequence INTEGER PRIMARY KEY,
            name INTEGER NOT NULL UNIQUE,
            keys BLOB NOT NULL,
            results BLOB NOT NULL)""",
    ],
    migrations=MIGRATIONS,
)
# Texts are compressed one by one, against a dictionary of what they have in common. A small window
# is quick to set up, and a text seldom repeats anything further back.
_WINDOW_BITS, _MEMORY_LEVEL = 13, 4
_SAMPLE_LENGTH = 1750
_ADD = "INSERT OR REPLACE INTO results VALUES (NULL, ?, ?, ?, ?, ?, ?, 0)"


class Journal:
    """A change is committed at once. Threads may share one, and processes if not `exclusive`."""

    def __init__(self, path: str | os.PathLike[str] | None, exclusive: bool = False) -> None:
        self._path, self._lock = path, threading.RLock()
        self.expected, self._dictionary = "", b""
        """What many results will hold, such as labels, so that they take less room."""
        self._packer: zlib._Compress | None = None  # its copies need not read the dictionary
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

    @classmethod
    def copy_of(cls, path: Path) -> Journal:
        """Opens a temporary copy, so that reading never changes the file, whatever its format."""
        copy, address = cls(None), f"{uri_of(path.resolve())}?mode=ro"
        copy._path = path
        with contextlib.ExitStack() as on_failure, copy._using():
            on_failure.callback(copy.close)
            with contextlib.closing(sqlite3.connect(address, timeout=0.5, uri=True)) as original:
                # This fails if a run has the file, where the backup would wait for ever.
                original.executescript("BEGIN; SELECT count(*) FROM sqlite_master")
                original.backup(copy._connection)
            _FORMAT.create(copy._connection)
            on_failure.pop_all()
        return copy

    def add(self, key: str, result: RowResult, update: PoolUpdate) -> None:
        """Keeps an answer, with what it is about to leave in the pool."""
        text, entry = encoded(result), update.entry
        stored: tuple[object, ...] = (None, None, None)
        if entry:
            experience = encoded(entry.experience)
            # A label's vector is many times the size of its result, and quick to make again.
            keeps_vector = not kind_of(result.answer_type).has_fixed_answers
            embedding = entry.embedding.astype("<f4").tobytes() if keeps_vector else None
            stored = (self._packed(experience, beside=text), entry.rank, embedding)
        probe = update.probe and json.dumps(asdict(update.probe))
        self._execute(_ADD, key, self._packed(text), *stored, probe)

    def add_all(self, results: Mapping[str, RowResult]) -> None:
        """Keeps some answers that leave nothing in a pool, all at once."""
        packed = {key: self._packed(encoded(own)) for key, own in results.items()}
        self._for_each(_ADD, [(*pair, None, None, None, None) for pair in packed.items()])

    def put_page(self, name: int, results: Mapping[str, RowResult]) -> None:
        """Replaces some results together, and leaves alone what their answers left in a pool."""
        blank = "UPDATE results SET result = x'' WHERE key = ? AND result != x''"
        with self._using(), transaction(self._connection, "IMMEDIATE"):
            self._write_page(name, results)
            self._connection.executemany(blank, zip(results))

    def mark_stored(self, keys: Iterable[str]) -> None:
        """Notes that the pool has had these answers, so that it never gets them again."""
        self._for_each("UPDATE results SET is_stored = 1 WHERE key = ?", zip(keys))

    def remove(self, keys: Set[str]) -> None:
        with self._using(), transaction(self._connection, "IMMEDIATE"):
            self._connection.executemany("DELETE FROM results WHERE key = ?", zip(keys))
            for name, own in self._keys_by_page() if keys else ():
                if not keys.isdisjoint(own):
                    page = zip(own, self._results_on(name), strict=True)
                    self._write_page(name, {key: kept for key, kept in page if key not in keys})

    @contextlib.contextmanager
    def unsynced(self) -> Iterator[None]:
        """Lets commits outlive the process at once, but a power cut only after the next `sync`."""
        has_log = self._execute("PRAGMA journal_mode = WAL") == [("wal",)]
        self._execute(f"PRAGMA synchronous = {'NORMAL' if has_log else 'FULL'}")
        try:
            yield
        finally:
            self._execute("PRAGMA synchronous = FULL")
            self.sync()

    def sync(self) -> None:
        self._execute("PRAGMA wal_checkpoint")

    def keys(self) -> set[str]:
        return set(self.keys_of_answers()).union(*(own for _, own in self._keys_by_page()))

    def keys_of_answers(self, only_unstored: bool = False) -> list[str]:
        """Lists those that were added one by one, the oldest first."""
        query = "SELECT key FROM results WHERE NOT (? AND is_stored) ORDER BY sequence"
        return [key for (key,) in self._execute(query, only_unstored)]

    def result(self, key: str) -> RowResult | None:
        """Is for a journal that has no pages."""
        found = self._execute("SELECT result FROM results WHERE key = ?", key)
        with self._using():
            return self._result_in(found[0][0]) if found else None

    def results(self) -> dict[str, RowResult]:
        results: dict[str, RowResult] = {}
        with self._using():
            for name, keys in self._keys_by_page():
                results.update(zip(keys, self._results_on(name), strict=True))
            later = self._connection.execute("SELECT key, result FROM results WHERE result != x''")
            results.update((key, self._result_in(own)) for key, own in later)
        return results

    def updates(self, keys: Sequence[str], embed: Embed) -> list[PoolUpdate]:
        """Gives what some answers left in the pool. `embed` makes any vector that was not kept."""
        query = "SELECT experience, rank, embedding, probe FROM results WHERE key = ?"
        found = [self._execute(query, key)[0] for key in keys]
        with self._using():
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

    def get(self, shelf: Shelf, key: str) -> Any:
        with self._using():
            found = self._execute(f"SELECT value FROM {shelf} WHERE key = ?", key)
            return json.loads(found[0][0]) if found else None

    def put(self, shelf: Shelf, key: str, value: object) -> None:
        self._execute(f"INSERT OR REPLACE INTO {shelf} VALUES (?, ?)", key, json.dumps(value))

    def clear(self, but_note: str) -> None:
        with self._using(), transaction(self._connection, "EXCLUSIVE"):
            self._execute("DELETE FROM results")
            self._execute("DELETE FROM pages")
            self._execute("DELETE FROM notes WHERE key != ?", but_note)
        self._dictionary, self._packer = b"", None

    def close(self) -> None:
        with (
            self._using(),
            contextlib.closing(self._connection),
            contextlib.suppress(sqlite3.Error),
        ):
            # Without its log, the file can be read alone, even from a read-only folder.
            self._connection.execute("PRAGMA journal_mode = DELETE")

    def _write_page(self, name: int, results: Mapping[str, RowResult]) -> None:
        columns = (zlib.compress(encoded(list(own)), 1) for own in (results, results.values()))
        self._execute("INSERT OR REPLACE INTO pages VALUES (NULL, ?, ?, ?)", name, *columns)

    def _keys_by_page(self) -> list[tuple[int, list[str]]]:
        with self._using():
            pages = self._execute("SELECT name, keys FROM pages ORDER BY sequence")
            return [(name, json.loads(zlib.decompress(keys))) for name, keys in pages]

    def _results_on(self, page: int) -> list[RowResult]:
        ((stored,),) = self._execute("SELECT results FROM pages WHERE name = ?", page)
        return results_in(zlib.decompress(stored))

    def _result_in(self, stored: bytes) -> RowResult:
        return results_in(b"[%b]" % self._unpacked(stored))[0]

    def _packed(self, text: bytes, beside: bytes = b"") -> bytes:
        """The first text of a journal, and the one `beside` it, decide its dictionary for good."""
        if not self._packer:
            ends = (text[-_SAMPLE_LENGTH:] + beside[-_SAMPLE_LENGTH:]).decode(errors="ignore")
            sample = json.dumps(self.expected[: 2 * _SAMPLE_LENGTH] + ends)
            self._execute("INSERT OR IGNORE INTO notes VALUES ('dictionary', ?)", sample)
            words = self.get("notes", "dictionary").encode()
            self._packer = zlib.compressobj(
                wbits=-_WINDOW_BITS, memLevel=_MEMORY_LEVEL, zdict=words
            )
        packer = self._packer.copy()
        return packer.compress(text) + packer.flush()

    def _unpacked(self, stored: bytes) -> bytes:
        self._dictionary = self._dictionary or (self.get("notes", "dictionary") or "").encode()
        unpacker = zlib.decompressobj(-_WINDOW_BITS, self._dictionary)
        text = unpacker.decompress(stored)
        if not unpacker.eof:
            raise zlib.error("a result is cut short")
        return text

    def _for_each(self, statement: str, values: Iterable[Sequence[object]]) -> None:
        with self._using(), transaction(self._connection, "IMMEDIATE"):
            self._connection.executemany(statement, values)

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
