"""RoSE's selection in plain Python: slow, and the definition of what `rose.Index` must return."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rose import _checks

__all__ = ["Index", "entropy", "partition"]

_ONE = 2**24
_LANES = 16


class _Scored(NamedTuple):
    similarity: int
    position: int


class _Row(NamedTuple):
    unit: list[float]
    uncertainty: float
    complexity: float


class Index:
    def __init__(self, dim: int) -> None:
        self.dim = _checks.whole_number("dim", dim, most=_checks.MAX_DIMENSIONS)
        self._rows: list[_Row] = []

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, vectors: ArrayLike, uncertainty: ArrayLike, complexity: ArrayLike) -> None:
        columns = _checks.new_rows(self.dim, vectors, uncertainty, complexity)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        self._rows += [_Row(_unit(vector), *merits) for vector, *merits in rows]

    def select(
        self, query: ArrayLike, k: int = 8, lam: float = 1.2, *, mask: ArrayLike | None = None
    ) -> NDArray[np.int64]:
        k, lam = _checks.bucket_count(k), _checks.real_number("lam", lam, least=1)
        return self._search(
            query, k, mask, lambda rows: [self._winner(bucket, lam) for bucket in _buckets(rows, k)]
        )

    def nearest(
        self, query: ArrayLike, k: int, *, mask: ArrayLike | None = None
    ) -> NDArray[np.int64]:
        def pick(rows: list[_Scored]) -> list[int]:
            return [row.position for row in sorted(rows, key=lambda row: -row.similarity)[:k]]

        return self._search(query, _checks.bucket_count(k), mask, pick)

    def _search(
        self,
        query: ArrayLike,
        k: int,
        mask: ArrayLike | None,
        pick: Callable[[list[_Scored]], list[int]],
    ) -> NDArray[np.int64]:
        queries = _checks.queries(self.dim, query)
        present = [True] * len(self) if mask is None else _checks.row_mask(mask, len(self)).tolist()
        positions = [position for position, here in enumerate(present) if here]
        picks = [
            pick([_Scored(round(_dot(self._rows[p].unit, unit) * _ONE), p) for p in positions])
            for unit in map(_unit, queries.reshape(-1, self.dim).tolist())
        ]
        return np.array(picks, np.int64).reshape(*queries.shape[:-1], min(k, len(positions)))

    def _winner(self, bucket: list[_Scored], lam: float) -> int:
        rows = {position: self._rows[position] for _, position in bucket}
        least = min(row.uncertainty for row in rows.values())
        kept = [position for position, row in rows.items() if row.uncertainty <= lam * least]
        return min(kept, key=lambda p: (-rows[p].complexity, rows[p].uncertainty, p))


def partition(similarities: ArrayLike, k: int) -> list[NDArray[np.int64]]:
    cosines = _checks.cosines(similarities).tolist()
    scored = [_Scored(round(cosine * _ONE), position) for position, cosine in enumerate(cosines)]
    buckets = _buckets(scored, _checks.bucket_count(k))
    return [np.array([row.position for row in bucket], np.int64) for bucket in buckets]


def entropy(counts: ArrayLike) -> float:
    ordered = sorted(_checks.vote_counts(counts).tolist())
    total = _add_in_order(ordered)
    shares = [count / total for count in ordered]
    return _add_in_order([-share * math.log(share) for share in shares if share > 0])


def _buckets(rows: list[_Scored], k: int) -> list[list[_Scored]]:
    buckets = _cut(sorted(rows), k) if rows else []
    while len(buckets) < min(k, len(rows)):
        sizes = [len(bucket) for bucket in buckets]
        fullest = sizes.index(max(sizes))
        bucket = buckets[fullest]
        halves = _cut(bucket, 2)
        if len(halves) == 1:
            halves = [bucket[: len(bucket) // 2], bucket[len(bucket) // 2 :]]
        buckets[fullest : fullest + 1] = halves
    return buckets


def _cut(rows: list[_Scored], parts: int) -> list[list[_Scored]]:
    """Buckets of equal width, less the empty ones."""
    lo, hi = rows[0].similarity, rows[-1].similarity
    buckets: dict[int, list[_Scored]] = {}
    for row in rows:
        number = min(parts - 1, (row.similarity - lo) * parts // (hi - lo)) if hi > lo else 0
        buckets.setdefault(number, []).append(row)
    return list(buckets.values())


def _unit(vector: list[float]) -> list[float]:
    """Scaled to length 1 in float64, then rounded to float32."""
    squares = _dot(vector, vector)
    if squares > 1e200 or squares < 1e-200:  # a power of two brings it into range, exactly
        scale = 2.0**-600 if squares > 1 else 2.0**600
        vector = [value * scale for value in vector]
        squares = _dot(vector, vector)
    if not math.isfinite(squares):
        raise ValueError("a vector holds NaN or infinity")
    if squares == 0:
        raise ValueError("a vector is all zeros, so it has no direction")
    length = math.sqrt(squares)
    return array("f", [value / length for value in vector]).tolist()


def _dot(left: list[float], right: list[float]) -> float:
    """Term i goes to lane i mod 16, and the lanes are added in order, as SIMD code can too."""
    lanes = [0.0] * _LANES
    for i, value in enumerate(left):
        lanes[i % _LANES] += value * right[i]
    return _add_in_order(lanes)


def _add_in_order(terms: Sequence[float]) -> float:
    # The built-in `sum` rounds differently from Python 3.12 on.
    total = 0.0
    for term in terms:
        total += term
    return total
