"""The memory's view of one question."""

from __future__ import annotations

import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from rose._answers.label import Labels
from rose._pool.candidates import Candidates
from rose._pool.experience import VERIFIED_RANK
from rose._pool.pool import Pool
from rose._reasoning.memory import skipping, weighing
from rose._reasoning.memory.neighbours import Floats, Scores, Verified

Value = TypeVar("Value")

_FEWEST_VERIFIED = 10
_MOST_FITS_KEPT = 256
_FITS: weakref.WeakKeyDictionary[Pool, _Fits] = weakref.WeakKeyDictionary()


class _Fits:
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


class Opinion:
    def __init__(
        self, pool: Pool, candidates: Candidates, labels: Labels, barred: frozenset[str]
    ) -> None:
        self._pool, self._labels, self._fits = pool, labels, _FITS.setdefault(pool, _Fits())
        self._is_allowed = np.array([name not in barred for name in labels.names])
        numbers = {name: number for number, name in enumerate(labels.names)}
        own = candidates.labels(lambda text: numbers.get(labels.named(text) or "", -1))
        self.candidates = candidates.where(own >= 0)
        """Those whose label is still in the set."""
        is_verified = self.candidates.uncertainties == VERIFIED_RANK
        self._verified = Verified(
            self.candidates.where(is_verified), own[own >= 0][is_verified], len(numbers)
        )

    def decides(self, accuracy: float) -> tuple[str, float] | None:
        """A label and how often such a one is right, if the neighbours are enough."""
        if len(self._verified.labels) < _FEWEST_VERIFIED:
            return None
        threshold = self._fit(accuracy, lambda rows: skipping.calibrated(rows, accuracy))
        best = int(self._scores.by_label.argmax())
        chance = threshold.accuracy(self._scores) if threshold else None
        if chance is None or not self._is_allowed[best]:
            return None
        # A new label has no verified row, so no calibration has seen what belongs under it.
        is_seen = np.bincount(self._verified.labels, minlength=len(self._is_allowed)) > 0
        if not (is_seen.all() or is_seen[(self._wording() @ self._query).argmax()]):
            return None
        return self._labels.names[best], chance

    def weighed_with(self, votes: Mapping[str, int]) -> Floats | None:
        """Each label's chance, or `None` while too few rows are verified."""
        if len(self._verified.labels) < _FEWEST_VERIFIED or not self._is_allowed.any():
            return None
        weights = self._fit("weights", lambda v: weighing.fitted(v, self._labels, self._wording))
        shares = weighing.shares_of([votes], self._labels)
        chances = weights.chances(self._query, self._verified, self._scores.by_label, shares)
        chances = (chances + 1e-300) * self._is_allowed
        return np.asarray(chances / chances.sum())

    def likeliest(self, question: str, count: int) -> list[str]:
        """By turns, those that the neighbours have and those whose wording is nearest."""
        query = self._query if len(self.candidates.query) > 1 else self._pool.embed(question)
        ranked = np.argsort(-(self._wording() @ query), kind="stable").tolist()
        if len(self._verified.labels):
            scores = self._scores.by_label[0]
            had = np.argsort(-scores, kind="stable")[: (scores > 0).sum()].tolist()
            ranked = [number for pair in zip(had, ranked, strict=False) for number in pair] + ranked
        return [self._labels.names[number] for number in dict.fromkeys(ranked)][:count]

    @cached_property
    def _query(self) -> Floats:
        return _unit(self.candidates.query)

    @cached_property
    def _scores(self) -> Scores:
        return self._verified.scores(self._query)

    def _wording(self) -> Floats:
        def vectors() -> Floats:
            lines = [self._labels.line(name).replace("_", " ") for name in self._labels.names]
            return np.array(list(map(_unit, self._pool.embed_many(lines))))

        return self._fits.get(tuple(self._labels.descriptions.items()), vectors)

    def _fit(self, kind: Hashable, work: Callable[[Verified], Value]) -> Value:
        """On the oldest rows, up to a count that moves in steps of 3 to 6%.

        So a fit serves many questions, and is the same in every process and after a resume.
        """
        count = len(self._verified.labels)
        count -= count % (1 << max(count.bit_length() - 5, 0))
        rows = hash(self._verified.rows.positions[:count].tobytes())
        key = (kind, tuple(self._labels.descriptions.items()), rows)
        return self._fits.get(key, lambda: work(self._verified.first(count)))


def _unit(vector: np.ndarray) -> Floats:
    wide = vector.astype(np.float64)
    return np.asarray(wide / np.linalg.norm(wide))
