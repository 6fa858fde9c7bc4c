"""What a user gets for a question."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from rose._answers.extract import AnswerType
from rose._models.base import Usage
from rose._pool.experience import Experience


@dataclass(frozen=True)
class Result:
    """An answer, with the evidence for it."""

    question: str
    answer: str | None
    """In canonical form, or `None` if no path gave one."""
    answer_type: AnswerType
    confidence: float
    """The share of the paths that gave `answer`."""
    votes: dict[str, int] = field(hash=False)
    uncertainty: float
    """The entropy of the vote. Each unreadable path counts as an answer of its own."""
    complexity: float
    """The mean number of lines in the finished paths that gave `answer`."""
    usage: Usage
    unreadable: int
    """How many paths gave no answer."""
    dropped: int
    """How many demonstrations were left out to fit the context or their cap."""
    rationale: str | None = field(repr=False)
    """The path that the method kept, of the finished ones that gave `answer`."""
    demonstrations: tuple[Experience, ...] = field(repr=False)
    """The experiences that were shown, in the prompt's order."""
    prompt: str = field(repr=False)
    """Exactly what the model was given."""
    paths: tuple[str, ...] = field(repr=False)
    cut_off: int = 0
    """How many paths reached `max_tokens`."""
    abstained: bool = False
    """The confidence is below `min_confidence`: `answer` is only a guess, and was not stored."""
    rejected: bool = False
    """`verify` refused the answer, so it was not stored."""
    experience_id: str = ""
    """The id that the question has in any pool."""
    source: Literal["model", "memory"] = "model"
    """`"memory"` for a verified answer, which took no model call and has no vote."""
    copies: int = 0
    """How many further paths only repeated these, as a fixed seed or a cache makes them."""
