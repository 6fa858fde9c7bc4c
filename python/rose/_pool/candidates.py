"""What a selector chooses from."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rose._pool.experience import Experience
from rose._pool.mirror import Rows
from rose._pool.store import Store
from rose._tasks.task import Task


class Candidates:
    """The experiences that may be shown for one question, numbered from 0, oldest first.

    It holds no lock. An experience that is erased meanwhile is left out of what is returned.
    """

    def __init__(
        self,
        store: Store,
        rows: Rows,
        mask: NDArray[np.bool_],
        query: NDArray[np.float32],
        task: Task,
    ) -> None:
        self._store, self._rows, self._mask = store, rows, mask
        self.query, self.task = query, task

    def __len__(self) -> int:
        return int(np.count_nonzero(self._mask))

    def where(self, kept: ArrayLike) -> Candidates:
        """Those that are `True` in `kept`, numbered anew."""
        mask = np.zeros_like(self._mask)
        mask[self._present[np.asarray(kept, np.bool_)]] = True
        return Candidates(self._store, self._rows, mask, self.query, self.task)

    def nearest(self, k: int, least: float = -math.inf) -> list[Experience]:
        """The `k` most similar whose cosine is at least `least`, least similar first."""
        rows = self._rows.index.nearest(self.query, k, mask=self._mask)[::-1]
        cosines = self._rows.index.vectors(rows) @ self.query.astype(np.float64)
        return self._fetch(rows[cosines >= least * np.linalg.norm(self.query.astype(np.float64))])

    def by_buckets(self, k: int, lam: float = 1.2, threshold: float = 0) -> list[Experience]:
        """RoSE's pick, least similar first. A bucket also keeps all within `threshold`."""
        rows = self._rows.index.select(self.query, k, lam, threshold=threshold, mask=self._mask)
        return self._fetch(rows)

    def take(self, numbers: ArrayLike) -> list[Experience]:
        return self._fetch(self._chosen(numbers))

    def vectors(self, numbers: ArrayLike) -> NDArray[np.float32]:
        """A copy, of unit length."""
        return self._rows.index.vectors(self._chosen(numbers))

    def nearest_to(self, vectors: ArrayLike, k: int) -> NDArray[np.intp]:
        """For each vector, the numbers of the `k` most similar, the nearest first."""
        rows = self._rows.index.nearest(vectors, k, mask=self._mask)
        return np.searchsorted(self._present, rows)

    def numbers_at(self, positions: ArrayLike) -> NDArray[np.intp]:
        """Gives -1 for a position that none has."""
        numbers = self.positions.searchsorted(np.asarray(positions, np.int64))
        return np.where(np.append(self.positions, -1)[numbers] == positions, numbers, -1)

    def where_answer(self, is_kept: Callable[[str], bool]) -> Candidates:
        """Those whose label or set of labels passes a test, numbered anew."""
        if not len(self):
            return self
        numbers = self._rows.labels.column(len(self._mask))[self._present]
        answers, kept = list(self._rows.labels.numbers), np.zeros(numbers.max(initial=0) + 1)
        for number in np.flatnonzero(np.bincount(numbers)):  # the rest may be other tasks' answers
            kept[number] = is_kept(answers[number])
        return self.where(kept[numbers])

    @cached_property
    def positions(self) -> NDArray[np.int64]:
        """In the pool. A position is never used again, so these say exactly which rows they are."""
        return np.frombuffer(self._rows.positions[: len(self._mask)], np.int64)[self._present]

    @cached_property
    def arrivals(self) -> NDArray[np.int64]:
        """The position that each had when it was first stored."""
        return np.frombuffer(self._rows.arrivals[: len(self._mask)], np.int64)[self._present]

    @cached_property
    def similarities(self) -> NDArray[np.float64]:
        """Each one's cosine with the question."""
        return self._rows.index.similarities(self.query, mask=self._mask)

    @cached_property
    def uncertainties(self) -> NDArray[np.float64]:
        """As they rank: -1 if verified, and a short vote as if one more path had dissented."""
        return self._column(self._rows.ranks)

    @cached_property
    def complexities(self) -> NDArray[np.float64]:
        return self._column(self._rows.complexities)

    @cached_property
    def _present(self) -> NDArray[np.intp]:
        return np.flatnonzero(self._mask)

    def _chosen(self, numbers: ArrayLike) -> NDArray[np.intp]:
        return self._present[np.asarray(numbers, np.intp).reshape(-1)]

    def _column(self, values: array[float]) -> NDArray[np.float64]:
        # A slice, since an array that lends out its buffer cannot grow.
        return np.frombuffer(values[: len(self._mask)])[self._present]

    def _fetch(self, rows: NDArray[np.integer]) -> list[Experience]:
        positions = [self._rows.positions[row] for row in rows]
        found = self._store.experiences_at(positions)
        return [found[position] for position in positions if position in found]
