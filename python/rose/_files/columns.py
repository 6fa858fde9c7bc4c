"""Works out which of a record's columns make its question."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rose._files import records
from rose._files.chats import chat_in, question_of
from rose._files.choices import labels_of, parse_choices
from rose._question import Question, UnaskableError, checked_question

# Names are compared by their letters and digits alone. An earlier group outranks a later one.
_QUESTION = (
    ("question", "questions", "squestion", "questiontext"),
    ("prompt", "problem", "query", "input", "text", "q"),
    ("message", "utterance"),
)
_CHOICES = (("choices", "options", "answerchoices"),)
_ID = (("id",), ("questionid", "qid", "uid", "iindex"))
_ANSWER_TYPE = (("answertype",),)
RATIONALE = ("rationale", "reasoning", "explanation", "solution")
ANSWER_COLUMNS = (
    *("gold", "gold answer", "correct answer", "expected answer", "answer key", "ground truth"),
    *("answer", "correct", "expected", "label", "target", "lSolutions"),
)
LABEL_COLUMNS = ("category", "intent", "class", "tag", "topic")
# These belong to the question, and stand before it in this order.
INSTRUCTION = ("instruction", "instructions")
_CONTEXT = ("context", "contexts", "passage", "passages", "body")
_REST = (*INSTRUCTION, *_CONTEXT, "input")
_ONE_CHOICE = re.compile(r"(?:choice|option)(?:[a-z]|\d\d?)|[a-h]")
_SHOWN_OF_A_FAULT = 200
_TYPE_SPELLINGS = {"date": "text", "multiplechoice": "choice", "boolean": "yesno"}
LAYOUT_NAMES = (
    "format",
    "encoding",
    "question_column",
    "choices_column",
    "id_column",
    "answer_type",
    "no_header",
    "sheet",
)


@dataclass(frozen=True)
class Layout:
    """What the user said about the file. The rest is worked out."""

    format: str | None = None
    encoding: str | None = None
    question_columns: Sequence[str] = ()
    choices_columns: Sequence[str] = ()
    id_column: str | None = None
    answer_type: str | None = None
    no_header: bool = False
    sheet: str | None = None
    has_operands: bool = False
    """Whether columns called a, b and c are a sum's operands and no choices."""
    keeps_faulty_rows: bool = False
    """Whether a question that is empty or too long is a row, and not the whole file's error."""

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Layout:
        if unknown := options.keys() - LAYOUT_NAMES:
            raise ValueError(f"there is no option {min(unknown)!r}")
        kind, encoding, *columns, id_column, answer_type, no_header, sheet = map(
            options.get, LAYOUT_NAMES
        )
        if kind not in (None, *records.FORMATS):
            raise ValueError(f"format must be one of {', '.join(records.FORMATS)}, not {kind!r}")
        question, choices = (
            [names] if isinstance(names, str) else names or () for names in columns
        )
        return cls(
            kind, encoding, question, choices, id_column, answer_type, bool(no_header), sheet
        )

    def names_question(self, column: str) -> bool:
        names = self.question_columns or [
            name for group in _QUESTION for name in (*group, *INSTRUCTION)
        ]
        return key(column) in map(key, names)

    def is_record(self, fields: dict[str, Any]) -> bool:
        """An object around a list of questions may have instructions of its own."""
        has_lists = any(
            isinstance(v, list) and key(k) not in _CHOICES[0] for k, v in fields.items()
        )
        return bool(chat_in(fields)) or any(
            self.names_question(name) and not (has_lists and key(name) in INSTRUCTION)
            for name, value in fields.items()
            if not isinstance(value, list)
        )


class Taken(NamedTuple):
    question: Question
    id: Any
    seen: tuple[str, ...]
    """The columns that reach the model."""
    labels: tuple[str, ...]
    fault: str | None


