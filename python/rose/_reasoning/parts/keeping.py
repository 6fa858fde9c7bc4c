"""Which of the winning paths becomes the rationale."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from rose._pool.experience import count_steps

_PHRASE_WORDS, _MOST_REPEATED = 6, 0.25


class PathRule(Protocol):
    def keep(self, paths: Sequence[str], rng: random.Random) -> str | None:
        """Gets the finished paths that gave the answer, at least one. `None` stores nothing."""


@dataclass(frozen=True)
class LongestPath:
    def keep(self, paths: Sequence[str], rng: random.Random) -> str:
        return max(paths, key=count_steps)


@dataclass(frozen=True)
class SoundPath:
    """The middle one by length, of those that do not loop: the longest is where a model rambles."""

    def keep(self, paths: Sequence[str], rng: random.Random) -> str | None:
        sound = sorted((path for path in paths if not _loops(path)), key=len)
        return sound[len(sound) // 2] if sound else None


@dataclass(frozen=True)
class RandomPath:
    def keep(self, paths: Sequence[str], rng: random.Random) -> str:
        return paths[int(rng.random() * len(paths))]


def _loops(path: str) -> bool:
    words = path.lower().split()
    phrases = list(zip(*(words[start:] for start in range(_PHRASE_WORDS)), strict=False))
    return len(set(phrases)) < (1 - _MOST_REPEATED) * len(phrases)
