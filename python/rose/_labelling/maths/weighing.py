"""Weighs what the neighbours, the labels' wording and the model say, by a conditional logit."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import ArrayLike

from rose._labelling.maths.neighbours import Floats, Numbers

_SHORTEST_RECORD = 10
# Where only mistakes are reported, the verified rows say nothing of how often the model is right.
_LEAST_CONFIRMED = 0.1


@dataclass(frozen=True)
class Signals:
    """Each has the shape (questions, labels), or broadcasts to it."""

    neighbours: ArrayLike
    wording: ArrayLike
    """The cosine between the question and the label."""
    unseen: ArrayLike
    """Whether the label has no verified row."""
    model: ArrayLike
    """The label's share of the model's votes."""

    def stacked(self) -> Floats:
        columns = np.broadcast_arrays(self.neighbours, self.wording, self.unseen, self.model)
        return np.stack(columns, axis=-1, dtype=np.float64)


@dataclass(frozen=True)
class Weights:
    neighbours: float
    wording: float
    unseen: float
    model: float


# The standard deviation of each weight's prior. Cosines differ little, so theirs is wide.
_PRIOR_SPREADS = Weights(neighbours=4, wording=10, unseen=2, model=1.5)


def chances(weights: Weights, signals: Signals) -> Floats:
    """Gives each label's probability, in the shape (questions, labels)."""
    from scipy.special import softmax

    return np.asarray(softmax(signals.stacked() @ np.array(astuple(weights)), axis=1))


def fit(signals: Signals, truth: Numbers) -> Weights:
    """Finds the most probable weights. The signals must not have seen their own row's truth."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    features, rows = signals.stacked(), np.arange(len(truth))
    of_truth = features[rows, truth].sum(axis=0)
    prior = np.array(astuple(_prior(label_count=features.shape[1])))
    precision = 1 / np.array(astuple(_PRIOR_SPREADS)) ** 2

    def loss_and_slope(weights: Floats) -> tuple[float, Floats]:
        logs = log_softmax(features @ weights, axis=1)
        loss = precision @ (weights - prior) ** 2 / 2 - logs[rows, truth].sum()
        expected = np.tensordot(np.exp(logs), features)
        return loss, expected - of_truth + precision * (weights - prior)

    return Weights(*minimize(loss_and_slope, prior, jac=True, method="L-BFGS-B").x.tolist())


def is_a_record(confirmed: Sequence[bool]) -> bool:
    """Says whether these reviews of a model's answers can tell how good it is."""
    return len(confirmed) >= _SHORTEST_RECORD and sum(confirmed) >= _LEAST_CONFIRMED * len(
        confirmed
    )


def _prior(label_count: int) -> Weights:
    """With no record, a unanimous model is taken to be right nine times in ten."""
    rivals = min(max(label_count - 1, 1), 9)
    return Weights(neighbours=2, wording=0, unseen=0, model=math.log(9 * rivals))
