"""Reads what the pool knows of a task's rows, as arrays for the maths."""

from __future__ import annotations

import itertools
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rose._index import unchecked_entropy
from rose._labelling import blind_spots
from rose._labelling.maths import choosing, learner
from rose._labelling.maths.learner import Facts
from rose._labelling.maths.neighbours import Flags, Floats, Neighbours, Numbers, lead
from rose._labelling.maths.tagging import AnyLearner
from rose._models.base import Model
from rose._models.embedders import cosine
from rose._models.sources import digest_of_model
from rose._pool.candidates import Candidates
from rose._pool.experience import VERIFIED_RANK, Evidence, Experience
from rose._pool.memory import Memory
from rose._pool.migrations import UNKNOWN_MODEL
from rose._tasks.labels import LabelTask

Value = TypeVar("Value")
Neighbour = tuple[str, Collection[str], Flags]
"""A row's text, its open marks, and whether it teaches each label."""

_MOST_FITTED_OF_A_KIND = 4000
_MOST_FITS_KEPT, _MOST_ROWS_KEPT = 64, 50_000
_WEAK_MODELS_ERROR = 0.2
_SUPPORTERS, _NEAREST_FOR_MARKS = 8, 2
_LEAST_REPORTED = 1e-4


@dataclass(frozen=True, slots=True)
class Said:
    """What a person, one model and the memory have said of a row."""

    verified: str | None = None
    shares: Mapping[str, float] | None = None
    """The model's probability for each label, if it was asked."""
    forecast: str | None = None
    """The label that the memory gave without the model, or was ready to."""
    marks: tuple[str, ...] = ()
    """The labels that a person has marked wrong, without saying which is right."""


class Author(NamedTuple):
    """Names the model whose evidence counts."""

    name: str
    identity: str | None

    @classmethod
    def of(cls, model: Model) -> Author:
        return cls(model.name, digest_of_model(model))


