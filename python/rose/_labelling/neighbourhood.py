"""Reads a question's verified neighbours from the pool, as arrays for the maths."""

from __future__ import annotations

import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from rose._answers.label import Labels
from rose._labelling.maths import skipping, weighing
from rose._labelling.maths.neighbours import Floats, Numbers, Scores, ridge_scores, without_itself
from rose._pool.candidates import Candidates
from rose._pool.experience import VERIFIED_RANK, Experience
from rose._pool.memory import Memory, View
from rose._pool.migrations import UNKNOWN_MODEL

Value = TypeVar("Value")

_NEIGHBOURS, _FEWEST_VERIFIED = 32, 10
_MOST_CALIBRATED_ON, _MOST_WEIGHED_ON = 4000, 500
_ROWS_AT_ONCE, _MOST_FITS_KEPT = 128, 256


@dataclass(frozen=True)
class _Verified:
    """A task's verified rows, oldest first, with the number of each one's label."""

    rows: Candidates
    labels: Numbers
    label_count: int

    def first(self, count: int) -> _Verified:
        kept = np.arange(len(self.labels)) < count
        return _Verified(self.rows.where(kept), self.labels[:count], self.label_count)

    def latest(self, count: int) -> Numbers:
        return np.arange(len(self.labels))[-count:]

    def scores(self, queries: Floats, near: Numbers) -> Scores:
        vectors = self.rows.vectors(near).reshape(*near.shape, -1)
        return ridge_scores(queries, vectors, self.labels[near], self.label_count)

    def left_out(self, numbers: Numbers) -> Scores:
        """Scores each of these rows by the others."""
        parts = []
        for start in range(0, len(numbers), _ROWS_AT_ONCE):
            own = numbers[start : start + _ROWS_AT_ONCE]
            vectors = self.rows.vectors(own)
            near = without_itself(self.rows.nearest_to(vectors, _NEIGHBOURS + 1), own)
            parts.append(self.scores(vectors.astype(np.float64), near))
        return Scores.joined(parts)


