"""Rows and data frames as the records that a file would give."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rose._errors import InputError
from rose._files.records import Record
from rose._files.tables import distinct_names


def is_frame(source: object) -> bool:
    methods = ("to_dicts", "to_pylist", "to_dict")
    return hasattr(source, "columns") and any(hasattr(source, name) for name in methods)


def memory_records(source: Any) -> Iterator[Record]:
    if is_frame(source):
        source = _rows_of(source)
    if isinstance(source, (Mapping, bytes)) or not isinstance(source, Iterable):
        raise InputError(f"expected a file, rows or a DataFrame, not {type(source).__name__}")
    for number, item in enumerate(source, 1):
        if isinstance(item, Mapping):
            item = {str(name): value for name, value in item.items()}
        elif not isinstance(item, str):
            raise InputError(f"row {number}: expected a mapping or a text, not {str(item)[:40]}")
        yield Record(f"row {number}", item)


def _rows_of(frame: Any) -> Any:
    if hasattr(frame, "to_dicts"):  # Polars
        return frame.to_dicts()
    if hasattr(frame, "to_pylist"):  # PyArrow
        return frame.to_pylist()
    # pandas lets columns share a name, and would give only the last of them.
    return frame.set_axis(distinct_names(map(str, frame.columns)), axis=1).to_dict("records")