class Known:
    """Serves one task and one model. Another model's evidence is no part of it."""

    def __init__(self, memory: Memory, task: LabelTask, author: Author) -> None:
        self._memory, self.task, self.labels = memory, task, task.label_set
        self._model, self._identity = author
        self._caches = _CACHES.setdefault(
            memory, (_Cache(_MOST_FITS_KEPT), _Cache(_MOST_ROWS_KEPT))
        )
        self._numbers = self.labels.numbers

    @cached_property
    def is_way_out(self) -> Flags:
        return np.array([name in self.task.ways_out for name in self.labels.names])

    def cached(self, key: Hashable, work: Callable[[], Value]) -> Value:
        own = (
            self._model,
            self._identity,
            self.task.answer_type,
            tuple(self.labels.descriptions.items()),
            self.is_way_out.tobytes(),
        )
        return self._caches[0].get((key, own), work)

    def names(self) -> Floats:
        """Gives a unit vector for each label with its description."""
        return self.cached("names", lambda: unit(self._memory.name_vectors.of(self.labels)))

    def by_name(self, vector: Floats) -> Numbers:
        """Numbers the labels, the one whose name is nearest first."""
        return np.argsort(-(self.names() @ vector), kind="stable")

    def evidence_in(self, row: Experience) -> Evidence | None:
        """Finds this model's evidence. An older row knows its model by name at best."""
        own = [said for said in row.evidence if said.identity == self._identity]
        older = [said for said in row.evidence if said.identity is None]
        older = [said for said in older if said.model in (self._model, UNKNOWN_MODEL)]
        return next(iter(own or older), None)

    def said_of(self, row: Experience) -> Said:
        verified, evidence = row.answer if row.verified else None, self.evidence_in(row)
        marks = open_marks(row)
        if evidence is not None:
            # A verified row's evidence is the model's record, so it stays whole.
            shares = self.shares_of(evidence, marks)
            return Said(verified, shares, evidence.forecast, marks)
        if row.evidence:
            return Said(verified, marks=marks)
        return Said(verified, None, row.reviews[0].judged if row.reviews else row.answer, marks)

    def said_at(self, rows: Candidates, numbers: Numbers) -> list[Said]:
        """A position is never used again, so what was read of one holds for good."""
        cache = self._caches[1]
        keys = [(position, self._identity) for position in rows.positions[numbers].tolist()]
        said = {key: found for key in keys if (found := cache.find(key))}
        if missing := [key[0] for key in keys if key not in said]:
            for position, row in self._memory.store.experiences_at(missing).items():
                key = (position, self._identity)
                said[key] = cache.get(key, partial(self.said_of, row))
        return [said.get(key, Said()) for key in keys]

    def shares_of(self, evidence: Evidence, barred: Collection[str]) -> dict[str, float]:
        said = evidence.probabilities or self.shares_in(evidence.votes)
        return {label: share for label, share in said.items() if label not in barred}

    def shares_in(self, votes: Mapping[str, int]) -> dict[str, float]:
        return dict(votes)

    def facts(self, vectors: Floats, said: Sequence[Said]) -> Facts:
        evidence = self._tabulated(said)
        evidence /= np.maximum(evidence.sum(axis=1, keepdims=True), 1e-30)
        return Facts(
            vectors, evidence, np.array([self.number_of(s.verified) for s in said], np.intp)
        )

    def facts_at(self, rows: Candidates, numbers: Numbers) -> Facts:
        return self.facts(rows.vectors(numbers), self.said_at(rows, numbers))

    def number_of(self, label: str | None) -> int:
        """Gives -1 for none, and for a label that is no longer in the set."""
        if label is None or label in self._numbers:
            return self._numbers.get(label or "", -1)
        return self._numbers.get(self.labels.named(label) or "", -1)

    def has(self, answer: str) -> bool:
        """Says whether a stored answer's labels are all still in the set."""
        return all(self.number_of(label) >= 0 for label in self.task.labels_in(answer))

    def fit(self, facts: Facts, near: Neighbours) -> AnyLearner:
        return learner.fit(facts, near, self.names(), self.is_way_out)

    # From probabilities to answers.

    def unaided(self, shares: Mapping[str, float], paths: int) -> Floats:
        """Gives the probabilities where there is no memory. An unreadable path lowers them."""
        chances = np.zeros(len(self._numbers))
        for name in shares.keys() & self._numbers.keys():
            chances[self._numbers[name]] = shares[name]
        return np.asarray(chances / max(chances.sum(), paths))

    def chosen(self, chances: Floats) -> Flags:
        """Marks the labels that each row is given."""
        return np.asarray(np.arange(chances.shape[-1]) == chances.argmax(axis=-1)[..., None])

    def teaches(self, taught: Floats) -> Flags:
        return self.chosen(taught)

    def answer(self, chances: Floats) -> str:
        return self.labels.names[int(chances.argmax())]

    def answers(self, chances: Floats) -> Iterator[str]:
        """Yields the likeliest first."""
        return (self.labels.names[number] for number in np.argsort(-chances, kind="stable"))

    def confidence(self, chances: Floats) -> Floats:
        return np.asarray(chances.max(axis=-1))

    def uncertainty(self, chances: Floats) -> float:
        return round(unchecked_entropy(chances), 4)

    def doubt(self, chances: Floats) -> Floats:
        """Ranks the rows that the model should see."""
        return -lead(chances)

    def reported(self, chances: Floats) -> list[int]:
        """Numbers the labels that a result lists, the likeliest first."""
        with_runner_up = min(np.count_nonzero(chances), 2)
        count = max(np.count_nonzero(chances >= _LEAST_REPORTED), with_runner_up, 1)
        return list(np.argsort(-chances, kind="stable")[:count].tolist())

    def worth_of_review(
        self, chances: Floats, evidence: Floats, support: Floats, is_open: Flags, near: Neighbours
    ) -> Floats:
        return choosing.worth_of_review(chances.argmax(axis=1), evidence, support, is_open, near)

    def without(self, chances: Floats, barred: Collection[str]) -> Floats:
        """Shares the probability of labels that a person has marked wrong among the others."""
        kept = chances + 1e-300
        kept[[self._numbers[name] for name in barred if name in self._numbers]] = 0
        return np.asarray(kept / max(kept.sum(), 1e-300))

    def guarded(
        self,
        text: str,
        chances: Floats,
        evidence: Floats,
        near: Callable[[], Sequence[Neighbour]],
        fitted: AnyLearner,
    ) -> Floats:
        """Takes the memory's say away where it overrules the model in a blind spot."""
        best = int(chances.argmax())
        is_overruled = evidence[best] < evidence.max()
        if is_overruled and self.is_blind_spot(text, best, near(), fitted.model_error):
            return np.asarray(fitted.model_alone(evidence[None])[0])
        return chances

    def is_blind_spot(
        self, text: str, label: int, near: Sequence[Neighbour], model_error: float
    ) -> bool:
        """Says whether these neighbours, the nearest first, must not give `text` this label."""
        name = self.labels.names[label]
        if any(name in wrong for _, wrong, _ in near[:_NEAREST_FOR_MARKS]):
            return True
        supporters: Iterator[str] = (line for line, _, taught in near if taught[label])
        if model_error > _WEAK_MODELS_ERROR:  # it is no safer, unless the texts are nearly the same
            supporters = filter(partial(blind_spots.rewords, text), supporters)
        if blind_spots.differs_from(text, list(itertools.islice(supporters, _SUPPORTERS))):
            return True
        return blind_spots.is_unreadable(text, self._cosine)

    def _tabulated(self, said: Sequence[Said]) -> Floats:
        shares = np.zeros((len(said), len(self._numbers)), np.float32)
        for row, own in zip(shares, said, strict=True):
            for label, share in (own.shares or {}).items():
                if (number := self.number_of(label)) >= 0:
                    row[number] += share
        return shares

    def _cosine(self, one: str, other: str) -> float:
        """With no embedder at hand to show otherwise, the two are taken to look the same."""
        embedding = self._memory.embedding
        return cosine(*embedding.vectors([one, other])) if embedding.is_at_hand else 1.0


