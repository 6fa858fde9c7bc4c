"""`Pool`: stores experiences, searches them, and takes corrections."""

from __future__ import annotations

import contextlib
import itertools
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rose._answers.extract import STORED_TYPES, TASK_TYPES, AnswerType
from rose._answers.label import Labels
from rose._checks import whole_number
from rose._models.embedders import EmbedderSource, cosine
from rose._pool import exchange, lookup, probes, tasks
from rose._pool.candidates import Candidates
from rose._pool.embedding import Embedding
from rose._pool.eviction import Evictor
from rose._pool.examples import (
    USER,
    are_only_labelled,
    canonical_answer,
    experiences_from,
    listed,
    verified,
)
from rose._pool.experience import VERIFIED_RANK, Entry, Experience, Recipe, Subject
from rose._pool.feedback import Verdict
from rose._pool.location import Location, open_store
from rose._pool.mirror import Mirror, Rows
from rose._pool.owners import ANY_TASK, Asker, is_caller, owner_for
from rose._pool.probes import Probe
from rose._pool.stats import stats_of
from rose._pool.store import slot_of
from rose._pool.tasks import Task
from rose._question import Question, checked_question

MOST_HELD_FOR_REVIEW = 1000
_THE_OPERATOR = Asker()


class Pool:
    """The experiences in a file or a database. `Rose.pool` is one too.

    A method that takes a `key` accepts an experience, its id, or its question's text. Every change
    is committed at once, and other processes see it with their next question.

    Args:
        location: A file, a `postgresql://` URL, or `None` for memory.
        embedder: As for `Rose`. By default the one that the pool was made with.
        create: With `False`, a missing pool is an error.
    """

    def __init__(
        self, location: Location, *, embedder: EmbedderSource | None = None, create: bool = True
    ) -> None:
        with contextlib.ExitStack() as owned:
            self._store = owned.enter_context(contextlib.closing(open_store(location, create)))
            self._embedding = Embedding(self._store, embedder)
            self._mirror, self._evictor = Mirror(self._store), Evictor()
            owned.callback(self._embedding.close)
            owned.callback(self._mirror.clear)
            self._owned = owned.pop_all()
        self._unsaved_probes: list[Probe] = []

    def __len__(self) -> int:
        return self._store.read(self._store.count)

    def __iter__(self) -> Iterator[Experience]:
        """Oldest first. As in `len`, those that are held out of prompts do not count."""
        return (entry.experience for entry in self.entries() if not entry.experience.held)

    def __enter__(self) -> Pool:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._owned.close()

    @property
    def address(self) -> str | None:
        """The file's real path, the URL without its password, or `None` for memory."""
        return self._store.address

    @property
    def has_rows(self) -> bool:
        """Held ones included."""
        return bool(self._store.read(lambda: self._store.entries_from(0, 1)))

    def load(self, may_write: bool = False) -> None:
        """Build the index now, and so refuse a damaged pool or another embedder's."""
        self._embedding.check()
        self._store.read(self._rows)
        if may_write:
            self._store.require_writable()
            self._embedding.renew()

    def entries(self) -> Iterator[Entry]:
        return self._store.entries()

    def add(
        self,
        entries: Sequence[Entry],
        of_tasks: Iterable[Task] = (),
        *,
        overrule: bool = False,
        max_size: int | None = None,
    ) -> int:
        """Commit all of `entries` or none, and count those that `Store.put` took."""

        def work() -> int:
            for dimensions in {len(entry.embedding) for entry in entries}:
                self._embedding.bind(dimensions)
            for task in of_tasks:
                tasks.record(self._store, task)
            taken = sum(self._store.put(entry, overrule) for entry in entries)
            if any(entry.experience.held for entry in entries):
                self._store.trim_review(min(MOST_HELD_FOR_REVIEW, max_size or MOST_HELD_FOR_REVIEW))
            if max_size is not None and len(rows := self._rows()) > max_size:
                for position in self._evictor.victims(rows, len(rows) - max_size):
                    self._store.remove(position)
            return taken

        return self._store.write(work)

    def embed(self, text: str) -> NDArray[np.float32]:
        return self._embedding.vector(text)

    def embed_many(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        return self._embedding.vectors(texts)

    def candidates(self, question: Question | None, asker: Asker = _THE_OPERATOR) -> Candidates:
        """What may be shown for a question: others of its answer type. `None` embeds nothing."""
        if question is None:
            return Candidates(self._store, Rows(1), np.zeros(0, np.bool_), np.ones(1, np.float32))
        return self._candidates(self.embed(question.line), question.shown_types, asker, question.id)

    def known_for(self, question: Question, asker: Asker) -> list[Experience]:
        return self._store.read(lambda: lookup.known_for(self._store, question.id, asker))

    def tasks(self) -> tuple[Task, ...]:
        return self._store.read(lambda: tasks.tasks_in(self._store))

    def task_ids(self) -> set[str]:
        """Of every task that has a row."""
        return set(self._store.read(lambda: list(self._rows().tasks.numbers)))

    def identified(self, task: Task) -> Task:
        return tasks.identified(task, self.tasks()) if task.labels else task

    def labels_of(self, task_id: str, newer: Task | None = None) -> Labels | None:
        """The set that the task was last run with, unless `newer` is that task."""
        task = self._store.read(lambda: tasks.recorded(self._store, task_id))
        task = newer if newer and newer.id == task_id and newer.labels else task
        return Labels(task.labels) if task.labels and task.is_declared else None

    def unverified(self, limit: int = 5000) -> list[Experience]:
        """The latest `limit` answers that nobody has verified, the least sure first."""
        found = self._store.read(lambda: self._store.latest_unverified(limit))
        return sorted(found, key=lambda e: (e.held != "wrong", -e.uncertainty))

    def probes(self, model: str) -> list[Probe]:
        saved = self._store.read(lambda: probes.latest_probes(self._store, model))
        return [*saved, *(p for p in self._unsaved_probes if p.model == model)][-probes.KEPT :]

    def add_probe(self, probe: Probe, may_write: bool) -> None:
        if may_write:
            self._store.write(lambda: probes.add_probe(self._store, probe))
        elif probe not in self._unsaved_probes:
            self._unsaved_probes = [*self._unsaved_probes[-probes.KEPT :], probe]

    def get(self, key: str | Experience, *, user: str | None = None) -> Experience:
        """Of several owners' experiences for one question, `user`'s or else the operator's."""
        return self.entry(key, user).experience

    def stats(self) -> dict[str, Any]:
        """Counts by answer type, by model and by kind of owner, and the mean merits."""
        made_with = self._store.read(self._store.recipe)
        return stats_of(self, made_with[0].embedder if made_with else None)

    def search(self, text: str, limit: int = 10) -> list[tuple[Experience, float]]:
        """The experiences whose questions are nearest in meaning, each with its cosine."""
        limit, query = whole_number("limit", limit), self.embed(checked_question(text).line)
        anyone = Asker(shares=True, task=ANY_TASK)
        nearest = self._candidates(query, STORED_TYPES, anyone).nearest(limit)[::-1]
        slots = [slot_of(found.id, found.owner, found.task) for found in nearest]
        entries = self._store.read(lambda: list(map(self._store.entry, slots)))
        return [(entry.experience, cosine(entry.embedding, query)) for entry in entries if entry]

    def leaning_on(self, key: str | Experience) -> list[Experience]:
        """The experiences that were answered with this one as a demonstration."""
        return self._shown_to(self.get(key).id)

    def seed(self, examples: Iterable[Mapping[str, Any]]) -> int:
        """Add verified experiences, all or none, and count them.

        Each has `ask`'s arguments and an `answer`. A worked example has a `rationale` too, which a
        label does not need.
        """
        return self.seed_guessing(examples, Task())

    def seed_guessing(self, examples: Iterable[Mapping[str, Any]], task: Task) -> int:
        """Rows with nothing but a question and an answer are taken for labels."""
        examples = listed(examples)
        if task.labels or not (examples and are_only_labelled(examples)):
            return self.seed_task(examples, task)
        found = dict.fromkeys(row.answer for row in experiences_from(examples, None, "label"))
        return self.seed_task(examples, Task(task.id, tuple(found), is_declared=False), "label")

    def seed_task(
        self, examples: Iterable[Mapping[str, Any]], task: Task, kind: AnswerType | None = None
    ) -> int:
        task = self.identified(task)
        labels = Labels(task.labels) if task.labels and task.is_declared else None
        rows = experiences_from(examples, labels or self.labels_of(task.id), kind)
        pairs = zip(rows, self.embed_many([row.line for row in rows]), strict=True)
        entries = [
            Entry(replace(row, task=task.id), VERIFIED_RANK, vector) for row, vector in pairs
        ]
        return self.add(entries, [task], overrule=True)

    def feedback(
        self,
        key: str | Experience,
        answer: object = None,
        *,
        correct: bool | None = None,
        user: str | None = None,
    ) -> Experience:
        """Give a stored question's right answer, or say whether its answer is `correct`."""
        old = self.get(key, user=user)
        return self.judge([Verdict(Subject(old.asked, old.owner, old.task), answer, correct)])[0]

    def subject_for(self, key: str, user: str | None, task: Task) -> Subject:
        task_id = self.identified(task).id
        return self._store.read(lambda: lookup.subject_for(self._store, key, user, task_id))

    def judge(self, verdicts: Sequence[Verdict], task: Task | None = None) -> list[Experience]:
        """Commit all of `verdicts` or none. `task` has labels that may be newer than the pool's."""
        task = task and self.identified(task)
        labels = {name: self.labels_of(name, task) for name in {v.subject.task for v in verdicts}}

        def stored(subject: Subject) -> Entry | None:
            return self._store.entry(slot_of(subject.question.id, subject.owner, subject.task))

        def vector(subject: Subject) -> NDArray[np.float32]:
            old = self._store.read(lambda: stored(subject))
            return old.embedding if old else self.embed(subject.question.line)

        vectors = [vector(verdict.subject) for verdict in verdicts]

        def work() -> list[Experience]:
            rows = []
            for verdict, embedding in zip(verdicts, vectors, strict=True):
                self._embedding.bind(len(embedding))
                old = stored(verdict.subject)
                row = verdict.applied_to(
                    old.experience if old else None, labels[verdict.subject.task]
                )
                rank = old.rank if old and old.experience.answer == row.answer else row.uncertainty
                rank = VERIFIED_RANK if row.verified else max(rank, 0.0)
                self._store.overwrite(Entry(row, rank, embedding))
                rows.append(row)
            tasks.record(self._store, task or Task())
            return rows

        return self._store.write(work)

    def put_back(self, entry: Entry) -> None:
        """Undoes whatever has become of an `entry`."""
        self._store.write(lambda: self._store.overwrite(entry))

    def correct(
        self, key: str | Experience, answer: str | float, rationale: str | None = None
    ) -> list[Experience]:
        """Replace an answer by a verified one, and return the experiences that leaned on it.

        Only `Rose.pool`, whose model can write one, needs no `rationale` for a new answer.
        """
        old = self.get(key)
        if rationale is not None:
            return self._verify(old, answer, rationale, USER)
        if old.answer_type in TASK_TYPES:
            self.feedback(old, answer)
            return self._shown_to(old.id)
        if canonical_answer(old.asked, answer)[1] != old.answer:
            raise ValueError("give a rationale, or use Rose.pool, whose model can write one")
        return self._verify(old, answer, old.rationale or None, old.model)

    def forget(self, key: str | Experience) -> list[Experience]:
        """Erase an experience, and return those that leaned on it."""
        old = self.get(key)

        def work() -> None:
            if found := self._store.find(slot_of(old.id, old.owner, old.task)):
                self._store.remove(found)

        self._store.write(work)
        self._store.scrub()
        return self._shown_to(old.id)

    def erase(self, user: str) -> int:
        """Erase all of a caller's experiences, and count them."""
        if not is_caller(owner := owner_for(user)):
            raise ValueError("erase needs the name of a user")
        count = self._store.write(lambda: self._store.remove_owner(owner))
        self._store.scrub()
        return count

    def adopt(self) -> int:
        """Make the experiences of unknown owners the operator's, so that all are shown them."""
        return self._store.write(self._store.adopt)

    def export_jsonl(self, file: str | os.PathLike[str]) -> int:
        """Write every experience with its vector, one a line, and count them."""
        recipe, _ = self._store.read(self._store.recipe) or (self._embedding.recipe, 0)
        return exchange.write_export(Path(file), self.entries(), recipe, self.tasks())

    def import_jsonl(self, file: str | os.PathLike[str]) -> int:
        """Add an export's experiences as `merge` does."""
        export = exchange.Export(Path(file))
        groups = itertools.groupby(export, lambda pair: pair[1])
        found = [([entry for entry, _ in group], recipe) for recipe, group in groups]
        return self._absorb(found, export.tasks)

    def merge(self, other: str | os.PathLike[str]) -> int:
        """Add another pool's experiences, all or none, and count those that were taken.

        For a question in both, the more certain is kept. Another embedder's are embedded again.
        """
        with contextlib.closing(open_store(other, create=False)) as store:
            recipe, _ = store.read(store.recipe) or (None, 0)
            theirs = store.read(lambda: tasks.tasks_in(store))
            return self._absorb([(list(store.entries()), recipe)], theirs)

    def reembed(self, embedder: EmbedderSource) -> None:
        """Replace every vector by another embedder's, all or none."""
        self._embedding.change_to(embedder)

    def _rows(self, dimensions: int | None = None) -> Rows:
        known = self._embedding.dimensions(dimensions)
        return self._mirror.rows(known) if known else Rows(dimensions or 1)

    def _candidates(
        self, query: NDArray[np.float32], types: Sequence[str], asker: Asker, without_id: str = ""
    ) -> Candidates:
        def work() -> Candidates:
            rows = self._rows(len(query))
            mask = rows.mask(types, asker)
            for position in self._store.positions_of_question(without_id) if without_id else ():
                mask[rows.row_of(position)] = False
            return Candidates(self._store, rows, mask, query)

        return self._store.read(work)

    def entry(
        self, key: str | Experience, user: str | None = None, task: Task | None = None
    ) -> Entry:
        task_id = self.identified(task or self._own_task()).id
        return self._store.read(lambda: lookup.entry_for(self._store, key, user, task_id))

    def entry_at(self, question_id: str, owner: str, task: str) -> Entry:
        return self._store.read(lambda: lookup.entry_at(self._store, question_id, owner, task))

    def around(self, entry: Entry, asker: Asker) -> Candidates:
        """As `candidates`, for a stored question. It needs no embedder."""
        row = entry.experience
        return self._candidates(entry.embedding, [row.answer_type], asker, row.id)

    def _own_task(self) -> Task:
        return Task()

    def _shown_to(self, experience_id: str) -> list[Experience]:
        return self._store.read(lambda: self._store.shown_to(experience_id))

    def _verify(
        self, old: Experience, answer: object, rationale: str | None, author: str
    ) -> list[Experience]:
        corrected = verified(old.asked, answer, rationale, author, self.labels_of(old.task))
        corrected = replace(corrected, owner=old.owner, task=old.task)
        self.add([Entry(corrected, VERIFIED_RANK, self.entry(old).embedding)], overrule=True)
        return self._shown_to(old.id)

    def _absorb(
        self, groups: Sequence[tuple[Sequence[Entry], Recipe | None]], of_tasks: Sequence[Task]
    ) -> int:
        self._embedding.take_up(next((recipe for _, recipe in groups if recipe), None))
        here = {task.id: self.identified(task) for task in of_tasks}
        entries = [
            replace(e, experience=replace(e.experience, task=here[e.experience.task].id))
            if e.experience.task in here
            else e
            for group in groups
            for e in self._embedding.fitted(*group)
        ]
        for theirs in (entry.experience for entry in entries if entry.experience.verified):
            known = self.known_for(theirs.asked, Asker(theirs.owner, task=theirs.task))
            if next((e.answer for e in known if e.verified), theirs.answer) != theirs.answer:
                warnings.warn(f"kept this pool's own verified answer for {theirs.id}", stacklevel=3)
        return self.add(entries, [t for t in here.values() if not self.labels_of(t.id)])
