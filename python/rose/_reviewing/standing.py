"""A labelling task's rows as they stand, with the labels that all evidence and reviews give."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rose._labelling.known import Author, Known, Said
from rose._labelling.known_tags import known_for
from rose._labelling.maths import auditing
from rose._labelling.maths.auditing import Estimate
from rose._labelling.maths.neighbours import Flags, Floats
from rose._labelling.sheet import Beliefs, WholeSheet
from rose._pool.changes import with_label
from rose._pool.experience import Experience
from rose._pool.memory import Memory
from rose._pool.owners import Asker
from rose._tasks.labels import LabelTask

_FEWEST_AUDITED, _MOST_SKIPPED = 5, 0.25
_MOST_ALWAYS_REFITTED = 5000
_FEWEST_FOR_A_REFIT, _GROWTH_FOR_A_REFIT = 20, 0.25


@dataclass(frozen=True)
class Standing:
    """Rows go by their numbers in `rows`."""

    rows: Sequence[Experience]
    known: Known
    sheet: WholeSheet
    beliefs: Beliefs

    @cached_property
    def is_open(self) -> Flags:
        return np.array([not row.verified for row in self.rows], np.bool_)

    @cached_property
    def is_answer(self) -> Flags:
        """Leaves out the examples that were only seeded."""
        return np.array([not _is_seed(row) for row in self.rows], np.bool_)

    @cached_property
    def has_label(self) -> Flags:
        """In the shape (rows, labels)."""
        return self.known.chosen(self.beliefs.chances)

    @cached_property
    def worth(self) -> Floats:
        """What each row's review is likely to fix. A row that was marked wrong goes first."""
        beliefs, is_marked = self.beliefs, [bool(row.wrong) for row in self.rows]
        support = max(beliefs.learner.trust, 0.1) * beliefs.support
        evidence, near = beliefs.facts.evidence, self.sheet.near
        worth = self.known.worth_of_review(beliefs.chances, evidence, support, self.is_open, near)
        return np.where(is_marked, worth + worth.max() + 1, worth)

    @cached_property
    def drawn(self) -> list[int]:
        """The rows of the audit, in the order in which they were drawn."""
        turns = {n: row.queued.turn for n, row in enumerate(self.rows) if row.queued}
        return sorted((n for n, turn in turns.items() if turn), key=turns.__getitem__)

    @cached_property
    def audited(self) -> list[int]:
        return [number for number in self.drawn if self.rows[number].reviews]

    @property
    def skipped(self) -> int:
        """Counts the audit rows that the reviewer has passed over."""
        return self.drawn.index(self.audited[-1]) + 1 - len(self.audited) if self.audited else 0

    def current(self, number: int) -> Experience:
        row, chances = self.rows[number], self.beliefs.chances[number]
        if row.verified:
            return row
        return with_label(row, self.known.answer(chances), self.known.uncertainty(chances))

    def accuracy(self) -> Estimate | None:
        """Estimates the share of the answers that are right. A verified one is taken to be."""
        if not self.is_open.any():
            return (1.0, 1.0, 1.0) if self.is_answer.any() else None
        if len(self.audited) < max(_FEWEST_AUDITED, (self.skipped - 1) / _MOST_SKIPPED):
            return None
        rows, known = [self.rows[number] for number in self.audited], self.known
        forecasts = self.beliefs.unreviewed[self.audited]
        are_right = [
            row.verified and row.answer == known.answer(chances)
            for row, chances in zip(rows, forecasts, strict=True)
        ]
        # A draw says little of the rows that have joined the pool since.
        count = int(self.is_open.sum())
        size = sum(min(1 / (row.queued.chance * count), 1) for row in rows if row.queued)
        confidences = known.confidence(self.beliefs.chances[self.is_open])
        estimate = auditing.accuracy(
            confidences, known.confidence(forecasts), np.array(are_right), size, self.skipped
        )
        return self.of_all(estimate, int((self.is_answer & ~self.is_open).sum()))

    def of_all(self, of_the_open: Estimate, verified: int) -> Estimate:
        """Turns a share of the open rows, and a count of verified ones, into a share of all."""
        counts = verified + self.is_open.sum() * np.array(of_the_open)
        share, low, high = (counts / self.is_answer.sum()).tolist()
        return share, low, high


