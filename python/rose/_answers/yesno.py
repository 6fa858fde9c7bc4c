"""Reads a yes or a no."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rose._answers.statements import Statement, ending
from rose._answers.stripping import plain

# "No" is a verdict only where no noun follows it, as in "no way to tell".
_WORD = r"(?P<word>yes|true|false|no(?! (?!because|since|as\b|and\b|but\b|it\b|the\b|they\b)\w))\b"
_VERDICT = re.compile(rf"(?P<negated>(?:\bnot|n't)(?: an?)? [\"'“]?)?\b{_WORD}(?!-\w)", re.I)
_HEDGE = re.compile(r"\b(?:yes|true)\W?(?: or | and | nor |/)\W?(?:no|false)\b", re.I)
_OPENS = re.compile(
    rf"\W{{0,4}}(?:(?:so|thus|therefore|hence|a|actually|wait|overall)[,:]? )?{_WORD}"
    r"[\"”']?(?:[,;:!]| [-—–(]|—| because| it\b|$)",
    re.I,
)
_CLOSES = re.compile(rf"(?P<negated>\bnot |n't )?\b{_WORD}\W{{0,3}}$", re.I)
_JUDGES = re.compile(
    r"\b(?:statement|claim) is(?P<negated> not|n't)? (?P<word>true|false)\b(?! that)", re.I
)


def stated(statement: Statement, choices: Sequence[str] | None) -> str | None:
    verdicts = list(_VERDICT.finditer(_HEDGE.sub("", statement.clause)))
    plainly = [verdict for verdict in verdicts if not verdict["negated"]]
    return _meaning((plainly or verdicts)[0]) if verdicts else None


def concluded(text: str, choices: Sequence[str] | None) -> str | None:
    sentences = [_HEDGE.sub("?", plain(sentence)) for sentence in ending(text)]
    if not sentences:
        return None
    last = sentences[-1]
    verdict = _OPENS.match(last) or _CLOSES.search(last) or _JUDGES.search(last)
    for sentence in [*reversed(sentences), plain(text[:40]).partition(".")[0]]:
        verdict = verdict or _OPENS.match(sentence)
    return _meaning(verdict) if verdict else None


def _meaning(verdict: re.Match[str]) -> str:
    agrees = verdict["word"].lower() in ("yes", "true")
    return "yes" if agrees != bool(verdict.groupdict().get("negated")) else "no"
