"""An answer that is read out of a chain of thought. The other forms change some of its steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from rose._answers.choice import LETTERS
from rose._answers.extract import (
    TASK_TYPES,
    AnswerType,
    Extractor,
    likeliest_type,
    read_given,
    states_answer,
)
from rose._answers.wording import Wording
from rose._models.base import Completion
from rose._pool.candidates import Candidates
from rose._pool.experience import Experience
from rose._pool.pool import Pool
from rose._question import Question
from rose._reasoning.result import Result
from rose._reasoning.vote import Vote

History = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Occasion:
    """One asking of a question."""

    question: Question
    pool: Pool
    candidates: Candidates
    barred: frozenset[str] = frozenset()
    """The answers that a user has marked wrong."""
    history: History = ()


@dataclass(frozen=True)
class Form:
    extractor: Extractor
    wording: Wording
    explains: bool = True
    """Whether a reply reasons before it answers."""
    thinks: bool = False
    answer_type: ClassVar[AnswerType | None] = None
    settings: ClassVar[dict[str, Any]] = {}
    """For the parts of a method."""

    def typed(self, question: Question) -> Question:
        if self.answer_type:
            return Question(question.text, question.choices, self.answer_type)
        if question.answer_type in TASK_TYPES:
            raise ValueError(f"the answer type {question.answer_type} needs labels or a schema")
        return question

    def known_answer(self, question: Question, known: Experience) -> str | None:
        """`None` unless it can be an answer to the question as that is asked now."""
        if question.answer_type in (None, known.answer_type):
            return known.answer
        return read_given(known.answer, question.answer_type or "text", known.choices)

    def checked_answer(self, answer: object) -> object:
        """What a user gave as feedback. The pool checks all that it can know of."""
        return answer

    def completed(self, result: Result) -> Result:
        """The last step of every result, from the model or from memory."""
        return result

    def frame(self, occasion: Occasion) -> Frame:
        return Frame(self, occasion)


class Frame:
    """A form, for one question."""

    follow_up_tokens = 32

    def __init__(self, form: Form, occasion: Occasion) -> None:
        self.form, self.occasion = form, occasion
        self.question, self.candidates = occasion.question, occasion.candidates

    def from_memory(self) -> Result | None:
        """An answer that makes the model needless."""
        return None

    def shown(self, selected: Sequence[Experience]) -> Sequence[Experience]:
        return selected

    def rules(self, shown: Sequence[Experience]) -> str | None:
        """What the model is told about the form, after the user's instructions."""
        return None

    def shorten(self, has_examples: bool) -> bool:
        """Whether it has made `rules` shorter, after a prompt that was too long."""
        return False

    def constraint(self) -> dict[str, Any]:
        """The fields of a request that hold a reply to the bare answer."""
        return {}

    def type_of(self, paths: Sequence[str]) -> AnswerType:
        translated = self.form.wording.translated
        return self.question.known_type or likeliest_type(list(map(translated, paths)))

    def read(self, path: Completion, answer_type: AnswerType) -> str | None:
        text = self.form.wording.translated(path.text)
        if path.cut_off and not states_answer(text, answer_type, self.question.options):
            return None
        return self.extracted(text, answer_type, self.question.options)

    def cue(self, answer_type: AnswerType) -> str:
        """Zero-Shot-CoT's second prompt."""
        if answer_type == "choice" and (choices := self.question.options):
            return f"Therefore, among A through {LETTERS[len(choices) - 1]}, the answer is"
        hint = {"number": " (arabic numerals)", "yesno": " (Yes or No)"}.get(answer_type, "")
        return f"Therefore, the answer{hint} is"

    def decided(self, vote: Vote) -> Vote:
        """What the model's vote comes to."""
        return vote

    def extracted(
        self, text: str, answer_type: AnswerType, choices: Sequence[str] | None
    ) -> str | None:
        answer = self.form.extractor(text, answer_type, choices)
        if not (answer is None or isinstance(answer, str)):
            raise ValueError(f"the extractor must return a str or None, not {answer!r}")
        return answer or None