class Follower:
    """Follows the operator's rows of one task, and reads again only those that have changed."""

    def __init__(
        self,
        memory: Memory,
        task: LabelTask,
        author: Author | None = None,
        task_id: str | None = None,
    ) -> None:
        self.memory, self.task, self._author, self._task_id = memory, task, author, task_id
        self._rows: dict[int, tuple[Experience, Said | None]] = {}
        self._last: tuple[list[str], Known, WholeSheet] | None = None
        self._believed: tuple[Sequence[Said], Beliefs] | None = None

    @property
    def task_id(self) -> str:
        return self.memory.task_id(self.task) if self._task_id is None else self._task_id

    def standing(self, refits: bool = False, tries: int = 3) -> Standing | None:
        """Gives `None` if the task has no rows. With `refits`, even a large sheet is refitted."""
        asker, store = Asker(task=self.task_id), self.memory.store
        if (recipe := store.read(store.recipe)) is None:
            return None
        stored, _ = self.memory.every_row(np.ones(recipe[1], np.float32), asker, self.task)
        positions = stored.positions.tolist()
        fresh = store.experiences_at([p for p in positions if p not in self._rows])
        read = self._rows | {position: (row, None) for position, row in fresh.items()}
        if tries > 1 and not read.keys() >= set(positions):  # a review has just moved a row
            self._rows = read
            return self.standing(refits, tries - 1)
        # By id, so that a row keeps its number when a review moves it in the pool.
        order = sorted((read[p][0].id, n, p) for n, p in enumerate(positions) if p in read)
        if not order:
            return None
        ids, rows = [name for name, _, _ in order], [read[p][0] for _, _, p in order]
        if self._last is None or self._last[0] != ids:
            known = known_for(self.memory, self.task, _author_of(rows, self._author))
            vectors = stored.vectors([number for _, number, _ in order])
            self._last = ids, known, WholeSheet(known, [row.line for row in rows], vectors)
            read = {position: (row, None) for position, (row, _) in read.items()}
            self._believed = None
        _, known, sheet = self._last
        said = [read[p][1] or known.said_of(read[p][0]) for _, _, p in order]
        self._rows = {p: (row, own) for (_, _, p), row, own in zip(order, rows, said, strict=True)}
        beliefs = (None if refits else self._without_refit(sheet, said)) or sheet.beliefs(said)
        self._believed = said, beliefs
        return Standing(rows, known, sheet, beliefs)

    def _without_refit(self, sheet: WholeSheet, said: Sequence[Said]) -> Beliefs | None:
        """On a large sheet, a few more reviews are worth only their neighbourhoods' time."""
        if self._believed is None or len(said) <= _MOST_ALWAYS_REFITTED:
            return None
        earlier, beliefs = self._believed
        pairs = enumerate(zip(earlier, said, strict=True))
        changed = [row for row, (old, new) in pairs if old is not new and old != new]
        fitted = int(beliefs.fitted_facts.is_reviewed.sum())
        since = int(beliefs.facts.is_reviewed.sum()) - fitted + len(changed)
        if since >= max(_FEWEST_FOR_A_REFIT, _GROWTH_FOR_A_REFIT * fitted):
            return None
        return sheet.after_reviews(beliefs, said, np.array(changed)) if changed else beliefs


def _author_of(rows: Sequence[Experience], wanted: Author | None) -> Author:
    """Gives the wanted model if it has answered any row, or else the one that answered most."""
    authors = Counter(Author(said.model, said.identity) for row in rows for said in row.evidence)
    if wanted and (wanted in authors or not authors):
        return wanted
    return authors.most_common(1)[0][0] if authors else Author("", None)


def _is_seed(row: Experience) -> bool:
    return row.verified and not row.evidence and not any(review.judged for review in row.reviews)
