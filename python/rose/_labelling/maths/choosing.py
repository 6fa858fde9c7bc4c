"""Chooses the rows whose answers would teach most."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np

from rose._labelling.maths.neighbours import Flags, Floats, Neighbours, Numbers

Kind = Literal["typical", "doubtful", "audit"]

_COVERED = 3
_TYPICAL_SHARE, _ROUND_SHARE, _AUDIT_SHARE = 0.2, 0.175, 0.1
_USUAL_AUDIT, _LARGEST_AUDIT = 20, 400


def next_round(spent: int, allowed: int, open_rows: int) -> tuple[Kind, int]:
    """Divides a budget of calls into rounds, each of which is chosen with the last one's answers.

    Typical rows come first, since the doubtful ones alone would mislead. The audit comes last,
    so that it measures the finished memory.
    """
    left = max(allowed - spent, 0)
    if left >= open_rows:
        return "typical", open_rows
    audit = min(max(int(_AUDIT_SHARE * allowed), min(_USUAL_AUDIT, allowed // 3)), _LARGEST_AUDIT)
    if left <= audit:
        return "audit", left
    share = _ROUND_SHARE if spent else _TYPICAL_SHARE
    return "doubtful" if spent else "typical", min(math.ceil(share * allowed), left - audit)


def spread_out(worth: Floats, near: Neighbours, is_open: Flags, count: int) -> Numbers:
    """Takes the `count` open rows of most worth, but puts off the nearest neighbours of each.

    One answer teaches its neighbours, so a second from among them would add little.
    """
    is_covered, first, later = np.zeros(len(worth), np.bool_), list[int](), list[int]()
    for row in np.argsort(-worth, kind="stable"):
        if len(first) == count:
            break
        if is_open[row] and is_covered[row]:
            later.append(row)
        elif is_open[row]:
            first.append(row)
            is_covered[near.numbers[row, :_COVERED]] = True
    return np.array([*first, *later][:count], np.intp)
