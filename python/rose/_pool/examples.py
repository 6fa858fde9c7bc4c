"""A user's own worked example as an experience."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from rose._answers.extract import AnswerType, as_reply, likeliest_type, read_given
from rose._pool.experience import Experience, count_steps
from rose._question import MAX_CHARACTERS, Question, question_from

USER = "user"
"""Stands for the model of a rationale that a user wrote."""


def experiences_from(examples: Iterable[Mapping[str, Any]]) -> list[Experience]:
    """Each has `ask`'s arguments, a `rationale` and an `answer`."""
    if isinstance(examples, (str, Mapping)) or not isinstance(examples, Iterable):
        raise ValueError("examples must be a list of mappings")
    experiences = []
    for number, example in enumerate(examples, 1):
        try:
            if not (isinstance(example, Mapping) and {"rationale", "answer"} <= example.keys()):
                raise ValueError("it must be a mapping with a question, a rationale and an answer")
            asked = {k: v for k, v in example.items() if k not in ("rationale", "answer")}
            experiences.append(
                verified(question_from(asked), example["answer"], example["rationale"])
            )
        except ValueError as error:
            raise ValueError(f"example {number}: {error}") from None
    return experiences


def as_example(experience: Experience) -> dict[str, Any]:
    fields = ("question", "choices", "answer_type", "rationale", "answer")
    return {name: getattr(experience, name) for name in fields}


def verified(question: Question, answer: object, rationale: object, by: str = USER) -> Experience:
    if not (isinstance(rationale, str) and rationale.strip()):
        raise ValueError("the rationale must be a text that is not empty")
    if len(rationale) > MAX_CHARACTERS:
        raise ValueError(f"the rationale is longer than {MAX_CHARACTERS:,} characters")
    rationale.encode()  # a lone surrogate raises a ValueError
    answer_type, canonical = canonical_answer(question, answer)
    return Experience(
        id=question.id,
        question=question.text,
        choices=question.choices,
        answer_type=answer_type,
        rationale=rationale.strip(),
        answer=canonical,
        votes={},
        uncertainty=0.0,
        complexity=float(count_steps(rationale)),
        model=by,
        shown=(),
        verified=True,
    )


def canonical_answer(question: Question, answer: object) -> tuple[AnswerType, str]:
    if isinstance(answer, bool):
        answer = "yes" if answer else "no"
    if not isinstance(answer, (str, int, float)):
        raise ValueError(f"the answer must be a text or a number, not {type(answer).__name__}")
    answer_type = question.known_type or likeliest_type([as_reply(str(answer))])
    if (canonical := read_given(str(answer), answer_type, question.options)) is None:
        raise ValueError(f"{str(answer)[:60]!r} is not an answer of the type {answer_type}")
    return answer_type, canonical
