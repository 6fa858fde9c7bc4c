"""Writes a table as the bytes of a CSV, TSV, XLSX or Parquet file."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rose._files.cells import Columns, as_scalar, csv_text
from rose._files.parquet import parquet_bytes
from rose._files.tables import heading_of
from rose._files.workbooks import workbook_bytes


def _delimited(columns: Columns, delimiter: str) -> bytes:
    rows = zip(*(map(as_scalar, values) for values in columns.values()), strict=True)
    return csv_text([list(map(heading_of, columns)), *rows], delimiter).encode(errors="replace")


WRITERS: dict[str, Callable[[Columns, Any], bytes]] = {
    ".csv": lambda columns, _: _delimited(columns, ","),
    ".tsv": lambda columns, _: _delimited(columns, "\t"),
    ".xlsx": workbook_bytes,
    ".parquet": parquet_bytes,
}
"""Each takes the columns, and the input's Arrow table if it was a Parquet file."""
