"""Reads a whole file of questions, and checks it, before any token is spent."""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, TypeAlias

from rose._errors import InputError
from rose._files import records, tables
from rose._files.choices import parse_choices
from rose._files.memory import memory_records
from rose._question import Question, checked_question

# Names are compared by their letters and digits alone. An earlier group outranks a later one.
_QUESTION = (
    ("question", "questions", "squestion", "questiontext"),
    ("prompt", "problem", "query", "input", "text", "q"),
)
_CHOICES = (("choices", "options", "answerchoices"),)
_ID = (("id",), ("questionid", "qid", "uid", "iindex"))
_ANSWER_TYPE = (("answertype",),)
_RATIONALE = ("rationale", "reasoning", "explanation", "solution")
ANSWER_COLUMNS = (
    *("gold", "gold answer", "correct answer", "expected answer", "answer key", "ground truth"),
    *("answer", "correct", "expected", "label", "target", "lSolutions"),
)
# These belong to the question, and stand before it in this order.
_INSTRUCTION = ("instruction", "instructions")
_CONTEXT = ("context", "contexts", "passage", "passages", "body")
_ONE_CHOICE = re.compile(r"(?:choice|option)(?:[a-z]|\d\d?)|[a-h]")
_TYPE_SPELLINGS = {"date": "text", "multiplechoice": "choice", "boolean": "yesno"}
LAYOUT_NAMES = (
    "format",
    "encoding",
    "question_column",
    "choices_column",
    "id_column",
    "answer_type",
)

Source: TypeAlias = "str | os.PathLike[str] | Iterable[str | Mapping[str, Any]]"
"""A file, rows or a DataFrame."""


@dataclass(frozen=True)
class Layout:
    """What the user said about the file. The rest is worked out."""

    format: str | None = None
    encoding: str | None = None
    question_columns: Sequence[str] = ()
    choices_columns: Sequence[str] = ()
    id_column: str | None = None
    answer_type: str | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Layout:
        if unknown := options.keys() - LAYOUT_NAMES:
            raise ValueError(f"there is no option {min(unknown)!r}")
        kind, encoding, *columns, id_column, answer_type = map(options.get, LAYOUT_NAMES)
        if kind not in (None, *records.FORMATS):
            raise ValueError(f"format must be one of {', '.join(records.FORMATS)}, not {kind!r}")
        question, choices = (
            [names] if isinstance(names, str) else names or () for names in columns
        )
        return cls(kind, encoding, question, choices, id_column, answer_type)

    def names_question(self, column: str) -> bool:
        names = self.question_columns or [
            name for group in _QUESTION for name in (*group, *_INSTRUCTION)
        ]
        return _key(column) in map(_key, names)

    def is_record(self, fields: dict[str, Any]) -> bool:
        """An object around a list of questions may have instructions of its own."""
        has_lists = any(
            isinstance(v, list) and _key(k) not in _CHOICES[0] for k, v in fields.items()
        )
        return any(
            self.names_question(name) and not (has_lists and _key(name) in _INSTRUCTION)
            for name, value in fields.items()
            if not isinstance(value, list)
        )


@dataclass(frozen=True)
class Row:
    place: str
    question: Question
    id: Any
    others: dict[str, Any]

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
    """Worked examples, as `Pool.seed` takes them."""
    examples = []
    for row in read_file(file, layout):
        question = row.question
        example = {"question": question.text, "choices": question.choices}
        examples.append(example | {"answer_type": question.answer_type})
        for field, names in (("rationale", _RATIONALE), ("answer", ANSWER_COLUMNS)):
            examples[-1][field] = other_column(row, names)
            if examples[-1][field] in (None, ""):
                raise InputError(f"{file}: {row.place}: it has no {field}")
    return examples


def read_rows(data: bytes, name: str, layout: Layout) -> list[Row]:
    return _checked_rows(
        lambda: _records(records.decode(data, name, layout.encoding), name, layout), name, layout
    )


def _checked_rows(
    read: Callable[[], Iterable[records.Record]], name: str, layout: Layout
) -> list[Row]:
    try:
        found = list(read())
        columns = {c for _, fields in found if isinstance(fields, dict) for c in fields}
        for wanted in (*layout.question_columns, *layout.choices_columns, layout.id_column):
            if found and wanted and _key(wanted) not in map(_key, columns):
                raise InputError(f"it has no column {wanted!r}, only {sorted(columns)}")
        rows = [_row(record, layout) for record in found]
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
    return _take(others, [[_key(name)] for name in names], flag)


