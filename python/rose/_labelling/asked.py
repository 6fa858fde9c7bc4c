"""Puts one question to the engine."""

from __future__ import annotations

from functools import cached_property
from itertools import compress

import numpy as np

from rose._labelling.engine import Engine, Estimates, Fit, Support, Texts
from rose._labelling.maths.facts import BY_STRONG_MODEL
from rose._labelling.maths.neighbours import NEIGHBOURS, Floats, Neighbours, Numbers, unit
from rose._pool.experience import Evidence
from rose._pool.memory import TaskRows, View


class Asked:
    """Reads nothing from the pool until it must."""

    def __init__(self, view: View, engine: Engine) -> None:
        self.view, self._engine = view, engine

    @cached_property
    def fit(self) -> Fit:
        return self._engine.fit(self._engine.rows(self._found), asker=self.view.asker.owner)

    @cached_property
    def without_model(self) -> tuple[Texts, Estimates]:
        texts = self._texts(None)
        return texts, self.fit.estimate(texts, self._support)

    def estimate(self, evidence: Evidence) -> Estimates:
        return self.fit.estimate(self._texts(evidence), self._support)

    def likeliest(self) -> Numbers:
        """Takes by turns the labels with most support, and those with the nearest names."""
        (support, _), (_, vectors, _) = self._support, self._place
        by_support = np.argsort(-support[0], kind="stable")
        by_name = self._engine.by_name(vectors[0])
        return np.array([*dict.fromkeys(np.column_stack([by_support, by_name]).ravel().tolist())])

    def plausible(self) -> set[str]:
        return set(compress(self._engine.scheme.names, self.fit.plausible(*self.without_model)[0]))

    @cached_property
    def _support(self) -> Support:
        return self.fit.support(self._texts(None))

    @cached_property
    def _found(self) -> TaskRows:
        view = self.view
        return view.memory.task_rows(view.asker, view.task, view.own_keys, len(view.vector))

    @cached_property
    def _place(self) -> tuple[int, Floats, Neighbours]:
        """Its number among the task's rows, its vector, and its nearest other rows."""
        stored, own = self._found.stored, self._found.numbers[self._found.numbers >= 0]
        vectors = stored.vectors(own[:1]) if len(own) else unit(self.view.vector)[None]
        nearest = stored.nearest_to(vectors, NEIGHBOURS + len(own)).ravel()
        nearest = nearest[~np.isin(nearest, own)][:NEIGHBOURS]
        near = Neighbours.of(vectors, stored.vectors(nearest), np.arange(len(nearest))[None])
        return int(own[0]) if len(own) else -1, vectors, Neighbours(nearest[None], near.distances)

    def _texts(self, evidence: Evidence | None) -> Texts:
        (number, vectors, near), scheme = self._place, self._engine.scheme
        shares, marks = scheme.shares_of(evidence) if evidence else {}, [self.view.barred]
        strong = evidence.strong.answer if evidence and evidence.strong else None
        answers, reasons = [None if strong in marks[0] else strong], np.array([BY_STRONG_MODEL])
        facts = scheme.facts(vectors, scheme.tabulated(shares)[None], answers, marks, reasons)
        judged = filter(None, (row.partly_judged(scheme.task) for row in self.view.own_rows))
        return Texts(np.array([number]), facts, near, answers, marks, [next(judged, None)])
