"""Stage four: whether two answers that were read are one."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rose._answers import maths

_ARTICLE = re.compile(r"^(?:the|an?) (?=\w\w)")


def are_same(one: str, other: str, answer_type: str) -> bool:
    if answer_type == "math":
        return maths.are_equal(one, other)
    if answer_type == "text":
        return _ARTICLE.sub("", one) == _ARTICLE.sub("", other)
    return one == other


def merged(answers: Sequence[str | None], answer_type: str) -> list[str | None]:
    """Each answer in the spelling that its tally had first."""
    if answer_type not in ("math", "text"):
        return list(answers)
    firsts: list[str] = []
    spelling: dict[str | None, str] = {}
    for answer in dict.fromkeys(filter(None, answers)):
        spelling[answer] = next((f for f in firsts if are_same(f, answer, answer_type)), answer)
        firsts += [answer] * (spelling[answer] == answer)
    return [spelling.get(answer) for answer in answers]
