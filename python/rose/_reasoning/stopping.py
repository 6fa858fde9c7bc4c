"""When a vote is settled, and how many paths to draw before looking again."""

from __future__ import annotations

import functools
import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

# A lead of 3-0 or 5-1 would pass for unlikely to be caught, and says too little of confidence.
_FEWEST_TO_FORECAST = 7
_FEWEST_TO_GIVE_UP = 4


@dataclass(frozen=True)
class StoppingRule:
    most_paths: int
    certainty: float | None
    min_confidence: float | None = None

    def next_wave(self, answers: Sequence[str | None]) -> int:
        """The fewest further paths after which the vote could be settled: 0 if it is."""
        left = self.most_paths - len(answers)
        if self.certainty is None:
            return left
        counts = [count for _, count in Counter(filter(None, answers)).most_common(2)]
        lead, rival = [*counts, 0, 0][:2]
        for wave in range(left):
            drawn = len(answers) + wave
            if self._is_won(lead + wave, rival, drawn) or self._is_hopeless(lead, drawn):
                return wave
        return left

    def _is_won(self, lead: int, rival: int, drawn: int) -> bool:
        left = self.most_paths - drawn
        if lead > rival + left:
            return True
        if self.certainty is None or self.certainty == 1:
            return False
        return chance_of_majority(lead, rival) >= self.certainty or (
            drawn >= _FEWEST_TO_FORECAST and chance_to_hold(lead, rival, left) >= self.certainty
        )

    def _is_hopeless(self, lead: int, drawn: int) -> bool:
        """Only an answer that will be abstained from is given up.

        Where a model's errors scatter, even a leader with a quarter of the paths is often right.
        """
        if not (self.min_confidence and self.certainty and drawn >= _FEWEST_TO_GIVE_UP):
            return False
        chance = chance_of_share(max(lead, 1), drawn, self.min_confidence)
        return chance < 1 - self.certainty


@functools.lru_cache(4096)
def chance_of_majority(lead: int, rival: int) -> float:
    """Adaptive-Consistency's rule: the mass of Beta(lead + 1, rival + 1) above one half."""
    draws = lead + rival + 1
    return sum(math.comb(draws, j) for j in range(lead + 1)) / (1 << draws)


@functools.lru_cache(4096)
def chance_of_share(lead: int, drawn: int, share: float) -> float:
    """The mass of Beta(lead + 1, drawn - lead + 1) above `share`."""
    draws = drawn + 1
    return sum(math.comb(draws, j) * share**j * (1 - share) ** (draws - j) for j in range(lead + 1))


@functools.lru_cache(4096)
def chance_to_hold(lead: int, rival: int, left: int) -> float:
    """Under the same Beta, that the leader is still ahead if the two share all `left` paths."""
    gains = itertools.dropwhile(lambda won: lead + won <= rival + left - won, range(left + 1))
    ways = sum(math.comb(lead + won, won) * math.comb(rival + left - won, rival) for won in gains)
    return ways / math.comb(lead + rival + left + 1, left)
