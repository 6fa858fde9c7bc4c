"""Reads what a task's sheets know of its rows and the pool does not: other columns, and usage."""

from __future__ import annotations

import contextlib
import json
import re
import sqlite3
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rose._models.base import Usage
from rose._pool.memory import Memory


@dataclass(frozen=True)
class SheetRow:
    experience_id: str
    columns: dict[str, Any]
    """The input's, apart from the question."""
    usage: Usage


def sheets_of(memory: Memory, task_id: str) -> list[Path]:
    """Lists the outputs that runs of this task have written and that are still there."""
    record = memory.task_record(task_id)
    names = record.sheets if record else []
    files = (Path(memory.folder or "", name) for name in names)
    return [file for file in files if file.is_file() and Path(f"{file}.progress").is_file()]


def columns_by_id(memory: Memory, task_id: str) -> dict[str, dict[str, Any]]:
    rows = (row for sheet in sheets_of(memory, task_id) for row in rows_in(sheet))
    return {row.experience_id: row.columns for row in rows}


def rows_in(sheet: Path) -> Iterator[SheetRow]:
    address = f"{Path(f'{sheet}.progress').resolve().as_uri()}?mode=ro"
    try:
        with contextlib.closing(sqlite3.connect(address, timeout=0.5, uri=True)) as journal:
            lines = journal.execute("SELECT line FROM lines").fetchall()
    except sqlite3.Error as error:
        warnings.warn(f"the columns of {sheet} are left out: {error}", stacklevel=2)
        return
    for (line,) in lines:
        record = json.loads(line)
        yield SheetRow(record["experience_id"], _columns(record), Usage(**record["usage"]))


def _columns(record: dict[str, Any]) -> dict[str, Any]:
    """In a line of output, they lie between `format_version` and rose's own `source`."""
    names = list(record)
    theirs = names[names.index("format_version") + 1 :]
    sources = [place for place, name in enumerate(theirs) if re.fullmatch("(rose_)*source", name)]
    theirs = theirs[: sources[-1]] if sources else theirs
    return {name: record[name] for name in ("id", *theirs) if name in record}
