"""A task whose answer is read out of a chain of thought. The other kinds of task extend it."""

from __future__ import annotations

import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

from rose._answers.choice import LETTERS
from rose._answers.code import closing_code
from rose._answers.comparing import are_same, merged
from rose._answers.extract import (
    ANSWER_TYPES,
    AnswerType,
    Extractor,
    as_reply,
    extract_answer,
    likeliest_type,
    read_given,
    states_answer,
    written_answer,
)
from rose._answers.label import Labels
from rose._answers.wording import Wording, checked_words
from rose._checks import function, true_or_false
from rose._files.columns import Layout
from rose._identity import identity_of
from rose._models.base import Completion, estimate_tokens
from rose._question import MAX_CHARACTERS, Question, checked_question
from rose._settings import ChecksSettings, Setting, values_of
from rose._tasks import grading
from rose._tasks.grading import Gold


def _instructions(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{name} must be a text, not {type(value).__name__}")
    if len(value) > MAX_CHARACTERS:
        raise ValueError(f"the {name} are longer than {MAX_CHARACTERS:,} characters")
    value.encode()  # a lone surrogate raises a ValueError
    return value


def _task_name(name: str, value: Any) -> str:
    if not (isinstance(value, str) and len(value) <= 200 and value.isprintable()):
        raise ValueError(f"{name} must be a printable text of up to 200 characters")
    return value


def _more_words(help_text: str) -> Any:
    return Setting(help_text, "reading", "texts", checked_words).field()


@dataclass(frozen=True, kw_only=True)
class Task(ChecksSettings):
    instructions: str | None = Setting(
        "What the model is to do. It gets them as a system message.",
        group="everyday",
        kind="text",
        check=_instructions,
    ).field()
    name: str | None = Setting(
        "A name for this task's rows in the pool. With one, its wording may change.",
        group="the task",
        kind="text",
        check=_task_name,
        metavar="NAME",
        name="task",
    ).field()
    explain: bool | None = Setting(
        "Have the model reason before it gives a label or an object.",
        group="the task",
        kind="switch",
        check=true_or_false,
    ).field()
    extractor: Extractor | None = Setting(
        "Reads a path's answer, in place of extract_answer.", "reading", "function", function
    ).field()
    answer_cue: list[str] | None = _more_words('More words like "the answer is".')
    yes_word: list[str] | None = _more_words("More words for yes.")
    no_word: list[str] | None = _more_words("More words for no.")

    defined_by: ClassVar[tuple[str, ...]] = ()
    """The settings that a pool records of this kind of task. Giving the first chooses the kind."""
    answer_type: ClassVar[AnswerType | None] = None
    """The type of every answer, or `None` if each question has its own."""
    is_worked: ClassVar[bool] = True
    """Whether an answer comes with its working, in a reply and in an example."""
    has_fixed_answers: ClassVar[bool] = False
    """Whether answers come from a fixed set, so that the pool indexes them."""
    has_one_label: ClassVar[bool] = False
    """Whether an answer is just one of those, as skipping and a plain classifier need."""
    examples_shown: ClassVar[int] = 2
    """How many examples the default method shows."""
    shows_unverified: ClassVar[bool] = True
    """Whether those may be the model's own answers."""
    follow_up_tokens: ClassVar[int] = 32
    blank_answer: ClassVar[str | None] = None
    """What an empty cell in a file of seeds or golds stands for, if it is no fault."""
    prefers: ClassVar[Mapping[str, Any]] = {}
    """Its own defaults for some of a method's settings."""

    def check_usable(self) -> None:
        """Raises for what a user's settings must have, and a pool's record of them need not."""

    def for_one_question(self, abandoned: threading.Event) -> Task:
        """Gives the task as one question uses it, which may remember what it has worked out."""
        return self

    def with_functions_of(self, own: Task | None) -> Task:
        """Completes a task that a pool recorded, since no function can be stored."""
        return self

    # Which task it is.

    @property
    def label_set(self) -> Labels | None:
        return None

    @property
    def is_specified(self) -> bool:
        """Says whether the user has said anything of which task this is."""
        return bool(self.answer_type or self.instructions) or self.name is not None

    @property
    def usual_id(self) -> str:
        """The id that a pool gives it, if it has neither a name nor instructions."""
        return ""

    def definition(self) -> dict[str, Any]:
        """Gives the settings that a pool records, apart from the instructions."""
        values = values_of(self)
        return {name: values[name] for name in self.defined_by if values[name] is not None}

    def likeness(self, other: Task) -> float:
        """Is above 0 if the two have answers so alike that they may share their rows."""
        return float(self.usual_id == other.usual_id)

    @property
    def descriptions(self) -> dict[str, str]:
        """What the user has said of each answer, with no regard to spelling or spacing."""
        return {}

    def is_described_as(self, other: Task) -> bool:
        """Says whether the answers that both have mean the same in each."""
        return all(
            other.descriptions.get(name, own) == own for name, own in self.descriptions.items()
        )

    def identity(self) -> dict[str, Any]:
        """Describes the code that decides its answers."""
        return {"extractor": identity_of(self.extractor or extract_answer)}

    # The prompt.

    @property
    def explains(self) -> bool:
        return self.is_worked or bool(self.explain)

    def question(self, text: object, choices: object = None, kind: object = None) -> Question:
        """Checks a user's question, whose answer type is `kind`."""
        own_kind = None if kind == self.answer_type else kind
        return self.typed(checked_question(text, choices, own_kind))

    def layout(self, given: Layout) -> Layout:
        """Says how a file of its questions is read. The start of a text is enough for a label."""
        return replace(
            given, cuts_long_text=self.has_fixed_answers, is_for_bare_answers=not self.is_worked
        )

    def typed(self, question: Question) -> Question:
        if self.answer_type:
            return question.of_type(self.answer_type)
        if question.answer_type not in (None, *ANSWER_TYPES):
            raise ValueError(f"the answer type {question.answer_type} needs labels or a schema")
        return question

    def rules(self, shown: Collection[str]) -> str | None:
        """Tells the model what form an answer has. `shown` are the examples' answers."""
        return None

    def background(self, is_local: bool) -> str | None:
        """Gives what the model must know for every question, such as a database's tables."""
        return None

    def constraint(self, shown: Collection[str], barred: Collection[str]) -> dict[str, Any]:
        """Gives the fields of a request that hold a reply to the bare answer."""
        return {}

    def as_example(self, answer: str, answer_type: AnswerType) -> str | None:
        """Spells a stored answer for a prompt, or gives `None` if it no longer fits the task."""
        return answer

    def cue(self, question: Question, answer_type: AnswerType) -> str:
        """Asks for the answer of a path that gave none, as Zero-Shot-CoT does."""
        if answer_type == "choice" and (choices := question.options):
            return f"Therefore, among A through {LETTERS[len(choices) - 1]}, the answer is"
        hint = {"number": " (arabic numerals)", "yesno": " (Yes or No)"}.get(answer_type, "")
        return f"Therefore, the answer{hint} is"

    def prompt_tokens(self) -> int:
        """Estimates the tokens that every prompt begins with."""
        texts = self.instructions, self.rules(()), self.background(is_local=False)
        return sum(estimate_tokens(text or "") for text in texts)

    def reply_tokens(self) -> int | None:
        """Estimates a reply's tokens, where it is shorter than a chain of thought."""
        return None

    # Parsing.

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.answer_cue, self.yes_word, self.no_word)

    def type_of(self, question: Question, paths: Sequence[str]) -> AnswerType:
        if question.known_type:
            return question.known_type
        if 2 * sum(bool(closing_code(path)) for path in paths) > len(paths):
            return "text"
        return likeliest_type(list(map(self.wording.translated, paths)))

    def read(self, path: Completion, question: Question, answer_type: AnswerType) -> str | None:
        """Reads the answer that a model's path gives."""
        text = self.wording.translated(path.text)
        if path.cut_off and not states_answer(text, answer_type, question.options):
            return None
        code = closing_code(path.text) if answer_type == "text" and not self.extractor else None
        return code or self.extracted(text, answer_type, question.options)

    def extracted(
        self, text: str, answer_type: AnswerType, choices: Sequence[str] | None
    ) -> str | None:
        answer = (self.extractor or written_answer)(text, answer_type, choices)
        if not (answer is None or isinstance(answer, str)):
            raise ValueError(f"the extractor must return a str or None, not {answer!r}")
        return answer or None

    def parse(self, given: object, question: Question) -> tuple[AnswerType, str]:
        """Gives the type of a person's answer and its stored form, or raises `ValueError`."""
        if isinstance(given, bool):
            given = "yes" if given else "no"
        if not isinstance(given, (str, int, float)):
            raise ValueError(f"the answer must be a text or a number, not {type(given).__name__}")
        written = str(given).strip()
        code = closing_code(written)
        answer_type = self.type_of(question, [written if code else as_reply(written)])
        if (canonical := read_given(written, answer_type, question.options)) is None:
            raise ValueError(f"{written[:60]!r} is not an answer of the type {answer_type}")
        return answer_type, (code or written) if answer_type == "text" else canonical

    def corrected(self, answer: str, correction: object) -> object:
        """Gives the whole answer that a person means by a correction of `answer`."""
        return correction

    @property
    def review_scope(self) -> tuple[str, ...] | None:
        """The labels that a review says yes or no to, where each is a question of its own."""
        return None

    def fields_judged(
        self, correction: object, before: Collection[str], votes: Mapping[str, int]
    ) -> tuple[str, ...] | None:
        """Adds a correction's fields to those judged `before`. Gives `None` once none is left."""
        return None

    def agreement_beside(
        self, judged: Collection[str], answer: str, votes: Mapping[str, int]
    ) -> dict[str, float]:
        """Gives each field's share of the votes, or 1 where a person has judged it."""
        return {}

    def recall(self, answer: str, answer_type: AnswerType, question: Question) -> str | None:
        """Gives a stored answer as one to the question as it is asked now, if it can be that."""
        if question.answer_type is None or question.answer_type == answer_type:
            return answer
        return read_given(answer, question.answer_type, question.choices)

    @staticmethod
    def labels_in(answer: str) -> tuple[str, ...]:
        return (answer,)

    @staticmethod
    def draft(answer: str) -> str | None:
        """Gives the text that a person edits to correct an answer, if it is not typed afresh."""
        return None

    def certainly(self, answer: str) -> dict[str, float]:
        """Gives the probabilities of an answer that a person has verified."""
        return {}

    def renamed(self, answer: str, old: str, new: str) -> str:
        """Gives a stored answer with one of its labels renamed."""
        return new if answer == old else answer

    def details(self, answer: str) -> dict[str, Any]:
        """Gives the fields of a result that only this kind of task fills in."""
        return {}

    # Equality and grading.

    def are_same(self, one: str, other: str, answer_type: AnswerType) -> bool:
        return are_same(one, other, answer_type)

    def tallies(self, answers: Sequence[str | None], answer_type: AnswerType) -> list[str | None]:
        """Gives the name that each answer is counted under in a vote."""
        return merged(answers, answer_type)

    def leads_to(self, path: str, answer: str) -> bool:
        """Says whether a path of the winning tally can be the rationale of `answer`."""
        return True

    def gold(self, given: object, question: Question) -> str:
        """Reads a gold answer that stands bare in a cell."""
        return self.parse(given, question)[1]

    def is_right(self, answer: str, kind: AnswerType, gold: Gold, question: Question) -> bool:
        return grading.is_right(answer, kind, gold, question)


@dataclass(frozen=True, kw_only=True)
class BareTask(Task):
    """A task whose reply is just its answer, which always has the task's own type."""

    is_worked: ClassVar = False

    def recall(self, answer: str, answer_type: AnswerType, question: Question) -> str | None:
        return self.as_example(answer, answer_type)

    def is_right(self, answer: str, kind: AnswerType, gold: Gold, question: Question) -> bool:
        golds = gold if isinstance(gold, list) else [gold]
        return any(self.are_same(answer, alias, kind) for alias in golds)
