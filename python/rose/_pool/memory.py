"""The pool as the rest of rose uses it: one question's view, and every write."""

from __future__ import annotations

import contextlib
import os
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rose._files.atomic import path_from
from rose._identity import key_of
from rose._models.embedders import EmbedderSource
from rose._pool import task_records
from rose._pool.candidates import Candidates
from rose._pool.changes import Verdict, with_verdict
from rose._pool.embedding import Embedding
from rose._pool.eviction import Evictor
from rose._pool.experience import VERIFIED_RANK, Entry, Experience, Probe, RowKey, Sheet
from rose._pool.location import Location, is_url, open_store
from rose._pool.mirror import Mirror, Rows
from rose._pool.name_vectors import NameVectors
from rose._pool.owners import OPERATOR, Asker
from rose._pool.store import PROBES_KEPT
from rose._pool.task_records import TaskRecord
from rose._question import Question
from rose._tasks.kinds import kind_of
from rose._tasks.task import Task

_NO_ROWS = Rows(1)


class TaskRows(NamedTuple):
    """One snapshot of a task's rows."""

    stored: Candidates
    numbers: NDArray[np.intp]
    """Those of the rows that were looked for, or -1."""
    settled: int
    """The pool's last position when the task's latest sheet was written."""


class Memory:
    """Holds a store, its index and its embedder. Threads may share one."""

    def __init__(
        self, location: Location, embedder: EmbedderSource | None = None, create: bool = True
    ) -> None:
        with contextlib.ExitStack() as owned:
            self.store = owned.enter_context(contextlib.closing(open_store(location, create)))
            self.embedding = owned.enter_context(
                contextlib.closing(Embedding(self.store, embedder))
            )
            self._owned = owned.pop_all()
        self._mirror, self._verified = Mirror(self.store), Mirror(self.store, only_verified=True)
        self._evictor = Evictor()
        self.name_vectors = NameVectors(self.store, self.embedding)
        self._unsaved_probes: list[Probe] = []
        self._opened_tasks: set[str] = set()
        self._turns: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
        self._turns_lock = threading.Lock()

    def close(self) -> None:
        self._mirror.clear()
        self._verified.clear()
        self._owned.close()

    def load(self, may_write: bool = False) -> None:
        """Builds the index now, and so refuses a damaged pool or another embedder's."""
        self.embedding.check()
        self.store.read(self._rows)
        if may_write:
            self.store.require_writable()

    def turn_of(self, key: RowKey) -> AbstractContextManager[object]:
        """Gives the lock that threads share while they answer one row."""
        with self._turns_lock:
            lock: AbstractContextManager[object] = self._turns.setdefault(
                f"{key.question.id} {key.owner} {key.task}", threading.Lock()
            )
        return lock

    def task_records(self) -> list[TaskRecord]:
        return task_records.read_all(self.store)

    def task_record(self, task_id: str) -> TaskRecord | None:
        return task_records.read_one(self.store, task_id)

    def scope_of(self, task: Task | None) -> str | None:
        """Gives the id that confines a lookup to `task`, or `None` for all tasks."""
        return None if task is None else self.task_id(task)

    def task_id(self, task: Task) -> str:
        """Gives the id of the rows that `task` reads, and changes nothing."""

        def work() -> str:
            own = task_records.record_for(self.store, task).id
            seeds = task_records.waiting_seeds(self.store, task)
            return seeds[0].id if seeds and not self.store.has_rows(own) else own

        return self.store.read(work)

    def task_of(self, task_id: str, answer_type: str | None, own: Task | None = None) -> Task:
        """Gives a row's task: `own` if it is that one, and otherwise as the pool recorded it."""
        record = self.task_record(task_id)
        if record is None or (record.answer_type is None and not kind_of(answer_type).is_worked):
            record = TaskRecord(task_id, answer_type)
        # Settings that only name a task say nothing of its labels or its schema.
        if own and (own.answer_type or record.task.is_worked) and self.task_id(own) == task_id:
            return own
        return record.task.with_functions_of(own)

    def open_task(self, task: Task, may_write: bool, asks: bool = True) -> TaskRecord:
        """Finds the task's rows, claims those that no task has, and warns of any left unused.

        Seeding with no instructions leaves them open, but a task that `asks` has settled on none.
        """
        store = self.store

        def find() -> tuple[TaskRecord, bool]:
            record = task_records.record_for(store, task, asks)
            return record, task_records.has_rows_to_claim(store, task, record)

        def claim() -> TaskRecord:
            record, _ = find()  # another process may have been first
            task_records.claim(store, task, record)
            return record

        record, can_claim = store.read(find)
        if can_claim and may_write:
            record = store.write(claim)
        elif can_claim:
            record = TaskRecord(self.task_id(task), record.answer_type, record.settings)
        if not record.id.startswith(task_records.OF_A_REQUEST):
            self._warn_once(task, record)
        return record

    def candidates(
        self,
        query: NDArray[np.float32],
        types: Sequence[str],
        asker: Asker,
        task: Task,
        own: str,
        with_held: bool = False,
        only_verified: bool = False,
    ) -> Candidates:
        """Gives the rows that `asker` may be shown, but for those of the question id `own`.

        With `only_verified`, its time does not grow with the other rows.
        """

        def work() -> Candidates:
            rows = self._rows(len(query), only_verified)
            mask = rows.mask(types, asker, with_held)
            for position in self.store.positions_of_question(own) if own else ():
                if (row := rows.row_of(position)) is not None:
                    mask[row] = False
            return Candidates(self.store, rows, mask, query, task)

        return self.store.read(work)

    def has_verified_rows(self) -> bool:
        return bool(self.store.read(lambda: len(self._rows(only_verified=True))))

    def task_rows(
        self, asker: Asker, task: Task, keys: Sequence[RowKey] = (), dimensions: int | None = None
    ) -> TaskRows:
        """Gives all the rows that may sway `asker`'s answers, and finds `keys` among them."""

        def work() -> TaskRows:
            rows = self._rows(dimensions)
            mask = rows.mask([str(task.answer_type)], asker, with_held=True)
            stored = Candidates(self.store, rows, mask, np.ones(rows.index.dim, np.float32), task)
            numbers = stored.numbers_at(self.store.positions_at(keys))
            return TaskRows(stored, numbers, self.store.position_of_last_sheet(asker.task))

        return self.store.read(work)

    def entries(self, keys: Sequence[RowKey]) -> list[Entry | None]:
        return self.store.read(lambda: self.store.entries_at(keys))

    def entry(self, key: RowKey) -> Entry | None:
        return self.store.entry(key.question.id, key.owner, key.task)

    def unverified(self, task_id: str | None) -> list[Experience]:
        """Lists one task's or all tasks' unverified rows: the least sure first, then the latest."""
        rows = [entry.experience for entry in self.store.entries()]
        rows = [row for row in rows if not row.verified and task_id in (None, row.task)]
        rows.reverse()
        return sorted(rows, key=lambda row: (row.held != "wrong", -row.uncertainty))

    def probes(self, model: str) -> list[Probe]:
        saved = self.store.probes(model)
        unsaved = [probe for probe in self._unsaved_probes if probe.model == model]
        return [*saved, *unsaved][-PROBES_KEPT:]

    def add_probe(self, probe: Probe, may_write: bool) -> None:
        if may_write:
            self.store.write(lambda: self.store.add_probe(probe))
        elif probe not in self._unsaved_probes:
            self._unsaved_probes = [*self._unsaved_probes[-PROBES_KEPT:], probe]

    def add(
        self,
        entries: Sequence[Entry],
        tasks: Iterable[TaskRecord] = (),
        *,
        replaces: bool = False,
        max_size: int | None = None,
    ) -> int:
        """Commits all of `entries` or none, and counts those that were taken."""

        def work() -> int:
            self._prepare([entry.embedding for entry in entries], tasks)
            changed = self.store.put(entries, replaces)
            if max_size is not None and len(rows := self._rows()) > max_size:
                for position in self._evictor.victims(rows, len(rows) - max_size):
                    self.store.remove(position)
            return changed

        return self.store.write(work)

    def review(
        self,
        verdicts: Sequence[Verdict],
        own: Task | None = None,
        tasks: Iterable[TaskRecord] = (),
    ) -> list[Experience]:
        """Commits all of `verdicts` or none. `own` may have newer labels than the pool knows."""
        kinds = {(verdict.key.task, verdict.key.question.answer_type) for verdict in verdicts}
        checking = {kind: self.task_of(*kind, own) for kind in kinds}
        keys = [verdict.key for verdict in verdicts]
        found = self.entries(keys)
        new = [key.question.line for key, entry in zip(keys, found, strict=True) if not entry]
        embedded = iter(self.embedding.vectors(new))
        vectors = [entry.embedding if entry else next(embedded) for entry in found]

        def work() -> list[Experience]:
            self._prepare(vectors, tasks)
            rows = []
            for verdict, vector in zip(verdicts, vectors, strict=True):
                stored = self.entry(verdict.key)
                old = stored.experience if stored else None
                task = checking[verdict.key.task, verdict.key.question.answer_type]
                rows.append(row := with_verdict(old, verdict, task))
                if row is not old:
                    rank = max(stored.rank, 0.0) if stored else row.uncertainty
                    rank = row.uncertainty if row.corrected_fields else rank
                    rank = VERIFIED_RANK if row.verified else rank
                    self.store.overwrite(Entry(row, rank, vector))
            return rows

        return self.store.write(work)

    def amend(
        self, changes: Mapping[RowKey, Callable[[Experience], Experience]], reranks: bool = False
    ) -> list[RowKey]:
        """Changes the unverified rows, all or none, and gives the keys that have no row."""

        def work() -> list[RowKey]:
            found, changed = dict(zip(changes, self.entries([*changes]), strict=True)), []
            for key, stored in found.items():
                if stored and not stored.experience.verified:
                    row = changes[key](stored.experience)
                    if vars(row) != vars(stored.experience):
                        rank = row.uncertainty if reranks else stored.rank
                        changed.append(Entry(row, rank, stored.embedding))
            self.store.overwrite(*changed)
            return [key for key, stored in found.items() if stored is None]

        return self.store.write(work) if changes else []

    def sheets(self, task_id: str) -> list[Sheet]:
        return self.store.sheets(task_id)

    def name_of_sheet(self, output: Path) -> str:
        file = str(output.resolve())
        return path_from(self.folder, file) if self.folder else file

    def save_task(self, record: TaskRecord, sheet: Sheet | None = None) -> None:
        def work() -> None:
            self._save_task(record)
            if sheet:
                self.store.set_sheet(sheet)

        self.store.write(work)

    @property
    def folder(self) -> str | None:
        address = self.store.address
        return os.path.dirname(address) if address and not is_url(address) else None

    def _prepare(self, vectors: Sequence[NDArray[np.float32]], tasks: Iterable[TaskRecord]) -> None:
        for dimensions in set(map(len, vectors)):
            self.embedding.bind(dimensions)
        for record in tasks if vectors else ():
            self._save_task(record)

    def _save_task(self, record: TaskRecord) -> None:
        task_records.save(self.store, record)
        # A request's labels are a caller's text, which must go when its rows are erased.
        if not record.id.startswith(task_records.OF_A_REQUEST):
            self.name_vectors.save(record.id, record.label_sets)

    def _rows(self, dimensions: int | None = None, only_verified: bool = False) -> Rows:
        known = self.embedding.dimensions(dimensions)
        mirror = self._verified if only_verified else self._mirror
        return mirror.rows(known) if known else Rows(dimensions or 1)

    def _warn_once(self, task: Task, record: TaskRecord) -> None:
        if (key := key_of(record.id, task.definition())) not in self._opened_tasks:
            self._opened_tasks.add(key)
            for note in task_records.unused_rows(self.store, task, record):
                warnings.warn(note, stacklevel=2)


