"""Stops a run before it spends more than it may."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rose._models.base import Usage


@dataclass
class Limit:
    most: float
    measure: Callable[[Usage], float]
    wording: str
    spent: float = 0
    dearest: float = 0


class Budget:
    """A question's cost is known only afterwards, so each is taken to cost the most so far."""

    def __init__(self, limits: Sequence[Limit]) -> None:
        self._limits, self._in_flight, self._knows_a_cost = limits, 0, False
        self._changed = threading.Condition()

    def admit(self) -> bool:
        """Whether another question may start. This waits for those in flight if they decide it."""
        with self._changed:
            self._changed.wait_for(lambda: not self._in_flight or self.reached() is None)
            admitted = self.reached() is None
            self._in_flight += admitted
            return admitted

    def release(self) -> None:
        with self._changed:
            self._in_flight -= 1
            self._changed.notify_all()

    def charge(self, usage: Usage) -> None:
        with self._changed:
            self._knows_a_cost |= usage.total_tokens > 0
            for limit in self._limits:
                limit.spent += (cost := limit.measure(usage))
                limit.dearest = max(limit.dearest, cost)

    def reached(self) -> str | None:
        """The limit that leaves no room for another question."""
        for limit in self._limits:
            needed = limit.spent + (self._in_flight + 1) * limit.dearest
            if needed > limit.most or (self._in_flight and not self._knows_a_cost):
                return limit.wording
        return None
