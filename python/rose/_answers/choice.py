"""Reads the letter of a multiple-choice answer."""

from __future__ import annotations

import re
import string
from collections.abc import Sequence

from rose._answers import numerals
from rose._answers.statements import Statement, ending, opening
from rose._answers.stripping import plain, spaced

_ALPHABET = string.ascii_uppercase
LETTERS = (*_ALPHABET, *(first + second for first in _ALPHABET for second in _ALPHABET))
_LETTERS_WITHOUT_CHOICES = LETTERS[:8]  # short of "I"

_MARKED = r"""
      (?<!\w) [(\[] \ ? ['"]? ([A-Z]{2}|[A-Za-z]) ['"]? \ ? [)\]]
    | (?<![\w('’]) ([A-Z]{1,2}) \)
    | ^ ([a-z]|[A-Z]{2}) (?: \) | $ )
    | \b (?i:option|choice|letter) \ ( [A-Z]{1,2} | [b-z] | a (?!\ \w) ) (?![\w'])
"""
_MARKED_LETTER = re.compile(_MARKED, re.X)
# "A" and "I" are words too, and then a lower-case word other than these follows.
_ANY_LETTER = re.compile(
    _MARKED
    + r"""| (?<![\w'°.&-])
          ( [B-HJ-Z] | [AI] (?!\ (?!because|since|as\b|is\b|or\b|and\b|but\b)[a-zA-Z\d]) )
          (?![\w+#&]|'\w|\.\w|-\w)""",
    re.X,
)
_FORMULA = re.compile(r"[=+^]|\\[a-z]")
_OPENING_LETTER = re.compile(r"^\W{0,2}\(?([A-Z])(?:[).:]|$)|^\(?([a-z])(?:\)|\.?$)", re.M)
_NEGATED = re.compile(
    r"(?:\bnot|n't|\bnor|\bneither|\bunlike|instead of|rather than|\bexcept|rules? out)"
    r"(?: be| an?| the| in| option)* ?$",
    re.I,
)
_REJECTED = re.compile(r"[^,;]{0,40}?\b(?:is|are)(?: not|n't| wrong| incorrect)\b", re.I)
_REJECTED_AT_ONCE = re.compile(r"\W{0,3}is(?: not|n't| wrong| incorrect| false)\b", re.I)
_ENDORSED = re.compile(r"\b(?:correct|best|right|answer|closest|most \w+|choose|pick)\b", re.I)
_ONE = r"(?:option )?['(]?[A-Z]['’)]?"
_HEDGE = re.compile(
    rf"(?i:either |both )?{_ONE}(?:,? or |,? and |/|, ?){_ONE}(?:$|[,;]| (?:dep|are|or|and))"
)
_REASON = re.compile(r"[,;]|\b(?:because|since|as|which)\b")
_OUT_OF = re.compile(r"(?<=\w) ?(?:out of |/ ?)(?:\d+|five|ten)\b", re.I)


def stated(statement: Statement, choices: Sequence[str] | None) -> str | None:
    clause = spaced(statement.clause)
    # "Vitamin C" and "C++" are options' texts, whatever their letters.
    if exact := named(statement.clause, choices) or named(_REASON.split(clause)[0], choices):
        return exact
    first = _letters(_REASON.split(clause)[0][:5], choices, _ANY_LETTER)
    if (
        first
        and re.match(r"\W{0,2}[A-Z](?:\W|$)", clause)
        and first[0] in _letters(clause, choices, _ANY_LETTER)[:1]
        and not _FORMULA.search(clause[:12])
    ):
        return first[0]
    if marked := _letters(clause, choices, _MARKED_LETTER):
        return marked[0]
    if by_text := _by_text(_REASON.split(clause)[0], choices):
        return by_text
    bare = [] if _FORMULA.search(clause) else _letters(clause, choices, _ANY_LETTER)
    return bare[0] if bare else _by_text(clause, choices)


def hedges(clause: str) -> bool:
    return bool(_HEDGE.match(clause))


