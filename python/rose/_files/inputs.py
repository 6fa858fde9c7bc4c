"""Reads a whole file of questions, and checks it, before any token is spent."""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, TypeAlias

from rose._answers.extract import checked_choices
from rose._errors import InputError
from rose._files import columns, parquet, records, tables, workbooks
from rose._files.cells import UNNAMED_BLANK, Cell, as_json, as_scalar
from rose._files.choices import choices_from, labels_of
from rose._files.columns import ANSWER_COLUMNS, LABEL_COLUMNS, RATIONALE, Layout, key
from rose._options import for_the_reader
from rose._question import MAX_CHARACTERS, Question, UnaskableError, checked_question

_SHOWN_OF_A_FAULT = 200
_SORTED_JSON = json.JSONEncoder(sort_keys=True)
_ERROR_TEXT = re.compile(r"#(?:N/A|(?:DIV/0|NULL|NUM|REF|VALUE|SPILL|CALC|ERROR)!|NAME\?)")
# Five words, or a stretch of a script that is written without spaces, such as Thai or Chinese.
_RUNNING_TEXT = re.compile(r"(?<!\S)(?:\S+\s+){4}\S|[\u0e00-\u0eff\u3040-\u9fff]{10}")
# A column whose name holds one of these is no passage, however long it is.
_NO_PASSAGE = (*ANSWER_COLUMNS, *RATIONALE, "output", "response", "reply", "completion", "history")
_ABOUT_THE_CALLER = ("user", "history")
# What only the further header rows of Qualtrics and SurveyMonkey hold.
_OF_A_HEADER = re.compile(r"\{.ImportId.*|Open-Ended Response")
# Qualtrics repeats these under their own headings, or under V1 to V9.
_HEADINGS_REPEATED = ("responseid", "respondentid", "startdate")

Source: TypeAlias = "str | os.PathLike[str] | Iterable[str | Mapping[str, Any]]"
"""A source is a file, rows or a DataFrame."""


@dataclass(frozen=True, slots=True)
class Row:
    place: str
    question: Question
    id: Any
    others: dict[str, Any]
    seen: tuple[str, ...] = ()
    """Names the columns that reach the model."""
    labels: tuple[str, ...] = ()
    """Holds the labels that the file gave the question's choices."""
    cells: Mapping[str, Any] = field(default_factory=dict)
    """Holds every column as the file has it. A value may be of any type, such as a `Cell`."""
    fault: str | None = None
    """Says why the question cannot be asked."""
    is_cut: bool = False
    """Says whether the question is only the beginning of a text that was too long."""
    arrow_table: Any = field(default=None, compare=False, repr=False)
    """Holds the whole Parquet file that this is a row of."""

    def fingerprint(self) -> str:
        # Progress files know too long a text by its placeholder, whether it was cut or refused.
        question = _placeholder(self.question.text) if self.is_cut else self.question
        asked = question.text, question.choices, question.answer_type
        content = _SORTED_JSON.encode([asked, self.id, self.others])
        return hashlib.sha256(content.encode()).hexdigest()[:32]


def rows_from(source: Source, layout: Layout) -> list[Row]:
    if not isinstance(source, (str, os.PathLike)):
        with records.naming("the questions"):
            return _checked_rows(list(_records_in_memory(source)), layout)
    if (file := os.fspath(source)) == "-":
        return read_rows(sys.stdin.buffer.read(), "standard input", layout)
    return read_rows(records.read_bytes(file), file, layout)


def read_examples(source: Source, layout: Layout, blank: str | None = None) -> list[dict[str, Any]]:
    """Reads examples for `Pool.seed`. With no column of rationales, they are labelled rows."""
    examples, rows = [], rows_from(source, layout)
    file = "the examples" if is_frame(source) else source
    if is_frame(source) and any(other_column(row, ["user"]) for row in rows):
        raise InputError("seeds are shown to every caller, so they may have no column `user`")
    is_worked = any(other_column(row, RATIONALE) is not None for row in rows)
    wanted: dict[str, Sequence[str]] = {"rationale": RATIONALE} if is_worked else {}
    wanted["answer"] = (*ANSWER_COLUMNS, *LABEL_COLUMNS)
    for row in rows:
        asked = row.question
        given = {part: filled_column(row, names, blank) for part, names in wanted.items()}
        if missing := [part for part, value in given.items() if value is None]:
            raise InputError(f"{file}: {row.place}: it has no {missing[0]}")
        example = {"question": asked.text, "choices": asked.choices}
        examples.append(example | {"answer_type": asked.answer_type} | given)
    return examples


