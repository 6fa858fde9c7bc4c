"""Compares and stores what code has returned, whichever library's rows those are."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence, Set
from decimal import Decimal
from typing import Any

from rose._files.cells import as_json
from rose._files.inputs import is_frame, rows_of_frame


def comparable(value: Any, is_ordered: bool = True) -> Any:
    value = _plain(value)
    if isinstance(value, (list, tuple)):
        items = map(comparable, value)
        return tuple(items if is_ordered else sorted(items, key=repr))
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    if isinstance(value, (float, Decimal)):
        if math.isfinite(value) and value == int(value):
            return int(value)
        # A sum's last digits depend on the order in which it was added up.
        number = float(f"{value:.12g}")
        return int(number) if number.is_integer() else ("float", repr(number))
    return value


def value_as_json(value: Any) -> Any:
    value = _plain(value)
    if isinstance(value, (list, tuple)):
        return list(map(value_as_json, value))
    if isinstance(value, dict):
        return {str(key): value_as_json(item) for key, item in value.items()}
    return as_json(value)


def _plain(value: Any) -> Any:
    """Gives any collection as a list, a tuple or a dict. Its items stay as they are."""
    if type(value) in (str, int, float, bytes, tuple, list):
        return value
    if hasattr(value, "to_frame"):  # a Series, whose index may be half of the result
        value = value.to_frame()
    if is_frame(value):
        return [tuple(row.values()) for row in rows_of_frame(value)]
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return sorted(value, key=lambda item: repr(comparable(item)))
    return tuple(value) if isinstance(value, Sequence) and not isinstance(value, str) else value
