"""Turns a server's log-probabilities into a probability for each label."""

from __future__ import annotations

import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from rose._models.api.client import Json

_OPENS_THE_LABEL = re.compile(rb'"label"\s*:')
_WRAPPING = b" \t\r\n\"'`*:"


class _Token(NamedTuple):
    spelling: bytes
    alternatives: dict[bytes, float]
    """The probability of each token that could have stood here, this one included."""


def label_probabilities(choice: Json, labels: Sequence[str]) -> dict[str, float] | None:
    """Follows the reply's tokens, and gives `None` if they are missing or spell no label.

    A server shows the alternatives only along the path that it took. So an alternative's
    probability is spread evenly over the labels that begin with it.
    """
    try:
        tokens = list(map(_token, choice["logprobs"]["content"]))
        reply = choice["message"]["content"].strip().encode()
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
        return None
    text = b"".join(token.spelling for token in tokens)
    # The list may begin with the model's thinking, or lack some tokens.
    if not reply or (start := text.rfind(reply)) < 0:
        return None
    if opening := _OPENS_THE_LABEL.search(text, start):
        start = opening.end()
    spellings = {label: _spelling(label, is_json=bool(opening)) for label in labels}

    shares: Counter[str] = Counter()
    possible, reached, end = list(labels), 1.0, 0
    for token in tokens:
        before, end = text[:end], end + len(token.spelling)
        if end <= start or not _plain(text[start:end]):
            continue
        fitting = {
            spelling: [label for label in possible if _fits(written, spellings[label])]
            for spelling in token.alternatives
            if (written := _plain((before + spelling)[start:]))
        }
        fitting = {spelling: own for spelling, own in fitting.items() if own}
        if not token.alternatives.get(token.spelling) or token.spelling not in fitting:
            return None
        weights = {spelling: token.alternatives[spelling] for spelling in fitting}
        # What the server did not list is unknown, but no likelier than the least that it did.
        unlisted = [
            label for label in possible if all(label not in own for own in fitting.values())
        ]
        unseen = max(1 - sum(token.alternatives.values()), 0)
        fitting[b""], weights[b""] = unlisted, min(unseen, len(unlisted) * min(weights.values()))
        total = sum(weights.values())
        for spelling, own in fitting.items():
            if spelling != token.spelling:
                shares.update(
                    {label: reached * weights[spelling] / total / len(own) for label in own}
                )
        possible, reached = fitting[token.spelling], reached * weights[token.spelling] / total
        if len(possible) == 1:
            break
    if len(possible) > 1:  # a bare reply may end with one label, where another would go on
        possible = [label for label in possible if spellings[label] == _plain(text[start:]).strip()]
    if len(possible) != 1:
        return None
    shares.update({possible[0]: reached})
    return dict(shares)


def _token(entry: Json) -> _Token:
    listed = [*(entry.get("top_logprobs") or ()), entry]
    # A marker such as -9999 stands for an unknown value, and comes out as 0.
    alternatives = {_bytes(other): math.exp(min(other["logprob"], 0)) for other in listed}
    return _Token(_bytes(entry), alternatives)


def _bytes(entry: Any) -> bytes:
    """A token may be part of a character, which only its `bytes` can show."""
    return bytes(entry["bytes"]) if entry.get("bytes") else entry["token"].encode()


def _spelling(label: str, is_json: bool) -> bytes:
    return _plain((json.dumps(label, ensure_ascii=False)[1:-1] if is_json else label).encode())


def _plain(written: bytes) -> bytes:
    """One word comes in several spellings, which all count for it."""
    return written.lstrip(_WRAPPING).lower().replace(b"_", b" ")


def _fits(written: bytes, label: bytes) -> bool:
    """Says whether `written` is the beginning of the label, or all of it and then its end."""
    return label.startswith(written) or bool(re.match(re.escape(label) + rb'["\'`*.\n]', written))
