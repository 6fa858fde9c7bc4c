"""`Pool`: stores experiences, searches them, and takes corrections."""

from __future__ import annotations

import contextlib
import itertools
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rose._answers.extract import ANSWER_TYPES
from rose._checks import whole_number
from rose._models.embedders import EmbedderSource, cosine
from rose._pool import exchange, lookup, probes
from rose._pool.candidates import Candidates
from rose._pool.embedding import Embedding
from rose._pool.eviction import Evictor
from rose._pool.examples import USER, canonical_answer, experiences_from, verified
from rose._pool.experience import VERIFIED_RANK, Entry, Experience, Recipe
from rose._pool.location import Location, open_store
from rose._pool.mirror import Mirror, Rows
from rose._pool.owners import Asker, is_caller, owner_for
from rose._pool.probes import Probe
from rose._pool.stats import stats_of
from rose._pool.store import slot_of
from rose._question import Question, checked_question

_THE_OPERATOR = Asker()


class Pool:
    """The experiences in a file or a database. `Rose.pool` is one too.

    A method that takes a `key` accepts an experience, its id, or its question's text. Every change
    is committed at once, and other processes see it with their next question.

    Args:
        location: A file, a `postgresql://` URL, or `None` for memory.
        embedder: As for `Rose`. By default the one that the pool was made with.
        create: With `False`, a missing pool is an error.
    """

    def __init__(
        self, location: Location, *, embedder: EmbedderSource | None = None, create: bool = True
    ) -> None:
        with contextlib.ExitStack() as owned:
            self._store = owned.enter_context(contextlib.closing(open_store(location, create)))
            self._embedding = Embedding(self._store, embedder)
            self._mirror, self._evictor = Mirror(self._store), Evictor()
            owned.callback(self._embedding.close)
            owned.callback(self._mirror.clear)
            self._owned = owned.pop_all()
        self._unsaved_probes: list[Probe] = []

    def __len__(self) -> int:
        return self._store.read(self._store.count)

    def __iter__(self) -> Iterator[Experience]:
        """Oldest first."""
        return (entry.experience for entry in self.entries())

    def __enter__(self) -> Pool:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._owned.close()

    @property
    def address(self) -> str | None:
        """The file's real path, the URL without its password, or `None` for memory."""
        return self._store.address

    def load(self, may_write: bool = False) -> None:
        """Build the index now, and so refuse a damaged pool or another embedder's."""
        self._embedding.check()
        self._store.read(self._rows)
        if may_write:
            self._embedding.renew()

    def entries(self) -> Iterator[Entry]:
        return self._store.entries()

    def add(
        self, entries: Sequence[Entry], *, overrule: bool = False, max_size: int | None = None
    ) -> int:
        """Commit all of `entries` or none, and count those that `Store.put` took."""

        def work() -> int:
            for dimensions in {len(entry.embedding) for entry in entries}:
                self._embedding.bind(dimensions)
            taken = sum(self._store.put(entry, overrule) for entry in entries)
            if max_size is not None and len(rows := self._rows()) > max_size:
                for position in self._evictor.victims(rows, len(rows) - max_size):
                    self._store.remove(position)
            return taken

        return self._store.write(work)

    def embed(self, text: str) -> NDArray[np.float32]:
        return self._embedding.vector(text)

    def candidates(self, question: Question | None, asker: Asker = _THE_OPERATOR) -> Candidates:
        """What may be shown for a question: others of its answer type. `None` embeds nothing."""
        if question is None:
            return Candidates(self._store, Rows(1), np.zeros(0, np.bool_), np.ones(1, np.float32))
        return self._candidates(self.embed(question.line), question.shown_types, asker, question.id)

    def verified_for(self, question: Question, asker: Asker) -> Experience | None:
        return self._store.read(lambda: lookup.verified_for(self._store, question.id, asker))

    def probes(self, model: str) -> list[Probe]:
        saved = self._store.read(lambda: probes.latest_probes(self._store, model))
        return [*saved, *(p for p in self._unsaved_probes if p.model == model)][-probes.KEPT :]

    def add_probe(self, probe: Probe, may_write: bool) -> None:
        if may_write:
            self._store.write(lambda: probes.add_probe(self._store, probe))
        elif probe not in self._unsaved_probes:
            self._unsaved_probes = [*self._unsaved_probes[-probes.KEPT :], probe]

    def get(self, key: str | Experience, *, user: str | None = None) -> Experience:
        """Of several owners' experiences for one question, `user`'s or else the operator's."""
        return self._entry(key, user).experience

    def stats(self) -> dict[str, Any]:
        """Counts by answer type, by model and by kind of owner, and the mean merits."""
        made_with = self._store.read(self._store.recipe)
        return stats_of(self, made_with[0].embedder if made_with else None)

    def search(self, text: str, limit: int = 10) -> list[tuple[Experience, float]]:
        """The experiences whose questions are nearest in meaning, each with its cosine."""
        limit, query = whole_number("limit", limit), self.embed(checked_question(text).line)
        nearest = self._candidates(query, ANSWER_TYPES, Asker(shares=True)).nearest(limit)[::-1]
        slots = [slot_of(found.id, found.owner, found.task) for found in nearest]
        entries = self._store.read(lambda: list(map(self._store.entry, slots)))
        return [(entry.experience, cosine(entry.embedding, query)) for entry in entries if entry]

    def leaning_on(self, key: str | Experience) -> list[Experience]:
        """The experiences that were answered with this one as a demonstration."""
        return self._shown_to(self.get(key).id)

    def seed(self, examples: Iterable[Mapping[str, Any]]) -> int:
        """Add worked examples as verified experiences, all or none, and count them.

        Each has `ask`'s arguments, a `rationale` and an `answer`.
        """
        entries = [Entry(e, VERIFIED_RANK, self.embed(e.line)) for e in experiences_from(examples)]
        return self.add(entries, overrule=True)

    def correct(
        self, key: str | Experience, answer: str | float, rationale: str | None = None
    ) -> list[Experience]:
        """Replace an answer by a verified one, and return the experiences that leaned on it.

        Only `Rose.pool`, whose model can write one, needs no `rationale` for a new answer.
        """
        old = self.get(key)
        if rationale is not None:
            return self._verify(old, answer, rationale, USER)
        if canonical_answer(old.asked, answer)[1] != old.answer:
            raise ValueError("give a rationale, or use Rose.pool, whose model can write one")
        return self._verify(old, answer, old.rationale, old.model)

    def forget(self, key: str | Experience) -> list[Experience]:
        """Erase an experience, and return those that leaned on it."""
        old = self.get(key)

        def work() -> None:
            if found := self._store.find(slot_of(old.id, old.owner, old.task)):
                self._store.remove(found[0])

        self._store.write(work)
        self._store.scrub()
        return self._shown_to(old.id)

    def erase(self, user: str) -> int:
        """Erase all of a caller's experiences, and count them."""
        if not is_caller(owner := owner_for(user)):
            raise ValueError("erase needs the name of a user")
        count = self._store.write(lambda: self._store.remove_owner(owner))
        self._store.scrub()
        return count

    def adopt(self) -> int:
        """Make the experiences of unknown owners the operator's, so that all are shown them."""
        return self._store.write(self._store.adopt)

    def export_jsonl(self, file: str | os.PathLike[str]) -> int:
        """Write every experience with its vector, one a line, and count them."""
        recipe, _ = self._store.read(self._store.recipe) or (self._embedding.recipe, 0)
        return exchange.write_export(Path(file), self.entries(), recipe)

    def import_jsonl(self, file: str | os.PathLike[str]) -> int:
        """Add an export's experiences as `merge` does."""
        found = exchange.read_export(Path(file).read_bytes(), os.fspath(file))
        groups = itertools.groupby(found, lambda pair: pair[1])
        return self._absorb([([entry for entry, _ in group], recipe) for recipe, group in groups])

    def merge(self, other: str | os.PathLike[str]) -> int:
        """Add another pool's experiences, all or none, and count those that were taken.

        For a question in both, the more certain is kept. Another embedder's are embedded again.
        """
        with contextlib.closing(open_store(other, create=False)) as store:
            recipe, _ = store.read(store.recipe) or (None, 0)
            return self._absorb([(list(store.entries()), recipe)])

    def reembed(self, embedder: EmbedderSource) -> None:
        """Replace every vector by another embedder's, all or none."""
        self._embedding.change_to(embedder)

    def _rows(self, dimensions: int | None = None) -> Rows:
        known = self._embedding.dimensions(dimensions)
        return self._mirror.rows(known) if known else Rows(dimensions or 1)

    def _candidates(
        self, query: NDArray[np.float32], types: Sequence[str], asker: Asker, without_id: str = ""
    ) -> Candidates:
        def work() -> Candidates:
            rows = self._rows(len(query))
            mask = rows.mask(types, asker)
            for position in self._store.positions_of_question(without_id) if without_id else ():
                mask[rows.row_of(position)] = False
            return Candidates(self._store, rows, mask, query)

        return self._store.read(work)

    def _entry(self, key: str | Experience, user: str | None = None) -> Entry:
        return self._store.read(lambda: lookup.entry_for(self._store, key, user))

    def _shown_to(self, experience_id: str) -> list[Experience]:
        return self._store.read(lambda: self._store.shown_to(experience_id))

    def _verify(
        self, old: Experience, answer: object, rationale: str, author: str
    ) -> list[Experience]:
        corrected = replace(
            verified(old.asked, answer, rationale, author), owner=old.owner, task=old.task
        )
        self.add([Entry(corrected, VERIFIED_RANK, self._entry(old).embedding)], overrule=True)
        return self._shown_to(old.id)

    def _absorb(self, groups: Sequence[tuple[Sequence[Entry], Recipe | None]]) -> int:
        self._embedding.take_up(next((recipe for _, recipe in groups if recipe), None))
        entries = [entry for group in groups for entry in self._embedding.fitted(*group)]
        for theirs in (entry.experience for entry in entries if entry.experience.verified):
            ours = self.verified_for(theirs.asked, Asker(theirs.owner))
            if ours and ours.answer != theirs.answer:
                warnings.warn(f"kept this pool's own verified answer for {theirs.id}", stacklevel=3)
        return self.add(entries)
