"""A table as the bytes of a CSV, TSV, XLSX or Parquet file."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from rose._errors import InputError, require_extra
from rose._files.cells import csv_text

Columns = dict[str, list[Any]]

_LONGEST_CELL, _MOST_ROWS = 32_767, 1_048_575
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# Only what a number gives back unchanged, so no zip code or long id loses a digit.
_PLAIN_NUMBER = re.compile(r"0|-?[1-9]\d{0,8}|-?(?:0|[1-9]\d{0,8})\.\d{0,5}[1-9]")


def _delimited(columns: Columns, delimiter: str) -> bytes:
    rows = zip(*(map(_as_cell, values) for values in columns.values()), strict=True)
    return csv_text([list(columns), *rows], delimiter).encode(errors="replace")


def _workbook(columns: Columns) -> bytes:
    require_extra("files", "Writing a workbook", "openpyxl", alternative="write a CSV file")
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    table = [[name, *_as_numbers(name, list(map(_as_cell, own)))] for name, own in columns.items()]
    if max(len(str(value)) for column in table for value in column) > _LONGEST_CELL:
        raise InputError(f"a workbook's cell holds {_LONGEST_CELL:,} characters: write CSV instead")
    if len(table[0]) > _MOST_ROWS:
        raise InputError(f"a workbook holds {_MOST_ROWS:,} rows: write CSV instead")
    book, data = openpyxl.Workbook(write_only=True), io.BytesIO()
    page = book.create_sheet("answers")

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        made = WriteOnlyCell(page, _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", value))
        made.data_type = "s"  # or "=A1" would be a formula, and "#N/A" an error
        return made

    for values in zip(*table, strict=True):
        page.append(list(map(cell, values)))
    book.save(data)
    return data.getvalue()


def _parquet(columns: Columns) -> bytes:
    require_extra("files", "Writing Parquet", "pyarrow")
    import pyarrow.parquet

    def column(values: list[Any]) -> Any:
        try:
            if not any(isinstance(value, dict) and not value for value in values):
                return pyarrow.array(values)
        except (pyarrow.ArrowException, OverflowError, UnicodeError):
            pass
        return pyarrow.array([None if v is None else str(_as_cell(v)) for v in values])

    data = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table({n: column(v) for n, v in columns.items()}), data)
    return data.getvalue()


WRITERS: dict[str, Callable[[Columns], bytes]] = {
    ".csv": lambda columns: _delimited(columns, ","),
    ".tsv": lambda columns: _delimited(columns, "\t"),
    ".xlsx": _workbook,
    ".parquet": _parquet,
}


def _as_cell(value: Any) -> Any:
    value = json.dumps(value, ensure_ascii=False) if isinstance(value, (list, dict)) else value
    value = str(value) if isinstance(value, int) and abs(value) >= 10**15 else value
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _as_numbers(name: str, values: Sequence[Any]) -> Sequence[Any]:
    """Tables are read as text, so this gives a column of numbers back. A label stays a text."""
    filled = [value for value in values if value not in (None, "")]
    if name == "answer" or not all(
        isinstance(v, str) and _PLAIN_NUMBER.fullmatch(v) for v in filled
    ):
        return values
    return [json.loads(value) if value else None for value in values]
