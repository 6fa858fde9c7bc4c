"""Scores labels by kernel ridge regression on a question's nearest labelled rows.

Unlike a plain vote, it counts near-copies among the neighbours about once.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_RIDGE = 0.1

Floats = NDArray[np.float64]
Numbers = NDArray[np.intp]


@dataclass(frozen=True)
class Scores:
    by_label: Floats
    """Of the shape (questions, labels)."""
    nearest: Floats
    """The cosine of each question's nearest neighbour."""

    @classmethod
    def joined(cls, parts: Sequence[Scores]) -> Scores:
        by_label = np.concatenate([part.by_label for part in parts])
        return cls(by_label, np.concatenate([part.nearest for part in parts]))

    @property
    def margins(self) -> Floats:
        """The best label's lead, over a rival that scores at least 0."""
        padded = np.pad(self.by_label, ((0, 0), (0, 1)))
        second, first = np.partition(padded, -2, axis=1)[:, -2:].T
        return np.asarray(first - second)


def ridge_scores(
    queries: Floats, neighbours: NDArray[np.float32], labels: Numbers, label_count: int
) -> Scores:
    """Takes unit vectors of the shapes (n, d) and (n, k, d), and the neighbours' labels, (n, k)."""
    cosines = (neighbours @ queries[:, :, None].astype(np.float32))[:, :, 0].astype(np.float64)
    among = (neighbours @ neighbours.transpose(0, 2, 1)).astype(np.float64)
    # The width follows the neighbours' distance, since embedders spread texts very differently.
    width = np.maximum(1 - cosines.mean(axis=1), 1e-4)[:, None]
    kernel = np.exp((among - 1) / width[:, None]) + _RIDGE * np.eye(labels.shape[1])
    weights = np.linalg.solve(kernel, np.exp((cosines - 1) / width)[:, :, None])[:, :, 0]
    by_label = np.zeros((len(labels), label_count))
    np.add.at(by_label, (np.arange(len(labels))[:, None], labels), weights)
    return Scores(by_label, cosines.max(axis=1))


def without_itself(nearest: Numbers, own: Numbers) -> Numbers:
    """Takes each row's own number out of its neighbours, or else the furthest of them."""
    itself_last = np.argsort(nearest == own[:, None], axis=1, kind="stable")
    return np.take_along_axis(nearest, itself_last, axis=1)[:, :-1]
