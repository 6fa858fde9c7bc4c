"""Labels a run's rows as one sheet: it asks the model, and then decides every label together."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
from msgspec import structs

from rose._deciding.decision import Call, Decider, Decision
from rose._deciding.origin import Origin
from rose._identity import key_of
from rose._journal.results import RowResult
from rose._labelling.labeller import Labeller
from rose._labelling.maths.neighbours import Flags
from rose._labelling.maths.pages import pages
from rose._labelling.new_groups import new_groups
from rose._labelling.one_call import OneCall
from rose._pipeline.label_sheet import LabelSheet, Reading
from rose._pipeline.pipeline import Pipeline
from rose._pipeline.second_opinions import (
    AskingAgain,
    most_doubtful,
    most_worth_asking,
    second_look,
)
from rose._pool.experience import Evidence
from rose._pool.memory import View
from rose._question import Question
from rose._runs.collector import collector_paused
from rose._runs.estimate import SECOND_LOOK_SHARE
from rose._runs.loop import Loop
from rose._runs.rounds import Rounds
from rose._runs.typical import are_sound, may_show_typical_rows, typical_rows

_SURE_ENOUGH_TO_STAND_IN = 0.8
_LABELS_NAMED, _STRONG_ROUNDS = 5, 5
_CALIBRATED = "Confidence is calibrated on people's reviews."
_UNCALIBRATED = (
    "Confidence ranks the rows, but it is not the chance of being right until some are reviewed."
)


class SheetRun:
    """Distinct questions are numbered from 0. Each stands for the rows that have its text."""

    @collector_paused()
    def __init__(self, loop: Loop, pipeline: Pipeline, labeller: Labeller, origin: Origin) -> None:
        self._loop, self._journal, self._labeller = loop, loop.journal, labeller
        self._before = {number: result.answer for number, result in loop.results.items()}
        task, questions, rows_of = labeller.task, list[Question](), dict[str, list[int]]()
        for number, row in enumerate(loop.rows):
            if not row.fault:
                if (question := task.typed(row.question)).id not in rows_of:
                    questions.append(question)
                rows_of.setdefault(question.id, []).append(number)
        loop.journal.expected = "".join(f"{json.dumps(own)}:0.00" for own in task.label_set.names)
        self._sheet = LabelSheet(pipeline, task, origin, questions, loop.progress.note)
        loop.note_faults(
            {n: str(e) for own, e in self._sheet.errors.items() for n in rows_of.pop(own)}
        )
        self._ids, self._rows_of = list(rows_of), list(rows_of.values())
        self._question_of = {row: n for n, rows in enumerate(self._rows_of) for row in rows}
        self._pipeline = replace(pipeline, vector_of=self._sheet.vector_of)
        self._rounds = Rounds(loop.journal, len(rows_of), labeller.seed, labeller.skip_at)

    @property
    def changed(self) -> int:
        """How many rows have another label than when this attempt began."""
        return sum(self._loop.results[row].answer != old for row, old in self._before.items())

    def ask(self, most_calls: int | None, looks_again: bool, writes: bool) -> bool:
        """Asks every row, or those that teach most. Says whether the budget of tokens sufficed."""
        self._reopen_other_origins()
        certain, affected = self._reopen_changed_labels()
        ids, skips = frozenset(self._ids[n] for n in affected), bool(self._labeller.skip_at)
        # A row that was chosen must reach the model, or the audit would check nothing.
        engine = self._sheet.engine
        labeller = replace(self._labeller, sheet_engine=engine, affected=ids, skip_at=None)
        first = self._asking(self._with_typical_rows(labeller, most_calls))
        if most_calls is None and not skips:
            is_done = self._loop.ask(range(len(self._loop.rows)), first, writes)
        else:
            most_calls = len(self._ids) if most_calls is None else most_calls
            is_done = self._ask_in_rounds(first, most_calls, certain, affected)
        is_done = is_done and (not looks_again or self._look_again(labeller))
        return is_done and (not labeller.strong or self._ask_strong_model(labeller))

    @collector_paused()
    def decide(self, output: Path | None) -> list[str]:
        """Brings every result and every stored row up to date, and says what came of that."""
        loop, reading, learn = self._loop, self._read(), self._pipeline.settings.learn
        promise = "agreement" if self._rounds.has_kept_promise else None
        decided = self._before if self._journal.get("notes", "decided") else ()
        new_rows = {n for n, rows in enumerate(self._rows_of) if rows[0] not in decided}
        for page in pages(len(loop.rows)):
            rows = range(page.start, page.stop)
            asking = {row: self._question_of[row] for row in rows if row in self._question_of}
            results = self._sheet.results(reading, sorted(set(asking.values())))
            for question, result in results.items() if promise else ():
                if not (result.model_answer or result.verified):
                    results[question] = structs.replace(result, promise=promise)
            if learn:
                firsts = {n: own for n, own in results.items() if self._rows_of[n][0] in rows}
                self._sheet.store(reading, firsts, new_rows, self._may_add)
            labels = ((row, results[question]) for row, question in asking.items())
            loop.relabel(
                rows, {n: new for n, new in labels if _may_revise(loop.results.get(n), new)}
            )
        if learn:
            answers = (loop.results[rows[0]].answer for rows in self._rows_of)
            unanswered = [own for own, answer in zip(self._ids, answers, strict=True) if not answer]
            self._sheet.save(output, list(map(len, self._rows_of)), unanswered)
        counts = Counter(own.answer for own in loop.results.values() if own.answer)
        return [*self._notes(reading, counts), *self._note_on_new_groups(reading)]

    @collector_paused()
    def _read(self) -> Reading:
        return self._sheet.read(self._told())

    def _asking(self, decider: Decider) -> Pipeline:
        return replace(self._pipeline, settings=replace(self._pipeline.settings, decider=decider))

    def _reopen_other_origins(self) -> None:
        """Reopens the rows that another model answered, or other settings, or another wording."""
        engine, results = self._sheet.engine, self._loop.results.items()
        if stale := [n for n, own in results if own.evidence and not engine.serves(own.evidence)]:
            self._journal.put("notes", "audit", None)
            self._loop.reopen(stale)

    def _reopen_changed_labels(self) -> tuple[list[int], list[int]]:
        """Gives the questions that a change of labels affects: for certain, and in all.

        They are worked out once, so that a resumed run asks the same rows and a rewrite none.
        """
        sheet = [self._labeller.task.label_set.digest, len(self._rows_of)]
        noted = self._journal.get("notes", "outdated")
        if not noted or noted["sheet"] != sheet:
            is_known = self._sheet.has_stored_rows or self._loop.results
            certain, affected = self._sheet.outdated(self._read()) if is_known else ([], [])
            self._loop.reopen([row for question in affected for row in self._rows_of[question]])
            noted = {"sheet": sheet, "certain": certain, "affected": affected}
            self._journal.put("notes", "outdated", noted)
        return noted["certain"], noted["affected"]

    def _with_typical_rows(self, labeller: Labeller, most_calls: int | None) -> Labeller:
        """Asks the typical rows plainly, so that none is shown its own label."""
        may_show = may_show_typical_rows(self._pipeline, labeller.task, self._loop.budget)
        if not (may_show and isinstance(labeller.witness, OneCall)):
            return labeller
        origin = asdict(self._sheet.engine.origin)
        sheet = key_of(labeller.task.label_set.digest, len(self._rows_of), most_calls, origin)
        noted = self._journal.get("notes", "typical")
        if not noted or noted["sheet"] != sheet:
            reading = self._read()
            asked, rows = reading.texts.facts.is_asked, list[tuple[int, str]]()
            most = len(asked) if most_calls is None else min(most_calls, len(asked))
            if not reading.rows.is_verified.any():  # those are better examples
                rows = typical_rows(reading, most - int(asked.sum()))
            self._journal.put("notes", "typical", noted := {"sheet": sheet, "rows": rows})
        firsts = {self._rows_of[question][0]: label for question, label in noted["rows"]}
        self._loop.reopen([row for row in firsts if not self._was_asked(row)])
        self._loop.ask(sorted(firsts), self._asking(labeller), writes=False)
        if not are_sound(noted["rows"], self._told()):
            return labeller
        typical = tuple((self._loop.rows[row].question.line, own) for row, own in firsts.items())
        return replace(labeller, witness=replace(labeller.witness, typical=typical))

    def _ask_in_rounds(
        self, pipeline: Pipeline, most_calls: int, certain: list[int], affected: list[int]
    ) -> bool:
        loop = self._loop
        loop.ask([n for n, row in enumerate(loop.rows) if row.fault], pipeline, writes=False)
        # A round is noted before it is asked, so that a resumed run asks the same rows.
        rows = self._journal.get("notes", "round") or []
        is_tried = np.zeros(len(self._ids), np.bool_)
        while True:
            loop.reopen([row for row in rows if not self._was_asked(row)])
            if not loop.ask(rows, pipeline, writes=False):
                return False
            self._rounds.score(self._told())
            is_asked = self._are_asked()
            is_tried |= self._questions_in(rows)
            is_open, spent = ~is_asked & ~is_tried, int(is_asked.sum())
            chosen = [question for question in certain if is_open[question]]
            if spent < most_calls and not (chosen or self._rounds.has_kept_promise):
                reading = self._read()
                needs_call = ~reading.texts.facts.is_asked
                needs_call[affected] = True
                is_open &= needs_call & ~reading.texts.facts.is_reviewed
                chosen = self._next_round(reading, is_open, spent, most_calls)
            rows = [self._rows_of[question][0] for question in chosen[: max(most_calls - spent, 0)]]
            self._journal.put("notes", "round", rows)
            if not rows:
                return True

    def _next_round(
        self, reading: Reading, is_open: np.ndarray, spent: int, most: int
    ) -> list[int]:
        if self._labeller.skip_at and is_open.any():
            embedding = self._pipeline.memory.embedding
            chosen = self._rounds.towards_skipping(reading, is_open, spent, embedding)
            if spent + len(chosen) <= most:
                return chosen
        return self._rounds.within_budget(reading, is_open, spent, most)

    def _look_again(self, labeller: Labeller) -> bool:
        """A turn lasts until there are more reviews, so a rerun pays for no second look twice."""
        reading = self._read()
        turn = f"{reading.rows.is_verified.sum()} reviews"
        looks = (own and own.second_look for own in reading.column("evidence"))
        is_done = np.array([bool(look and look.prompt == turn) for look in looks])
        count = int(SECOND_LOOK_SHARE * len(self._ids)) - is_done.sum()
        firsts = self._firsts(most_doubtful(reading, is_done, count))
        look = partial(second_look, self._sheet, reading, labeller)
        return self._ask_again(labeller, {n: look(n, first, turn) for n, first in firsts.items()})

    def _ask_strong_model(self, labeller: Labeller) -> bool:
        """Works in rounds, since each answer teaches the memory which other rows are in doubt."""
        assert labeller.strong is not None
        origin, tried = labeller.origin(labeller.strong.model), list[int]()
        most = math.floor(labeller.strong.share * len(self._ids) + 1e-9)
        while True:
            reading = self._read()
            said = [own and own.strong for own in reading.column("evidence")]
            authors = [own and (own.identity, own.settings) for own in said]
            is_done = np.array([own == (origin.model, origin.settings) for own in authors])
            is_done[tried] = True
            count = min(most - is_done.sum(), math.ceil(most / _STRONG_ROUNDS))
            if count <= 0 or not (chosen := most_worth_asking(reading, is_done, count)):
                return True
            tried += chosen
            ask, firsts = labeller.with_strong_opinion, self._firsts(chosen).items()
            if not self._ask_again(
                labeller, {n: partial(ask, reading.engine, own) for n, own in firsts}
            ):
                return False

    def _firsts(self, questions: list[int]) -> dict[int, Evidence]:
        """Gives the pool's evidence, which follows a renamed label, or else the journal's."""
        learn, told = self._pipeline.settings.learn, self._told()
        found = {n: (learn and self._sheet.evidence_of(n)) or told.get(n) for n in questions}
        return {n: own for n, own in found.items() if own}

    def _ask_again(
        self, labeller: Labeller, opinions: Mapping[int, Callable[[View, Call], Decision]]
    ) -> bool:
        decider = AskingAgain(labeller, {self._ids[n]: own for n, own in opinions.items()})
        rows = [self._rows_of[question][0] for question in opinions]
        return self._loop.ask(rows, self._asking(decider), writes=False, again=True)

    def _notes(self, reading: Reading, counts: Counter[str]) -> list[str]:
        facts = reading.texts.facts
        notes = [_CALIBRATED if reading.fit.learner.is_calibrated else _UNCALIBRATED]
        unseen = np.flatnonzero(~facts.is_asked & ~facts.is_reviewed & ~self._are_asked()).tolist()
        notes += self._rounds.summary(sum(len(self._rows_of[question]) for question in unseen))
        if commonest := self._labeller.task.counted(counts).most_common(_LABELS_NAMED):
            shares = (f"{label} {count / counts.total():.0%}" for label, count in commonest)
            notes.append(f"The commonest labels: {', '.join(shares)}.")
        if self._journal.get("notes", "decided"):
            notes.append(f"{self.changed:,} of the rows changed since the sheet was last written.")
        self._journal.put("notes", "decided", True)
        return notes

    def _note_on_new_groups(self, reading: Reading) -> Iterator[str]:
        memory, by_age = self._pipeline.memory, np.argsort(reading.rows.arrivals, kind="stable")
        sheets = memory.sheets(memory.task_id(self._labeller.task))
        if len(sheets) < (2 if self._pipeline.settings.learn else 1):  # this one has been saved
            return
        ids, vectors = reading.column("id", by_age), reading.rows.vectors(by_age)
        for group in new_groups(ids, vectors, sheets, self._ids) or ():
            rows = [row for question in by_age[group] for row in self._rows_of[question]]
            example = " ".join(self._loop.rows[rows[0]].question.line.split())[:100]
            yield f"{len(rows):,} rows are unlike all earlier sheets, such as: {example}"

    def _may_add(self, question: int) -> bool:
        """A row that the user has erased or evicted is not brought back."""
        olds = map(self._loop.results.get, self._rows_of[question])
        return not (self._loop.is_pool_kept and any(old and old.answer for old in olds))

    def _was_asked(self, row: int) -> bool:
        return row in self._loop.results and self._loop.results[row].was_asked

    def _are_asked(self) -> Flags:
        return self._questions_in(row for row, own in self._loop.results.items() if own.was_asked)

    def _questions_in(self, rows: Iterable[int]) -> Flags:
        is_in = np.zeros(len(self._ids), np.bool_)
        is_in[[self._question_of[row] for row in rows if row in self._question_of]] = True
        return is_in

    def _told(self) -> dict[int, Evidence]:
        """Takes each question's evidence from the journal, which has it where the pool does not."""
        told = {row: own.evidence for row, own in self._loop.results.items() if own.evidence}
        rows = sorted(told.keys() & self._question_of, reverse=True)  # so that the first stands
        return {self._question_of[row]: told[row] for row in rows if told[row].answer}


def _may_revise(old: RowResult | None, new: RowResult) -> bool:
    """A failure stays in sight, and so does an unreadable reply unless the memory is sure."""
    if old is None or new.verified:
        return True
    if old.error:
        return False
    has_answer = old.answer is not None or new.model_answer is not None
    return has_answer or new.confidence >= _SURE_ENOUGH_TO_STAND_IN
