"""The one way from a pool's facts to labels. A sheet, `ask`, review and the report all take it.

    rows = engine.rows(memory.task_rows(asker, task))
    engine.fit(rows).estimate(texts).chances

What it gives depends only on the rows, so it is the same in every process and after a resume.
"""

from __future__ import annotations

import functools
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from rose._deciding.origin import Origin
from rose._labelling.graph import neighbours_among
from rose._labelling.maths.facts import BY_STRONG_MODEL, Facts
from rose._labelling.maths.neighbours import Flags, Floats, Neighbours, Numbers, unit
from rose._labelling.maths.pages import by_pages, pages, side_by_side
from rose._labelling.schemes import AnyLearner, OneLabel, scheme_of
from rose._labelling.table import Keys, Table
from rose._pool.experience import VERIFIED_RANK, Evidence
from rose._pool.memory import Memory, TaskRows
from rose._pool.migrations import completed_origin
from rose._pool.owners import OPERATOR
from rose._tasks.labels import LabelTask

Value = TypeVar("Value")
Support = tuple[Floats, NDArray[np.int16]]  # as `Estimates` has `support` and `taught`

_MOST_FITTED, _MOST_REVIEWS_FITTED, _ROWS_A_REVIEW = 4000, 4000, 2000
_MOST_ENGINES_KEPT, _MOST_FITS_KEPT, _SPARE_ROWS = 32, 16, 10_000
_MOST_PLAUSIBLE = 4
ALL = slice(None)