def take_question(fields: dict[str, Any], layout: Layout) -> Taken:
    """Removes the question and the row's id from `fields`."""
    whole = dict(fields)
    chat = chat_in(
        {
            c: v
            for c, v in fields.items()
            if layout.names_question(c) or not _has_text(fields, layout)
        }
    )
    text, choices = (question_of(chat[1]), None) if chat else _take_text(fields, layout)
    choices = _take_choices(fields, layout) or choices
    rest = () if chat or layout.question_columns else _REST
    seen = [c for c in whole if c not in fields or key(c) in rest or (chat and c == chat[0])]
    nested = (
        v.get("choices", v) if isinstance(v, dict) else v
        for c, v in whole.items()
        if c not in fields
    )
    labels = next(filter(None, map(labels_of, nested)), ())
    kind = key(str(take(fields, _ANSWER_TYPE, "") or ""))
    row_id = take(fields, [[key(layout.id_column)]] if layout.id_column else _ID, "id")
    answer_type = _TYPE_SPELLINGS.get(kind, kind) or layout.answer_type
    question, fault = question_or_fault(text, choices, answer_type)
    return Taken(question, row_id, tuple(seen), labels, fault)


def question_or_fault(text: Any, choices: Any, answer_type: Any) -> tuple[Question, str | None]:
    try:
        return checked_question(text, choices, answer_type), None
    except UnaskableError as error:
        return Question(text.strip()[:_SHOWN_OF_A_FAULT], None, None), str(error)


def has_operands(records: Sequence[dict[str, Any]]) -> bool:
    """Columns a, b and c that hold only numbers, in a file whose answers name none of them."""
    columns = [
        [v for c, v in fields.items() if re.fullmatch("[a-h]", key(c))] for fields in records
    ]
    cells = [str(cell).strip() for own in columns for cell in own if cell not in (None, "")]
    if not cells or not all(re.fullmatch(r"[-+]?[\d.,]+", cell) for cell in cells):
        return False
    names = set(map(key, ANSWER_COLUMNS))
    golds = [[str(v).strip() for c, v in fields.items() if key(c) in names] for fields in records]
    if all(golds):
        pairs = zip(golds, columns, strict=True)
        return not all(re.fullmatch("[A-Ha-h]", g[0]) or g[0] in map(str, own) for g, own in pairs)
    return any(column.strip() == "a" for column in records[0])


def _has_text(fields: dict[str, Any], layout: Layout) -> bool:
    return any(layout.names_question(c) and isinstance(v, str) for c, v in fields.items())


def _take_text(fields: dict[str, Any], layout: Layout) -> tuple[Any, Any]:
    """The question, and the choices if they are nested in it."""
    if not any(map(layout.names_question, fields)):
        raise ValueError(f"none of {list(fields)} is the question: use --question-column")
    named, choices = layout.question_columns, None
    parts = _take_named(fields, named) if named else [take(fields, _QUESTION, "question")]
    if len(parts) == 1 and isinstance(parts[0], dict) and "stem" in parts[0]:
        parts, choices = [parts[0]["stem"]], parse_choices(parts[0].get("choices"))
    if odd := [part for part in parts if not isinstance(part, (str, type(None)))]:
        return odd[0], None
    text = " ".join(part.strip() for part in parts if part)
    return text if named else _with_the_rest(text, fields), choices


def _with_the_rest(question: str, fields: dict[str, Any]) -> str:
    """Those columns stay among the others too, which are carried to the output."""
    instruction, context = (
        _texts([value for name in names for column, value in fields.items() if key(column) == name])
        for names in (INSTRUCTION, (*_CONTEXT, "input"))
    )
    return "\n\n".join([*instruction, *context, question]) if question or instruction else ""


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
    elif (together := take(fields, _CHOICES, "choices")) is not None:
        cells = [together]
    else:
        apart = sorted((c for c in fields if _ONE_CHOICE.fullmatch(key(c))), key=_natural_order)
        apart = [c for c in apart if len(key(c)) > 1 or not layout.has_operands]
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
        fields.pop(name) if name in fields else take(fields, [[key(name)]], "") for name in names
    ]


def take(fields: dict[str, Any], groups: Sequence[Sequence[str]], flag: str) -> Any:
    """Remove and return the field that has one of these names."""
    for names in groups:
        found = [column for column in fields if key(column) in names]
        if len(found) > 1:
            advice = f"choose with --{flag}-column" if flag else "rename one"
            raise ValueError(f"{found[0]!r} and {found[1]!r} could be the same column: {advice}")
        if found:
            return fields.pop(found[0])
    return None


def key(column: str) -> str:
    return re.sub(r"[\W_]", "", column.casefold()) or column


def _natural_order(column: str) -> tuple[int, str]:
    return len(key(column)), key(column)
