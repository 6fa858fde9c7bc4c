"""What a user gets for a question."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field

from rose._answers.extract import AnswerType
from rose._models.base import Usage
from rose._pool.experience import Experience
from rose._question import Question
from rose._reasoning.sampler import Sampler
from rose._reasoning.vote import Vote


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


def result_of(
    sampler: Sampler, vote: Vote, rationale: str | None, shown: Sequence[Experience], selected: int
) -> Result:
    cut_off = sum(path.cut_off for path in vote.paths)
    if vote.answer is None and cut_off == len(vote.paths):
        warnings.warn("every path was cut off before its answer: raise max_tokens", stacklevel=2)
    return Result(
        question=sampler.question.text,
        answer=vote.answer,
        answer_type=vote.answer_type,
        confidence=vote.confidence,
        votes=vote.votes,
        uncertainty=vote.uncertainty,
        complexity=vote.complexity,
        usage=sampler.usage,
        unreadable=vote.unreadable,
        dropped=selected - len(shown),
        rationale=rationale,
        demonstrations=tuple(shown),
        prompt=sampler.sent,
        paths=tuple(path.text for path in vote.paths),
        cut_off=cut_off,
        experience_id=sampler.question.id,
    )


def experience_of(question: Question, result: Result, model: str) -> Experience | None:
    """`None` for a result that no method may store."""
    if result.answer is None or result.rationale is None or result.abstained or result.rejected:
        return None
    return Experience(
        id=question.id,
        question=question.text,
        choices=question.choices,
        answer_type=result.answer_type,
        rationale=result.rationale,
        answer=result.answer,
        votes=result.votes,
        uncertainty=result.uncertainty,
        complexity=result.complexity,
        model=model,
        shown=tuple(experience.id for experience in result.demonstrations),
    )
