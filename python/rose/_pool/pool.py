"""`Pool`: stores experiences, searches them, and takes corrections."""

from __future__ import annotations

import contextlib
import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rose._answers.extract import ANSWER_TYPES
from rose._checks import whole_number
from rose._errors import NotFoundError, PoolError
from rose._files.atomic import replacing
from rose._models.embedders import (
    DEFAULT_EMBEDDER,
    CheckedEmbedder,
    EmbedderSource,
    embedder_from,
    opens_by_name,
)
from rose._pool import exchange
from rose._pool.candidates import Candidates
from rose._pool.eviction import Evictor
from rose._pool.examples import USER, canonical_answer, experiences_from, verified
from rose._pool.experience import VERIFIED_RANK, Entry, Experience
from rose._pool.location import Location, open_store
from rose._pool.mirror import Mirror, Rows
from rose._question import Question, checked_question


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
        self._owned = contextlib.ExitStack()
        self._embedder = None if embedder is None else self._adopt(embedder)
        with contextlib.ExitStack() as failing:
            self._store = failing.enter_context(contextlib.closing(open_store(location, create)))
            made_with = self._store.read(self._store.embedder)
            failing.pop_all()
        own = made_with[0] if made_with else DEFAULT_EMBEDDER
        self._embedder_name = self._embedder.name if self._embedder else own
        self._mirror, self._evictor = Mirror(self._store), Evictor()
        self._owned.callback(self._mirror.clear)
        self._owned.callback(self._store.close)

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

    def load(self) -> None:
        """Build the index now, and so refuse a damaged pool or another embedder's."""
        self._store.read(self._rows)

    def entries(self) -> Iterator[Entry]:
        return self._store.entries()

    def add(
        self, entries: Sequence[Entry], *, overrule: bool = False, max_size: int | None = None
    ) -> int:
        """Commit all of `entries` or none, and count those that `Store.put` took."""

        def work() -> int:
            taken = sum(self._store.put(entry, self._embedder_name, overrule) for entry in entries)
            if max_size is not None and len(rows := self._rows()) > max_size:
                for position in self._evictor.victims(rows, len(rows) - max_size):
                    self._store.remove(position)
            return taken

        return self._store.write(work)

    def candidates(self, question: Question | None) -> Candidates:
        """What may be shown for a question: others of its answer type. `None` embeds nothing."""
        if question is None:
            return Candidates(self._store, Rows(1), np.zeros(0, np.bool_), np.ones(1, np.float32))
        return self._candidates(self._embed(question.line), question.shown_types, question.id)

    def get(self, key: str | Experience) -> Experience:
        return self._entry(key).experience

    def stats(self) -> dict[str, Any]:
        """Counts by answer type and by model, and the mean merits."""
        totals: Counter[str] = Counter()
        answer_types: Counter[str] = Counter()
        models: Counter[str] = Counter()
        uncertainty = complexity = 0.0
        for experience in self:
            totals.update(experiences=1, verified=experience.verified)
            totals["unanimous"] += not experience.verified and experience.uncertainty == 0
            answer_types[experience.answer_type] += 1
            models[experience.model] += 1
            uncertainty += experience.uncertainty
            complexity += experience.complexity
        size, made_with = totals["experiences"], self._store.read(self._store.embedder)
        return {
            **{name: totals[name] for name in ("experiences", "verified", "unanimous")},
            "mean_uncertainty": uncertainty / size if size else None,
            "mean_complexity": complexity / size if size else None,
            "answer_types": dict(answer_types),
            "models": dict(models),
            "embedder": made_with[0] if size and made_with else None,
        }

    def search(self, text: str, limit: int = 10) -> list[tuple[Experience, float]]:
        """The experiences whose questions are nearest in meaning, each with its cosine."""
        limit, query = whole_number("limit", limit), self._embed(checked_question(text).line)
        nearest = self._candidates(query, ANSWER_TYPES).nearest(limit)[::-1]
        entries = self._store.read(lambda: [self._store.entry(found.id) for found in nearest])
        return [(entry.experience, _cosine(entry.embedding, query)) for entry in entries if entry]

    def leaning_on(self, key: str | Experience) -> list[Experience]:
        """The experiences that were answered with this one as a demonstration."""
        return self._shown_to(self.get(key).id)

    def seed(self, examples: Iterable[Mapping[str, Any]]) -> int:
        """Add worked examples as verified experiences, all or none, and count them.

        Each has `ask`'s arguments, a `rationale` and an `answer`.
        """
        entries = [Entry(e, VERIFIED_RANK, self._embed(e.line)) for e in experiences_from(examples)]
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
        experience_id = self.get(key).id

        def work() -> None:
            if found := self._store.find(experience_id):
                self._store.remove(found[0])

        self._store.write(work)
        self._store.scrub()
        return self._shown_to(experience_id)

    def export_jsonl(self, file: str | os.PathLike[str]) -> int:
        """Write every experience with its vector, one a line, and count them."""
        if os.path.realpath(file) == self.address:
            raise ValueError("the export must not overwrite the pool")
        count, (embedder, _) = 0, self._store.read(self._store.embedder) or ("", 0)
        with replacing(Path(file)) as stream:
            for entry in self.entries():
                stream.write(exchange.export_line(entry, embedder).encode())
                count += 1
        return count

    def import_jsonl(self, file: str | os.PathLike[str]) -> int:
        """Add an export's experiences as `merge` does."""
        return self._absorb(list(exchange.read_export(Path(file).read_bytes(), os.fspath(file))))

    def merge(self, other: str | os.PathLike[str]) -> int:
        """Add another pool's experiences, all or none, and count those that were taken.

        For a question in both, the more certain is kept. Another embedder's are embedded again.
        """
        with contextlib.closing(open_store(other, create=False)) as store:
            embedder = (store.read(store.embedder) or [""])[0]
            entries = [(entry, embedder) for entry in store.entries()]
        return self._absorb(entries)

    def reembed(self, embedder: EmbedderSource) -> None:
        """Replace every vector by another embedder's, all or none."""
        new = self._adopt(embedder)
        # Embedding is slow, so only what arrives meanwhile is embedded with the writers waiting.
        vectors = {experience.id: new.vector(experience.line) for experience in self}

        def embed(experience: Experience) -> NDArray[np.float32]:
            return (
                vectors[experience.id] if experience.id in vectors else new.vector(experience.line)
            )

        self._store.write(lambda: self._store.replace_vectors(new.name, embed))
        self._embedder, self._embedder_name = new, new.name

    def _rows(self, dimensions: int | None = None) -> Rows:
        known = self._store.dimensions(self._embedder_name, dimensions)
        return self._mirror.rows(known) if known else Rows(dimensions or 1)

    def _candidates(
        self, query: NDArray[np.float32], answer_types: Sequence[str], without_id: str = ""
    ) -> Candidates:
        def work() -> Candidates:
            rows = self._rows(len(query))
            mask = rows.mask(answer_types)
            if own := self._store.find(without_id):
                mask[rows.row_of(own[0])] = False
            return Candidates(self._store, rows, mask, query)

        return self._store.read(work)

    def _entry(self, key: str | Experience) -> Entry:
        question = checked_question(key.id if isinstance(key, Experience) else key)
        is_id, find = question.text.isalnum() and question.text.isascii(), self._store.entry
        if entry := self._store.read(lambda: (is_id and find(question.text)) or find(question.id)):
            return entry
        raise NotFoundError(f"the pool {self._store.name} has no experience {question.text[:60]!r}")

    def _shown_to(self, experience_id: str) -> list[Experience]:
        return self._store.read(lambda: self._store.shown_to(experience_id))

    def _verify(
        self, old: Experience, answer: object, rationale: str, author: str
    ) -> list[Experience]:
        corrected = verified(old.asked, answer, rationale, author)
        self.add([Entry(corrected, VERIFIED_RANK, self._entry(old).embedding)], overrule=True)
        return self._shown_to(old.id)

    def _absorb(self, found: Sequence[tuple[Entry, str | None]]) -> int:
        names = [name for _, name in found if name]
        if names and self._embedder is None and not len(self):
            self._embedder_name = names[0]
        entries = []
        for entry, name in found:
            theirs = entry.experience
            ours = theirs.verified and self._store.read(partial(self._store.entry, theirs.id))
            if ours and ours.experience.verified and ours.experience.answer != theirs.answer:
                warnings.warn(f"kept this pool's own verified answer for {theirs.id}", stacklevel=3)
            if name != self._embedder_name:
                entry = replace(entry, embedding=self._embed(theirs.line))
            entries.append(entry)
        return self.add(entries)

    def _embed(self, text: str) -> NDArray[np.float32]:
        name = self._embedder_name
        if self._embedder is None and opens_by_name(name):
            self._embedder = self._adopt(name)
        if self._embedder is None:
            raise PoolError(
                f"the pool {self._store.name} was made with the embedder {name}: give that one"
                + (", and its server's --base-url" if name.startswith("api:") else "")
            )
        return self._embedder.vector(text)

    def _adopt(self, source: EmbedderSource) -> CheckedEmbedder:
        embedder = embedder_from(source)
        if embedder is not source:
            self._owned.callback(embedder.close)
        return embedder


def _cosine(one: NDArray[np.float32], other: NDArray[np.float32]) -> float:
    left, right = one.astype(np.float64), other.astype(np.float64)
    return float(left @ right / (np.linalg.norm(left) * np.linalg.norm(right)))
