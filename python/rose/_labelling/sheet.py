"""Labels many rows together, so that each gains from all the others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rose._labelling.graph import neighbours_among
from rose._labelling.known import Known, Neighbour, Said, unit
from rose._labelling.maths.learner import Facts, support_of_all, taught_by_all
from rose._labelling.maths.neighbours import Floats, Numbers
from rose._labelling.maths.pages import by_pages
from rose._labelling.maths.tagging import AnyLearner


@dataclass(frozen=True)
class Beliefs:
    facts: Facts
    learner: AnyLearner
    fitted_facts: Facts
    """What was known when the learner was fitted."""
    taught: Floats
    support: Floats
    unreviewed: Floats
    """Each row's probabilities, made without its own review."""
    chances: Floats
    """The same, but for the rows that a person has judged."""


class WholeSheet:
    """Finds each text's neighbours once, and decides the labels as often as more is known."""

    def __init__(self, known: Known, texts: Sequence[str], vectors: Floats) -> None:
        is_unit = np.allclose(np.einsum("nd,nd->n", vectors, vectors), 1)
        self.vectors = vectors if is_unit else by_pages(len(texts), lambda p: unit(vectors[p]))
        self._known, self._texts, self.near = known, texts, neighbours_among(self.vectors)

    def forecast(self, said: Sequence[Said]) -> tuple[Facts, Floats]:
        """Gives probabilities that hold only for the rows which no model or person has judged."""
        facts, fitted, _, support = self._fitted(said)
        chances = by_pages(len(said), lambda p: fitted.probabilities(support[p], facts.evidence[p]))
        return facts, self._without_marks(chances, np.arange(len(said)), said)

    def beliefs(self, said: Sequence[Said]) -> Beliefs:
        (facts, fitted, taught, support), numbers = self._fitted(said), np.arange(len(said))
        beliefs = Beliefs(facts, fitted, facts, taught, support, support, support)
        unreviewed = by_pages(len(said), lambda p: self._unreviewed(beliefs, numbers[p], said))
        beliefs = replace(beliefs, unreviewed=unreviewed)
        chances = by_pages(len(said), lambda p: self._chances(beliefs, numbers[p], said))
        return replace(beliefs, chances=chances)

    def after_reviews(self, old: Beliefs, said: Sequence[Said], reviewed: Numbers) -> Beliefs:
        """Decides again only those rows and the ones that they are neighbours of, with no refit."""
        fresh = self._known.facts(self.vectors[reviewed], [said[row] for row in reviewed])
        facts = replace(
            old.facts,
            evidence=_with_rows(old.facts.evidence, reviewed, fresh.evidence),
            reviewed=_with_rows(old.facts.reviewed, reviewed, fresh.reviewed),
        )
        taught = _with_rows(old.taught, reviewed, old.learner.taught(fresh))
        rows = np.union1d(
            reviewed, np.flatnonzero(np.isin(self.near.numbers, reviewed).any(axis=1))
        )
        own = old.learner.taught(old.fitted_facts.take(rows))
        support = old.learner.support(self.vectors[rows], self.near.take(rows), taught, own)
        new = replace(
            old, facts=facts, taught=taught, support=_with_rows(old.support, rows, support)
        )
        unreviewed = self._unreviewed(new, rows, said)
        new = replace(new, unreviewed=_with_rows(old.unreviewed, rows, unreviewed))
        return replace(new, chances=_with_rows(old.chances, rows, self._chances(new, rows, said)))

    def _fitted(self, said: Sequence[Said]) -> tuple[Facts, AnyLearner, Floats, Floats]:
        facts = self._known.facts(self.vectors, said)
        fitted = self._known.fit(facts, self.near)
        taught = taught_by_all(fitted, facts)
        return facts, fitted, taught, support_of_all(fitted, facts, self.near, taught)

    def _unreviewed(self, beliefs: Beliefs, rows: Numbers, said: Sequence[Said]) -> Floats:
        known, fitted, evidence = self._known, beliefs.learner, beliefs.facts.evidence[rows]
        own_correction = beliefs.fitted_facts.take(rows).corrected()
        chances = fitted.probabilities(beliefs.support[rows], evidence, own_correction)

        def neighbours_of(row: int) -> list[Neighbour]:
            near = self.near.numbers[row]
            pairs = zip(near.tolist(), known.teaches(beliefs.taught[near]), strict=True)
            return [(self._texts[other], said[other].marks, taught) for other, taught in pairs]

        is_disputed = (known.chosen(chances) != known.chosen(evidence)).any(axis=1)
        for place in np.flatnonzero(is_disputed & evidence.any(axis=1)).tolist():
            text, near = self._texts[rows[place]], partial(neighbours_of, rows[place])
            chances[place] = known.guarded(text, chances[place], evidence[place], near, fitted)
        return chances

    def _chances(self, beliefs: Beliefs, rows: Numbers, said: Sequence[Said]) -> Floats:
        facts = beliefs.facts.take(rows)
        chances = np.where(facts.is_reviewed[:, None], facts.best_known(), beliefs.unreviewed[rows])
        return self._without_marks(chances, rows, said)

    def _without_marks(self, chances: Floats, rows: Numbers, said: Sequence[Said]) -> Floats:
        for place, row in enumerate(rows.tolist()):
            if marks := said[row].marks:
                chances[place] = self._known.without(chances[place], marks)
        return chances


def _with_rows(values: np.ndarray, rows: Numbers, new: np.ndarray) -> np.ndarray:
    """Makes a copy, as another thread may be reading the old beliefs."""
    changed = values.copy()
    changed[rows] = new
    return changed
