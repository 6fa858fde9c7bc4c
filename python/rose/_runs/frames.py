"""Gives a user's DataFrame back with rose's columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rose._runs.sheet import answer_columns, kept


def with_answers(frame: Any, records: Sequence[dict[str, Any]]) -> Any:
    """A column of the user's keeps its name, and rose's own gives way."""
    names = frame.column_names if hasattr(frame, "append_column") else frame.columns
    for name, values in answer_columns(map(str, names), list(map(kept, records))).items():
        if hasattr(frame, "append_column"):  # PyArrow
            frame = frame.append_column(name, [values])
        elif hasattr(frame, "hstack"):  # Polars
            frame = frame.hstack(type(frame)({name: values}))
        else:
            frame = frame.assign(**{name: values})
    return frame
