"""When the neighbours alone are accurate enough, judged on verified rows with each left out."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rose._reasoning.memory.neighbours import Scores, Verified

_LATEST = 4000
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
        """That of the verified rows with about this margin, or `None` if it does not pass."""
        margin = scores.margins[0]
        if margin < self.margin or scores.nearest[0] < self.nearest:
            return None
        place = int(self.margins.searchsorted(margin))
        band = self.are_right[max(0, place - _BAND) : place + _BAND]
        return round((int(band.sum()) + 1) / (len(band) + 2), 3)


def calibrated(verified: Verified, target: float) -> Threshold | None:
    """The lowest margin whose Clopper-Pearson bound reaches `target`.

    Bonferroni's correction makes the bounds of all the margins that are tried hold at once.
    """
    from scipy.special import betaincinv

    numbers = np.arange(len(verified.labels))[-_LATEST:]
    scores = verified.left_out(numbers)
    nearest = float(np.quantile(scores.nearest, _LEAST_FAMILIAR))
    familiar = np.flatnonzero((scores.nearest >= nearest) & (scores.margins > 0))
    order = familiar[np.argsort(scores.margins[familiar], kind="stable")]
    margins = scores.margins[order]
    are_right = (scores.by_label.argmax(axis=1) == verified.labels[numbers])[order]
    for share in _SHARES_TRIED[::-1] if len(order) else ():
        start = int(margins.searchsorted(margins[int((1 - share) * len(margins))]))
        right, wrong = int(are_right[start:].sum()), int((~are_right[start:]).sum())
        if right and betaincinv(right, wrong + 1, _DOUBT / len(_SHARES_TRIED)) >= target:
            return Threshold(float(margins[start]), nearest, margins[start:], are_right[start:])
    return None
