"""How much the neighbours, the labels' own wording and the model each count.

The weights are those of a conditional logit, fitted on the verified rows with each left out.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rose._answers.label import Labels
from rose._reasoning.memory.neighbours import Floats, Verified

_LATEST = 500
_SHORTEST_RECORD = 10
# Where only mistakes are reported, the verified rows say nothing of how often the model is right.
_LEAST_CONFIRMED = 0.1
# Each is for the neighbours, the wording, a label with no verified row, and the model.
_SCALES = np.array([1, 10, 1, 1])
_PRIOR_SPREADS = np.array([4, 1, 2, 1.5])


@dataclass(frozen=True)
class Weights:
    values: Floats
    wording: Floats | None
    """Each label's own vector, once the model has a record to set that against."""

    def chances(
        self, query: Floats, verified: Verified, neighbours: Floats, shares: Floats
    ) -> Floats:
        is_unseen = np.bincount(verified.labels, minlength=verified.label_count) == 0
        features = _features(neighbours, query[None], self.wording, is_unseen, shares)
        return np.asarray(_softmax(features @ self.values)[0])


def fitted(verified: Verified, labels: Labels, wording: Callable[[], Floats]) -> Weights:
    count = verified.label_count
    numbers = np.arange(len(verified.labels))[-_LATEST:]
    truth, rows = verified.labels[numbers], verified.rows.take(numbers)
    voted = [row for row in rows if row.votes]
    confirmed = sum(not row.wrong for row in voted)
    has_record = (
        len(rows) == len(numbers)  # none was erased meanwhile
        and len(voted) >= _SHORTEST_RECORD
        and confirmed >= _LEAST_CONFIRMED * len(voted)
    )
    shares = np.zeros((len(numbers), count))
    if has_record:
        shares = shares_of([row.votes for row in rows], labels)
    is_unseen = np.bincount(verified.labels, minlength=count) == np.eye(count)[truth]
    vectors = wording() if has_record else None
    features = _features(
        verified.left_out(numbers).by_label,
        verified.rows.vectors(numbers).astype(np.float64),
        vectors,
        is_unseen,
        shares,
    )
    # With no record, a unanimous model is taken to be right nine times in ten.
    prior = np.array([2, 0, 0, math.log(9 * min(max(count - 1, 1), 9))])
    return Weights(_most_probable(features, truth, prior), vectors)


def shares_of(votes: Sequence[Mapping[str, int]], labels: Labels) -> Floats:
    numbers = {name: number for number, name in enumerate(labels.names)}
    shares = np.zeros((len(votes), len(numbers)))
    for row, own in zip(shares, votes, strict=True):
        for answer in own.keys() & numbers.keys():
            row[numbers[answer]] = own[answer] / sum(own.values())
    return shares


def _features(
    neighbours: Floats, queries: Floats, wording: Floats | None, is_unseen: object, shares: Floats
) -> Floats:
    likeness = 0.0 if wording is None else queries @ wording.T
    columns = np.broadcast_arrays(neighbours, likeness, np.asarray(is_unseen, float), shares)
    return np.asarray(np.stack(columns, axis=-1) * _SCALES)


def _most_probable(features: Floats, truth: object, prior: Floats) -> Floats:
    """Newton's method, with a step that is halved until it gains."""
    of_truth = features[np.arange(len(features)), np.asarray(truth)].sum(axis=0)
    precision = 1 / _PRIOR_SPREADS**2

    def loss(weights: Floats) -> float:
        scores = features @ weights
        peaks = scores.max(axis=1)
        totals = peaks + np.log(np.exp(scores - peaks[:, None]).sum(axis=1))
        return float(totals.sum() - of_truth @ weights + precision @ (weights - prior) ** 2 / 2)

    weights = prior
    for _ in range(50):
        weighted = features * _softmax(features @ weights)[:, :, None]
        means, width = weighted.sum(axis=1), len(prior)
        curvature = weighted.reshape(-1, width).T @ features.reshape(-1, width) - means.T @ means
        slope = means.sum(axis=0) - of_truth + precision * (weights - prior)
        step, before = np.linalg.solve(curvature + np.diag(precision), slope), loss(weights)
        while abs(step).max() > 1e-3 and loss(weights - step) > before:
            step /= 2
        weights = weights - step
        if abs(step).max() <= 1e-3:
            break
    return weights


def _softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=1, keepdims=True))
