"""Puts a sheet's questions to the engine together, and stores the labels that it gives."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
from msgspec import structs

from rose._answers.extract import AnswerType
from rose._deciding.origin import Origin
from rose._errors import ModelError, QuestionError
from rose._identity import key_of
from rose._journal.results import MOST_PROBABILITIES, RowResult
from rose._labelling.changed_labels import rivals_of
from rose._labelling.engine import Engine, Estimates, Fit, Rows, Texts
from rose._labelling.graph import neighbours_among
from rose._labelling.maths.neighbours import Flags, Floats, Neighbours, Numbers, unit
from rose._labelling.maths.pages import by_pages, pages
from rose._labelling.table import Keys
from rose._pipeline.pipeline import Pipeline
from rose._pool.changes import with_label
from rose._pool.experience import VERIFIED_RANK, Entry, Evidence, Experience, RowKey, Sheet
from rose._pool.memory import TaskRows
from rose._pool.owners import Asker
from rose._pool.spare_vectors import vectors_of
from rose._question import Question
from rose._tasks.labels import LabelTask

_LEAST_MOVE_STORED = 0.02


@dataclass(frozen=True)
class Reading:
    """What the engine makes of a sheet's questions at one time. It works only as far as it must."""

    engine: Engine
    rows: Rows
    count: int
    near: Callable[[], Neighbours]

    def column(self, name: str, numbers: Numbers | slice | None = None) -> np.ndarray:
        return self.rows.column(name, slice(self.count) if numbers is None else numbers)

    @cached_property
    def fit(self) -> Fit:
        return self.engine.fit(self.rows, self.near())

    @cached_property
    def texts(self) -> Texts:
        return self.rows.texts(slice(self.count), self.near())

    @cached_property
    def estimates(self) -> Estimates:
        return self.fit.estimate(self.texts)


