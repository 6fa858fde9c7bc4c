"""Estimates how right many rows are from a random few, with 95% intervals."""

from __future__ import annotations

import numpy as np

from rose._labelling.maths.neighbours import Flags, Floats, Numbers
from rose._statistics import paired, wilson

Estimate = tuple[float, float, float]
"""A share, and the two ends of its interval."""


def accuracy(
    confidences: Floats, audit_confidences: Floats, are_right: Flags, size: float, skipped: int
) -> Estimate:
    """Corrects the rows' mean confidence by how far it was out on the audit.

    The audit's plain mean would be too low, since other reviews have since taken the doubtful
    rows away. `size` is what the audit counts for, and a `skipped` row could have gone either way.
    """
    share = float(np.clip(confidences.mean() + (are_right - audit_confidences).mean(), 0, 1))
    low, high = wilson(share * size, size)
    unknown = skipped / (len(are_right) + skipped)
    return share, (1 - unknown) * low, (1 - unknown) * high + unknown


def share_of(label: int, labels: Numbers, foretold: Numbers, truth: Numbers) -> Estimate:
    """Corrects a label's share of `labels` by the audit rows that it gained and lost."""
    shift = paired(((truth == label).astype(int) - (foretold == label)).tolist())
    shares = np.mean(labels == label) + np.array([shift["difference"], *shift["interval"]])
    share, low, high = shares.clip(0, 1).tolist()
    return share, low, high
