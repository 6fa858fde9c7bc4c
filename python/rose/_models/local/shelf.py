"""Keeps the starts of recent prompts outside the KV cache, where tokens would attend to them."""

from __future__ import annotations

from collections import OrderedDict

from rose._models.local.context import State

Chunks = tuple[tuple[int, ...], ...]


class Shelf:
    """Caches the states after prompts' starts, and evicts the least recently used first."""

    def __init__(self, most_bytes: int) -> None:
        self.most_bytes = most_bytes
        self._states: OrderedDict[Chunks, State] = OrderedDict()

    def find(self, chunks: Chunks) -> State | None:
        if chunks in self._states:
            self._states.move_to_end(chunks)
        return self._states.get(chunks)

    def add(self, chunks: Chunks, state: State | None) -> None:
        if state:
            self._states[chunks] = state
        while sum(map(len, self._states.values())) > self.most_bytes:
            self._states.popitem(last=False)

    def clear(self) -> None:
        self._states.clear()
