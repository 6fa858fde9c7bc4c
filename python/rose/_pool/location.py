"""Where a pool is kept: in memory, in a file, or in PostgreSQL."""

from __future__ import annotations

import contextlib
import os
import re
from typing import TypeAlias

from rose._errors import PoolError, require_extra
from rose._pool.sqlite import SqliteStore
from rose._pool.store import Store

Location: TypeAlias = "str | os.PathLike[str] | None"


def is_url(location: Location) -> bool:
    return isinstance(location, str) and bool(re.match(r"\s*[\w+]{2,}://", location))


def made_with(location: Location, create: bool = False) -> str | None:
    """The name of a pool's embedder, once it has one."""
    with contextlib.closing(open_store(location, create)) as store:
        recorded = store.read(store.recipe)
    return recorded[0].embedder if recorded else None


def open_store(location: Location, create: bool = True) -> Store:
    if location is None:
        return SqliteStore(None)
    if not (isinstance(location, (str, os.PathLike)) and (name := os.fspath(location))):
        raise ValueError(f"pool must be a path, a URL or None, not {type(location).__name__}")
    if re.match(r"postgres(?:ql)?:/(?!/)", name):  # would be shown as a path, password and all
        raise PoolError("give a pool's URL as a str that starts with postgresql://")
    if not is_url(name):
        return SqliteStore(name, create)
    if not name.startswith(("postgresql://", "postgres://")):
        raise PoolError("a pool is a file's path, or a URL that starts with postgresql://")
    require_extra("postgres", "A pool in PostgreSQL", "psycopg")
    from rose._pool.postgres import PostgresStore

    return PostgresStore(name, create)