@dataclass(frozen=True)
class Rows:
    """A task's rows, numbered from 0. Each is read from the pool only when it is needed."""

    scheme: OneLabel
    table: Table
    keys: Keys
    arrivals: Keys
    is_verified: Flags
    vectors: Callable[[Any], Floats]
    """Gives those of some rows, of unit length."""
    settled: float
    """All that was stored up to this position is fitted on. What came later joins in steps."""

    def __len__(self) -> int:
        return len(self.keys)

    def column(self, name: str, numbers: Numbers | slice = ALL) -> np.ndarray:
        return self.table.column(name, self.table.places(self.keys[numbers]))

    def facts(self, numbers: Numbers | slice, with_review: Flags | None = None) -> Facts:
        """A stronger model's answer teaches as a review does, where there is none."""
        places = self.table.places(self.keys[numbers])
        column = partial(self.table.column, places=places)
        verified, strong = column("verified"), column("strong")
        is_verified = verified.astype(bool) & (True if with_review is None else with_review)
        reasons = np.where(strong.astype(bool) & ~is_verified, BY_STRONG_MODEL, column("reason"))
        reviewed, marks = np.where(is_verified, verified, strong).tolist(), column("marks").tolist()
        shares = self.table.shares(places)
        facts = self.scheme.facts(self.vectors(numbers), shares, reviewed, marks, reasons)
        partly = column("partly")
        for row in np.flatnonzero(partly.astype(bool) & is_verified):
            facts.reviewed[row, [name not in partly[row] for name in self.scheme.names]] = -1
        return facts

    def texts(self, numbers: Numbers | slice, near: Neighbours) -> Texts:
        columns = (self.column(name, numbers).tolist() for name in ("strong", "marks", "partly"))
        return Texts(np.arange(len(self))[numbers], self.facts(numbers), near, *columns)

    @cached_property
    def sample(self) -> tuple[Numbers, Flags]:
        """Gives the rows to fit on, oldest first, and marks every row whose review counts there.

        New rows and new reviews join in steps of 3 to 6%, so that one fit serves many questions.
        """
        by_age = np.argsort(self.arrivals, kind="stable")
        count = max(_stepped(len(self)), int((self.arrivals <= self.settled).sum()))
        last = max(self.settled, self.arrivals[by_age[count - 1]] if count else 0)
        reviews = np.flatnonzero(self.is_verified)
        reviews = reviews[np.argsort(self.keys[reviews])]
        joined = _stepped(len(reviews), len(self) // _ROWS_A_REVIEW + 1)
        reviews = reviews[: max(joined, int((self.keys[reviews] <= last).sum()))]
        has_review, is_taken = np.zeros((2, len(self)), np.bool_)
        has_review[reviews] = True
        is_taken[by_age[_spread(count)]] = is_taken[reviews[-_MOST_REVIEWS_FITTED:]] = True
        return by_age[is_taken[by_age]], has_review

    @cached_property
    def places_in_sample(self) -> Numbers:
        """Has -1 for a row that is not fitted on, and one more -1 for a text that is new."""
        places = np.full(len(self) + 1, -1)
        places[self.sample[0]] = np.arange(len(self.sample[0]))
        return places


@dataclass(frozen=True)
class Texts:
    """Some texts to label."""

    numbers: Numbers
    """Among the task's rows, or -1 for a text that is new."""
    facts: Facts
    near: Neighbours
    strong: Sequence[str | None]
    """A stronger model's answers."""
    marks: Sequence[Collection[str]]
    partly: Sequence[Mapping[str, bool] | None]
    """A person's word on each tag, where others have been added since."""


@dataclass(frozen=True)
class Estimates:
    """Each array has a row for each text. The first three have a column for each label."""

    support: Floats
    """What the memory alone makes of each label."""
    unreviewed: Floats
    """The probabilities, made without the text's own review."""
    chances: Floats
    """The same, but for the texts that a person has judged."""
    doubt: Floats
    """The one ranking, for a budget, a second opinion and review. It is 0 for a verified text."""
    is_disputed: Flags
    """Whether the memory would have given another answer, had the model's not stood."""
    taught: NDArray[np.int16]
    """The label that each of a text's neighbours teaches most."""


@dataclass(frozen=True)
class _Fitted:
    learner: AnyLearner
    taught: Floats
    """By each fitted row, and then zeros for any other row."""
    notes: dict[Hashable, Any]
    """What others have worked out from this fit, to be kept as long as it is."""


@dataclass(frozen=True)
class Fit(_Fitted):
    engine: Engine
    rows: Rows

    def support(self, texts: Texts) -> Support:
        """Takes each text's own part out of the fit, so that none is judged by its own word."""
        signals, vectors = self.learner.signals, texts.facts.vectors
        others, near = texts.near.renumbered(len(self.rows))
        taught = by_pages(len(others), lambda page: signals.taught(self.rows.facts(others[page])))
        places = self.rows.places_in_sample[texts.numbers]
        support = np.empty(texts.facts.evidence.shape, np.float32)

        def fill(page: slice) -> None:
            own = self.taught[places[page]]
            support[page] = signals.support(vectors[page], near.take(page), taught, own)

        side_by_side(fill, pages(len(support)))
        return support, taught.argmax(axis=1).astype(np.int16)[near.numbers]

    def estimate(self, texts: Texts, known: Support | None = None) -> Estimates:
        """Their support may be `known`, since the model's evidence is no part of it."""
        learner, facts, scheme = self.learner, texts.facts, self.rows.scheme
        support, taught = known or self.support(texts)
        places, unreviewed = self.rows.places_in_sample[texts.numbers], np.empty_like(support)
        doubt, is_disputed = np.empty(len(facts)), np.empty(len(facts), np.bool_)

        def fill(page: slice) -> None:
            chances, free = learner.probabilities(facts.take(page), support[page], places[page])
            unreviewed[page], doubt[page] = chances, scheme.doubt(chances, free)
            is_disputed[page] = (scheme.chosen(chances) != scheme.chosen(free)).any(axis=1)

        side_by_side(fill, pages(len(facts)))
        for number, answer in enumerate(texts.strong):
            if answer and scheme.has(answer):
                unreviewed[number] = scheme.with_answer(unreviewed[number], answer)
                doubt[number] = scheme.doubt(unreviewed[number], unreviewed[number])

        chances = unreviewed.copy()
        is_verified = facts.is_reviewed & (facts.reasons != BY_STRONG_MODEL)
        chances[is_verified] = facts.take(np.flatnonzero(is_verified)).best_known()
        for number, (marks, judged) in enumerate(zip(texts.marks, texts.partly, strict=True)):
            if judged:
                pairs = zip(scheme.names, unreviewed[number], strict=True)
                chances[number] = [judged.get(name, chance) for name, chance in pairs]
            if marks:
                chances[number], is_disputed[number] = scheme.without(chances[number], marks), False
        doubt, is_disputed = doubt * ~is_verified, is_disputed & ~facts.is_reviewed
        return Estimates(support, unreviewed, chances, doubt, is_disputed, taught)

    def plausible(self, texts: Texts, estimates: Estimates) -> Flags:
        """Marks the labels that could fit each text. Where the names say little, any could."""
        is_plausible = np.full(estimates.support.shape, self.learner.signals.names_trust < 0.5)
        count = min(max(len(self.rows.scheme.names) // 4, 2), _MOST_PLAUSIBLE)
        by_rows = estimates.taught[:, :_MOST_PLAUSIBLE]
        for labels in self.engine.by_name(texts.facts.vectors)[:, :count], by_rows:
            np.put_along_axis(is_plausible, labels, True, axis=1)
        return is_plausible


class Engine:
    """Serves one task and one origin. Evidence of another origin is no part of it."""

    def __init__(self, memory: Memory, task: LabelTask, task_id: str, origin: Origin) -> None:
        self._store, self._name_vectors = memory.store, memory.name_vectors
        self.scheme, self._task_id = scheme_of(task), task_id
        self._has_opened = not origin.settings
        record = memory.task_record(task_id)
        self._first_opened = record.older_settings if record else {}
        own = astuple(origin)
        self.origin = Origin(*completed_origin(own, own, self._first_opened))
        self.table = self._new_table()
        # A fit lasts while it is some asker's latest.
        self._fits = weakref.WeakValueDictionary[int, _Fitted]()
        self._latest_fits = _Latest(_MOST_FITS_KEPT)

    @classmethod
    def of(
        cls, memory: Memory, task: LabelTask, task_id: str, origin: Origin, may_write: bool = False
    ) -> Engine:
        engines = _ENGINES.setdefault(memory, _Latest(_MOST_ENGINES_KEPT))
        labels = task.answer_type, task.label_set.digest, task.label_set.names, task.ways_out
        key = task_id, origin, labels
        engine = engines.renewed(key, lambda known: known or cls(memory, task, task_id, origin))
        if may_write and not engine._has_opened:
            engine._note_opening(memory)
        return engine

    def serves(self, evidence: Evidence) -> bool:
        return self.table.origin_of(evidence) == self.origin

    def rows(self, found: TaskRows, order: Numbers | None = None) -> Rows:
        """Numbers the rows as `order` has them, or else as they were found."""
        stored = found.stored
        if len(self.table) > 3 * len(stored) + _SPARE_ROWS:  # most of it has changed since
            self.table = self._new_table()
        taken = ALL if order is None else order
        keys, arrivals = stored.positions[taken], stored.arrivals[taken]
        is_verified = stored.uncertainties[taken] == VERIFIED_RANK

        def vectors(numbers: Any) -> Floats:
            return stored.vectors(numbers if order is None else order[numbers])

        return Rows(self.scheme, self.table, keys, arrivals, is_verified, vectors, found.settled)

    def fit(self, rows: Rows, near: Neighbours | None = None, asker: str = OPERATOR) -> Fit:
        """`near` spares the search for every row's neighbours, if it would be needed."""
        sample, has_review = rows.sample

        def fitted() -> _Fitted:
            facts = rows.facts(sample, has_review[sample])
            if near is not None and len(sample) == len(rows) == len(near.numbers):
                among = Neighbours(np.argsort(sample)[near.numbers], near.distances).take(sample)
            else:
                among = neighbours_among(facts.vectors)
            learner = self.scheme.fit(facts, among, self.names)
            taught = np.vstack([learner.signals.taught(facts), np.zeros(len(self.names))])
            return self._fits.setdefault(key, _Fitted(learner, taught.astype(np.float32), {}))

        # A row that only moved, or whose label was only decided again, has not changed.
        places = rows.table.places(rows.keys[sample])
        reviews = tuple(rows.table.column("verified", places[has_review[sample]]))
        parts = rows.arrivals[sample], rows.table.column("stamp", places), has_review[sample]
        key = hash((*(part.tobytes() for part in parts), reviews))
        own = self._latest_fits.renewed(asker, lambda _: self._fits.get(key) or fitted())
        return Fit(own.learner, own.taught, own.notes, self, rows)

    @cached_property
    def names(self) -> Floats:
        """A unit vector for each label with its description."""
        return unit(self._name_vectors.of(self.scheme.task.label_set))

    def by_name(self, vectors: Floats) -> Numbers:
        """Numbers the labels for each vector, the one whose name is nearest first."""
        return np.argsort(-(vectors @ self.names.T), axis=-1, kind="stable")

    def _new_table(self) -> Table:
        return Table(self._store, self.scheme, self.origin, self._first_opened)

    def _note_opening(self, memory: Memory) -> None:
        """Evidence that does not record its settings counts as made with the first that open it."""
        origin, record = self.origin, memory.task_record(self._task_id)
        if record and origin.model not in record.older_settings:
            labels = self.scheme.task.label_set
            first = {origin.model: f"{origin.settings}:{origin.wording}:{labels.digest}"}
            label_sets = {labels.digest: labels.descriptions}
            memory.save_task(replace(record, older_settings=first, label_sets=label_sets))
        self._has_opened = True


def _stepped(count: int, least_step: int = 1) -> int:
    return count - count % max(1 << max(count.bit_length() - 5, 0), least_step)


@functools.lru_cache(8)
def _spread(count: int) -> Numbers:
    """Takes rows evenly, but with no period that a sheet's own order could share."""
    golden = np.arange(count) * (5**0.5 - 1) / 2 % 1
    return np.flatnonzero(golden * count < _MOST_FITTED)


class _Latest:
    """Keeps the values that were used last."""

    def __init__(self, size: int) -> None:
        self._values: OrderedDict[Hashable, Any] = OrderedDict()
        self._size, self._lock = size, threading.RLock()

    def renewed(self, key: Hashable, work: Callable[[Any], Value]) -> Value:
        """`work` is given the key's last value, or `None`."""
        with self._lock:
            self._values[key] = value = work(self._values.get(key))
            self._values.move_to_end(key)
            if len(self._values) > self._size:
                self._values.popitem(last=False)
            return value


_ENGINES: weakref.WeakKeyDictionary[Memory, _Latest] = weakref.WeakKeyDictionary()
