"""RoSE's selection in plain Python: slow, and the definition of what `rose.Index` must return."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rose import _checks, _index

__all__ = ["Index", "entropy", "partition"]

_ONE = 2**24
_LANES = 16
_UNIT_SLACK = 1.25e-7  # rounding to float32 moves a squared length of 1 by at most 2**-23

_Floats = _checks.Floats
_Mask = NDArray[np.uint8] | None
_Found = tuple[NDArray[np.int64], int, int]


class _Scored(NamedTuple):
    similarity: int
    position: int


class _Row(NamedTuple):
    unit: list[float]
    uncertainty: float
    complexity: float


class _Core:
    """The twin of the Rust `Index`. Its arguments have been checked."""

    def __init__(self, dim: int) -> None:
        self._dim = dim
        self._rows: list[_Row] = []

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, vectors: _Floats, uncertainty: _Floats, complexity: _Floats) -> None:
        self.restore(np.array([_unit(v) for v in vectors.tolist()]), uncertainty, complexity)

    def restore(self, units: _Floats, uncertainty: _Floats, complexity: _Floats) -> None:
        rows = list(map(_Row, units.tolist(), uncertainty.tolist(), complexity.tolist()))
        if not all(abs(_dot(row.unit, row.unit) - 1) <= _UNIT_SLACK for row in rows):
            raise ValueError("a vector is not of unit length")
        self._rows += rows

    def merits(self) -> tuple[_Floats, _Floats]:
        uncertainty = np.array([row.uncertainty for row in self._rows])
        return uncertainty, np.array([row.complexity for row in self._rows])

    def vectors(self, positions: list[int]) -> _Floats:
        return np.array([self._rows[position].unit for position in positions], np.float32)

    def cosines(self, query: _Floats, mask: _Mask) -> _Floats:
        return np.array([row.similarity / _ONE for row in self._scored(query.tolist(), mask)])

    def select(self, queries: _Floats, k: int, lam: float, mask: _Mask, threshold: float) -> _Found:
        def pick(rows: list[_Scored]) -> list[int]:
            return [self._winner(bucket, lam, threshold) for bucket in _buckets(rows, k)]

        return self._search(queries, k, mask, pick)

    def nearest(self, queries: _Floats, k: int, mask: _Mask) -> _Found:
        def pick(rows: list[_Scored]) -> list[int]:
            return [row.position for row in sorted(rows, key=lambda row: -row.similarity)[:k]]

        return self._search(queries, k, mask, pick)

    def _search(
        self, queries: _Floats, k: int, mask: _Mask, pick: Callable[[list[_Scored]], list[int]]
    ) -> _Found:
        present = len(self) if mask is None else int(np.count_nonzero(mask))
        picks = [pick(self._scored(q, mask)) for q in queries.reshape(-1, self._dim).tolist()]
        return np.array(picks, np.int64).reshape(-1), min(k, present), present * len(picks)

    def _scored(self, query: list[float], mask: _Mask) -> list[_Scored]:
        unit = _unit(query)
        positions = range(len(self)) if mask is None else np.flatnonzero(mask).tolist()
        return [_Scored(round(_dot(self._rows[p].unit, unit) * _ONE), p) for p in positions]

    def _winner(self, bucket: list[_Scored], lam: float, threshold: float) -> int:
        rows = {position: self._rows[position] for _, position in bucket}
        limit = max(threshold, lam * min(row.uncertainty for row in rows.values()))
        kept = [position for position, row in rows.items() if row.uncertainty <= limit]
        return min(kept, key=lambda p: (-rows[p].complexity, rows[p].uncertainty, p))


def partition(similarities: ArrayLike, k: int) -> list[NDArray[np.int64]]:
    cosines = _checks.cosines(similarities).tolist()
    scored = [_Scored(round(cosine * _ONE), position) for position, cosine in enumerate(cosines)]
    buckets = _buckets(scored, _checks.bucket_count(k))
    return [np.array([row.position for row in bucket], np.int64) for bucket in buckets]


class Index(_index.Index):
    """Has the methods and the files of `rose.Index`, and computes with this module alone."""

    _new_core = _Core
    _partition = staticmethod(partition)


def entropy(counts: ArrayLike) -> float:
    ordered = sorted(_checks.vote_counts(counts).tolist())
    total = _add_in_order(ordered)
    shares = [count / total for count in ordered]
    return _add_in_order([-share * math.log(share) for share in shares if share > 0])


def neighbour_cosines(near: NDArray[np.uintp], queries: _Floats, vectors: _Floats) -> _Floats:
    pairs = zip(near.tolist(), queries.tolist(), strict=True)
    cosines = (_dot(vectors[row].tolist(), query) for rows, query in pairs for row in rows)
    return np.array([round(cosine * _ONE) / _ONE for cosine in cosines], np.float32)


def neighbour_sums(near: NDArray[np.uintp], weights: _Floats, values: _Floats) -> _Floats:
    sums = np.zeros((len(near), values.shape[1]), np.float32)
    for row, place in np.ndindex(near.shape):
        sums[row] += weights[row, place] * values[near[row, place]]
    return sums.ravel()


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
