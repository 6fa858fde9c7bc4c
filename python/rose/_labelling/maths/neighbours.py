"""Each row's nearest other rows, and how much each of them counts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rose import _core

NEIGHBOURS = 24
# As shares of the usual distance to a row's furthest neighbour, since embedders spread texts
# very differently.
_KERNEL_WIDTH, NEAR_COPY = 0.12, 0.12

Floats = NDArray[np.floating]
Numbers = NDArray[np.intp]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Neighbours:
    """Both arrays have the shape (rows, neighbours), with the nearest first."""

    numbers: Numbers
    distances: Floats
    """One less the cosine. It is infinite for a neighbour that is left out."""

    @classmethod
    def of(cls, queries: Floats, vectors: Floats, numbers: Numbers) -> Neighbours:
        """Takes unit vectors, and for each query the numbers of its nearest `vectors`."""
        cosines = _core.neighbour_cosines(*_for_the_core(numbers, queries, vectors))
        return cls(numbers, np.maximum(1 - cosines, 0).reshape(numbers.shape))

    def take(self, rows: Numbers | slice) -> Neighbours:
        return Neighbours(self.numbers[rows], self.distances[rows])

    def renumbered(self, count: int) -> tuple[Numbers, Neighbours]:
        """Gives those of `count` rows that are some row's neighbours, and numbers among those."""
        if self.numbers.size >= count:  # then nearly all of them are
            return np.arange(count), self
        rows, numbers = np.unique(self.numbers, return_inverse=True)
        return rows, Neighbours(numbers.reshape(self.numbers.shape), self.distances)

    def usual_reach(self) -> float:
        """Gives the median distance to a row's furthest neighbour."""
        return max(float(np.median(self.distances[:, -1])), 1e-6) if self.distances.size else 1.0

    def nearest(self) -> Floats:
        return np.asarray(self.distances.min(axis=1, initial=np.inf))

    def closeness(self, reach: float) -> Floats:
        """Gives each neighbour's weight. One at the usual reach has 1."""
        return np.asarray(np.exp((1 - self.distances / reach) / _KERNEL_WIDTH))

    def weighted_sum(self, values: Floats, reach: float) -> Floats:
        """Adds up the neighbours' rows of `values`, each by its closeness."""
        sums = _core.neighbour_sums(*_for_the_core(self.numbers, self.closeness(reach), values))
        return sums.reshape(len(self.numbers), values.shape[1])

    def are_copies(self, reach: float) -> Flags:
        return np.asarray(self.distances < NEAR_COPY * reach)

    def without_copies(self, reach: float) -> Neighbours:
        return Neighbours(self.numbers, np.where(self.are_copies(reach), np.inf, self.distances))


def _for_the_core(numbers: Numbers, *arrays: Floats) -> tuple[Any, Any, Any]:
    own, others = (np.ascontiguousarray(array, np.float32) for array in arrays)
    return np.ascontiguousarray(numbers, np.intp).view(np.uintp), own, others


def without_itself(nearest: Numbers, own: Numbers) -> Numbers:
    """Takes each row's own number out of its neighbours, or else the furthest of them."""
    itself_last = np.argsort(nearest == own[:, None], axis=1, kind="stable")
    return np.take_along_axis(nearest, itself_last, axis=1)[:, :-1]


def lead(scores: Floats) -> Floats:
    """Gives each row's best score less its second best, or 0 where there is only one."""
    ordered = np.sort(scores, axis=1)
    return np.asarray(ordered[:, -1] - ordered[:, max(scores.shape[1] - 2, 0)])


def unit(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors, dtype=np.float64)) + 1e-300
    return np.asarray(vectors / lengths[..., None], np.float32)
