"""Writes the rows to review as a spreadsheet, which `rose pool feedback` takes back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rose._errors import InputError
from rose._files.atomic import replacing
from rose._files.inputs import Row
from rose._files.sheets import WRITERS
from rose._pool.experience import Experience
from rose._runs.sheet import columns_of


def write_review_sheet(
    file: Path, rows: Sequence[Experience], columns: Mapping[str, Mapping[str, Any]]
) -> None:
    """`columns` has what else a sheet knows of each row, by its id."""
    if (writer := WRITERS.get(file.suffix.lower())) is None:
        raise InputError(f"a review sheet's name must end in one of {', '.join(WRITERS)}")
    if file.exists():
        raise InputError(f"{file} exists, and may hold reviews: choose another name")
    inputs = []
    for row in rows:
        others = {f"input_{name}": cell for name, cell in columns.get(row.id, {}).items()}
        inputs.append(Row("", row.asked, None, {}, cells={"question": row.question, **others}))
    table = columns_of(inputs, [{"answer": row.answer, "experience_id": row.id} for row in rows])
    del table["confidence"], table["source"]  # the audit rows would stand out as the sure ones
    names = list(table)
    names.insert(names.index("answer") + 1, "correction")
    with replacing(file) as stream:
        stream.write(writer({name: table.get(name, [None] * len(rows)) for name in names}, None))
