"""`Pool`: look into a pool, and correct it."""

from __future__ import annotations

import contextlib
import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rose._answers.extract import ANSWER_TYPES
from rose._checks import whole_number
from rose._errors import NotFoundError, PoolError
from rose._files.atomic import replacing
from rose._models.embedders import DEFAULT_EMBEDDER, Embedder, EmbedderSource, embedder_from
from rose._pool import exchange
from rose._pool.examples import USER, canonical_answer, experiences_from, verified
from rose._pool.experience import VERIFIED_RANK, Entry, Experience
from rose._pool.indexed import Candidates, IndexedPool, Scope, scope_of
from rose._pool.location import Location, open_store
from rose._pool.mirror import unit
from rose._question import Question, checked_question, with_choices

Explainer = Callable[[Question, str], tuple[str, str]]
"""Gives a rationale that reaches an answer, and the name of the model that wrote it."""


class Pool:
    """The experiences in a file or a database. `Rose.pool` is one too.

    A method that takes a `key` accepts an experience, its id, or its question's text. Every change
    is committed at once, and other processes see it with their next question.

    Args:
        location: A file, a `postgresql://` URL, or `None` for memory.
        embedder: As for `Rose`. By default the one that the pool was made with.
    """

    def __init__(self, location: Location, *, embedder: EmbedderSource | None = None) -> None:
        self._owned = contextlib.ExitStack()
        self._embedder = None if embedder is None else self._adopt(embedder)
        self._explain: Explainer | None = None
        with contextlib.ExitStack() as failing:
            store = failing.enter_context(contextlib.closing(open_store(location)))
            made_with = store.read(store.embedder)
            failing.pop_all()
        wanted = self._embedder.name if self._embedder else DEFAULT_EMBEDDER
        self._indexed = IndexedPool(store, made_with[0] if made_with else wanted)
        self._owned.callback(self._indexed.close)

    @classmethod
    def _of_rose(cls, indexed: IndexedPool, embedder: Embedder, explain: Explainer) -> Pool:
        """A view that owns nothing."""
        pool = cls.__new__(cls)
        pool._owned = contextlib.ExitStack()
        pool._indexed, pool._embedder, pool._explain = indexed, embedder, explain
        return pool

    def __len__(self) -> int:
        return len(self._indexed)

    def __iter__(self) -> Iterator[Experience]:
        """Oldest first."""
        return (entry.experience for entry in self._indexed.entries())

    def __enter__(self) -> Pool:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._owned.close()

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
        size = totals["experiences"]
        return {
            **{name: totals[name] for name in ("experiences", "verified", "unanimous")},
            "mean_uncertainty": uncertainty / size if size else None,
            "mean_complexity": complexity / size if size else None,
            "answer_types": dict(answer_types),
            "models": dict(models),
            "embedder": self._indexed.embedder if size else None,
        }

    def search(self, text: str, limit: int = 10) -> list[tuple[Experience, float]]:
        """The experiences whose questions are nearest in meaning, each with its cosine."""
        limit, query = whole_number("limit", limit), self._embed(checked_question(text).line)

        def nearest(candidates: Candidates) -> list[tuple[Experience, float]]:
            cosines = candidates.vectors @ unit(query)
            rows = np.argsort(-cosines, kind="stable")[:limit]
            return [(candidates.experience(row), float(cosines[row])) for row in rows]

        return self._indexed.choose(nearest, len(query), Scope(ANSWER_TYPES))

    def leaning_on(self, key: str | Experience) -> list[Experience]:
        """The experiences that were answered with this one as a demonstration."""
        return self._indexed.shown_to(self.get(key).id)

    def seed(self, examples: Iterable[Mapping[str, Any]]) -> int:
        """Add worked examples as verified experiences, all or none, and count them.

        Each has `ask`'s arguments, a `rationale` and an `answer`.
        """
        entries = [Entry(e, VERIFIED_RANK, self._vector(e)) for e in experiences_from(examples)]
        return self._indexed.add(entries, overrule=True)

    def correct(
        self, key: str | Experience, answer: str | float, rationale: str | None = None
    ) -> list[Experience]:
        """Replace an answer by a verified one, and return the experiences that leaned on it.

        Without a `rationale`, the model of the `Rose` that this pool belongs to writes one.
        """
        entry, author = self._entry(key), USER
        old = entry.experience
        question = Question(old.question, old.choices, old.answer_type)
        _, answer = canonical_answer(question, answer)
        if rationale is None and answer == old.answer:
            rationale, author = old.rationale, old.model
        elif rationale is None:
            if self._explain is None:
                raise ValueError("give a rationale, or use Rose.pool, whose model can write one")
            rationale, author = self._explain(question, answer)
        corrected = verified(question, answer, rationale, author)
        self._indexed.add([Entry(corrected, VERIFIED_RANK, entry.embedding)], overrule=True)
        return self._indexed.shown_to(old.id)

    def forget(self, key: str | Experience) -> list[Experience]:
        """Erase an experience, and return those that leaned on it."""
        experience_id = self.get(key).id
        self._indexed.forget(experience_id)
        return self._indexed.shown_to(experience_id)

    def export_jsonl(self, file: str | os.PathLike[str]) -> int:
        """Write every experience with its vector, one a line, and count them."""
        if os.path.realpath(file) == os.path.realpath(os.path.expanduser(self._indexed.name)):
            raise ValueError("the export must not overwrite the pool")
        count = 0
        with replacing(Path(file)) as stream:
            for entry in self._indexed.entries():
                stream.write(exchange.export_line(entry, self._indexed.embedder).encode())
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
            entries = [(entry, embedder) for entry in IndexedPool(store, embedder).entries()]
        return self._absorb(entries)

    def reembed(self, embedder: EmbedderSource) -> None:
        """Replace every vector by another embedder's, all or none."""
        if self._explain:
            raise PoolError("a Rose keeps its embedder: close it, and use rose.Pool to re-embed")
        new = self._adopt(embedder)
        self._indexed.reembed(new.name, lambda e: new.embed(with_choices(e.question, e.choices)))
        self._embedder = new

    def _select(self, question: Question, k: int, lam: float) -> list[Experience]:
        return self._indexed.select(self._embed(question.line), k, lam, scope_of(question))

    def _entry(self, key: str | Experience) -> Entry:
        question = checked_question(key.id if isinstance(key, Experience) else key)
        is_id = question.text.isalnum() and question.text.isascii()
        entry = (is_id and self._indexed.entry(question.text)) or self._indexed.entry(question.id)
        if not entry:
            raise NotFoundError(
                f"the pool {self._indexed.name} has no experience {question.text[:60]!r}"
            )
        return entry

    def _absorb(self, found: Sequence[tuple[Entry, str | None]]) -> int:
        names = [name for _, name in found if name]
        if names and self._embedder is None and not len(self):
            self._indexed.embedder = names[0]
        entries = []
        for entry, name in found:
            theirs = entry.experience
            ours = self._indexed.entry(theirs.id) if theirs.verified else None
            if ours and ours.experience.verified and ours.experience.answer != theirs.answer:
                warnings.warn(f"kept this pool's own verified answer for {theirs.id}", stacklevel=3)
            is_current = name == self._indexed.embedder
            entries.append(entry if is_current else replace(entry, embedding=self._vector(theirs)))
        return self._indexed.add(entries)

    def _vector(self, experience: Experience) -> NDArray[np.float32]:
        return self._embed(with_choices(experience.question, experience.choices))

    def _embed(self, text: str) -> NDArray[np.float32]:
        name = self._indexed.embedder
        if self._embedder is None and not name.startswith(("api:", "function:")):
            self._embedder = self._adopt(name)
        if self._embedder is None or self._embedder.name != name:
            raise PoolError(
                f"the pool {self._indexed.name} was made with the embedder {name}: give that one"
                + (", and its server's --base-url" if name.startswith("api:") else "")
            )
        return self._embedder.embed(text)

    def _adopt(self, source: EmbedderSource) -> Embedder:
        embedder = embedder_from(source)
        if embedder is not source:
            self._owned.callback(embedder.close)
        return embedder
