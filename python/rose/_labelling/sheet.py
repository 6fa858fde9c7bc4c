"""Labels many rows together, so that each gains from all the others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from rose._index import Index
from rose._labelling.known import Known, Neighbour, Said, unit
from rose._labelling.maths.learner import Facts
from rose._labelling.maths.neighbours import NEIGHBOURS, Floats, Neighbours, without_itself
from rose._labelling.maths.tagging import AnyLearner


@dataclass(frozen=True)
class Beliefs:
    facts: Facts
    learner: AnyLearner
    support: Floats
    unreviewed: Floats
    """Each row's probabilities, made without its own review."""
    chances: Floats
    """The same, but for the rows that a person has judged."""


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
        fitted = known.fit(facts, self.near)
        taught = fitted.taught(facts)
        support = fitted.support(facts.vectors, self.near, taught, taught)
        unreviewed = fitted.probabilities(support, facts.evidence, facts.corrected())

        teaches = known.teaches(taught)

        def neighbours_of(row: int) -> list[Neighbour]:
            return [(self._texts[n], said[n].marks, teaches[n]) for n in self.near.numbers[row]]

        is_disputed = (known.chosen(unreviewed) != known.chosen(facts.evidence)).any(axis=1)
        for row in np.flatnonzero(is_disputed & facts.is_asked).tolist():
            text, near = self._texts[row], partial(neighbours_of, row)
            unreviewed[row] = known.guarded(
                text, unreviewed[row], facts.evidence[row], near, fitted
            )

        chances = np.where(facts.is_reviewed[:, None], facts.best_known(), unreviewed)
        for number, own in enumerate(said):
            if own.marks:
                chances[number] = known.without(chances[number], own.marks)
        return Beliefs(facts, fitted, support, unreviewed, chances)
