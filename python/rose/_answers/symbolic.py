"""Reads an answer of the type `math`, which may also be a plain number or a word."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rose._answers import maths, number, numerals, text
from rose._answers.statements import Statement, ending

_FORMULA = re.compile(r"\$\$?([^$]{1,300})\$|\\[(\[](.{1,300}?)\\[)\]]", re.S)
_SYMBOLS = re.compile(r"[\\^√π]")
_TIME = re.compile(r"\b(\d{1,2}:\d\d) ?([ap])\.?m\b", re.I)


def stated(statement: Statement, choices: Sequence[str] | None) -> str | None:
    if time := _TIME.search(statement.clause):
        return f"{time[1]} {time[2].lower()}m"
    if found := statement.formula():
        return maths.spelling(found)
    is_exact = "/" in statement.raw or "frac" in statement.raw  # which `number` would round
    if is_exact and (spelt := maths.spelling(statement.raw)):
        return spelt
    count = len(numerals.in_digits(statement.clause))
    spelt = maths.spelling(statement.raw) if count != 1 else None
    if not spelt and count and not _SYMBOLS.search(statement.clause):
        return number.stated(statement, choices)
    return spelt or maths.spelling(statement.raw) or text.stated(statement, choices)


def concluded(path: str, choices: Sequence[str] | None) -> str | None:
    """A formula that ends the path, or else a number in a sentence that holds no formula."""
    last = "".join(ending(path)[-1:])
    in_latex = [one or other for one, other in _FORMULA.findall(path[-600:])][-1:]
    in_latex = [found for found in in_latex if len(path.rpartition(found)[2]) < 40]
    for candidate in (*in_latex, re.split(r"\b(?:is|are|get|equals|be) ", last)[-1]):
        if maths.is_symbolic(candidate) or ("frac" in candidate and maths.spelling(candidate)):
            return maths.spelling(candidate)
    return None if _SYMBOLS.search(last) else number.concluded(path, choices)
