"""What one process keeps in memory of a store's rows."""

from __future__ import annotations

import bisect
from array import array
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from rose._answers.extract import ANSWER_TYPES
from rose._errors import PoolError
from rose._index import Index
from rose._pool.experience import VERIFIED_RANK
from rose._pool.store import Store, Vectors

_REMOVED = len(ANSWER_TYPES)
# Added to its complexity, so that a verified experience goes before all others in its bucket.
_VERIFIED_BONUS = 1e9


class Mirror:
    """Rows are appended and marked as removed. Once too many are, a new mirror is built."""

    def __init__(self, store: Store, dimensions: int, keeps_vectors: bool) -> None:
        self.index = Index(dimensions)
        self.positions, self.ranks, self.complexities = array("q"), array("d"), array("d")
        self.kinds = bytearray()
        """Each row's answer type, or that it was removed."""
        self._vectors = np.empty((0, dimensions), np.float32) if keeps_vectors else None
        self._store, self._removed, self._last_removal = store, 0, store.last_removal()
        self._append_new_rows()

    def __len__(self) -> int:
        return len(self.kinds) - self._removed

    @property
    def vectors(self) -> NDArray[np.float32]:
        """Of unit length. They double the memory, so they are kept only when asked for."""
        if self._vectors is None:
            raise LookupError("this mirror keeps no vectors")
        return self._vectors[: len(self.kinds)]

    def follow(self) -> bool:
        """Take in what was committed since. `False` means that a new mirror is needed."""
        for number, position in self._store.removals_after(self._last_removal):
            if number != self._last_removal + 1:
                return False
            if (row := self.row_of(position)) is not None:
                self.kinds[row] = _REMOVED
                self._removed += 1
            self._last_removal = number
        if self._removed > max(32, len(self) // 4):
            return False
        self._append_new_rows()
        return True

    def row_of(self, position: int) -> int | None:
        row = bisect.bisect_left(self.positions, position)
        is_there = row < len(self.positions) and self.positions[row] == position
        return row if is_there and self.kinds[row] != _REMOVED else None

    def mask(self, answer_types: Collection[str] = ANSWER_TYPES) -> NDArray[np.bool_]:
        is_wanted = bytes(kind in answer_types for kind in ANSWER_TYPES).ljust(256, b"\0")
        return np.frombuffer(self.kinds.translate(is_wanted), np.bool_)

    def _append_new_rows(self) -> None:
        for rows in self._store.vectors_after(self.positions[-1] if self.positions else 0):
            try:
                self._append(rows)
            except (TypeError, ValueError) as error:
                raise PoolError(f"the pool {self._store.name} is damaged: {error}") from error

    def _append(self, rows: Vectors) -> None:
        kinds = bytes(map(ANSWER_TYPES.index, rows.answer_types))
        embeddings = np.frombuffer(b"".join(rows.embeddings), "<f4").reshape(len(kinds), -1)
        ranks = np.array(rows.ranks, float)
        bonus = _VERIFIED_BONUS * (ranks == VERIFIED_RANK)
        self.index.add(embeddings, ranks.clip(min=0), bonus + rows.complexities)
        if self._vectors is not None:
            start, end = len(self.kinds), len(self.index)
            if end > len(self._vectors):
                self._vectors = np.pad(self._vectors[:start], ((0, end - start + end // 2), (0, 0)))
            self._vectors[start:end] = unit(embeddings)
        self.positions.extend(rows.positions)
        self.ranks.extend(rows.ranks)
        self.complexities.extend(rows.complexities)
        self.kinds += kinds


def unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    wide = vectors.astype(np.float64)
    return np.asarray(wide / np.linalg.norm(wide, axis=-1, keepdims=True), np.float32)