@dataclass(frozen=True)
class View:
    """What the pool holds for one question of one asker."""

    memory: Memory
    task: Task
    question: Question
    asker: Asker
    searches: bool = True
    """If not, no examples are looked for."""
    recalls: bool = True
    """If not, the question's own rows are not looked at."""
    given_vector: NDArray[np.float32] | None = None
    may_write: bool = False
    only_verified: bool = False
    """Whether no other row could be shown, so that its candidates may leave them out."""
    given_rows: list[Experience] | None = None
    """The question's own, where they have been read already."""

    @property
    def key(self) -> RowKey:
        return RowKey(self.question, self.asker.owner, self.asker.task)

    @property
    def own_keys(self) -> list[RowKey]:
        """Those of this very question: the asker's own, then the operator's."""
        owners = [OPERATOR]
        if self.asker.may_store and self.asker.owner != OPERATOR:
            owners.insert(0, self.asker.owner)
        return [RowKey(self.question, owner, self.asker.task) for owner in owners]

    @cached_property
    def own_rows(self) -> list[Experience]:
        if self.given_rows is not None:
            return self.given_rows
        entries = map(self.memory.entry, self.own_keys if self.recalls else ())
        return [entry.experience for entry in entries if entry]

    @property
    def barred(self) -> frozenset[str]:
        """The answers to this question that a person has marked wrong."""
        return frozenset(answer for row in self.own_rows for answer in row.wrong)

    @cached_property
    def vector(self) -> NDArray[np.float32]:
        if self.given_vector is not None:
            return self.given_vector
        return self.memory.embedding.vector(self.question.line)

    @cached_property
    def candidates(self) -> Candidates:
        """The rows that may be shown for it: other questions of its task and its answer type."""
        return self.other_rows(only_verified=self.only_verified)

    def other_rows(self, with_held: bool = False, only_verified: bool = False) -> Candidates:
        if not self.searches:
            query = np.ones(1, np.float32)
            return Candidates(self.memory.store, _NO_ROWS, np.zeros(0, np.bool_), query, self.task)
        types, own = self.question.shown_types, self.question.id
        return self.memory.candidates(
            self.vector, types, self.asker, self.task, own, with_held, only_verified
        )
