"""Turns a vote or a verified experience into a result, and a result into an experience."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace

from rose._models.base import Usage
from rose._pool.experience import Experience, Subject
from rose._question import MAX_CHARACTERS, Question
from rose._reasoning.attempt import Attempt
from rose._reasoning.forms.free import Form
from rose._reasoning.result import Result, unsampled
from rose._reasoning.vote import Vote


def recalled(question: Question, known: Sequence[Experience], form: Form) -> Result | None:
    """From the first verified row, unless a row before it has marked that answer wrong."""
    wrong: set[str] = set()
    for row in known:
        answer = form.known_answer(question, row) if row.verified and not row.held else None
        if answer is not None and answer not in wrong:
            result = unsampled(question, answer, question.answer_type or row.answer_type)
            return replace(result, complexity=row.complexity, rationale=row.rationale or None)
        wrong.update(row.wrong)
    return None


def result_of(attempts: Sequence[Attempt], vote: Vote, rationale: str | None) -> Result:
    """The first attempt's, at the cost of them all."""
    sampler = attempts[0].sampler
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
        rationale=rationale or None,
        demonstrations=tuple(attempts[0].shown),
        prompt=sampler.sent,
        paths=tuple(path.text for path in vote.paths),
        cut_off=cut_off,
        experience_id=sampler.question.id,
        copies=vote.copies,
        field_confidence=vote.field_shares,
    )


def experience_of(subject: Subject, result: Result, model: str) -> Experience | None:
    """`None` for a result with no answer. A rationale that is too long to show is left out."""
    question, rationale = subject.question, result.rationale or ""
    if result.answer is None or len(result.answer) > MAX_CHARACTERS:
        return None
    return Experience(
        id=question.id,
        question=question.text,
        choices=question.choices,
        answer_type=result.answer_type,
        rationale=rationale if len(rationale) <= MAX_CHARACTERS else "",
        answer=result.answer,
        votes=result.votes,
        uncertainty=result.uncertainty,
        complexity=result.complexity,
        model=model if result.source == "model" else result.source,
        shown=tuple(experience.id for experience in result.demonstrations),
        owner=subject.owner,
        task=subject.task,
    )
