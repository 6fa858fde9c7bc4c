"""Finds the paths that a fixed seed or a cache has only repeated."""

from __future__ import annotations

import re
from collections.abc import Sequence

# Shorter replies, such as a label or one sum, are the same by nature.
_FEWEST_WORKED_WORDS = 8
# Scripts without spaces have a word in about two characters.
_WORD = re.compile(
    r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\W\u0e00-\u0eff\u3040-\u9fff]+"
)


def count_independent(texts: Sequence[str]) -> int:
    """How many of the first are paths of their own, if the rest only say those again.

    Such a server starts each reply from the same path. An odd repeat is chance, and votes.
    """
    own = next((place for place in range(1, len(texts)) if texts[place] == texts[0]), len(texts))
    first, rest = texts[:own], texts[own:]
    if own > 1 and first[1] not in rest:
        return len(texts)
    place = 0
    for text in rest:
        place = 0 if text == first[0] else place + 1
        if place >= own or text != first[place]:
            return len(texts)
    return own if all(map(is_worked, first)) else len(texts)


def is_worked(text: str) -> bool:
    return len(_WORD.findall(text[:2000])) >= _FEWEST_WORKED_WORDS