def open_marks(row: Experience) -> tuple[str, ...]:
    """Gives the labels that a person has marked wrong, without saying which is right."""
    return () if row.verified else row.wrong


def fitting_sample(rows: Candidates, count: int) -> Numbers:
    """Numbers the latest verified rows and the latest others, among the first `count`."""
    is_verified = rows.uncertainties[:count] == VERIFIED_RANK
    kinds = (np.flatnonzero(is_verified), np.flatnonzero(~is_verified))
    return np.sort(np.concatenate([numbers[-_MOST_FITTED_OF_A_KIND:] for numbers in kinds]))


def unit(vectors: Floats) -> Floats:
    wide = vectors.astype(np.float64)
    return np.asarray(wide / (np.linalg.norm(wide, axis=-1, keepdims=True) + 1e-300), np.float32)


class _Cache:
    """Keeps the values that were used last."""

    def __init__(self, size: int) -> None:
        self._values: OrderedDict[Hashable, Any] = OrderedDict()
        self._size, self._lock = size, threading.RLock()

    def find(self, key: Hashable) -> Any:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
            return self._values.get(key)

    def get(self, key: Hashable, work: Callable[[], Value]) -> Value:
        with self._lock:
            value: Value = self._values.pop(key) if key in self._values else work()
            self._values[key] = value
            if len(self._values) > self._size:
                self._values.popitem(last=False)
            return value


_CACHES: weakref.WeakKeyDictionary[Memory, tuple[_Cache, _Cache]] = weakref.WeakKeyDictionary()