class LabelSheet:
    """Its distinct questions are numbered from 0, and the task's other rows follow them."""

    def __init__(
        self,
        pipeline: Pipeline,
        task: LabelTask,
        origin: Origin,
        questions: Sequence[Question],
        note: Callable[[str], None],
    ) -> None:
        self._pipeline, self._memory, self._task = pipeline, pipeline.memory, task
        learn = pipeline.settings.learn
        self._record = self._memory.open_task(task, learn)
        self.engine = Engine.of(self._memory, task, self._record.id, origin, learn)
        self._table, self.errors = self.engine.table, dict[str, QuestionError]()
        """Of the questions that cannot be embedded, by id. Those have no number."""
        self._take(questions)
        found = self._find()
        self.has_stored_rows = bool((found.numbers >= 0).any())
        self.vectors = self._embedded(found, note)
        if self.errors:
            self._take([question for question in questions if question.id not in self.errors])
        self._stand_ins: dict[int, tuple[Evidence, int]] = {}
        self._graph: tuple[bytes, Floats, Callable[[], Neighbours]] | None = None

    def vector_of(self, question_id: str) -> Floats | None:
        number = self._numbers.get(question_id)
        return None if number is None else self.vectors[number]

    def read(self, told: Mapping[int, Evidence]) -> Reading:
        """`told` is what a run has heard of its questions, which the pool may lack."""
        found, count = self._find(), len(self._questions)
        stored, is_stored = found.stored, found.numbers >= 0
        is_other = np.ones(len(stored), np.bool_)
        is_other[found.numbers[is_stored]] = False
        others = np.flatnonzero(is_other)[np.argsort(stored.arrivals[is_other])]
        order = np.concatenate([found.numbers, others])
        keys, arrivals, ranks = (
            np.append(column, 0)[order]  # the 0 is for the rows that are not stored
            for column in (stored.positions, stored.arrivals, stored.uncertainties)
        )
        is_verified, digest = ranks == VERIFIED_RANK, self._task.label_set.digest
        offered = self._table.column("offered", self._table.places(keys[:count]))
        may_lack = (offered != digest) | (not self._pipeline.settings.learn)
        newer = {
            number: told[number]
            for number in told.keys() & np.flatnonzero(may_lack & ~is_verified[:count]).tolist()
            if offered[number] is None or self._table.offered_in(told[number]) == digest
        }
        new = np.flatnonzero(~is_stored)
        keys[new] = self._keys_of_unasked(new)
        keys[list(newer)] = self._keys_of_stand_ins(newer, is_stored)
        # They will arrive after all stored rows, in the sheet's order.
        arrivals[new] = 2**62 - keys[new].min(initial=0) + np.arange(len(new))

        vectors, near = self._neighbours(found, others)
        scheme, take = self.engine.scheme, vectors.__getitem__
        rows = Rows(scheme, self._table, keys, arrivals, is_verified, take, math.inf)
        return Reading(self.engine, rows, count, near)

    def outdated(self, reading: Reading) -> tuple[list[int], list[int]]:
        """Finds the evidence that changed labels have outdated: for certain, and in all."""
        record = self._memory.task_record(self._record.id)
        label_sets, names = record.label_sets if record else {}, self.engine.scheme.names

        @cache
        def rivals(answer: str | None, offered: str) -> Flags | None:
            found = rivals_of(answer, offered, label_sets, self._task)
            return None if found is None else np.isin(names, list(found))

        offered, said, verified = map(reading.column, ("offered", "model_answer", "verified"))
        is_old = np.array([own not in (None, self._task.label_set.digest) for own in offered])
        old = np.flatnonzero(is_old).tolist()
        verified[reading.column("partly").astype(bool)] = None
        old = [n for n in old if not (verified[n] and self.engine.scheme.has(verified[n]))]
        if not old:
            return [], []
        is_plausible = reading.fit.plausible(reading.texts, reading.estimates)
        certain, affected = [], []
        for number in old:
            if (is_rival := rivals(said[number], offered[number])) is None:
                certain.append(number)
            if is_rival is None or (is_rival & is_plausible[number]).any():
                affected.append(number)
        return certain, affected

    def results(self, reading: Reading, numbers: Sequence[int]) -> dict[int, RowResult]:
        scheme, task, estimates = self.engine.scheme, self._task, reading.estimates
        taken, is_calibrated = np.array(numbers, np.intp), reading.fit.learner.is_calibrated
        columns = [reading.column(name, taken) for name in ("verified", "model_answer", "strong")]
        columns[0][reading.column("partly", taken).astype(bool)] = None
        labels = scheme.described(estimates.chances[taken], MOST_PROBABILITIES)
        results = {}
        for number, label, is_disputed, verified, said, strong in zip(
            numbers, labels, estimates.is_disputed[taken].tolist(), *columns, strict=True
        ):
            question = self._questions[number]
            kind: AnswerType = question.answer_type or "label"
            source = "strong model" if strong and not verified else "memory"
            if verified:  # a person's label stands, even one outside the set
                answer = task.as_example(verified, kind) or verified
                label = {"answer": answer, "confidence": 1.0, "verified": True}
                label["probabilities"] = task.certainly(answer)
            else:
                label["calibrated"], label["disputed"] = is_calibrated, is_disputed
            result = RowResult(
                question.text, kind, question.id, source=source, model_answer=said, **label
            )
            marks = self._pipeline.marks_on(result)
            results[number] = structs.replace(result, **marks) if marks else result
        return results

    def evidence_of(self, number: int) -> Evidence | None:
        stored = self._memory.entry(self._key(number))
        return self._table.evidence_in(stored.experience) if stored else None

    def example(self, reading: Reading, number: int) -> Experience:
        """Gives a question with its current label, to be shown in a prompt."""
        result = self.results(reading, [number])[number]
        return self._unasked_row(number, result.answer, result.uncertainty)

    def store(
        self,
        reading: Reading,
        results: Mapping[int, RowResult],
        new_rows: Set[int],
        may_add: Callable[[int], bool],
    ) -> None:
        """Brings the stored labels of these questions up to date, and adds those that it may.

        Only `new_rows` are written for their uncertainty alone, which every review moves.
        """
        numbers, due = np.array(list(results), np.intp), dict[RowKey, int]()
        names = "answer", "uncertainty", "queued"
        columns = (reading.column(name, numbers).tolist() for name in names)
        for (number, new), answer, uncertainty, queued in zip(
            results.items(), *columns, strict=True
        ):
            has_moved = (
                number in new_rows and abs(uncertainty - new.uncertainty) > _LEAST_MOVE_STORED
            )
            is_open = new.answer is not None and not (new.verified or new.rejected)
            if is_open and (has_moved or (queued and queued.shown) or answer != new.answer):
                due[self._key(number)] = number
        changes = {key: partial(_relabelled, results[number]) for key, number in due.items()}
        missing = (due[key] for key in self._memory.amend(changes, reranks=True))
        unasked = (n for n in missing if not results[n].model_answer and may_add(n))
        rows = {n: self._unasked_row(n, results[n].answer, results[n].uncertainty) for n in unasked}
        if entries := [Entry(row, row.uncertainty, self.vectors[n]) for n, row in rows.items()]:
            most = self._pipeline.settings.max_size
            self._memory.add(entries, [self._record], replaces=True, max_size=most)

    def save(self, output: Path | None, counts: Sequence[int], unanswered: list[str]) -> None:
        """Tells the pool which rows the sheet has, and how often."""
        by_id = dict(zip(self._numbers, counts, strict=True))
        record, name = self._record, f"rows {key_of(self._record.id, by_id)}"
        if output:
            name = self._memory.name_of_sheet(output)
            record = replace(record, sheets=[name])
        sheet = Sheet(name, record.id, asdict(self.engine.origin), by_id, unanswered)
        self._memory.save_task(record, sheet)

    def _take(self, questions: Sequence[Question]) -> None:
        self._questions, self._last_seen = questions, 0
        self._numbers = {question.id: number for number, question in enumerate(questions)}
        self._positions, self._unasked_keys = np.zeros((2, len(questions)), np.int64)

    def _key(self, number: int) -> RowKey:
        return RowKey(self._questions[number], task=self._record.id)

    def _find(self) -> TaskRows:
        """Takes the operator's rows, since no caller may sway a sheet."""
        store, task_id = self._memory.store, self._record.id

        def work() -> TaskRows:
            for question_id, position in store.positions_after(self._last_seen, task_id).items():
                if (number := self._numbers.get(question_id)) is not None:
                    self._positions[number] = position
            self._last_seen = store.last_position()
            return self._memory.task_rows(Asker(task=task_id), self._task)

        found = store.read(work)
        return found._replace(numbers=found.stored.numbers_at(self._positions))

    def _embedded(self, found: TaskRows, note: Callable[[str], None]) -> Floats:
        """Embeds the questions that have no stored row, and leaves out those that cannot be."""
        count, lengths = len(self._questions), set[int]()
        vectors = bytearray()  # which grows with no second copy
        for page in pages(count):
            numbers, questions = found.numbers[page], self._questions[page]
            pairs = list(zip(questions, (numbers < 0).tolist(), strict=True))
            new = [question.line for question, is_new in pairs if is_new]
            embedded = iter(vectors_of(self._memory, new, takes=self._pipeline.settings.learn))
            stored = iter(found.stored.vectors(numbers[numbers >= 0]))
            for question, is_new in pairs:
                if isinstance(own := next(embedded if is_new else stored), QuestionError):
                    self.errors[question.id] = own
                else:
                    vectors += np.asarray(own, np.float32).tobytes()
                    lengths.add(len(own))
            note(f"Embedded {page.stop:,} of {count:,} texts.")
        if not vectors:  # then it is the embedder that is at fault
            raise next(iter(self.errors.values()))
        if len(lengths) > 1:
            raise ModelError(f"the embedder gives vectors of several lengths: {sorted(lengths)}")
        return np.frombuffer(vectors, np.float32).reshape(-1, *lengths)

    def _neighbours(
        self, found: TaskRows, others: Numbers
    ) -> tuple[Floats, Callable[[], Neighbours]]:
        """Searches again only if other rows have joined the task."""
        arrivals = found.stored.arrivals[others].tobytes()
        if self._graph is None or self._graph[0] != arrivals:
            vectors = self.vectors
            if not np.allclose(np.einsum("nd,nd->n", vectors, vectors), 1):
                vectors = by_pages(len(vectors), lambda page: unit(self.vectors[page]))
            if len(others):
                vectors = np.concatenate([vectors, found.stored.vectors(others)])
            near = cache(partial(neighbours_among, vectors, len(self._questions)))
            self._graph = arrivals, vectors, near
        return self._graph[1:]

    def _keys_of_unasked(self, numbers: Numbers) -> Keys:
        new = numbers[self._unasked_keys[numbers] == 0]
        self._unasked_keys[new] = self._table.add_unasked(
            [self._questions[n] for n in new.tolist()]
        )
        return self._unasked_keys[numbers]

    def _keys_of_stand_ins(self, told: Mapping[int, Evidence], is_stored: Flags) -> list[int]:
        """Stands a row in for each whose evidence only the run has."""
        known = self._stand_ins
        new = [n for n in told if n not in known or known[n][0] != told[n]]
        for page in pages(len(new)):
            rows = []
            for number in new[page]:
                old = self._memory.entry(self._key(number)) if is_stored[number] else None
                row = old.experience if old else self._unasked_row(number, "")
                rows.append(replace(row, evidence=(told[number], *row.evidence)))
            keys = self._table.add_unstored(rows)
            known |= {n: (told[n], key) for n, key in zip(new[page], keys, strict=True)}
        return [known[number][1] for number in told]

    def _unasked_row(self, number: int, answer: str | None, uncertainty: float = 0) -> Experience:
        question = self._questions[number]
        return Experience(
            id=question.id,
            question=question.text,
            choices=question.choices,
            answer_type=question.answer_type or "label",
            rationale="",
            answer=answer or "",
            votes={},
            uncertainty=uncertainty,
            complexity=0.0,
            model="memory",
            shown=(),
            task=self._record.id,
            held="review",
        )


def _relabelled(result: RowResult, stored: Experience) -> Experience:
    row = with_label(stored, str(result.answer), result.uncertainty)
    if row.answer in row.wrong:
        row = replace(row, held="wrong")
    return replace(row, queued=replace(row.queued, shown=None)) if row.queued else row
