"""Reads a whole file of questions, and checks it, before any token is spent."""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from rose._errors import InputError
from rose._files import binary, records, tables
from rose._files.columns import (
    ANSWER_COLUMNS,
    INSTRUCTION,
    LABEL_COLUMNS,
    RATIONALE,
    Layout,
    has_operands,
    key,
    question_or_fault,
    take,
    take_question,
)
from rose._files.memory import memory_records
from rose._question import Question

Source: TypeAlias = "str | os.PathLike[str] | Iterable[str | Mapping[str, Any]]"
"""A file, rows or a DataFrame."""


@dataclass(frozen=True)
class Row:
    place: str
    question: Question
    id: Any
    others: dict[str, Any]
    seen: tuple[str, ...] = ()
    """The columns that reach the model."""
    labels: tuple[str, ...] = ()
    """Those that the file gave its choices."""
    cells: Mapping[str, Any] = field(default_factory=dict)
    """Every column, as the file has it."""
    fault: str | None = None
    """Why it cannot be asked."""

    def fingerprint(self) -> str:
        content = json.dumps([astuple(self.question), self.id, self.others], sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()[:32]


def rows_from(source: Source, layout: Layout) -> list[Row]:
    if isinstance(source, (str, os.PathLike)):
        return read_file(os.fspath(source), layout)
    return _checked_rows(lambda: memory_records(source), "the questions", layout)


def read_file(file: str, layout: Layout) -> list[Row]:
    if file == "-":
        return read_rows(sys.stdin.buffer.read(), "standard input", layout)
    try:
        return read_rows(Path(file).read_bytes(), file, layout)
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None


def read_examples(file: str, layout: Layout) -> list[dict[str, Any]]:
    """As `Pool.seed` takes them. With no column of rationales, they are labelled rows."""
    examples, rows = [], read_file(file, layout)
    is_worked = any(other_column(row, RATIONALE) is not None for row in rows)
    wanted: dict[str, Sequence[str]] = {"rationale": RATIONALE} if is_worked else {}
    for row in rows:
        question = row.question
        example = {"question": question.text, "choices": question.choices}
        examples.append(example | {"answer_type": question.answer_type})
        for wanted_name, names in (wanted | {"answer": (*ANSWER_COLUMNS, *LABEL_COLUMNS)}).items():
            examples[-1][wanted_name] = other_column(row, names)
            if examples[-1][wanted_name] in (None, ""):
                raise InputError(f"{file}: {row.place}: it has no {wanted_name}")
    return examples


def read_rows(data: bytes, name: str, layout: Layout) -> list[Row]:
    return _checked_rows(lambda: _records(data, name, layout), name, layout)


def describe_rows(rows: Sequence[Row]) -> str:
    seen = ", ".join(dict.fromkeys(column for row in rows for column in row.seen))
    columns = f"the column{'s' * (',' in seen)} {seen}" if seen else "each whole"
    return f"Read {len(rows):,} from {rows[0].place} on. The model sees {columns}."


def _checked_rows(
    read: Callable[[], Iterable[records.Record]], name: str, layout: Layout
) -> list[Row]:
    try:
        found = list(read())
        columns = {c for _, fields in found if isinstance(fields, dict) for c in fields}
        for wanted in (*layout.question_columns, *layout.choices_columns, layout.id_column):
            if found and wanted and key(wanted) not in map(key, columns):
                raise InputError(f"it has no column {wanted!r}, only {sorted(columns)}")
        objects = [fields for _, fields in found if isinstance(fields, dict)]
        layout = replace(layout, has_operands=has_operands(objects))
        rows = [_row(record, layout) for record in found]
        faulty = [row for row in rows if row.fault]
        if faulty and (len(faulty) == len(rows) or not layout.keeps_faulty_rows):
            raise InputError(f"{faulty[0].place}: {faulty[0].fault}")
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if not rows:
        raise InputError(f"{name}: it holds no questions")
    return rows


def other_column(row: Row, names: Sequence[str], flag: str = "") -> Any:
    """The first of `names` among the columns that the model never sees."""
    others = dict(row.others)
    if len(names) == 1 and names[0] in others:
        return others[names[0]]
    return take(others, [[key(name)] for name in names], flag)


def _records(data: bytes, name: str, layout: Layout) -> Iterable[records.Record]:
    def opens_with_header(text: str) -> bool:
        header = tables.find_header(text, layout.names_question)
        if header and len(header.names) == 1 and not layout.question_columns:
            # One word on a line of its own is as likely a line of a text, unless it is the first.
            return not header.rows_above and key(header.names[0]) not in INSTRUCTION
        # A question may hold such a word between two commas too, but a header holds only names.
        return header is not None and not any(re.search(r"\?|(\S+ ){4}", n) for n in header.names)

    if (
        data.startswith(binary.PARQUET_MARK) and data.endswith(binary.PARQUET_MARK)
    ) or name.lower().endswith(".parquet"):
        return binary.parquet_records(data)
    if data.startswith(binary.WORKBOOK_MARK) or name.lower().endswith(".xlsx"):
        text, kind = binary.sheet_as_csv(data, layout.sheet, opens_with_header), "csv"
    else:
        text = records.decode(data, name, layout.encoding)
        kind = layout.format or records.guess_format(text, name, opens_with_header)
    if layout.no_header:
        return tables.headerless_records(text, named=not layout.question_columns)
    if kind == "text":
        return records.lines(text)
    if kind in ("csv", "tsv"):
        return tables.table_records(text, layout.names_question)
    return records.json_records(text, layout.is_record)


def _row(record: records.Record, layout: Layout) -> Row:
    try:
        if isinstance(record.fields, str):
            question, fault = question_or_fault(record.fields, None, layout.answer_type)
            cells = {"question": record.fields}
            return Row(record.place, question, None, {}, cells=cells, fault=fault)
        fields = dict(record.fields)
        question, row_id, seen, labels, fault = take_question(fields, layout)
        return Row(record.place, question, row_id, fields, seen, labels, record.fields, fault)
    except ValueError as error:
        raise InputError(f"{record.place}: {error}") from None
