"""Chooses what a full pool gives up: the experiences that selection is least likely to pick."""

from __future__ import annotations

import bisect
from collections import deque

import numpy as np

from rose._pool.experience import VERIFIED_RANK
from rose._pool.mirror import Rows

# Two experiences this alike nearly always share a bucket, where the better one always wins.
_NEAR_DUPLICATE = 0.95
# Comparing every pair of a large pool at once would stall a question, so it is spread over many.
_ROWS_COMPARED_AT_ONCE = 64


class Evictor:
    def __init__(self) -> None:
        self._compared_up_to = 0
        self._twins: deque[tuple[int, int]] = deque()

    def victims(self, mirror: Rows, count: int) -> list[int]:
        """Gives up to `count` positions.

        The oldest held answers go first, then the worse of near-duplicates, then the most
        uncertain. Rows that a person marked wrong go last, and verified ones never.
        """
        self._find_twins(mirror)
        ranks, complexities = np.array(mirror.ranks), np.array(mirror.complexities)
        is_held, is_shown, is_marked = mirror.by_standing()
        evictable = is_shown & (ranks != VERIFIED_RANK)
        rows: set[int] = set(np.flatnonzero(is_held & (ranks != VERIFIED_RANK))[:count].tolist())
        while self._twins and len(rows) < count:
            pair = [row for p in self._twins.popleft() if (row := mirror.row_of(p)) is not None]
            if len(pair) == 2 and rows.isdisjoint(pair):
                worse = max(pair, key=lambda row: (ranks[row], -complexities[row], row))
                if evictable[worse]:
                    rows.add(worse)
                    evictable[worse] = False
        if len(rows) < count:
            worst_first = np.lexsort((complexities, -ranks))  # the oldest first, on a tie
            rows.update(worst_first[evictable[worst_first]][: count - len(rows)].tolist())
        rows.update(np.flatnonzero(is_marked)[: count - len(rows)].tolist())
        return [mirror.positions[row] for row in sorted(rows)]

    def _find_twins(self, mirror: Rows) -> None:
        """Pairs each new row with the most similar earlier ones of its type, owner and task."""
        start = bisect.bisect_right(mirror.positions, self._compared_up_to)
        end = min(start + _ROWS_COMPARED_AT_ONCE, len(mirror.positions))
        kinds = np.array(mirror.kinds, np.uint8) + 256 * mirror.tasks.column(len(mirror.kinds))
        for row, vector in enumerate(mirror.index.vectors(range(start, end)), start):
            if mirror.row_of(mirror.positions[row]) is not None:
                # Several, since one may be gone by the time that its pair is looked at.
                near = mirror.index.nearest(vector, 4, mask=kinds[:row] == kinds[row])
                for twin in near[mirror.index.vectors(near) @ vector >= _NEAR_DUPLICATE]:
                    if mirror.owners[twin] == mirror.owners[row]:
                        self._twins.append((mirror.positions[twin], mirror.positions[row]))
            self._compared_up_to = mirror.positions[row]
