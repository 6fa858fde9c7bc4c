"""A question that has been checked."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from rose._answers.choice import LETTERS
from rose._answers.extract import ANSWER_TYPES, AnswerType, checked_choices, checked_type

MAX_CHARACTERS = 20_000
_LONGEST_HISTORY = 500_000
_OPTION = re.compile(
    r"(?:(?<!\S)\(?([A-Z])\):?|^[ \t]*([A-Z])[.:]|(?<=[?:.] )(A):|(?<!\S)([B-Z]):)\s", re.M
)
_ASKS = re.compile(r"^(?:find|compute|calculate|solve|prove|show that)\b|^(?:what|how)\b.*\?", re.I)

History = tuple[tuple[str, str], ...]
"""A chat's earlier messages, as roles and texts."""


class UnaskableError(ValueError):
    """The question is no text, is empty, or is too long."""


@dataclass(frozen=True)
class Question:
    text: str
    choices: tuple[str, ...] | None
    answer_type: AnswerType | None

    @cached_property
    def id(self) -> str:
        """The same for questions that differ only in spacing."""
        parts = [" ".join(part.split()) for part in (self.text, *(self.choices or ()))]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:20]

    def of_type(self, answer_type: AnswerType) -> Question:
        is_same = answer_type == self.answer_type
        return self if is_same else Question(self.text, self.choices, answer_type)

    @property
    def line(self) -> str:
        return with_choices(self.text, self.choices)

    @property
    def options(self) -> tuple[str, ...] | None:
        """Its choices, or those that its text lists under A, B and so on."""
        if self.choices or self.answer_type not in (None, "choice"):
            return self.choices
        marks = list(_OPTION.finditer(self.text))
        letters = [mark[mark.lastindex or 0] for mark in marks]
        start = len(letters) - 1 - letters[::-1].index("A") if "A" in letters else len(letters)
        if len(marks := marks[start:]) < 2 or tuple(letters[start:]) != LETTERS[: len(marks)]:
            return None
        ends = [*(mark.start() for mark in marks[1:]), len(self.text)]
        texts = [
            self.text[m.end() : end].strip().partition("\n")[0].strip(",; ")
            for m, end in zip(marks, ends, strict=True)
        ]
        # Parts of a problem are lettered too, but each asks something.
        return tuple(texts) if all(text and not _ASKS.search(text) for text in texts) else None

    @property
    def known_type(self) -> AnswerType | None:
        return self.answer_type or ("choice" if self.options else None)

    @property
    def shown_types(self) -> tuple[str, ...]:
        """Its demonstrations' answer types: its own, or all but choices if that is unknown."""
        known, others = self.known_type, tuple(kind for kind in ANSWER_TYPES if kind != "choice")
        return (known,) if known else others


def checked_question(text: object, choices: object = None, answer_type: object = None) -> Question:
    if not isinstance(text, str):
        raise UnaskableError(f"a question must be text, not {type(text).__name__}")
    options = checked_choices(choices)
    if (length := len(text) + sum(map(len, options or ()))) > MAX_CHARACTERS:
        raise UnaskableError(
            f"the question is too long: {length:,} characters, and the limit is {MAX_CHARACTERS:,}"
        )
    if not text.strip():
        raise UnaskableError("the question is empty")
    kind: AnswerType | None = "choice" if options else None
    kind = kind if answer_type is None else checked_type(answer_type)
    question = Question(text.strip(), options, kind)
    try:
        question.line.encode()
    except UnicodeEncodeError:
        raise UnaskableError(
            "the question is not valid Unicode: it holds a lone surrogate"
        ) from None
    return question


def checked_history(history: object) -> History:
    turns = []
    for turn in history if isinstance(history, (list, tuple)) else [None]:
        role, text = map(turn.get, ("role", "content")) if isinstance(turn, Mapping) else ("", "")
        if role not in ("user", "assistant") or not isinstance(text, str):
            raise ValueError(
                "history is a list of mappings: a role, user or assistant, and content"
            )
        turns.append((role, text.encode(errors="replace").decode()))
    if sum(len(text) for _, text in turns) > _LONGEST_HISTORY:
        raise ValueError(f"the history is longer than {_LONGEST_HISTORY:,} characters")
    return tuple(turns)


def with_choices(text: str, choices: Sequence[str] | None) -> str:
    if not choices:
        return text
    options = (f"({letter}) {choice}" for letter, choice in zip(LETTERS, choices, strict=False))
    return f"{text} Answer Choices: {' '.join(options)}"
