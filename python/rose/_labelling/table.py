"""Reads a task's stored rows into columns, each row once, as one origin's evidence has them."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from sys import intern
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rose._deciding.origin import Origin
from rose._labelling.maths.facts import AUDITED, LISTED, VOLUNTEERED
from rose._labelling.maths.neighbours import Floats, Numbers
from rose._labelling.maths.pages import pages
from rose._labelling.schemes import OneLabel
from rose._pool.experience import Evidence, Experience
from rose._pool.migrations import completed_origin
from rose._pool.store import Store
from rose._question import Question, with_choices

Keys = NDArray[np.int64]
"""A stored row's key is its position. That of a row which is not stored is below 0."""
_UNSTORED_KEYS = itertools.count(-1, -1)

_REASONS = {"queued": LISTED, "audit": AUDITED}
_FIELDS = [
    ("id", object, ""),
    ("text", object, ""),
    ("answer", object, None),  # as it is stored
    ("uncertainty", np.float32, 0),
    ("verified", object, None),  # the answer that a person gave or confirmed
    ("marks", object, ()),  # those that a person has marked wrong, without giving the right one
    ("is_judged", np.bool_, False),
    ("is_seed", np.bool_, False),
    ("queued", object, None),
    ("owner", object, ""),
    ("judged_at", object, None),  # the time of its first review, or "" where that is not known
    ("last_origin", object, None),
    ("calls", np.int32, 0),
    ("tokens", np.int64, 0),
    ("forecast", object, None),  # the label that the memory gave without the model, or would have
    ("model_answer", object, None),
    ("offered", object, None),  # the digest of the labels that the model was offered
    ("partly", object, None),  # a person's word on each tag, if there are new ones since
    ("evidence", object, None),  # kept only where it has a second opinion
    ("strong", object, None),  # a stronger model's answer
    ("reason", np.int8, 0),  # how a person came to judge it
    ("stamp", np.int64, 0),  # changes with all that a fit takes of it, apart from its review
    ("start", np.int64, 0),
    ("size", np.int32, 0),  # of the shares, in the two arrays that hold those
]
"""Each column's name and type, and its value for a row that was erased before it was read."""
_COLUMNS = np.dtype([(name, kind) for name, kind, _ in _FIELDS])


