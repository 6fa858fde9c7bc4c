"""Stops a run before it spends more tokens than it may."""

from __future__ import annotations

import threading


class Budget:
    """A question's cost is known only afterwards, so each is taken to cost the most so far."""

    def __init__(self, limit: int | None) -> None:
        self._limit = limit
        self._spent = self._dearest = self._in_flight = 0
        self._changed = threading.Condition()

    def admit(self) -> bool:
        """Whether another question may start. This waits for those in flight if they decide it."""
        with self._changed:
            self._changed.wait_for(lambda: not self._in_flight or self._has_room())
            admitted = self._has_room()
            self._in_flight += admitted
            return admitted

    def release(self) -> None:
        with self._changed:
            self._in_flight -= 1
            self._changed.notify_all()

    def charge(self, tokens: int) -> None:
        with self._changed:
            self._spent += tokens
            self._dearest = max(self._dearest, tokens)

    def _has_room(self) -> bool:
        if self._limit is None:
            return True
        if not self._dearest:
            return not self._in_flight
        return self._spent + (self._in_flight + 1) * self._dearest <= self._limit
