"""Exposes the Rust core, for people who bring their own model and vectors."""

from __future__ import annotations

import os

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rose import _checks, _core

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_core.before_fork,
        after_in_parent=_core.after_fork_in_parent,
        after_in_child=_core.after_fork_in_child,
    )


class Index:
    """Holds a growing pool of vectors, and picks RoSE's demonstrations from it.

    It picks the same rows as `rose.reference.Index` on every CPU. Threads may share one, and a
    forked child may go on using it. Bad arguments raise `ValueError` and change nothing.
    """

    def __init__(self, dim: int) -> None:
        self._dim = _checks.whole_number("dim", dim, most=_checks.MAX_DIMENSIONS)
        self._core = _core.Index(self._dim)

    @property
    def dim(self) -> int:
        return self._dim

    def __len__(self) -> int:
        return len(self._core)

    def add(self, vectors: ArrayLike, uncertainty: ArrayLike, complexity: ArrayLike) -> None:
        """Append rows. The shapes are (n, dim), (n,) and (n,)."""
        self._core.add(*_checks.new_rows(self._dim, vectors, uncertainty, complexity))

    def select(
        self, query: ArrayLike, k: int = 8, lam: float = 1.2, *, mask: ArrayLike | None = None
    ) -> NDArray[np.int64]:
        """Returns the positions of `min(k, n)` rows, one from each bucket, least similar first.

        Args:
            query: Shape (dim,), or (m, dim) for one row of positions a query.
            k: How many buckets of similarity to make.
            lam: A bucket keeps the rows with at most `lam` times its least uncertainty.
            mask: One boolean a row. Rows marked `False` take no part, as if never added.
        """
        queries = _checks.queries(self._dim, query)
        rows, width, _ = self._core.select(
            queries,
            _checks.bucket_count(k),
            _checks.real_number("lam", lam, least=1),
            self._mask(mask),
        )
        return rows if queries.ndim == 1 else rows.reshape(len(queries), width)

    def nearest(
        self, query: ArrayLike, k: int, *, mask: ArrayLike | None = None
    ) -> NDArray[np.int64]:
        """Returns the positions of the `min(k, n)` nearest rows, nearest and then earliest first.

        `query` and `mask` are as for `select`.
        """
        queries = _checks.queries(self._dim, query)
        rows, width, _ = self._core.nearest(queries, _checks.bucket_count(k), self._mask(mask))
        return rows if queries.ndim == 1 else rows.reshape(len(queries), width)

    def _mask(self, mask: ArrayLike | None) -> NDArray[np.uint8] | None:
        return None if mask is None else _checks.row_mask(mask, len(self)).view(np.uint8)


class PoolIndex(Index):
    """Serves a pool, whose rows may grow between making a mask and using it."""

    def winners(
        self, query: NDArray[np.float32], k: int, lam: float, threshold: float, mask: ArrayLike
    ) -> NDArray[np.int64]:
        """Works as `select` does, but also keeps every row with uncertainty within `threshold`."""
        k = _checks.bucket_count(k)
        return self._core.select(query, k, lam, self._mask(mask), threshold)[0]

    def cosines(self, query: NDArray[np.float32], mask: ArrayLike) -> NDArray[np.float64]:
        return self._core.cosines(query, self._mask(mask))

    def vectors(self, rows: ArrayLike) -> NDArray[np.float32]:
        """Returns the vectors of these rows, each of unit length."""
        return self._core.vectors(np.asarray(rows).tolist()).reshape(-1, self._dim)

    def _mask(self, mask: ArrayLike | None) -> NDArray[np.uint8] | None:
        return None if mask is None else np.asarray(mask, np.bool_).view(np.uint8)


def partition(similarities: ArrayLike, k: int) -> list[NDArray[np.int64]]:
    """Cut cosines into `min(k, n)` buckets of positions, in (similarity, position) order."""
    return _core.partition(_checks.cosines(similarities), _checks.bucket_count(k))


def entropy(counts: ArrayLike) -> float:
    """Returns the uncertainty of a vote: -Σ p ln p over the shares of `counts`."""
    return _core.entropy(_checks.vote_counts(counts))


def unchecked_entropy(counts: ArrayLike) -> float:
    """Is for rose's own counts, whose checks would take longer than their entropy."""
    return _core.entropy(np.asarray(counts, np.float64))
