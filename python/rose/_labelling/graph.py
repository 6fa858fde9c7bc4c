"""Finds the neighbours of every row of a sheet, in a time that grows in line with the rows."""

from __future__ import annotations

import warnings
from collections.abc import Iterator

import numpy as np
from scipy.cluster.vq import kmeans2

from rose._index import Index
from rose._labelling.maths.neighbours import NEIGHBOURS, Floats, Neighbours, Numbers, without_itself
from rose._labelling.maths.pages import side_by_side

MOST_SEARCHED = 32_768
_ROWS_A_CELL, _CELLS_A_ROW, _ONE_CLUSTERED_IN = 512, 6, 8


def neighbours_among(
    vectors: Floats, count: int | None = None, most_searched: int = MOST_SEARCHED
) -> Neighbours:
    """Finds those of the first `count` rows, or of all.

    It is exact while it compares at most `most_searched` squared pairs. Beyond that, it searches
    only the rows that are near a row's cluster.
    """
    count = len(vectors) if count is None else count
    if count * len(vectors) <= most_searched**2:
        numbers = _index_of(vectors).nearest(vectors[:count], NEIGHBOURS + 1)
    else:
        numbers = np.empty((count, NEIGHBOURS + 1), np.intp)

        def search(cell: tuple[Numbers, Numbers]) -> None:
            wanted, rows = cell
            # Rows that the embedder cannot tell apart share one cell, however many they are.
            rows = np.union1d(rows[:: len(rows) // most_searched + 1], range(NEIGHBOURS + 1))
            nearest = _index_of(vectors[rows]).nearest(vectors[wanted], NEIGHBOURS + 1)
            numbers[wanted] = rows[nearest]

        side_by_side(search, list(_cells(vectors, count)))
    return Neighbours.of(vectors[:count], vectors, without_itself(numbers, np.arange(count)))


def _cells(vectors: Floats, count: int) -> Iterator[tuple[Numbers, Numbers]]:
    """Gives the wanted rows of each cluster, and all the rows that have it among their nearest."""
    sample, clusters = vectors[::_ONE_CLUSTERED_IN], len(vectors) // _ROWS_A_CELL + 1
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "One of the clusters is empty")
        centres, _ = kmeans2(sample, clusters, iter=2, minit="points", seed=0)
    cells = _index_of(centres).nearest(vectors, _CELLS_A_ROW)
    by_cell = np.argsort(cells, axis=None, kind="stable") // cells.shape[1]
    for cell, rows in enumerate(np.split(by_cell, np.bincount(cells.ravel()).cumsum())):
        if len(wanted := rows[(cells[rows, 0] == cell) & (rows < count)]):
            yield wanted, rows


def _index_of(vectors: Floats) -> Index:
    index, zeros = Index(vectors.shape[1]), np.zeros(len(vectors))
    index.add(vectors, zeros, zeros)
    return index