class Neighbourhood:
    def __init__(self, view: View, labels: Labels) -> None:
        self._view, self._labels = view, labels
        self._fits = _FITS.setdefault(view.memory, _Fits())
        self._is_allowed = np.array([name not in view.barred for name in labels.names])
        self._numbers = {name: number for number, name in enumerate(labels.names)}
        own = view.candidates.labels(lambda text: self._numbers.get(labels.named(text) or "", -1))
        self.candidates = view.candidates.where(own >= 0)
        """The rows whose label is still in the set."""
        is_verified = self.candidates.uncertainties == VERIFIED_RANK
        self._verified = _Verified(
            self.candidates.where(is_verified), own[own >= 0][is_verified], len(labels.names)
        )

    def sure_label(self, accuracy: float) -> tuple[str, float] | None:
        """Gives a label and how often such a one is right, if the neighbours are enough."""

        def calibrate(verified: _Verified) -> skipping.Threshold | None:
            numbers = verified.latest(_MOST_CALIBRATED_ON)
            scores, truth = verified.left_out(numbers), verified.labels[numbers]
            return skipping.calibrate(scores, truth, accuracy)

        if len(self._verified.labels) < _FEWEST_VERIFIED:
            return None
        threshold = self._fit(accuracy, calibrate)
        best = int(self._scores.by_label.argmax())
        chance = threshold.accuracy(self._scores) if threshold else None
        if chance is None or not self._is_allowed[best]:
            return None
        # A new label has no verified row, so no calibration has seen what belongs under it.
        if self._is_unseen.any() and self._is_unseen[(self._wording() @ self._query).argmax()]:
            return None
        return self._labels.names[best], chance

    def weighed_with(self, votes: Mapping[str, int], model: str, identity: str) -> Floats | None:
        """Gives each label's chance, or `None` while too few rows are verified."""
        if len(self._verified.labels) < _FEWEST_VERIFIED or not self._is_allowed.any():
            return None
        weights = self._fit(identity, lambda rows: self._fitted(rows, model, identity))
        likeness = self._wording() @ self._query if weights.wording else 0.0
        signals = weighing.Signals(
            self._scores.by_label, likeness, self._is_unseen, self._shares([votes])
        )
        chances = (weighing.chances(weights, signals)[0] + 1e-300) * self._is_allowed
        return np.asarray(chances / chances.sum())

    def likeliest(self, count: int) -> list[str]:
        """Takes by turns the neighbours' labels, and the labels with the nearest wording."""
        ranked = np.argsort(-(self._wording() @ self._query), kind="stable").tolist()
        if len(self._verified.labels):
            scores = self._scores.by_label[0]
            had = np.argsort(-scores, kind="stable")[: (scores > 0).sum()].tolist()
            ranked = [number for pair in zip(had, ranked, strict=False) for number in pair] + ranked
        return [self._labels.names[number] for number in dict.fromkeys(ranked)][:count]

    @cached_property
    def _query(self) -> Floats:
        return _unit(self._view.vector)

    @cached_property
    def _scores(self) -> Scores:
        query = self._query[None]
        return self._verified.scores(query, self._verified.rows.nearest_to(query, _NEIGHBOURS))

    @cached_property
    def _is_unseen(self) -> np.ndarray:
        return np.asarray(np.bincount(self._verified.labels, minlength=len(self._numbers)) == 0)

    def _fitted(self, verified: _Verified, model: str, identity: str) -> weighing.Weights:
        numbers = verified.latest(_MOST_WEIGHED_ON)
        truth, rows = verified.labels[numbers], verified.rows.take(numbers)
        votes = [_votes_of(row, model, identity) for row in rows]
        confirmed = [not row.wrong for row, own in zip(rows, votes, strict=True) if own]
        likeness: Floats | float = 0.0
        shares: Floats | float = 0.0
        if len(rows) == len(numbers) and weighing.is_a_record(confirmed):  # none was just erased
            likeness = verified.rows.vectors(numbers).astype(np.float64) @ self._wording().T
            shares = self._shares(votes)
        count = verified.label_count
        is_unseen = np.bincount(verified.labels, minlength=count) == np.eye(count)[truth]
        by_neighbours = verified.left_out(numbers).by_label
        return weighing.fit(weighing.Signals(by_neighbours, likeness, is_unseen, shares), truth)

    def _shares(self, votes: Sequence[Mapping[str, int]]) -> Floats:
        shares = np.zeros((len(votes), len(self._numbers)))
        for row, own in zip(shares, votes, strict=True):
            for label in own.keys() & self._numbers.keys():
                row[self._numbers[label]] = own[label] / sum(own.values())
        return shares

    def _wording(self) -> Floats:
        """Gives a unit vector for each label with its description."""

        def vectors() -> Floats:
            lines = [self._labels.line(name).replace("_", " ") for name in self._labels.names]
            return np.array(list(map(_unit, self._view.memory.embedding.vectors(lines))))

        return self._fits.get(tuple(self._labels.descriptions.items()), vectors)

    def _fit(self, kind: Hashable, work: Callable[[_Verified], Value]) -> Value:
        """Fits on the oldest rows, up to a count that moves in steps of 3 to 6%.

        So a fit serves many questions, and is the same in every process and after a resume.
        """
        count = len(self._verified.labels)
        count -= count % (1 << max(count.bit_length() - 5, 0))
        rows = hash(self._verified.rows.positions[:count].tobytes())
        key = (kind, tuple(self._labels.descriptions.items()), rows)
        return self._fits.get(key, lambda: work(self._verified.first(count)))


class _Fits:
    """Keeps the fits that were used last."""

    def __init__(self) -> None:
        self._values: OrderedDict[Hashable, Any] = OrderedDict()
        self._lock = threading.RLock()

    def get(self, key: Hashable, work: Callable[[], Value]) -> Value:
        with self._lock:
            value: Value = self._values.pop(key) if key in self._values else work()
            self._values[key] = value
            if len(self._values) > _MOST_FITS_KEPT:
                self._values.popitem(last=False)
            return value


_FITS: weakref.WeakKeyDictionary[Memory, _Fits] = weakref.WeakKeyDictionary()


def _votes_of(row: Experience, model: str, identity: str) -> Mapping[str, int]:
    """Gives this model's own votes. An older row knows its model by name at best."""
    for said in row.evidence:
        is_older = said.identity is None and said.model in (model, UNKNOWN_MODEL)
        if is_older or said.identity == identity:
            return said.votes
    return {}


def _unit(vector: np.ndarray) -> Floats:
    wide = vector.astype(np.float64)
    return np.asarray(wide / np.linalg.norm(wide))
