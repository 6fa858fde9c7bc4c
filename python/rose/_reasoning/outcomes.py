"""Turns a vote or a verified experience into a result, and a result into an experience."""

from __future__ import annotations

import warnings
from collections.abc import Sequence

from rose._answers.extract import read_given
from rose._models.base import Usage
from rose._pool.experience import Experience
from rose._question import Question
from rose._reasoning.attempt import Attempt
from rose._reasoning.result import Result


def recalled(question: Question, known: Experience | None) -> Result | None:
    """`None` unless the known answer is one of the type that is asked for."""
    if known is None:
        return None
    kind = question.answer_type or known.answer_type
    answer = (
        known.answer if kind == known.answer_type else read_given(known.answer, kind, known.choices)
    )
    if answer is None:
        return None
    return Result(
        question=question.text,
        answer=answer,
        answer_type=kind,
        confidence=1.0,
        votes={},
        uncertainty=0.0,
        complexity=known.complexity,
        usage=Usage(),
        unreadable=0,
        dropped=0,
        rationale=known.rationale or None,
        demonstrations=(),
        prompt="",
        paths=(),
        experience_id=question.id,
        source="memory",
    )


def result_of(attempts: Sequence[Attempt], rationale: str | None) -> Result:
    """The first attempt's, at the cost of them all."""
    sampler, vote = attempts[0].sampler, attempts[0].vote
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
        usage=sum((attempt.sampler.usage for attempt in attempts), Usage()),
        unreadable=vote.unreadable,
        dropped=attempts[0].dropped,
        rationale=rationale,
        demonstrations=tuple(attempts[0].shown),
        prompt=sampler.sent,
        paths=tuple(path.text for path in vote.paths),
        cut_off=cut_off,
        experience_id=sampler.question.id,
        copies=vote.copies,
    )


def experience_of(question: Question, result: Result, model: str, owner: str) -> Experience | None:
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
        owner=owner,
    )
