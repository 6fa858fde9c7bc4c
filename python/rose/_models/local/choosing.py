"""Draws paths that can only be one of some texts.

The model is asked only where the texts part ways, and once at each such place for all the paths.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rose._models.local import sampler
from rose._models.sampling import Sampling

Tokens = tuple[int, ...]
Logits = NDArray[np.float32]
_END = -1


@dataclass(frozen=True, eq=False)
class Fork:
    """Where the texts that begin with `written` part ways. A way leads to a text or a fork."""

    written: Tokens
    ways: dict[int, Fork | str]


def forks_of(texts: Mapping[Tokens, str], shared: int = 0) -> Fork | str:
    if len(texts) == 1:
        return next(iter(texts.values()))
    while True:
        groups: dict[int, dict[Tokens, str]] = defaultdict(dict)
        for tokens, text in texts.items():
            groups[tokens[shared] if shared < len(tokens) else _END][tokens] = text
        if len(groups) > 1:
            ways = {token: forks_of(group, shared + 1) for token, group in groups.items()}
            return Fork(next(iter(texts))[:shared], ways)
        shared += 1


class Chooser:
    """For one prompt. It keeps what the model said at each fork, for later waves of the vote."""

    def __init__(self, first_logits: Logits, end_tokens: Sequence[int]) -> None:
        self._first_logits, self._end_tokens = first_logits, list(end_tokens)
        self._known: dict[Fork, Logits] = {}

    def choose(
        self,
        start: Fork | str,
        paths: int,
        sampling: Sampling,
        rng: np.random.Generator,
        logits_after: Callable[[Sequence[Tokens]], Logits],
    ) -> list[str]:
        places = [start] * paths
        while forks := list(dict.fromkeys(p for p in places if isinstance(p, Fork))):
            if unknown := [fork for fork in forks if fork.written and fork not in self._known]:
                rows = logits_after([fork.written for fork in unknown])
                self._known |= {f: self._of_ways(f, r) for f, r in zip(unknown, rows, strict=True)}
            places = [self._taken(p, sampling, rng) if isinstance(p, Fork) else p for p in places]
        return [str(place) for place in places]

    def _taken(self, fork: Fork, sampling: Sampling, rng: np.random.Generator) -> Fork | str:
        logits = self._known[fork] if fork.written else self._of_ways(fork, self._first_logits[0])
        (way,) = sampler.draw(logits[None].copy(), sampling, rng.random(1))
        return list(fork.ways.values())[way]

    def _of_ways(self, fork: Fork, logits: Logits) -> Logits:
        ending = np.logaddexp.reduce(logits[self._end_tokens], initial=-1e30)
        return np.array([ending if way == _END else logits[way] for way in fork.ways], np.float32)