def read_rows(data: bytes, name: str, layout: Layout) -> list[Row]:
    with records.naming(name):
        if not parquet.is_parquet(data, name):
            return _checked_rows(list(_records(data, name, layout)), layout)
        table, found = parquet.read_parquet(data)
        rows = _checked_rows(list(_records_in_memory(found)), layout)
        return [replace(row, arrow_table=table) for row in rows]


def describe_rows(rows: Sequence[Row]) -> str:
    """Says what was read, what the model sees, and which running text it does not see."""
    seen = dict.fromkeys(column for row in rows for column in row.seen)
    what_is_seen = _listed(list(seen)) if seen else "each whole"
    said = f"Read {len(rows):,} from {rows[0].place} on. The model sees {what_is_seen}."
    if unseen := _unseen_text(rows):
        said += f" It does not see the text in {_listed(list(unseen))} (see --question-column)."
    return for_the_reader(said)


def refuse_unseen_passage(rows: Sequence[Row], layout: Layout, gold: str | None = None) -> None:
    """Refuses to guess the question where another column has more running text than it."""
    if layout.question_columns:
        return
    asked = sum(len(row.question.line) for row in rows)
    no_passage = [key(name) for name in (*_NO_PASSAGE, gold) if name]
    for column, length in _unseen_text(rows).items():
        if length > asked and not any(name in key(column) for name in no_passage):
            raise InputError(
                f"the model would never see the text in the column {column!r}: name each column "
                "that it should see with --question-column"
            )


def _unseen_text(rows: Sequence[Row]) -> Counter[str]:
    """Counts the characters of running text in each column that the model does not see."""
    seen, lengths = {column for row in rows for column in row.seen}, Counter[str]()
    for row in rows:
        for column, value in row.others.items():
            if column not in seen and key(column) not in _ABOUT_THE_CALLER:
                texts = columns.texts_in(value)
                lengths[column] += sum(map(len, filter(_RUNNING_TEXT.search, texts)))
    return +lengths


def _listed(names: list[str]) -> str:
    return f"the {'column' if len(names) == 1 else 'columns'} {', '.join(names)}"


def _checked_rows(found: list[records.Record], layout: Layout) -> list[Row]:
    if not found:
        raise InputError("it holds no questions")
    objects = [record.fields for record in found if isinstance(record.fields, dict)]
    names = {name for fields in objects for name in fields}
    for wanted in (*layout.question_columns, *layout.choices_columns, layout.id_column):
        if wanted and key(wanted) not in map(key, names):
            raise InputError(f"it has no column {wanted!r}, only {sorted(names)}")
    layout = replace(layout, has_operands=columns.has_operands(objects))
    rows = [_row(record, layout) for record in found]
    for count, row in enumerate(rows[:2], 1):
        if any(_is_of_a_header(name, str(cell)) for name, cell in row.cells.items()):
            rows[:count] = [replace(own, fault="it is a header row") for own in rows[:count]]
    faulty = [row for row in rows if row.fault]
    if faulty and (len(faulty) == len(rows) or not layout.keeps_faulty_rows):
        raise InputError(f"{faulty[0].place}: {faulty[0].fault}")
    return rows


def other_column(row: Row, names: Sequence[str], flag: str = "") -> Any:
    """Returns the first of `names` among the columns that the model never sees."""
    return columns.take_named(dict(row.others), names, flag)


def filled_column(row: Row, names: Sequence[str], blank: str | None, flag: str = "") -> Any:
    """Gives `blank` for an empty cell, and `None` if the row has no such column."""
    if (value := other_column(row, names, flag)) not in (None, ""):
        return value
    return blank if set(map(key, names)) & set(map(key, row.others)) else None


def _records(data: bytes, name: str, layout: Layout) -> Iterable[records.Record]:
    is_header: tables.IsHeader = (lambda _: False) if layout.no_header else layout.is_header
    if workbooks.is_workbook(data, name):
        lines, unit = workbooks.sheet_lines(data, layout.sheet, is_header), "row"
    else:
        text = records.decode(data, name, layout.encoding)
        kind = layout.format or records.guess_format(text, name, lambda t: _is_table(t, layout))
        if kind in ("csv", "tsv") or layout.no_header:
            lines, unit = tables.split(text, is_header), "line"
        elif kind == "text":
            return records.lines(text)
        else:
            return records.json_records(text, layout.is_record)
    if layout.no_header:
        return tables.headerless_records(lines, unit, named=not layout.question_columns)
    return tables.table_records(lines, is_header, unit)


def is_frame(source: object) -> bool:
    methods = ("to_dicts", "to_pylist", "to_dict")
    return hasattr(source, "columns") and any(hasattr(source, name) for name in methods)


