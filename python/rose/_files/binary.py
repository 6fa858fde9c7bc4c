"""Parquet files and Excel workbooks, through their usual libraries."""

from __future__ import annotations

import csv
import datetime
import io
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from rose._errors import InputError, require_extra
from rose._files.memory import memory_records
from rose._files.records import Record

PARQUET_MARK, WORKBOOK_MARK = b"PAR1", b"PK\3\4"


def parquet_records(data: bytes) -> Iterator[Record]:
    require_extra("files", "Reading Parquet", "pyarrow")
    import pyarrow.parquet

    try:
        rows = pyarrow.parquet.read_table(pyarrow.BufferReader(data)).to_pylist()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"it is no readable Parquet file: {error}") from None
    return memory_records(rows)


def sheet_as_csv(data: bytes, sheet: str | None, has_header: Callable[[str], bool]) -> str:
    """The named sheet, or the only one with questions. A formula gives its saved value."""
    require_extra("files", "Reading a workbook", "openpyxl", alternative="save the sheet as CSV")
    import openpyxl

    try:
        with warnings.catch_warnings():  # about styles and other parts that are not read
            warnings.simplefilter("ignore")
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = {page.title: _as_csv(page) for page in book.worksheets}
    except Exception as error:  # it passes on the errors of zipfile and of its XML parser
        raise InputError(
            f"it is no readable XLSX workbook ({error}): save the sheet as CSV"
        ) from None
    filled = [name for name, text in sheets.items() if text.strip(',\r\n"')]
    found = [sheet] if sheet else [name for name in filled if has_header(sheets[name])] or filled
    if len(found) > 1 or (sheet and sheet not in sheets):
        raise InputError(f"choose one of its sheets with --sheet: {', '.join(filled)}")
    return sheets[found[0]] if found else ""


def _as_csv(page: Any) -> str:
    page.reset_dimensions()  # some programs record them wrongly, which would hide rows
    text = io.StringIO()
    csv.writer(text).writerows([_as_shown(cell) for cell in row] for row in page.iter_rows())
    return text.getvalue()


def _as_shown(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date()
    if type(value) in (int, float):
        is_percent = "%" in cell.number_format
        return f"{100 * value:.15g}%" if is_percent else f"{value:.15g}"
    return value
