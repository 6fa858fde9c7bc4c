"""Reads what the pool knows of a task with tags, and turns probabilities into sets of them."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import cast

import numpy as np
from scipy.special import entr

from rose._answers.tags import canonical_tags, tags_in
from rose._labelling.known import Author, Known, Neighbour, Said
from rose._labelling.maths import tagging
from rose._labelling.maths.learner import Facts
from rose._labelling.maths.neighbours import Flags, Floats, Neighbours
from rose._labelling.maths.tagging import AnyLearner, TagFacts
from rose._pool.experience import Evidence
from rose._pool.memory import Memory
from rose._tasks.labels import LabelTask

# Above 0, so that a row with no tag still counts as asked.
_LEAST_SHARE = 1e-6
_MOST_IN_DOUBT = 8


def known_for(memory: Memory, task: LabelTask, author: Author) -> Known:
    return (Known if task.has_one_label else KnownTags)(memory, task, author)


class KnownTags(Known):
    """Each label has a probability of its own, and a row has those that are over a half."""

    def shares_of(self, evidence: Evidence, barred: Collection[str]) -> dict[str, float]:
        """A mark is against a whole set, so it rules out no single tag."""
        return dict(evidence.probabilities or self.shares_in(evidence.votes))

    def shares_in(self, votes: Mapping[str, int]) -> dict[str, float]:
        shares = dict.fromkeys(self.labels.names if votes else (), 0.0)
        for answer, count in votes.items():
            for tag in tags_in(answer):
                shares[tag] = shares.get(tag, 0) + count / sum(votes.values())
        return shares

    def facts(self, vectors: Floats, said: Sequence[Said]) -> Facts:
        is_asked = np.array([bool(own.shares) for own in said], np.bool_)[:, None]
        evidence = np.clip(self._tabulated(said), _LEAST_SHARE, 1) * is_asked
        reviewed = np.full(evidence.shape, -1, np.intp)
        for row, own in zip(reviewed, said, strict=True):
            if own.verified and self.has(own.verified):
                row[:] = 0
                row[list(map(self.number_of, tags_in(own.verified)))] = 1
        return TagFacts(vectors, evidence, reviewed)

    def unaided(self, shares: Mapping[str, float], paths: int) -> Floats:
        return np.asarray(self._tabulated([Said(shares=shares)])[0].clip(0, 1))

    def fit(self, facts: Facts, near: Neighbours) -> AnyLearner:
        return tagging.fit(cast(TagFacts, facts), near, self.names())

    def chosen(self, chances: Floats) -> Flags:
        return np.asarray(chances > 0.5)

    def teaches(self, taught: Floats) -> Flags:
        return np.asarray(taught > 0)

    def answer(self, chances: Floats) -> str:
        return canonical_tags(itertools.compress(self.labels.names, self.chosen(chances)))

    def answers(self, chances: Floats) -> Iterator[str]:
        return map(self.answer, _variations(chances))

    def confidence(self, chances: Floats) -> Floats:
        """Gives the chance that every tag is right, as if they were independent."""
        return np.asarray(np.maximum(chances, 1 - chances).prod(axis=-1))

    def uncertainty(self, chances: Floats) -> float:
        return round(float((entr(chances) + entr(1 - chances)).sum()), 4)

    def doubt(self, chances: Floats) -> Floats:
        """Gives the expected number of wrong tags."""
        return np.asarray(np.minimum(chances, 1 - chances).sum(axis=-1))

    def reported(self, chances: Floats) -> list[int]:
        return list(np.argsort(-chances, kind="stable").tolist())

    def worth_of_review(
        self, chances: Floats, evidence: Floats, support: Floats, is_open: Flags, near: Neighbours
    ) -> Floats:
        return np.asarray(self.doubt(chances) * is_open)

    def without(self, chances: Floats, barred: Collection[str]) -> Floats:
        """Reverses the most doubtful tags, until they are no set that a person has marked wrong."""
        return next(
            (own for own in _variations(chances) if self.answer(own) not in barred), chances
        )

    def guarded(
        self,
        text: str,
        chances: Floats,
        evidence: Floats,
        near: Callable[[], Sequence[Neighbour]],
        fitted: AnyLearner,
    ) -> Floats:
        has_tag = self.chosen(chances)
        overruled = np.flatnonzero(has_tag != self.chosen(evidence)).tolist()
        if not (overruled and evidence.any()):
            return chances
        guarded, neighbours, alone = chances.copy(), near(), fitted.model_alone(evidence[None])[0]
        for tag in overruled:
            agreeing = [(line, (), taught == has_tag) for line, _, taught in neighbours]
            if self.is_blind_spot(text, tag, agreeing, fitted.model_error):
                guarded[tag] = alone[tag]
        return guarded


def _variations(chances: Floats) -> Iterator[Floats]:
    """Yields the probabilities as they are, then with one doubtful tag reversed, then with two."""
    doubtful = np.argsort(np.abs(chances - 0.5), kind="stable")[:_MOST_IN_DOUBT].tolist()
    for count in range(len(doubtful) + 1):
        for tags in map(list, itertools.combinations(doubtful, count)):
            varied = chances.copy()
            varied[tags] = np.where(chances[tags] > 0.5, 0.49, 0.51)
            yield varied
