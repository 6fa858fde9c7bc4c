"""Rows and data frames as the records that a file would give."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rose._errors import InputError
from rose._files.records import Record

# pandas, Polars and PyArrow. Iterating over one of them gives its columns.
_ROWS_OF = {"to_dicts": (), "to_pylist": (), "to_dict": ("records",)}


def is_frame(source: object) -> bool:
    return hasattr(source, "columns") and any(hasattr(source, name) for name in _ROWS_OF)


def memory_records(source: Any) -> Iterator[Record]:
    if is_frame(source):
        name = next(name for name in _ROWS_OF if hasattr(source, name))
        source = getattr(source, name)(*_ROWS_OF[name])
    if isinstance(source, (Mapping, bytes)) or not isinstance(source, Iterable):
        raise InputError(f"expected a file, rows or a DataFrame, not {type(source).__name__}")
    for number, item in enumerate(source, 1):
        if not isinstance(item, (str, Mapping)):
            raise InputError(f"row {number}: expected a mapping or a text, not {str(item)[:40]}")
        yield Record(f"row {number}", _as_json(item))


def _as_json(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(_as_json, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, (str, int)):
        return value
    return None if type(value).__name__ in ("NAType", "NaTType") else str(value)
