"""Classifies with no language model, from the same embeddings and the same revealed labels."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]
Guess = tuple[str, float]

# Of a few values, these did best on Banking77 and CLINC150, apart from the reported messages.
_NEIGHBOURS, _SHARPNESS, _INVERSE_PENALTY = 10, 10, 1000
_GROWTH_BETWEEN_FITS = 1.01
VERSION = 2


@dataclass
class _TrainingSet:
    vectors: list[Vector] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)


class _NearestNeighbours(_TrainingSet):
    def guess(self, vector: Vector) -> Guess:
        cosines, votes = np.array(self.vectors) @ vector, Counter[str]()
        for row in np.argsort(-cosines, kind="stable")[:_NEIGHBOURS]:
            votes[self.labels[row]] += np.exp(_SHARPNESS * float(cosines[row]))
        ((label, weight),) = votes.most_common(1)
        return label, weight / sum(votes.values())


class _LogisticRegression(_TrainingSet):
    _fitted_on = 0
    _model: Any = None

    def guess(self, vector: Vector) -> Guess:
        from sklearn.linear_model import LogisticRegression

        if len(classes := set(self.labels)) == 1:
            return self.labels[0], 1.0
        if len(self.labels) >= _GROWTH_BETWEEN_FITS * self._fitted_on:
            if self._model is None or len(self._model.classes_) != len(classes):
                self._model = LogisticRegression(C=_INVERSE_PENALTY, warm_start=True)
            with warnings.catch_warnings():  # that there are many classes for so few rows
                warnings.simplefilter("ignore")
                self._model.fit(np.array(self.vectors), self.labels)
            self._fitted_on = len(self.labels)
        chances = self._model.predict_proba(vector[None])[0]
        return str(self._model.classes_[chances.argmax()]), float(chances.max())


CLASSIFIERS: dict[str, Callable[[], Any]] = {
    "nearest neighbours": _NearestNeighbours,
    "logistic regression": _LogisticRegression,
}


def guesses(
    name: str, taught: Sequence[tuple[Vector, str]], stream: Sequence[tuple[Vector, str | None]]
) -> Iterator[Guess | None]:
    """Yields a guess for each vector of the stream, before its label is revealed."""
    classifier = CLASSIFIERS[name]()
    for step, (vector, label) in enumerate([*taught, *stream]):
        unit = vector / np.linalg.norm(vector)
        if step >= len(taught):
            yield classifier.guess(unit) if classifier.labels else None
        if label is not None:
            classifier.vectors.append(unit)
            classifier.labels.append(label)
