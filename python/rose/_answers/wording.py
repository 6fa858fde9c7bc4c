"""Translates a user's own answer cue and words for yes and no into those that the reader knows."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rose._answers.statements import CUES


@dataclass(frozen=True)
class Wording:
    answer_cue: Sequence[str] | None = None
    yes_word: Sequence[str] | None = None
    no_word: Sequence[str] | None = None

    def meaning(self, word: str) -> str | None:
        for meaning, words in (("no", self.no_word), ("yes", self.yes_word)):
            if word.casefold() in (own.casefold() for own in words or ()):
                return meaning
        return None

    def translated(self, text: str) -> str:
        if self.answer_cue:
            text = re.sub(_any_of(self.answer_cue), "\nAnswer: ", text, flags=re.I)
        if not (words := [*(self.yes_word or ()), *(self.no_word or ())]):
            return text
        # Only where a verdict stands, since such a word is often an ordinary one too.
        verdict = rf"((?:^|[.。!?] ?|{CUES})[\s*:\"'¡]{{0,6}})({_any_of(words)})(?= ?[^\w\s]|\s*$)"
        return re.sub(
            verdict,
            lambda found: f"{found[1]} {self.meaning(found[2]) or found[2]}",
            text,
            flags=re.I | re.M,
        )


def checked_words(name: str, value: Any) -> list[str]:
    words = [value] if isinstance(value, str) else value
    if not isinstance(words, (list, tuple)) or not all(
        isinstance(w, str) and w.strip() for w in words
    ):
        raise ValueError(f"{name} must be a text or a list of texts, not {value!r}")
    return [word.strip() for word in words]


def _any_of(words: Sequence[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
