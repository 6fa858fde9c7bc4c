"""Scores labels by kernel ridge regression on a question's nearest verified rows.

Unlike a plain vote, it counts near-copies among the neighbours about once.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rose._pool.candidates import Candidates

NEIGHBOURS = 32
_RIDGE, _WIDTH = 0.1, 1.0
_AT_ONCE = 128

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Scores:
    """A row for each question."""

    by_label: Floats
    nearest: Floats
    """The cosine of its nearest neighbour."""

    @property
    def margins(self) -> Floats:
        """The best label's lead, over a rival that scores at least 0."""
        padded = np.pad(self.by_label, ((0, 0), (0, 1)))
        second, first = np.partition(padded, -2, axis=1)[:, -2:].T
        return np.asarray(first - second)


@dataclass(frozen=True)
class Verified:
    """Oldest first."""

    rows: Candidates
    labels: NDArray[np.intp]
    label_count: int

    def first(self, count: int) -> Verified:
        kept = np.arange(len(self.labels)) < count
        return Verified(self.rows.where(kept), self.labels[:count], self.label_count)

    def scores(self, query: NDArray[np.floating]) -> Scores:
        return self._scored(query[None], self.rows.nearest_to(query[None], NEIGHBOURS))

    def left_out(self, numbers: NDArray[np.intp]) -> Scores:
        """Each of these rows, as the others would score it."""
        parts = []
        for start in range(0, len(numbers), _AT_ONCE):
            own = numbers[start : start + _AT_ONCE]
            vectors = self.rows.vectors(own)
            near = self.rows.nearest_to(vectors, NEIGHBOURS + 1)
            itself_last = np.argsort(near == own[:, None], axis=1, kind="stable")
            parts.append(self._scored(vectors, np.take_along_axis(near, itself_last, 1)[:, :-1]))
        return Scores(
            np.concatenate([part.by_label for part in parts]),
            np.concatenate([part.nearest for part in parts]),
        )

    def _scored(self, queries: NDArray[np.floating], near: NDArray[np.intp]) -> Scores:
        vectors = self.rows.vectors(near).reshape(*near.shape, -1)
        cosines = (vectors @ queries[:, :, None].astype(np.float32))[:, :, 0].astype(np.float64)
        among = (vectors @ vectors.transpose(0, 2, 1)).astype(np.float64)
        # The width follows the neighbours' distance, since embedders spread texts very differently.
        width = _WIDTH * np.maximum(1 - cosines.mean(axis=1), 1e-4)[:, None]
        kernel = np.exp((among - 1) / width[:, None]) + _RIDGE * np.eye(near.shape[1])
        weights = np.linalg.solve(kernel, np.exp((cosines - 1) / width)[:, :, None])[:, :, 0]
        by_label = np.zeros((len(near), self.label_count))
        np.add.at(by_label, (np.arange(len(near))[:, None], self.labels[near]), weights)
        return Scores(by_label, cosines.max(axis=1))
