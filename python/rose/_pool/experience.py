"""What the pool remembers of a question."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rose._answers.extract import AnswerType
from rose._pool.owners import OPERATOR
from rose._question import Question

# Below every entropy, so no vote ever displaces a verified experience.
VERIFIED_RANK = -1.0


@dataclass(frozen=True)
class Experience:
    """An answered question, as it is stored and as it is shown to the model."""

    id: str
    """Follows from the question and its choices, so it is the same in every pool."""
    question: str
    choices: tuple[str, ...] | None
    answer_type: AnswerType
    rationale: str
    answer: str
    votes: dict[str, int] = field(hash=False)
    uncertainty: float
    complexity: float
    model: str
    shown: tuple[str, ...]
    """The ids of the demonstrations that the model saw when it gave this answer."""
    verified: bool = False
    """Whether a user supplied or corrected the answer."""
    owner: str = OPERATOR
    """`"operator"`, `"user:NAME"`, or `"unknown"` for a row from before pools recorded it."""
    task: str = ""
    """The name or id of its task. Empty for plain questions with no named task."""
    held: Literal["review", "wrong"] | None = None
    """Why it is kept out of every prompt, if it is."""
    wrong: tuple[str, ...] = ()
    """The answers to this question that a user has marked wrong."""

    @property
    def line(self) -> str:
        """The question with its choices, as it is embedded and shown."""
        return self.asked.line

    @property
    def asked(self) -> Question:
        return Question(self.question, self.choices, self.answer_type)


@dataclass(frozen=True)
class Subject:
    """What an answer was about: all that names its row, whether or not one was stored."""

    question: Question
    owner: str = OPERATOR
    task: str = ""


@dataclass(frozen=True)
class Entry:
    """An experience with what selection needs of it."""

    experience: Experience
    rank: float
    """The uncertainty that selection uses. A short vote ranks as less certain than it looks."""
    embedding: NDArray[np.float32]


@dataclass(frozen=True)
class Recipe:
    """How a pool's vectors are made."""

    embedder: str
    prefix: str = ""
    long_text: Literal["cut", "whole"] = "whole"
    """What became of a question that is longer than the embedder reads."""


def experience_from_json(fields: dict[str, Any]) -> Experience:
    choices = fields["choices"] and tuple(fields["choices"])
    lists = {"shown": tuple(fields["shown"]), "wrong": tuple(fields.get("wrong", ()))}
    return Experience(**{**fields, "choices": choices, **lists})


def count_steps(rationale: str) -> int:
    return sum(bool(line.strip()) for line in rationale.splitlines())
