"""Grades an answer that was read out of a chain of thought."""

from __future__ import annotations

import re
from decimal import Decimal

from rose._answers.comparing import are_same
from rose._answers.extract import AnswerType, as_reply, extract_answer, likeliest_type, read_given
from rose._question import Question

Gold = str | list[str]
"""A gold answer, or several that are all right."""

_DECIMAL = re.compile(r"-?\d{1,30}(?:\.(\d{1,30}))?")
# A gold with this many decimals stands for a number that does not end, such as 3.33333.
_ENDLESS = 5


def is_right(answer: str | None, answer_type: AnswerType, gold: Gold, question: Question) -> bool:
    """The gold is read as the type that the answer has, since it may not decide that type."""
    if isinstance(gold, list):
        return any(is_right(answer, answer_type, alias, question) for alias in gold)
    wanted = read_given(gold, answer_type, question.options)
    if answer is None or wanted is None:
        return False
    if answer_type == "math" and "." in answer + wanted:  # one may be the other, rounded
        ours, theirs = (read_given(text, "number", None) for text in (answer, wanted))
        if ours and theirs and _DECIMAL.fullmatch(wanted) and _rounds_alike(ours, theirs):
            return True
    return are_same(answer, wanted, answer_type) or (
        answer_type == "number" and _rounds_alike(answer, wanted)
    )


def grades_itself(gold: Gold, question: Question) -> bool:
    """Whether a model that replied with the gold answer would be graded right."""
    reply = as_reply(gold[0] if isinstance(gold, list) else gold)
    answer_type = question.known_type or likeliest_type([reply])
    return is_right(
        extract_answer(reply, answer_type, question.options), answer_type, gold, question
    )


def _rounds_alike(answer: str, gold: str) -> bool:
    """0.67 is right for 0.666667, but 0.7 is not, nor is 0.12 for 0.125."""
    places = [len(m[1] or "") for text in (answer, gold) if (m := _DECIMAL.fullmatch(text))]
    if len(places) < 2 or max(places) < _ENDLESS or min(places) < 2:
        return False
    error = abs(Decimal(answer) - Decimal(gold))
    return error <= min(Decimal("0.5").scaleb(-min(places)), abs(Decimal(gold)) / 20)
