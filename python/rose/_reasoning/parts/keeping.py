"""Which of the winning paths becomes the rationale."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from rose._pool.experience import count_steps


class PathRule(Protocol):
    def keep(self, paths: Sequence[str], rng: random.Random) -> str | None:
        """Gets the finished paths that gave the answer, at least one. `None` stores nothing."""


@dataclass(frozen=True)
class LongestPath:
    def keep(self, paths: Sequence[str], rng: random.Random) -> str:
        return max(paths, key=count_steps)


@dataclass(frozen=True)
class RandomPath:
    def keep(self, paths: Sequence[str], rng: random.Random) -> str:
        return paths[int(rng.random() * len(paths))]
