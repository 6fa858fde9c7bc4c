"""Estimates how right many rows are from a random few, with 95% intervals."""

from __future__ import annotations

import numpy as np

from rose._labelling.maths.neighbours import Flags, Floats
from rose._statistics import paired, wilson

Estimate = tuple[float, float, float]
"""A share, and the two ends of its interval."""

# Some errors come with a high confidence, and reviews of the doubtful rows leave those.
_UNSEEN_DOUBT = 0.1


def accuracy(
    confidences: Floats, audit_confidences: Floats, are_right: Flags, size: float, skipped: int
) -> Estimate:
    """Scales the audit's error rate by how much surer the rows are than the audit rows.

    The plain rate would be too high, since other reviews have since taken the doubtful rows away.
    `size` is what the audit counts for, and a `skipped` row could have gone either way.
    """
    doubt, audit_doubt = (
        1 - own.mean() + _UNSEEN_DOUBT for own in (confidences, audit_confidences)
    )
    share = float(max(1 - (1 - are_right.mean()) * doubt / audit_doubt, 0))
    low, high = wilson(share * size, size)
    unknown = skipped / (len(are_right) + skipped)
    return share, (1 - unknown) * low, (1 - unknown) * high + unknown


def share_of(given: Flags, foretold: Flags, truth: Flags) -> Estimate:
    """Corrects the share of rows `given` a label by the audit rows that it won and lost."""
    shift = paired((truth.astype(int) - foretold).tolist())
    found, ends = shift["difference"], np.array(shift["interval"])
    # One audit row can double a small share, so only a shift that stands out of its noise counts.
    noise = (ends[1] - ends[0]) / 2
    clear = found * (1 - (noise / found) ** 2) if abs(found) > noise else 0.0
    share, low, high = (np.mean(given) + np.array([clear, *ends])).clip(0, 1).tolist()
    return share, low, high
