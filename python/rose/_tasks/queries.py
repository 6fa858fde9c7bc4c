"""A task whose answer is a query on the user's SQLite database."""

from __future__ import annotations

import contextlib
import os
import re
import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from rose._checks import true_or_false
from rose._database import uri_of
from rose._errors import InputError
from rose._settings import Setting
from rose._tasks.code import CodeTask
from rose._tasks.query_processes import rows_of

_TABLES = """
    SELECT type, name FROM sqlite_master
    WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"""
_COLUMNS = """
    SELECT name, type, (SELECT "table" FROM pragma_foreign_key_list(:table) WHERE "from" = name)
    FROM pragma_table_xinfo(:table) WHERE hidden != 1"""
_LONGEST_SAMPLE_VALUE = 40
# A URL or a connection string, even one that was made into a path. No error may quote its password.
_SERVER = re.compile(r"\w\w:/|(?:password|pwd)\s*=", re.I)


def _absolute(name: str, path: Any) -> str:
    is_path = isinstance(path, (str, os.PathLike))
    if not is_path or (_SERVER.search(str(path)) and not os.path.isfile(path)):
        raise ValueError(f"{name} must be an SQLite file's path. For any other, give execute")
    return os.path.abspath(os.path.expanduser(os.fsdecode(path)))


@dataclass(frozen=True, kw_only=True)
class QueryTask(CodeTask):
    database: str | None = Setting(
        "An SQLite file. Each answer is a query on it, and paths vote on the rows they return.",
        group="everyday",
        kind="file",
        check=_absolute,
        read=os.path.abspath,
    ).field()
    sample_rows: bool | None = Setting(
        "Show the model one row of each table. By default only a local model sees them.",
        group="the task",
        kind="switch",
        check=true_or_false,
    ).field()

    defined_by: ClassVar = ("database", "sample_rows")
    answer_type: ClassVar = "sql"
    language: ClassVar = "sql"

    def definition(self) -> dict[str, Any]:
        """Leaves out `sample_rows`, which was granted to one model and not to the next."""
        return {"database": self.database}

    def check_usable(self) -> None:
        if self.execute:
            raise ValueError("give database or execute, not both")
        self.background(is_local=False)

    def rules(self, shown: object) -> str:
        return (
            "Answer each question with one SQLite SELECT query on these tables, in a fenced "
            "block. Select only what is asked for. If that is a thing, select its name."
        )

    def background(self, is_local: bool) -> str:
        """Reads the tables afresh for each question, since they may change."""
        shows_rows, lines = is_local if self.sample_rows is None else self.sample_rows, []
        try:
            with contextlib.closing(sqlite3.connect(self._uri, uri=True)) as connection:
                connection.text_factory = lambda text: text.decode(errors="replace")
                for kind, name in connection.execute(_TABLES).fetchall():
                    # A view may have lost its table, or a virtual table its extension.
                    with contextlib.suppress(sqlite3.OperationalError):
                        lines += _described(connection, name, shows_rows and kind == "table")
        except sqlite3.Error as error:
            raise InputError(f"cannot read the database {self.database}: {error}") from None
        if not lines:
            raise InputError(f"the database {self.database} has no tables")
        return "\n".join(lines)

    @property
    def can_run(self) -> bool:
        return bool(self.database)

    def _value_of(self, code: str) -> Any:
        return rows_of(self._uri, code)

    @property
    def _uri(self) -> str:
        return f"{uri_of(Path(str(self.database)))}?mode=ro"


def _described(connection: sqlite3.Connection, table: str, with_row: bool) -> list[str]:
    def spelt(name: str) -> str:
        """A model copies every quote that it is shown, so only a name that needs them has them."""
        with contextlib.suppress(sqlite3.Error):
            if name.isidentifier() and connection.execute(f"SELECT 1 AS {name}"):
                return name
        return '"{}"'.format(name.replace('"', '""'))

    columns = [
        f"{spelt(name)} {kind}".strip() + (f" REFERENCES {spelt(parent)}" if parent else "")
        for name, kind, parent in connection.execute(_COLUMNS, {"table": table}).fetchall()
    ]
    rows = connection.execute(f"SELECT * FROM {spelt(table)} LIMIT 1") if with_row else ()
    samples = (f"-- One row: {', '.join(map(_literal, row))}" for row in rows)
    return [f"{spelt(table)}({', '.join(columns)})", *samples]


def _literal(value: object) -> str:
    if isinstance(value, (str, bytes)):
        value = value[:_LONGEST_SAMPLE_VALUE]
    return "NULL" if value is None else repr(value)
