"""Works through a large sheet in pages, so that no step needs several arrays of its whole size."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

PAGE = 4096


def pages(count: int) -> list[slice]:
    """Gives one empty page if there are no rows."""
    return [slice(start, min(start + PAGE, count)) for start in range(0, max(count, 1), PAGE)]


def by_pages(count: int, work: Callable[[slice], NDArray[np.floating]]) -> NDArray[np.floating]:
    """Stacks the rows that `work` gives for each page. Several pages are kept in float32."""
    first, *others = pages(count)
    rows = work(first)
    if not others:
        return rows
    stacked = np.empty((count, *rows.shape[1:]), np.float32)
    stacked[first] = rows
    for page in others:
        stacked[page] = work(page)
    return stacked