def _records(text: str, name: str, layout: Layout) -> Iterable[records.Record]:
    def opens_with_header(text: str) -> bool:
        header = tables.find_header(text, layout.names_question)
        if header and len(header.names) == 1 and _key(header.names[0]) in _INSTRUCTION:
            return bool(layout.question_columns)  # or else it is a line of a text
        # A question may hold such a word between two commas too, but a header holds only names.
        return header is not None and not any(re.search(r"\?|(\S+ ){4}", n) for n in header.names)

    kind = layout.format or records.guess_format(text, name, opens_with_header)
    if kind == "text":
        return records.lines(text)
    if kind in ("csv", "tsv"):
        return tables.table_records(text, layout.names_question)
    return records.json_records(text, layout.is_record)


def _row(record: records.Record, layout: Layout) -> Row:
    try:
        if isinstance(record.fields, str):
            question = checked_question(record.fields, None, layout.answer_type)
            return Row(record.place, question, None, {})
        fields = dict(record.fields)
        text, choices = _take_text(fields, layout)
        choices = _take_choices(fields, layout) or choices
        kind = _key(str(_take(fields, _ANSWER_TYPE, "") or ""))
        answer_type = _TYPE_SPELLINGS.get(kind, kind) or layout.answer_type
        row_id = _take(fields, [[_key(layout.id_column)]] if layout.id_column else _ID, "id")
        return Row(record.place, checked_question(text, choices, answer_type), row_id, fields)
    except ValueError as error:
        raise InputError(f"{record.place}: {error}") from None


def _take_text(fields: dict[str, Any], layout: Layout) -> tuple[Any, Any]:
    """The question, and the choices if they are nested in it."""
    if not any(map(layout.names_question, fields)):
        raise ValueError(f"none of {list(fields)} is the question: use --question-column")
    if layout.question_columns:
        parts = _take_named(fields, layout.question_columns)
    else:
        question = _take(fields, _QUESTION, "question")
        # They stay among the other columns too, which are carried to the output.
        around = [
            v
            for name in (*_INSTRUCTION, *_CONTEXT, "input")
            for c, v in fields.items()
            if _key(c) == name
        ]
        stem = question.get("stem", question) if isinstance(question, dict) else question
        if not isinstance(stem, (str, type(None))):
            return stem, None
        nested = parse_choices(question.get("choices")) if isinstance(question, dict) else None
        has_question = (stem or "").strip() or any(
            _key(c) in _INSTRUCTION and fields[c] for c in fields
        )
        return "\n\n".join(_texts([*around, stem])) if has_question else "", nested
    if len(parts) == 1 and isinstance(parts[0], dict) and "stem" in parts[0]:
        return parts[0]["stem"], parse_choices(parts[0].get("choices"))
    if odd := [part for part in parts if not isinstance(part, (str, type(None)))]:
        return odd[0], None
    return " ".join(part.strip() for part in parts if part), None


def _texts(value: Any) -> list[str]:
    """A context may be a list of passages, each with a title."""
    if isinstance(value, (dict, list)):
        return [
            text
            for item in (value.values() if isinstance(value, dict) else value)
            for text in _texts(item)
        ]
    return [] if value is None or not str(value).strip() else [str(value).strip()]


def _take_choices(fields: dict[str, Any], layout: Layout) -> Any:
    if layout.choices_columns:
        cells = _take_named(fields, layout.choices_columns)
    elif (together := _take(fields, _CHOICES, "choices")) is not None:
        cells = [together]
    else:
        apart = sorted((c for c in fields if _ONE_CHOICE.fullmatch(_key(c))), key=_natural_order)
        # Columns a and b alone are as likely to be the operands of a sum.
        enough = len(apart) >= 3 or (len(apart) == 2 and len(apart[0].strip()) > 1)
        cells = [fields.pop(column) for column in apart] if enough else [None]
    if len(cells) == 1:
        return parse_choices(cells[0])
    while cells and cells[-1] in (None, ""):
        cells.pop()
    return cells


def _take_named(fields: dict[str, Any], names: Sequence[str]) -> list[Any]:
    return [
        fields.pop(name) if name in fields else _take(fields, [[_key(name)]], "") for name in names
    ]


def _take(fields: dict[str, Any], groups: Sequence[Sequence[str]], flag: str) -> Any:
    """Remove and return the field that has one of these names."""
    for names in groups:
        found = [column for column in fields if _key(column) in names]
        if len(found) > 1:
            advice = f"choose with --{flag}-column" if flag else "rename one"
            raise ValueError(f"{found[0]!r} and {found[1]!r} could be the same column: {advice}")
        if found:
            return fields.pop(found[0])
    return None


def _key(column: str) -> str:
    return re.sub(r"[\W_]", "", column.casefold()) or column


def _natural_order(column: str) -> tuple[int, str]:
    return len(_key(column)), _key(column)
