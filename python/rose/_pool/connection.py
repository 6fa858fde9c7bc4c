"""Transactions on a pool's database, and its migration to the current format."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar

from rose._errors import PoolError

Value = TypeVar("Value")

FORMAT_VERSION = 4
_TO_FORMAT_3 = [
    "ALTER TABLE @vectors ADD COLUMN owner TEXT NOT NULL DEFAULT 'unknown'",
    "ALTER TABLE @vectors ADD COLUMN task TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE @vectors ADD COLUMN held TEXT",
    "ALTER TABLE @embedder ADD COLUMN prefix TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE @embedder ADD COLUMN long_text TEXT NOT NULL DEFAULT 'cut'",
    """CREATE TABLE @probes (
        number BIGINT PRIMARY KEY,
        model TEXT NOT NULL,
        owner TEXT NOT NULL,
        id TEXT NOT NULL,
        gap DOUBLE PRECISION NOT NULL,
        hides INTEGER NOT NULL)""",
]
_TO_FORMAT_4 = [
    "ALTER TABLE @vectors ADD COLUMN label TEXT",
    "CREATE INDEX @held ON @vectors (held, position) WHERE held IS NOT NULL",
    "CREATE TABLE @tasks (id TEXT PRIMARY KEY, labels TEXT NOT NULL, declared INTEGER NOT NULL)",
]


def migration_from(version: int) -> list[str]:
    """A pool of format 1 is a valid one of format 2. No statement rewrites a row."""
    return _TO_FORMAT_3 * (version < 3) + _TO_FORMAT_4 * (version < 4)


class Connection(ABC):
    """Every query runs inside `read` or `write`, which let in one thread at a time.

    An older pool is read as it is, and migrated by the first write.
    """

    is_read_only = False

    def __init__(self, name: str, address: str | None) -> None:
        self.name = name
        self.address = address
        """A real path, a URL with no password, or `None` for memory."""
        self.failed_writes = 0
        self.version = self._committed_version = 0
        self._lock = threading.Lock()

    def read(self, work: Callable[[], Value]) -> Value:
        """Run `work` on one snapshot. It may be run again after a lost connection."""

        def attempt() -> Value:
            self._look_up_format()
            return work()

        with self._lock:
            return self._read(attempt)

    def write(self, work: Callable[[], Value]) -> Value:
        """Run `work` as the only writer, and commit. It too must bear being run again."""
        attempts = 0

        def attempt() -> Value:
            nonlocal attempts
            self.failed_writes += attempts > 0
            attempts += 1
            if self._look_up_format() < FORMAT_VERSION:
                for statement in migration_from(self.version):
                    self.execute(statement)
                self._set_version(FORMAT_VERSION)
                self.version = FORMAT_VERSION
            return work()

        with self._lock:
            try:
                return self._write(attempt)
            except BaseException:
                self.failed_writes += 1
                raise

    def require_writable(self) -> None:
        if self.is_read_only:
            raise PoolError(
                f"cannot write to the pool {self.name}: it or its folder is read-only "
                "(learn=False or --no-learn only reads it)"
            )

    @abstractmethod
    def execute(self, query: str, *values: object) -> list[Any]:
        """In `query`, `@` precedes a table's name and `?` stands for a value."""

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
    def _version(self) -> int: ...

    @abstractmethod
    def _set_version(self, version: int) -> None: ...

    def _look_up_format(self) -> int:
        if self._committed_version < FORMAT_VERSION:
            self._committed_version = self._version()
        self.version = self._committed_version
        return self.version