def _records_in_memory(source: Any) -> Iterator[records.Record]:
    """Turns rows or a data frame into the records that a file would give."""
    if is_frame(source):
        source = rows_of_frame(source)
    if isinstance(source, (Mapping, bytes)) or not isinstance(source, Iterable):
        raise InputError(f"expected a file, rows or a DataFrame, not {type(source).__name__}")
    for number, item in enumerate(source, 1):
        if isinstance(item, Mapping):
            item = {str(name): value for name, value in item.items()}
        elif as_json(item) is None:  # such as a NaN
            item = ""
        elif isinstance(item, Real):
            item = str(item)
        elif not isinstance(item, str):
            raise InputError(f"row {number}: expected a mapping or a text, not {item!s:.40}")
        yield records.Record(f"row {number}", item)


def rows_of_frame(frame: Any) -> Any:
    if hasattr(frame, "to_dicts"):  # Polars
        return frame.to_dicts()
    if hasattr(frame, "to_pylist"):  # PyArrow
        return frame.to_pylist()
    if index := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(index)
    # pandas lets columns share a name, and would give only the last of them.
    return frame.set_axis(tables.distinct_names(map(str, frame.columns)), axis=1).to_dict("records")


def _is_table(text: str, layout: Layout) -> bool:
    found = tables.header_in_text(text, layout.is_header)
    if found is None:
        return False
    names = found[0].texts
    if len(names) == 1 and not layout.question_columns:
        # One word on a line of its own is as likely a line of a text, unless it is the first.
        is_first = text.lstrip('" \t\r\n').startswith(names[0])
        return is_first and key(names[0]) not in columns.INSTRUCTION
    # A question may hold such a word between two commas too, but a header holds only names.
    return not any(re.search(r"\?|(\S+ ){4}", name) for name in names)


def _is_of_a_header(column: str, cell: str) -> bool:
    is_repeated = key(cell) in _HEADINGS_REPEATED and re.fullmatch(rf"{key(cell)}|v\d", key(column))
    return bool(is_repeated or _OF_A_HEADER.fullmatch(cell))


def _row(record: records.Record, layout: Layout) -> Row:
    place, fields = record
    try:
        if isinstance(fields, dict):
            return _row_of_columns(place, fields, layout)
        question, fault, is_cut = _question(fields, [], layout.answer_type, layout)
        return Row(place, question, None, {}, (), (), {"question": fields}, fault, is_cut)
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None
    except RecursionError:
        raise InputError(f"{place}: it is nested too deeply") from None


def _row_of_columns(place: str, cells: dict[str, Any], layout: Layout) -> Row:
    whole = {name: as_json(cell) for name, cell in cells.items() if cell is not UNNAMED_BLANK}
    others = dict(whole)
    text, nested_choices, carried = columns.take_text(others, layout)
    text_columns = [name for name in whole if name not in others or name in carried]
    choice_cells = columns.take_choice_cells(others, layout)
    if nested_choices and not columns.texts_in(choice_cells):
        choice_cells = [nested_choices]
    seen = tuple(name for name in whole if name not in others or name in carried)
    answer_type = columns.take_answer_type(others, layout)
    row_id = columns.take_id(others, layout)
    faults = (_fault_of(name, cells[name], is_text=name in text_columns) for name in seen)
    if fault := next(filter(None, faults), None):
        question, is_cut = _placeholder(text), False
    else:
        question, fault, is_cut = _question(text, choice_cells, answer_type, layout)
    labels = labels_of(choice_cells[0]) if choice_cells else ()
    return Row(place, question, row_id, others, seen, labels, cells, fault, is_cut)


def _fault_of(name: str, cell: Any, is_text: bool) -> str | None:
    if isinstance(cell, Cell):
        if cell.is_unsaved_formula:
            advice = "open the workbook and save it again"
            return f"its {name} is a formula with no saved value: {advice}"
        is_error = cell.is_error
    else:  # CSV keeps only an error's spelling, which a quiz may well offer as a choice
        is_error = is_text and isinstance(cell, str) and bool(_ERROR_TEXT.fullmatch(cell.strip()))
    return f"its {name} is the spreadsheet error {cell}" if is_error else None


def _question(
    text: Any, choice_cells: list[Any], answer_type: str | None, layout: Layout
) -> tuple[Question, str | None, bool]:
    """Gives the checked question, why it cannot be asked if so, and whether it was cut."""
    try:
        choices = checked_choices(choices_from(choice_cells))
        room = MAX_CHARACTERS - sum(map(len, choices or ()))
        is_cut = layout.cuts_long_text and isinstance(text, str) and len(text) > room > 0
        kept = text.strip()[:room] if is_cut else text
        return checked_question(kept, choices, answer_type), None, is_cut
    except UnaskableError as error:
        return _placeholder(text), str(error), False


def _placeholder(text: Any) -> Question:
    """Stands for a question that cannot be asked."""
    return Question(as_scalar(str(text).strip()[:_SHOWN_OF_A_FAULT]), None, None)
