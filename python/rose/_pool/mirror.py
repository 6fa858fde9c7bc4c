"""What one process keeps in memory of a store's rows."""

from __future__ import annotations

import bisect
from array import array
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from rose._answers.extract import ANSWER_TYPES
from rose._errors import PoolError
from rose._index import PoolIndex
from rose._pool.experience import VERIFIED_RANK
from rose._pool.store import Store, Vectors

_REMOVED = len(ANSWER_TYPES)
# Added to its complexity, so that a verified experience goes before all others in its bucket.
_VERIFIED_BONUS = 1e9


class Rows:
    """They are only appended and marked as removed, so a row's number holds without a lock."""

    def __init__(self, dimensions: int) -> None:
        self.index = PoolIndex(dimensions)
        self.positions, self.ranks, self.complexities = array("q"), array("d"), array("d")
        self.kinds = bytearray()
        """Each row's answer type, or that it was removed."""
        self.removed = 0

    def __len__(self) -> int:
        return len(self.kinds) - self.removed

    def row_of(self, position: int) -> int | None:
        row = bisect.bisect_left(self.positions, position)
        is_there = row < len(self.positions) and self.positions[row] == position
        return row if is_there and self.kinds[row] != _REMOVED else None

    def mask(self, answer_types: Collection[str] = ANSWER_TYPES) -> NDArray[np.bool_]:
        is_wanted = bytes(kind in answer_types for kind in ANSWER_TYPES).ljust(256, b"\0")
        return np.frombuffer(self.kinds.translate(is_wanted), np.bool_)

    def append(self, rows: Vectors) -> None:
        kinds = bytes(map(ANSWER_TYPES.index, rows.answer_types))
        embeddings = np.frombuffer(b"".join(rows.embeddings), "<f4").reshape(len(kinds), -1)
        ranks = np.array(rows.ranks, float)
        bonus = _VERIFIED_BONUS * (ranks == VERIFIED_RANK)
        self.index.add(embeddings, ranks.clip(min=0), bonus + rows.complexities)
        self.positions.extend(rows.positions)
        self.ranks.extend(rows.ranks)
        self.complexities.extend(rows.complexities)
        self.kinds += kinds

    def remove(self, position: int) -> None:
        if (row := self.row_of(position)) is not None:
            self.kinds[row] = _REMOVED
            self.removed += 1


class Mirror:
    """Keeps `Rows` level with a store. It is used inside that store's transactions."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._rows: Rows | None = None
        self._last_removal = self._failed_writes = 0

    def rows(self, dimensions: int) -> Rows:
        # Held aside, so that Ctrl-C cannot leave half an update behind.
        rows, self._rows = self._rows, None
        if rows is None or rows.index.dim != dimensions or not self._took_removals(rows):
            rows, self._last_removal = Rows(dimensions), self._store.last_removal()
        self._failed_writes = self._store.failed_writes
        for batch in self._store.vectors_after(rows.positions[-1] if rows.positions else 0):
            try:
                rows.append(batch)
            except (TypeError, ValueError) as error:
                raise PoolError(f"the pool {self._store.name} is damaged: {error}") from error
        self._rows = rows
        return rows

    def clear(self) -> None:
        self._rows = None

    def _took_removals(self, rows: Rows) -> bool:
        """`False` means that the rows must be built anew."""
        if self._failed_writes != self._store.failed_writes:  # they may hold what was rolled back
            return False
        for number, position in self._store.removals_after(self._last_removal):
            if number != self._last_removal + 1:
                return False
            rows.remove(position)
            self._last_removal = number
        return rows.removed <= max(32, len(rows) // 4)
