"""Whether an answer is the gold one."""

from __future__ import annotations

import re
from decimal import Decimal

from rose._answers.extract import AnswerType, read_given
from rose._question import Question

_DECIMAL = re.compile(r"-?\d{1,30}(?:\.(\d{1,30}))?")
# A gold with this many decimals stands for a number that does not end, such as 3.33333.
_ENDLESS = 5


def checked_gold(gold: object, question: Question) -> str:
    if isinstance(gold, list) and len(gold) == 1:
        gold = gold[0]
    if isinstance(gold, bool):
        gold = "yes" if gold else "no"
    if not isinstance(gold, (str, int, float)):
        raise ValueError(f"its gold answer must be one text or number, not {str(gold)[:40]}")
    if isinstance(gold, float):
        gold = format(Decimal(repr(gold)).normalize(), "f")
    text = str(gold).rpartition("####")[2].strip()  # GSM8K's follows its worked solution
    answer_type = question.answer_type or "text"
    if read_given(text, answer_type, question.choices) is None:
        wanted = "a choice's letter or text" if question.choices else f"of the type {answer_type}"
        raise ValueError(f"its gold answer {text[:40]!r} is not {wanted}")
    return text


def is_right(answer: str | None, answer_type: AnswerType, gold: str, question: Question) -> bool:
    """The gold is read as the type that the answer has, since it may not decide that type."""
    wanted = read_given(gold, answer_type, question.choices)
    if answer is None or wanted is None:
        return False
    return answer == wanted or (answer_type == "number" and _rounds_alike(answer, wanted))


def _rounds_alike(answer: str, gold: str) -> bool:
    """0.67 is right for 0.666667, but 0.7 is not, nor is 0.12 for 0.125."""
    places = [len(m[1] or "") for text in (answer, gold) if (m := _DECIMAL.fullmatch(text))]
    if len(places) < 2 or max(places) < _ENDLESS or min(places) < 2:
        return False
    error = abs(Decimal(answer) - Decimal(gold))
    return error <= min(Decimal("0.5").scaleb(-min(places)), abs(Decimal(gold)) / 20)
