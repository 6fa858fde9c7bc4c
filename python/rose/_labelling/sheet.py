"""Labels many rows together, so that each gains from all the others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rose._index import Index
from rose._labelling.known import Known, Said, unit
from rose._labelling.maths import learner
from rose._labelling.maths.learner import Facts, Learner
from rose._labelling.maths.neighbours import (
    NEIGHBOURS,
    Floats,
    Neighbours,
    Numbers,
    without_itself,
)


@dataclass(frozen=True)
class Beliefs:
    facts: Facts
    learner: Learner
    support: Floats
    unreviewed: Floats
    """Each row's probabilities, made without its own review."""
    chances: Floats
    """The same, but for the rows that a person has judged."""

    @property
    def labels(self) -> Numbers:
        return np.asarray(self.chances.argmax(axis=1))


class WholeSheet:
    """Finds each text's neighbours once, and decides the labels as often as more is known."""

    def __init__(self, known: Known, texts: Sequence[str], vectors: Floats) -> None:
        self._known, self._texts, self.vectors = known, texts, unit(vectors)
        index, count = Index(self.vectors.shape[1]), len(texts)
        index.add(self.vectors, np.zeros(count), np.zeros(count))
        nearest = without_itself(index.nearest(self.vectors, NEIGHBOURS + 1), np.arange(count))
        self.near = Neighbours.of(self.vectors, self.vectors, nearest)

    def beliefs(self, said: Sequence[Said]) -> Beliefs:
        known = self._known
        facts = known.facts(self.vectors, said)
        fitted = learner.fit(facts, self.near, known.names(), known.is_way_out)
        taught = fitted.taught(facts)
        support = fitted.support(facts.vectors, self.near, taught, taught)
        unreviewed = fitted.probabilities(support, facts.evidence, facts.corrected())

        best, taught_labels = unreviewed.argmax(axis=1), taught.argmax(axis=1)
        overruled = facts.evidence[np.arange(len(facts)), best] < facts.evidence.max(axis=1)
        for row in np.flatnonzero(overruled).tolist():
            others = self.near.numbers[row].tolist()
            near = [(self._texts[n], said[n].marks, taught_labels[n]) for n in others]
            if known.is_blind_spot(self._texts[row], best[row], near, fitted.model_error):
                unreviewed[row] = fitted.model_alone(facts.evidence[row, None])[0]

        chances = np.where(facts.is_reviewed[:, None], facts.best_known(), unreviewed)
        for number, own in enumerate(said):
            if own.marks:
                chances[number] = known.without(chances[number], own.marks)
        return Beliefs(facts, fitted, support, unreviewed, chances)
