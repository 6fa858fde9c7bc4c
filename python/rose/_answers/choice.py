"""Reads the letter of a multiple-choice answer."""

from __future__ import annotations

import re
import string
from collections.abc import Sequence

from rose._answers import numerals
from rose._answers.statements import ending, opening, plain

LETTERS = string.ascii_uppercase
_LETTERS_WITHOUT_CHOICES = LETTERS[:8]  # short of "I"

_MARKED = r"""
      (?<!\w) [(\[] \ ? ([A-Za-z]) \ ? [)\]]
    | (?<![\w('’]) ([A-Z]) \)
    | ^ ([a-z]) (?: \) | $ )
    | \b (?i:option|choice|letter) \ ( [A-Z] | [b-z] | a (?!\ \w) ) (?![\w'])
"""
_MARKED_LETTER = re.compile(_MARKED, re.X)
# "A" and "I" are words too, and then a lower-case word other than these follows.
_ANY_LETTER = re.compile(
    _MARKED
    + r"""| (?<![\w'°.-]) ( [B-HJ-Z] | [AI] (?!\ (?!because|since|as\b|is\b|or\b|and\b|but\b)\w) )
          (?![\w']|\.\w|-\w)""",
    re.X,
)
_OPENING_LETTER = re.compile(r"^\W{0,2}\(?([A-Z])(?:[).:]|$)|^\(?([a-z])(?:\)|\.?$)", re.M)
_NEGATED = re.compile(
    r"(?:\bnot|n't|\bnor|\bneither|\bunlike|instead of|rather than|\bexcept|rules? out)"
    r"(?: be| an?| the| in| option)* ?$",
    re.I,
)
_REJECTED = re.compile(r"[^,;]{0,40}?\b(?:is|are)(?: not|n't| wrong| incorrect)\b", re.I)
_ENDORSED = re.compile(r"\b(?:correct|best|right|answer|closest|most \w+|choose|pick)\b", re.I)
_HEDGE = re.compile(r"(?:either |both )?\(?[A-Z]\)?(?: or | and |/)\(?[A-Z]\)?(?:$|[,;])", re.I)
_REASON = re.compile(r"[,;]|\b(?:because|since|as|which)\b")


def stated(clause: str, choices: Sequence[str] | None) -> str | None:
    exact = _by_text(clause, choices, whole=True)
    if exact and len(clause) > 3:  # "Vitamin C" is an option's text, whatever its letter
        return exact
    if _HEDGE.match(clause):
        return None
    found = _letters(clause, choices, _ANY_LETTER)
    if found:
        return found[0]
    return _by_text(_REASON.split(clause)[0], choices) or _by_text(clause, choices)


def concluded(text: str, choices: Sequence[str] | None) -> str | None:
    listed: set[str] = {a or b.upper() for a, b in _OPENING_LETTER.findall(plain(text[:4000]))}
    if len(listed) == 1 and _OPENING_LETTER.match(opening(text)) and listed <= _valid(choices):
        return listed.pop()
    sentences = [plain(sentence) for sentence in ending(text)]
    endorsing = [sentence for sentence in sentences[-8:] if _ENDORSED.search(sentence)]
    # The last line of a list of the options is no conclusion.
    last = [s for s in sentences[-1:] if len(listed) < 2 or not _OPENING_LETTER.match(s)]
    for sentence in [*reversed(endorsing), *last]:
        pattern = _MARKED_LETTER if re.search(r"[=+]", sentence) else _ANY_LETTER
        found = set(_letters(sentence, choices, pattern))
        if len(found) == 1:
            return found.pop()
    return _by_text(last[0], choices) if last else None


def _valid(choices: Sequence[str] | None) -> set[str]:
    return set(LETTERS[: len(choices)] if choices else _LETTERS_WITHOUT_CHOICES)


def _letters(text: str, choices: Sequence[str] | None, pattern: re.Pattern[str]) -> list[str]:
    """The letters that `text` names and does not reject."""
    kept = [found for found in pattern.finditer(text) if not _is_rejected(text, *found.span())]
    letters = [next(filter(None, found.groups())).upper() for found in kept]
    return [letter for letter in letters if letter in _valid(choices)]


def _is_rejected(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - 40) : start]
    return bool(_NEGATED.search(before) or (_REJECTED.match(text, end) and start > 0))


def _by_text(text: str, choices: Sequence[str] | None, whole: bool = False) -> str | None:
    """The one option that `text` names, by its words or by its value."""
    text = " ".join(text.casefold().split())
    options = [" ".join(plain(c).casefold().split()).rstrip(".") for c in choices or ()]
    if whole:
        return LETTERS[options.index(text)] if text in options else None
    named = []
    for letter, option in sorted(zip(LETTERS, options, strict=False), key=lambda o: -len(o[1])):
        words = re.escape(re.sub(r"^(?:an?|the) ", "", option))
        pattern = re.compile(rf"(?<![\w.,/-]){words}(?:e?s)?(?![\w/]|[.,]\d)")
        if option and any(not _is_rejected(text, *m.span()) for m in pattern.finditer(text)):
            named.append(letter)
        if option:  # so that "ice" is not found again inside "ice cream"
            text = pattern.sub("…", text)
    if not named and (values := numerals.in_digits(text)):
        for letter, option in zip(LETTERS, options, strict=False):
            if [n.value for n in numerals.in_digits(option)] == [values[-1].value]:
                named.append(letter)
    return named[0] if len(named) == 1 else None
