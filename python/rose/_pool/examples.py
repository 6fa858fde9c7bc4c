"""A user's own worked example as an experience."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from rose._answers.extract import AnswerType, as_reply, likeliest_type, read_given
from rose._answers.label import Labels, checked_label
from rose._answers.objects import canonical_object
from rose._pool.experience import Experience, count_steps
from rose._question import MAX_CHARACTERS, Question, question_from

USER = "user"
"""Stands for the model of a rationale that a user wrote."""


def experiences_from(
    examples: Iterable[Mapping[str, Any]],
    labels: Labels | None = None,
    answer_type: AnswerType | None = None,
) -> list[Experience]:
    """Each has `ask`'s arguments, an `answer` and a `rationale`. A task's type needs none."""
    answer_type = "label" if labels else answer_type
    needed = ("question", "answer") if answer_type else ("question", "rationale", "answer")
    experiences = []
    for number, example in enumerate(listed(examples), 1):
        try:
            if not (isinstance(example, Mapping) and example.keys() >= set(needed)):
                wanted = "an answer" if answer_type else "a rationale and an answer"
                raise ValueError(f"it must be a mapping with a question, {wanted}")
            asked = {k: v for k, v in example.items() if k not in ("rationale", "answer")}
            question = question_from(asked)
            question = replace(question, answer_type=answer_type or question.answer_type)
            rationale = example.get("rationale")
            rationale = (rationale or None) if answer_type else (rationale or "")
            experiences.append(verified(question, example["answer"], rationale, labels=labels))
        except ValueError as error:
            raise ValueError(f"example {number}: {error}") from None
    return experiences


def listed(examples: Iterable[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    if isinstance(examples, (str, Mapping)) or not isinstance(examples, Iterable):
        raise ValueError("examples must be a list of mappings")
    return list(examples)


def are_only_labelled(examples: Iterable[object]) -> bool:
    return all(
        isinstance(example, Mapping)
        and not any(map(example.get, ("rationale", "choices", "answer_type")))
        for example in examples
    )


def as_example(experience: Experience) -> dict[str, Any]:
    fields = ("question", "choices", "answer_type", "rationale", "answer")
    return {name: getattr(experience, name) for name in fields}


def verified(
    question: Question,
    answer: object,
    rationale: object,
    by: str = USER,
    labels: Labels | None = None,
) -> Experience:
    """`None` stands for no rationale."""
    if not (rationale is None or (isinstance(rationale, str) and rationale.strip())):
        raise ValueError("the rationale must be a text that is not empty")
    if len(steps := rationale or "") > MAX_CHARACTERS:
        raise ValueError(f"the rationale is longer than {MAX_CHARACTERS:,} characters")
    steps.encode()  # a lone surrogate raises a ValueError
    answer_type, canonical = canonical_answer(question, answer, labels)
    return Experience(
        id=question.id,
        question=question.text,
        choices=question.choices,
        answer_type=answer_type,
        rationale=steps.strip(),
        answer=canonical,
        votes={},
        uncertainty=0.0,
        complexity=float(count_steps(steps)),
        model=by,
        shown=(),
        verified=True,
    )


def canonical_answer(
    question: Question, answer: object, labels: Labels | None = None
) -> tuple[AnswerType, str]:
    if question.answer_type == "label":
        return "label", labels.required(answer) if labels else checked_label(answer)
    if question.answer_type == "object":
        return "object", canonical_object(answer)
    if isinstance(answer, bool):
        answer = "yes" if answer else "no"
    if not isinstance(answer, (str, int, float)):
        raise ValueError(f"the answer must be a text or a number, not {type(answer).__name__}")
    answer_type = question.known_type or likeliest_type([as_reply(str(answer))])
    if (canonical := read_given(str(answer), answer_type, question.options)) is None:
        raise ValueError(f"{str(answer)[:60]!r} is not an answer of the type {answer_type}")
    return answer_type, canonical
