"""The fastest whole selection that we could write in NumPy.

It is given two advantages over rose: float32 similarities, which now and then pick another row,
and a pool that never grows, sorted by merit in advance. A bucket's most certain row is then its
first, and the selection costs little more than the matrix-vector product.
"""

from __future__ import annotations

import itertools

import numpy as np
from numpy.typing import NDArray

from benches.pools import Case, Vectors

Bucket = tuple[float, float]


class NumpyIndex:
    def __init__(self, case: Case) -> None:
        self._positions = np.lexsort((-case.complexity, case.uncertainty))
        self.units = case.vectors[self._positions]
        self._uncertainty = case.uncertainty[self._positions]
        self._complexity = case.complexity[self._positions]

    def select(self, query: Vectors, k: int = 8, lam: float = 1.2) -> NDArray[np.int64]:
        return self._select(self.units @ query, k, lam)

    def select_all(self, queries: Vectors, k: int = 8, lam: float = 1.2) -> NDArray[np.int64]:
        return np.array([self._select(scores, k, lam) for scores in queries @ self.units.T])

    def _select(self, scores: Vectors, k: int, lam: float) -> NDArray[np.int64]:
        edges = [*np.linspace(scores.min(), scores.max(), k + 1)[:-1].tolist(), np.inf]
        masks = {bucket: _within(scores, bucket) for bucket in itertools.pairwise(edges)}
        masks = {bucket: mask for bucket, mask in masks.items() if mask[mask.argmax()]}
        while len(masks) < k:
            start, end = max(sorted(masks), key=lambda bucket: np.count_nonzero(masks[bucket]))
            members = scores.compress(masks.pop((start, end)))
            middle = float(members.min() + members.max()) / 2
            masks |= {half: _within(scores, half) for half in [(start, middle), (middle, end)]}
        return self._positions[[self._winner(masks[bucket], lam) for bucket in sorted(masks)]]

    def _winner(self, mask: NDArray[np.bool_], lam: float) -> int:
        first = int(mask.argmax())
        if (least := self._uncertainty[first]) == 0:
            return first
        kept = first + np.flatnonzero(
            mask[first : self._uncertainty.searchsorted(lam * least, "right")]
        )
        return int(kept[self._complexity[kept].argmax()])


def _within(scores: Vectors, bucket: Bucket) -> NDArray[np.bool_]:
    return (scores >= bucket[0]) & (scores < bucket[1])
