"""Works through a large sheet in pages, so that no step needs several arrays of its whole size."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

Part = TypeVar("Part")

PAGE, _MOST_THREADS = 4096, 8


def pages(count: int) -> list[slice]:
    """Gives one empty page if there are no rows."""
    return [slice(start, min(start + PAGE, count)) for start in range(0, max(count, 1), PAGE)]


def side_by_side(work: Callable[[Part], None], parts: Sequence[Part]) -> None:
    """Gives each core parts of its own, which is quicker than sharing every product among them."""
    if len(parts) == 1:
        work(parts[0])
        return
    count = min(os.cpu_count() or 1, _MOST_THREADS)
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(count) as threads:
        list(threads.map(work, parts))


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
