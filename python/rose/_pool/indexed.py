"""A store, and an index that follows it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rose._answers.extract import ANSWER_TYPES
from rose._errors import PoolError
from rose._pool.eviction import Evictor
from rose._pool.experience import VERIFIED_RANK, Entry, Experience
from rose._pool.mirror import Mirror
from rose._pool.store import Store, Value
from rose._question import Question

_PAGE = 256


@dataclass(frozen=True)
class Scope:
    """Which experiences may be shown for a question."""

    answer_types: Collection[str]
    without_id: str = ""


def scope_of(question: Question) -> Scope:
    """Its own answer type, or all but multiple choice if that is unknown, and never itself."""
    others = [kind for kind in ANSWER_TYPES if kind != "choice"]
    return Scope([question.answer_type] if question.answer_type else others, question.id)


@dataclass(frozen=True)
class Candidates:
    """The experiences in a scope, oldest first."""

    vectors: NDArray[np.float32]
    ranks: NDArray[np.float64]
    complexities: NDArray[np.float64]
    experience: Callable[[int], Experience]


class IndexedPool:
    """Threads may share one, and each call sees what other processes have committed."""

    def __init__(self, store: Store, embedder: str) -> None:
        self.name, self.embedder = store.name, embedder
        self._store = store
        self._lock = threading.Lock()
        self._mirror: Mirror | None = None
        self._keeps_vectors = False
        self._is_ahead = False
        """Whether the mirror has seen a write that may yet be rolled back."""
        self._evictor = Evictor()

    def __len__(self) -> int:
        return self._read(self._store.count)

    def load(self) -> None:
        """Build the index now, and so refuse a damaged pool or another embedder's."""
        self._read(self._caught_up)

    def entries(self) -> Iterator[Entry]:
        def page_from(start: int) -> list[tuple[int, Entry]]:
            return self._read(lambda: self._store.entries_from(start, _PAGE))

        page = page_from(0)
        while page:
            yield from (entry for _, entry in page)
            page = page_from(page[-1][0] + 1)

    def entry(self, experience_id: str) -> Entry | None:
        def work() -> Entry | None:
            found = self._store.find(experience_id)
            return found and self._store.entries_from(found[0], 1)[0][1]

        return self._read(work)

    def shown_to(self, experience_id: str) -> list[Experience]:
        return self._read(lambda: self._store.shown_to(experience_id))

    def select(
        self, embedding: NDArray[np.float32], k: int, lam: float, scope: Scope
    ) -> list[Experience]:
        def work() -> list[Experience]:
            if (mirror := self._caught_up(len(embedding))) is None:
                return []
            rows = mirror.index.select(embedding, k, lam, mask=self._mask(mirror, scope))
            return [self._store.experience(mirror.positions[row]) for row in rows]

        return self._read(work)

    def choose(
        self, rule: Callable[[Candidates], list[Value]], dimensions: int, scope: Scope
    ) -> list[Value]:
        """For the rules that the index does not know. They look at every row."""

        def work() -> list[Value]:
            if (mirror := self._caught_up(dimensions, with_vectors=True)) is None:
                return []
            if not len(rows := np.flatnonzero(self._mask(mirror, scope))):
                return []
            merits = (np.array(mirror.ranks)[rows], np.array(mirror.complexities)[rows])
            positions = np.array(mirror.positions)[rows].tolist()
            fetch = self._store.experience
            return rule(Candidates(mirror.vectors[rows], *merits, lambda i: fetch(positions[i])))

        return self._read(work)

    def add(
        self, entries: Sequence[Entry], *, overrule: bool = False, max_size: int | None = None
    ) -> int:
        """Commit all of `entries` or none, and count those that were taken.

        One is left out if its question has an experience that is at least as certain. With
        `overrule`, it is left out only if that one is verified and it is not.
        """

        def work() -> int:
            taken = sum(self._put(entry, overrule) for entry in entries)
            if max_size is not None:
                self._trim(max_size)
            return taken

        return self._write(work)

    def forget(self, experience_id: str) -> None:
        def work() -> None:
            if found := self._store.find(experience_id):
                self._store.remove(found[0])

        self._write(work)
        with self._lock:
            self._store.scrub()

    def reembed(self, embedder: str, embed: Callable[[Experience], NDArray[np.float32]]) -> None:
        # Embedding is slow, so only what arrives meanwhile is embedded with the writers waiting.
        vectors = {entry.experience.id: embed(entry.experience) for entry in self.entries()}

        def work() -> None:
            for number, (position, entry) in enumerate(self._store.entries_from(0, 2**62)):
                vector = vectors.get(entry.experience.id)
                vector = embed(entry.experience) if vector is None else vector
                if number == 0:
                    self._store.set_embedder(embedder, len(vector))
                self._require_embedder(embedder, len(vector))
                self._store.remove(position)
                self._store.insert(replace(entry, embedding=vector))
            if not self._store.count():
                self._store.unset_embedder()

        self._write(work)
        self.embedder = embedder

    def close(self) -> None:
        with self._lock:
            self._store.close()
            self._mirror = None

    def _read(self, work: Callable[[], Value]) -> Value:
        with self._lock:
            return self._store.read(work)

    def _write(self, work: Callable[[], Value]) -> Value:
        def attempt() -> Value:
            if self._is_ahead:  # the last one failed
                self._mirror = None
            return work()

        with self._lock:
            value = self._store.write(attempt)
            self._is_ahead = False
            return value

    def _put(self, entry: Entry, overrule: bool) -> bool:
        if self._require_embedder(self.embedder, len(entry.embedding)) is None:
            self._store.set_embedder(self.embedder, len(entry.embedding))
        if earlier := self._store.find(entry.experience.id):
            position, rank = earlier
            may_overrule = overrule and (entry.experience.verified or rank != VERIFIED_RANK)
            if rank <= entry.rank and not may_overrule:
                return False
            self._store.remove(position)
        self._store.insert(entry)
        return True

    def _trim(self, max_size: int) -> None:
        mirror = self._caught_up(with_vectors=True)
        self._is_ahead = True
        if mirror is not None and len(mirror) > max_size:
            for position in self._evictor.victims(mirror, len(mirror) - max_size):
                self._store.remove(position)

    def _mask(self, mirror: Mirror, scope: Scope) -> NDArray[np.bool_]:
        mask = mirror.mask(scope.answer_types)
        if own := self._store.find(scope.without_id):
            mask[mirror.row_of(own[0])] = False
        return mask

    def _caught_up(
        self, dimensions: int | None = None, with_vectors: bool = False
    ) -> Mirror | None:
        if (dimensions := self._require_embedder(self.embedder, dimensions)) is None:
            return None
        is_fit = not self._is_ahead and (self._keeps_vectors or not with_vectors)
        self._keeps_vectors |= with_vectors
        # Held aside, so that Ctrl-C cannot leave half an update behind.
        mirror, self._mirror = self._mirror, None
        if mirror is None or not (is_fit and mirror.index.dim == dimensions and mirror.follow()):
            del mirror  # before the next is built, or the memory doubles
            mirror = Mirror(self._store, dimensions, self._keeps_vectors)
        self._mirror, self._is_ahead = mirror, False
        return mirror

    def _require_embedder(self, embedder: str, dimensions: int | None) -> int | None:
        """The pool's dimensions. It is bound to an embedder by its first experience."""
        if (recorded := self._store.embedder()) is None:
            return None
        name, expected = recorded
        if name != embedder:
            raise PoolError(
                f"the pool {self.name} was made with the embedder {name}, not {embedder}: use "
                "that embedder, or change the pool's with `rose pool reembed`"
            )
        if dimensions not in (None, expected):
            raise PoolError(
                f"the pool {self.name} holds vectors of {expected} dimensions, but the "
                f"embedder {name} now gives {dimensions}"
            )
        return expected
