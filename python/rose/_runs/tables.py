"""Renders results as columns beside the user's: for a sheet, a DataFrame or a round of review."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rose._errors import InputError
from rose._files.atomic import replacing
from rose._files.cells import Columns
from rose._files.inputs import Row
from rose._files.sheets import WRITERS
from rose._journal.output import Names
from rose._journal.results import RowResult
from rose._pool.experience import Experience
from rose._runs.sheet_check import CHECK_COLUMN, Check
from rose._tasks.kinds import kind_of

_LONGEST_VALUE = 30_000
_ONLY_IF_ANY = (
    "value",
    "model_answer",
    "runner_up",
    "disputed",
    "verified",
    "abstained",
    "rejected",
    "cut",
    "error",
)
OUR_COLUMNS = ("answer", "confidence", "source", *_ONLY_IF_ANY, "experience_id", CHECK_COLUMN)


def columns_of(rows: Sequence[Row], results: Sequence[RowResult]) -> Columns:
    """Gives the first rows, one for each result."""
    theirs, shown = dict.fromkeys(name for row in rows for name in row.cells), rows[: len(results)]
    columns = {name: [row.cells.get(name) for row in shown] for name in theirs}
    pairs, names = zip(shown, results, strict=True), Names(theirs)
    checks = [str(Check.of(row.cells, result.answer or "")) for row, result in pairs]
    return columns | _answer_columns(shown, results, names) | {names[CHECK_COLUMN]: checks}


def with_answers(frame: Any, rows: Sequence[Row], results: Sequence[RowResult]) -> Any:
    """Gives a copy of the user's DataFrame with rose's columns."""
    theirs = frame.column_names if hasattr(frame, "append_column") else frame.columns
    for name, values in _answer_columns(rows, results, Names(map(str, theirs))).items():
        if hasattr(frame, "append_column"):  # PyArrow
            frame = frame.append_column(name, [values])
        elif hasattr(frame, "hstack"):  # Polars
            frame = frame.hstack(type(frame)({name: values}))
        else:
            frame = frame.assign(**{name: values})
    return frame


def write_review_sheet(
    file: Path, rows: Sequence[Experience], columns: Mapping[str, Mapping[str, Any]]
) -> None:
    """Writes what `rose pool feedback` takes back. `columns` has the input's, by the row's id."""
    if (writer := WRITERS.get(file.suffix.lower())) is None:
        raise InputError(f"a review sheet's name must end in one of {', '.join(WRITERS)}")
    if file.exists():
        raise InputError(f"{file} exists, and may hold reviews: choose another name")
    inputs = []
    for row in rows:
        # The prefix keeps them from being read as a part of the question, or as a verdict.
        others = {f"input_{name}": cell for name, cell in columns.get(row.id, {}).items()}
        inputs.append(Row("", row.asked, None, {}, cells={"question": row.question, **others}))
    table = columns_of(inputs, [RowResult(r.question, r.answer_type, r.id, r.answer) for r in rows])
    del table["confidence"], table["source"]  # the audit rows would stand out as the sure ones
    names = list(table)
    names.insert(names.index("answer") + 1, "correction")
    with replacing(file) as stream:
        stream.write(writer({name: table.get(name, [None] * len(rows)) for name in names}, None))


def _answer_columns(rows: Sequence[Row], results: Sequence[RowResult], names: Names) -> Columns:
    fields = [name for name in OUR_COLUMNS if name in RowResult.__struct_fields__]
    cells = {name: [getattr(result, name) for result in results] for name in fields}
    cells["runner_up"] = list(map(_runner_up, results))
    cells["value"] = [_value_cell(result.value) for result in results]
    for name in "verified", "disputed":
        cells[name] = [flag or None for flag in cells[name]]
    cells["cut"] = [row.is_cut or None for row in rows]
    if all(result.model_answer in (None, result.answer) for result in results):
        del cells["model_answer"]
    return {
        names[name]: cells[name]
        for name in OUR_COLUMNS
        if name in cells and (name not in _ONLY_IF_ANY or any(cells[name]))
    }


def _value_cell(value: Any) -> str | None:
    """Gives JSON, cut so that one large result does not cost the whole workbook."""
    text = None if value is None else json.dumps(value, ensure_ascii=False)
    return f"{text[:_LONGEST_VALUE]}... (cut)" if text and len(text) > _LONGEST_VALUE else text


def _runner_up(result: RowResult) -> str | None:
    if not (result.answer and result.probabilities):
        return None
    given = kind_of(result.answer_type).labels_in(result.answer)
    return next((label for label in result.probabilities if label not in given), None)
