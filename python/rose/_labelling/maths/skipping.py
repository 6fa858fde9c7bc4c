"""Finds the margin from which the neighbours alone are accurate enough."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rose._labelling.maths.neighbours import Numbers, Scores

_DOUBT = 0.05
_SHARES_TRIED = np.arange(1, 21) / 20
_LEAST_FAMILIAR = 0.05
_BAND = 100


@dataclass(frozen=True)
class Threshold:
    margin: float
    nearest: float
    """Nearly all verified rows have a neighbour this near. A question with none is a new kind."""
    margins: np.ndarray
    are_right: np.ndarray
    """For the verified rows that pass, by rising margin."""

    def accuracy(self, scores: Scores) -> float | None:
        """Gives the accuracy of rows with about this margin, or `None` if it does not pass."""
        margin = scores.margins[0]
        if margin < self.margin or scores.nearest[0] < self.nearest:
            return None
        place = int(self.margins.searchsorted(margin))
        band = self.are_right[max(0, place - _BAND) : place + _BAND]
        return round((int(band.sum()) + 1) / (len(band) + 2), 3)


def calibrate(scores: Scores, truth: Numbers, target: float) -> Threshold | None:
    """Finds the lowest margin at which a Clopper-Pearson bound on the accuracy reaches `target`.

    The scores must not have seen their own row's truth. Bonferroni's correction makes the bounds
    of all the margins that are tried hold at once.
    """
    from scipy.special import betaincinv

    nearest = float(np.quantile(scores.nearest, _LEAST_FAMILIAR))
    familiar = np.flatnonzero((scores.nearest >= nearest) & (scores.margins > 0))
    order = familiar[np.argsort(scores.margins[familiar], kind="stable")]
    margins = scores.margins[order]
    are_right = (scores.by_label.argmax(axis=1) == truth)[order]
    for share in _SHARES_TRIED[::-1] if len(order) else ():
        start = int(margins.searchsorted(margins[int((1 - share) * len(margins))]))
        right, wrong = int(are_right[start:].sum()), int((~are_right[start:]).sum())
        if right and betaincinv(right, wrong + 1, _DOUBT / len(_SHARES_TRIED)) >= target:
            return Threshold(float(margins[start]), nearest, margins[start:], are_right[start:])
    return None