class Table:
    """A position is never used again, so what was read of one holds for good."""

    def __init__(
        self, store: Store, scheme: OneLabel, origin: Origin, first_opened: dict[str, str]
    ) -> None:
        self._store, self._scheme, self._origin = store, scheme, origin
        self._first_opened = first_opened
        self._origins: dict[tuple[str | None, ...], Origin] = {}
        self._lock = threading.Lock()
        self._rows = np.array([tuple(blank for _, _, blank in _FIELDS)], _COLUMNS)
        # The keys in order, and each one's place. The last stands for any that is not there.
        self._keys, self._places = np.array([np.iinfo(np.int64).max]), np.zeros(1, np.intp)
        self._labels, self._shares = np.zeros(0, np.int16), np.zeros(0, np.float32)
        self._count, self._share_count = 1, 0

    def __len__(self) -> int:
        return self._count

    def origin_of(self, evidence: Evidence) -> Origin:
        wording = evidence.prompt and evidence.prompt.partition(":")[0]
        recorded = evidence.model, evidence.identity, evidence.settings, wording
        if recorded not in self._origins:
            own = self._origin
            origin = Origin(*completed_origin(recorded, astuple(own), self._first_opened))
            self._origins[recorded] = own if replace(origin, name=own.name) == own else origin
        return self._origins[recorded]

    def offered_in(self, evidence: Evidence) -> str:
        """Gives the digest of the labels that the model was offered."""
        first = self._first_opened.get(self._origin.model, "")
        return (evidence.prompt or first).rpartition(":")[2] or self._scheme.task.label_set.digest

    def evidence_in(self, row: Experience) -> Evidence | None:
        """Finds what was said of it by this model, with these settings and this wording."""
        return next((said for said in row.evidence if self.origin_of(said) is self._origin), None)

    def add_unstored(self, rows: Sequence[Experience]) -> list[int]:
        with self._lock:
            keys = list(itertools.islice(_UNSTORED_KEYS, len(rows)))
            self._append(dict(zip(keys, rows, strict=True)))
        return keys

    def add_unasked(self, questions: Sequence[Question]) -> Keys:
        """Stands a row in for each, of which nothing is known but its text."""
        with self._lock:
            keys = np.fromiter(_UNSTORED_KEYS, np.int64, len(questions))
            records = self._rows[:1].repeat(len(questions))
            records["id"] = [question.id for question in questions]
            records["text"] = [question.line for question in questions]
            self._place(keys, records)
        return keys

    def places(self, keys: Keys) -> Numbers:
        """Reads the rows that it lacks, and says where each is in the columns."""
        with self._lock:
            places = self._look_up(keys)
            if missing := np.unique(keys[(places == 0) & (keys > 0)]).tolist():
                for page in pages(len(missing)):
                    self._append(self._store.experiences_at(missing[page]))
                return self._look_up(keys)
            return places

    def column(self, name: str, places: Numbers) -> np.ndarray:
        return np.asarray(self._rows[name][places])

    def shares(self, places: Numbers) -> Floats:
        """Gives the model's share for each label, in the shape (rows, labels)."""
        starts, sizes = self.column("start", places), self.column("size", places)
        rows = np.repeat(np.arange(len(places)), sizes)
        cells = np.arange(len(rows)) + np.repeat(starts - (sizes.cumsum() - sizes), sizes)
        shares = np.zeros((len(places), len(self._scheme.names)), np.float32)
        np.add.at(shares, (rows, self._labels[cells]), self._shares[cells])
        return shares

    def _look_up(self, keys: Keys) -> Numbers:
        found = self._keys.searchsorted(keys)
        return np.asarray(self._places[found] * (self._keys[found] == keys))

    def _append(self, rows: Mapping[int, Experience]) -> None:
        labels, shares = list[int](), list[float]()
        records = [self._record(row, labels, shares) for row in rows.values()]
        self._labels = _extended(self._labels, self._share_count, np.array(labels, np.int16))
        self._shares = _extended(self._shares, self._share_count, np.array(shares, np.float32))
        self._share_count += len(labels)
        self._place(np.array(list(rows), np.int64), np.array(records, _COLUMNS))

    def _place(self, keys: Keys, records: np.ndarray) -> None:
        # Readers hold no lock, so a row is whole before it has a place.
        self._rows = _extended(self._rows, self._count, records)
        first, self._count, order = self._count, self._count + len(keys), np.argsort(keys)
        gaps = self._keys.searchsorted(keys[order])
        self._keys = np.insert(self._keys, gaps, keys[order])
        self._places = np.insert(self._places, gaps, first + order)

    def _record(self, row: Experience, labels: list[int], shares: list[float]) -> tuple[Any, ...]:
        """Gives a value for each of the fields, and adds the row's shares to the two lists."""
        evidence, start = self.evidence_in(row), len(labels)
        said = self._scheme.shares_of(evidence) if evidence else {}
        for label, share in said.items():
            if (number := self._scheme.number_of(label)) >= 0:
                labels.append(number)
                shares.append(share)
        marks, reviews = () if row.verified else row.wrong, row.reviews
        strong = evidence and evidence.strong and evidence.strong.answer
        strong = None if strong in marks else strong
        partly = row.partly_judged(self._scheme.task) or None
        calls = [own for one in row.evidence for own in (one, one.second_look, one.strong) if own]
        forecast = evidence.forecast if evidence else None
        if not row.evidence:
            forecast = reviews[0].judged if reviews else row.answer
        return (
            *(row.id, with_choices(row.question, row.choices), intern(row.answer), row.uncertainty),
            *(row.answer if row.verified else None, marks, bool(reviews)),
            row.verified and not (row.evidence or any(review.judged for review in reviews)),
            *(row.queued, intern(row.owner), row.judged_at),
            self.origin_of(row.evidence[0]) if row.evidence else None,
            *(sum(own.calls for own in calls), sum(own.tokens or 0 for own in calls), forecast),
            intern(evidence.answer) if evidence and evidence.answer else None,
            intern(self.offered_in(evidence)) if evidence else None,
            partly,
            evidence if evidence and (evidence.strong or evidence.second_look) else None,
            strong,
            _REASONS.get(reviews[-1].reason, VOLUNTEERED) if reviews else VOLUNTEERED,
            hash((*said.items(), marks, strong, *(partly or ()))),
            *(self._share_count + start, len(labels) - start),
        )


def _extended(values: np.ndarray, count: int, new: np.ndarray) -> np.ndarray:
    """Writes `new` after the first `count`, and doubles the room where it must."""
    if count + len(new) > len(values):
        values = np.concatenate([values, np.zeros(max(len(values), len(new)), values.dtype)])
    values[count : count + len(new)] = new
    return values