def concluded(text: str, choices: Sequence[str] | None) -> str | None:
    listed: set[str] = {a or b.upper() for a, b in _OPENING_LETTER.findall(plain(text[:4000]))}
    opens = _OPENING_LETTER.match(start := opening(text))
    is_upheld = opens and not _REJECTED_AT_ONCE.match(start, opens.end())
    if len(listed) == 1 and is_upheld and listed <= _valid(choices):
        return listed.pop()
    sentences = [spaced(plain(sentence)) for sentence in ending(text)]
    endorsing = [sentence for sentence in sentences[-8:] if _ENDORSED.search(sentence)]
    # The last line of a list of the options is no conclusion.
    last = [s for s in sentences[-1:] if len(listed) < 2 or not _OPENING_LETTER.match(s)]
    for sentence in [*reversed(endorsing), *last]:
        marked = set(_letters(sentence, choices, _MARKED_LETTER))
        is_bare = not (marked or _FORMULA.search(sentence))
        found = (
            set(_letters(_masked(sentence, choices), choices, _ANY_LETTER)) if is_bare else marked
        )
        if len(found) == 1:
            return found.pop()
    return _by_text(last[0], choices) if last else None


def named(text: str, choices: Sequence[str] | None) -> str | None:
    """The option whose text this is, with or without its letter. A lone letter is only a letter."""
    text = text.strip().rstrip(".。").strip("\"'“”‘’")
    if len(text) > 300 or re.fullmatch(r"\(?[A-Za-z]\)?", text):
        return None
    options = [plain(choice).strip().rstrip(".") for choice in choices or ()]
    for form in (str, str.casefold, _loose):
        found = [place for place, option in enumerate(options) if form(option) == form(text) != ""]
        if len(found) == 1 or (found and form is str):
            return LETTERS[found[0]]
    lettered = re.fullmatch(r"\(?([A-Z]{1,2})[).:] (.*)", text)
    return lettered[1] if lettered and named(lettered[2], choices) == lettered[1] else None


def _loose(text: str) -> str:
    """The same for `lost_card` and "Lost card", but not for "B+" and "B-", or -5 and 5."""
    text = re.sub(r"(?<=[^\W\d])[-_](?=\w)|_", " ", spaced(text).casefold().replace("&", " and "))
    return " ".join(text.split())


def _valid(choices: Sequence[str] | None) -> set[str]:
    return set(LETTERS[: len(choices)] if choices else _LETTERS_WITHOUT_CHOICES)


def _letters(text: str, choices: Sequence[str] | None, pattern: re.Pattern[str]) -> list[str]:
    """The letters that `text` names and does not reject."""
    kept = [found for found in pattern.finditer(text) if not _is_rejected(text, *found.span())]
    letters = [next(filter(None, found.groups())).upper() for found in kept]
    return [letter for letter in letters if letter in _valid(choices)]


def _is_rejected(text: str, start: int, end: int) -> bool:
    after = _REJECTED if start else _REJECTED_AT_ONCE
    return bool(_NEGATED.search(text[max(0, start - 40) : start]) or after.match(text, end))


def _masked(text: str, choices: Sequence[str] | None) -> str:
    """Without the options' own texts, whose letters name no option."""
    for option in (option for option in choices or () if len(option) > 2):
        text = re.sub(rf"(?<!\w){re.escape(option)}(?!\w)", "…", text, flags=re.I)
    return text


def _by_text(text: str, choices: Sequence[str] | None) -> str | None:
    """The one option that `text` names, by its words or by its value."""
    options = [_loose(plain(choice)).rstrip(".") for choice in choices or ()]
    is_rating = all(
        len(numerals.in_digits(option)) == 1 and "/" not in option for option in options
    )
    text, found = _loose(_OUT_OF.sub("", text) if is_rating else text), []
    for letter, option in sorted(zip(LETTERS, options, strict=False), key=lambda o: -len(o[1])):
        words = re.escape(re.sub(r"^(?:an?|the) ", "", option))
        pattern = re.compile(rf"(?<![\w.,/-])(?<!non ){words}(?:e?s)?(?![\w/+#]|[.,]\d)")
        if len(option) > 1 and spaced(f"{option}1") != f"{option}1":  # a script with no spaces
            pattern = re.compile(words)
        if option and any(not _is_rejected(text, *m.span()) for m in pattern.finditer(text)):
            found.append(letter)
        if option:  # so that "ice" is not found again inside "ice cream"
            text = pattern.sub("…", text)
    if not found and (
        values := numerals.in_digits(text) or numerals.in_words(text)[:1] * (len(text.split()) <= 3)
    ):
        for letter, option in zip(LETTERS, options, strict=False):
            if [n.value for n in numerals.in_digits(option)] == [values[-1].value]:
                found.append(letter)
    return found[0] if len(found) == 1 else None
