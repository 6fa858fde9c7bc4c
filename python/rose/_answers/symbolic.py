"""Reads an answer of the type `math`, which may also be a plain number or a word."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rose._answers import maths, number, numerals, text
from rose._answers.statements import Statement, ending

_FORMULA = re.compile(r"\$\$?([^$]{1,300})\$|\\[(\[](.{1,300}?)\\[)\]]", re.S)
_TIME = re.compile(r"\b(\d{1,2}:\d\d) ?([ap])\.?m\b", re.I)


def stated(statement: Statement, choices: Sequence[str] | None) -> str | None:
    if time := _TIME.search(statement.clause):
        return f"{time[1]} {time[2].lower()}m"
    if found := statement.formula():
        return maths.spelling(found)
    is_exact = "/" in statement.raw or "frac" in statement.raw  # which `number` would round
    if is_exact and (spelt := maths.spelling(statement.raw)):
        return spelt
    if len(numerals.in_digits(statement.clause)) == 1 and not re.search(r"[\\^]", statement.clause):
        return number.stated(statement, choices)
    return maths.spelling(statement.raw) or text.stated(statement, choices)


def concluded(path: str, choices: Sequence[str] | None) -> str | None:
    formulas = [one or other for one, other in _FORMULA.findall(path[-600:])]
    if formulas and len(path) - path.rfind(formulas[-1]) - len(formulas[-1]) < 40:
        return maths.spelling(formulas[-1])
    last = ending(path)[-1:]
    if not last:
        return None
    tail = re.split(r"\b(?:is|are|get|equals|be) ", last[0])[-1]
    if maths.is_symbolic(tail):
        return maths.spelling(tail)
    return number.concluded(path, choices) if len(numerals.in_digits(tail)) == 1 else None
