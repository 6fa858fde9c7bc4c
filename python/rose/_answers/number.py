"""Reads a numeric answer."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rose._answers import maths, numerals
from rose._answers.numerals import Numeral
from rose._answers.statements import Statement, ending
from rose._answers.stripping import plain, spaced

_NEGATED = re.compile(r"(?:\bnot|n't|instead of|rather than)(?: be| \w{1,12}ly)? $", re.I)
_ASIDE = re.compile(
    r"[;≈]|,\s|\s[—–]\s|\s\((?![^()]*\)\s?[-+*/×÷=])|\b(?:because|since|which|as|or|if|when)\b",
    re.I,
)
_OPERATOR_BEFORE = re.compile(r"(?:[+×÷]|[\d)%] ?[-*/]|\w [*x] )[ (]{0,2}$")
_OPERATOR_AFTER = re.compile(r"\s?(?:[-+*/×÷^]|x\s)\s?[($]{0,2}\d")
_LABEL = re.compile(r"\(by [#\d ]{1,60}\)|#\d{1,3}|\bstep \d{1,3}|^\W{0,4}\d{1,2}(?:\)|$)", re.I)
_CHECK = re.compile(r"\W*(?:(?:as a|to|let's|let me|we can) )?(?:double.)?(?:check|verif)", re.I)
# In "84 jars in 7 crates" or "the 3 boys", the marked number is one that the question gave.
_GIVEN = re.compile(
    r"\b(?:in|for|after|per|over|among|into|from|on|at|with|to|by|the|those|these|all|every|each"
    r"|his|her|their|first|last|next|(?<!total )of|\w{3,12}ing) $",
    re.I,
)
_INFERENCE = re.compile(
    r"\b(?:so|therefore|thus|means|which (?:is|rounds|leaves|makes|gives)|get|total of)\b", re.I
)
_HEDGE = re.compile(
    r"(?:(?:somewhere )?between \$?(\S+) and |(?:either )?\$?(-?[\d,.]+) or )\$?(-?[\d,./]*\d%?)",
    re.I,
)
_RESULT = re.compile(r"(?:[=≈]|\bequals?(?: to)?)[ *]{0,3}$")


def hedges(clause: str) -> bool:
    """As "12 or 13" does. But "0.5 or 50%" and "2 hours or 120 minutes" say one thing twice."""
    found = _HEDGE.match(clause)
    return bool(found and (found[1] or (found[2] != found[3] and not re.search("[.%/]", found[0]))))


def stated(statement: Statement, choices: Sequence[str] | None) -> str | None:
    if symbolic := statement.formula():  # whose first number would be another answer
        value = maths.real_value(symbolic)
        return None if value is None else numerals.canonical(value, endless=True)
    clause = re.sub(r"^[$ ]*- (?=\$?\d)", "-", spaced(statement.clause))
    found = numerals.in_digits(clause)
    words = numerals.in_words(clause)
    if not found or (words and words[0].start == 0):
        found = sorted(words + found, key=lambda numeral: numeral.start)
    found = [n for n in found if not _NEGATED.search(clause[: n.start])]
    if not found:
        return None
    aside = _ASIDE.search(clause, found[0].end)
    found = [n for n in found if not aside or n.start < aside.start()]
    alone = [n for n in found if not _is_operand(clause, n)]
    results = [n for n in alone if _RESULT.search(clause[: n.start])]
    answers = results[-1:] or [n for n in alone if not _GIVEN.search(clause[: n.start])] or alone
    return answers[0].value if answers else None


def concluded(text: str, choices: Sequence[str] | None) -> str | None:
    """The number that the last sentence with one is about, which is often not its last."""
    whole = list(map(spaced, ending(text)))
    sentences = [_LABEL.sub(" ", s) if len(whole) > 1 else s for s in whole]
    while len(sentences) > 1 and _CHECK.match(sentences[-1]):
        sentences.pop()
    for number in reversed(range(len(sentences))):
        sentence = sentences[number]
        found = numerals.in_digits(sentence) or (
            _spelled(sentence) if number == len(sentences) - 1 else []
        )
        if found:
            turns = [turn.end() for turn in _INFERENCE.finditer(sentence, 0, found[-1].start)]
            found = [numeral for numeral in found if numeral.start >= max(turns, default=0)]
            return _likeliest(sentence, found, "\n".join(sentences[:number]))
    return None


def _likeliest(sentence: str, found: list[Numeral], before: str) -> str:
    earlier = numerals.in_digits(before)
    first_seen = {n.value: n.start for n in reversed(earlier)}
    results = [n.value for n in earlier if _RESULT.search(before[max(0, n.start - 12) : n.start])]

    def evidence(numeral: Numeral) -> tuple[object, ...]:
        lead = sentence[max(0, numeral.start - 20) : numeral.start]
        is_alone = not _is_operand(sentence, numeral)
        is_result = is_alone and bool(_RESULT.search(lead))
        return (
            is_alone and lead.endswith("**"),
            numeral.start if is_result else -1,
            is_alone,
            [numeral.value] == results[-1:],
            not _GIVEN.search(plain(lead)) and not _NEGATED.search(lead),
            first_seen.get(numeral.value, len(before) + numeral.start),
        )

    return max(found, key=evidence).value


def _spelled(sentence: str) -> list[Numeral]:
    """Numbers in words, less "one", which is more often a pronoun than an answer."""
    found = numerals.in_words(sentence)
    if len(sentence.split()) <= 2:
        return found
    return [n for n in found if n.value != "1" and not _GIVEN.search(sentence[: n.start])]


def _is_operand(text: str, numeral: Numeral) -> bool:
    before = text[max(0, numeral.start - 12) : numeral.start]
    return bool(_OPERATOR_AFTER.match(text, numeral.end) or _OPERATOR_BEFORE.search(before))
