"""The experiences, and an index that follows their store."""

from __future__ import annotations

import bisect
import os
import re
import threading
from array import array
from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import NDArray

from rose._answers.extract import ANSWER_TYPES
from rose._errors import PoolError
from rose._index import Index
from rose._pool.experience import Entry, Experience
from rose._pool.sqlite import SqliteStore, Vectors

_REMOVED = len(ANSWER_TYPES)
_PAGE = 256


class Pool:
    """Threads may share one, and each call sees what other processes have committed."""

    def __init__(self, path: str | os.PathLike[str] | None, embedder: str) -> None:
        if path is not None and not (isinstance(path, (str, os.PathLike)) and os.fspath(path)):
            raise ValueError(f"pool must be a file's path or None, not {path!r}")
        if isinstance(path, str) and re.match(r"\w{2,}://", path):
            raise PoolError("a pool is a file: give its path, not a URL")
        self._store = SqliteStore(None if path is None else os.fspath(path))
        self._embedder = embedder
        self._lock = threading.Lock()
        self._index: Index | None = None
        # For each row of the index: its position in the store, and its answer type or _REMOVED.
        self._positions, self._kinds = array("q"), bytearray()
        self._last_removal = 0
        try:
            with self._store.reading():
                self._catch_up()
        except BaseException:
            self._store.close()
            raise

    def __len__(self) -> int:
        with self._lock, self._store.reading():
            return self._store.count()

    def __iter__(self) -> Iterator[Experience]:
        start = 0
        while page := self._page(start):
            yield from (experience for _, experience in page)
            start = page[-1][0] + 1

    def select(
        self,
        embedding: NDArray[np.float32],
        k: int,
        lam: float,
        *,
        answer_types: Collection[str],
        without_id: str,
    ) -> list[Experience]:
        with self._lock, self._store.reading():
            self._catch_up()
            if self._index is None:
                return []
            self._check_embedder(len(embedding))
            is_wanted = bytes(kind in answer_types for kind in ANSWER_TYPES).ljust(256, b"\0")
            mask = np.frombuffer(self._kinds.translate(is_wanted), np.bool_)
            if own := self._store.find(without_id):
                mask[bisect.bisect_left(self._positions, own[0])] = False
            rows = self._index.select(embedding, k, lam, mask=mask)
            return [self._store.experiences_from(self._positions[row], 1)[0][1] for row in rows]

    def add(self, entry: Entry) -> None:
        """Commit `entry`, unless its question has an experience that is at least as certain."""
        with self._lock, self._store.writing():
            if self._check_embedder(len(entry.embedding)) is None:
                self._store.set_embedder(self._embedder, len(entry.embedding))
            if earlier := self._store.find(entry.experience.id):
                position, rank = earlier
                if rank <= entry.rank:
                    return
                self._store.remove(position)
            self._store.insert(entry)

    def close(self) -> None:
        with self._lock:
            self._store.close()
            self._index = None

    def _page(self, start: int) -> list[tuple[int, Experience]]:
        with self._lock, self._store.reading():
            return self._store.experiences_from(start, _PAGE)

    def _check_embedder(self, dimensions: int | None = None) -> int | None:
        """The pool's dimensions. It is bound to an embedder by its first experience."""
        if (recorded := self._store.embedder()) is None:
            return None
        name, expected = recorded
        if name != self._embedder:
            raise PoolError(
                f"the pool {self._store.name} was made with the embedder {name}, not "
                f"{self._embedder}: use that embedder, or another pool"
            )
        if dimensions not in (None, expected):
            raise PoolError(
                f"the pool {self._store.name} holds vectors of {expected} dimensions, but the "
                f"embedder {name} now gives {dimensions}"
            )
        return expected

    def _catch_up(self) -> None:
        if (dimensions := self._check_embedder()) is None:
            return
        if self._index is None or len(self._index) != len(self._kinds):  # Ctrl-C in `_append`
            self._index, self._positions, self._kinds = Index(dimensions), array("q"), bytearray()
        for vectors in self._store.vectors_after(self._positions[-1] if self._positions else 0):
            self._append(self._index, vectors)
        for number, position in self._store.removals_after(self._last_removal):
            row = bisect.bisect_left(self._positions, position)
            if row < len(self._positions) and self._positions[row] == position:
                self._kinds[row] = _REMOVED
            self._last_removal = number

    def _append(self, index: Index, vectors: Vectors) -> None:
        try:
            kinds = bytes(map(ANSWER_TYPES.index, vectors.answer_types))
            embeddings = np.frombuffer(b"".join(vectors.embeddings), "<f4")
            index.add(embeddings.reshape(len(kinds), -1), vectors.ranks, vectors.complexities)
        except (TypeError, ValueError) as error:
            raise PoolError(f"the pool {self._store.name} is damaged: {error}") from error
        self._positions.extend(vectors.positions)
        self._kinds += kinds


class PoolView:
    """What `Rose.pool` offers: `len`, and iteration over the experiences, oldest first."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    def __len__(self) -> int:
        return len(self._pool)

    def __iter__(self) -> Iterator[Experience]:
        return iter(self._pool)
