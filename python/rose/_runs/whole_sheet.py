"""Labels a run's rows as one sheet: it asks the model, and then decides every label again."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from rose._labelling.known import Author, Said, fitting_sample
from rose._labelling.known_tags import known_for
from rose._labelling.labeller import Labeller, labelled, unanswered
from rose._labelling.maths import choosing
from rose._labelling.opinion import Opinion
from rose._labelling.sheet import Beliefs, WholeSheet
from rose._pipeline.pipeline import Pipeline, experience_of
from rose._pool.changes import with_label
from rose._pool.experience import Entry, Experience, RowKey
from rose._pool.memory import View
from rose._pool.owners import Asker
from rose._reasoning.result import Result
from rose._runs.attempt import Attempt
from rose._runs.output import newer_field, revised_line, was_asked
from rose._seeds import shuffled
from rose._statistics import wilson

_SURE_ENOUGH_TO_STAND_IN = 0.8
_LABELS_NAMED = 5
_CALIBRATED = "Confidence is calibrated on people's reviews."
_UNCALIBRATED = (
    "Confidence ranks the rows, but it is not the chance of being right until some are reviewed."
)


class SheetRun:
    """Distinct questions are numbered from 0, and the pool's other rows follow them."""

    def __init__(self, attempt: Attempt, pipeline: Pipeline, labeller: Labeller) -> None:
        self._attempt, self._journal, self._labeller = attempt, attempt.journal, labeller
        self.changed = 0
        """How many rows `decide` has given another label."""
        memory, task = pipeline.memory, labeller.task
        self.task_record = memory.open_task(task, pipeline.settings.learn)
        self._asker = Asker(task=self.task_record.id)  # the operator, whom no caller sways
        rows_of: dict[str, list[int]] = {}
        for number, row in enumerate(attempt.rows):
            if not row.fault:
                rows_of.setdefault(row.question.id, []).append(number)
        self._rows_of = list(rows_of.values())
        questions = [task.typed(attempt.rows[first].question) for first, *_ in self._rows_of]
        self._keys = [RowKey(question, task=self.task_record.id) for question in questions]
        self._vectors = memory.vectors_of(self._keys)
        self._pipeline = replace(pipeline, vectors=dict(zip(rows_of, self._vectors, strict=True)))

        self._known = known_for(memory, task, Author.of(pipeline.model))
        stored, _ = memory.every_row(self._vectors[0], self._asker, task)
        sample = fitting_sample(stored, len(stored))
        found = zip(stored.take(sample), stored.vectors(sample), strict=False)
        others = [(row, vector) for row, vector in found if row.id not in rows_of]
        self._said_of_others = [self._known.said_of(row) for row, _ in others]
        texts = [question.line for question in questions] + [row.line for row, _ in others]
        vectors = np.array([*self._vectors, *(vector for _, vector in others)])
        self._sheet = WholeSheet(self._known, texts, vectors)

    def ask(self, most_calls: int | None, writes: bool) -> bool:
        """Asks every row, or those that teach most. Says whether the budget of tokens sufficed."""
        attempt = self._attempt
        self._reopen_outdated()
        if most_calls is None:
            return attempt.ask(
                range(len(attempt.rows)), self._asking(self._labeller.skip_at), writes
            )
        faulty = [number for number, row in enumerate(attempt.rows) if row.fault]
        attempt.ask(faulty, self._pipeline, writes=False)
        # A row that was chosen must reach the model, or the audit would check nothing.
        pipeline = self._asking(skip_at=None)
        # A round is noted before it is asked, so that a resumed run asks the same rows.
        rows = self._journal.get("notes", "round") or []
        while True:
            attempt.reopen([row for row in rows if not self._was_asked(row)])
            if not attempt.ask(rows, pipeline, writes=False):
                return False
            self._score_audit()
            rows = [self._rows_of[question][0] for question in self._next_round(most_calls)]
            self._journal.put("notes", "round", rows)
            if not rows:
                return True

    def decide(self) -> list[str]:
        """Brings every line and every stored row up to date, and says what came of that."""
        attempt, lines, entries = self._attempt, dict[int, str](), list[Entry]()
        stored, counts = self._stored(), Counter[str]()
        beliefs = self._beliefs(stored)
        for question, (rows, own) in enumerate(zip(self._rows_of, stored, strict=True)):
            result = self._result(question, beliefs, own)
            records = {row: attempt.record(row) for row in rows if row in attempt.answered}
            revised = [row for row in rows if _may_revise(records.get(row), result)]
            for row in revised:
                old = records.get(row)
                lines[row] = revised_line(attempt.rows[row], old, result, attempt.evidence)
                self.changed += bool(old and old["answer"] != result.answer)
            counts[str(result.answer)] += len(revised)
            # A row that the user has erased or evicted is not brought back.
            is_new = result.model_answer is None and not (attempt.is_pool_kept and records)
            if revised and (own or is_new) and not (result.verified or result.rejected):
                entries.append(self._entry(question, own, result))
        memory, settings = self._pipeline.memory, self._pipeline.settings
        if settings.learn and entries:
            memory.add(entries, [self.task_record], replaces=True, max_size=settings.max_size)
        attempt.revise(lines)
        return self._notes(beliefs, +counts)

    def _asking(self, skip_at: float | None) -> Pipeline:
        labeller = replace(self._labeller, skip_at=skip_at, is_provisional=True)
        return replace(self._pipeline, settings=replace(self._pipeline.settings, decider=labeller))

    def _reopen_outdated(self) -> None:
        """Once the labels have changed, reopens the rows that the change could affect."""
        attempt, task = self._attempt, self._labeller.task
        if self._journal.get("notes", "labels") not in (None, task.label_set.digest):
            outdated = [
                row
                for question, rows in enumerate(self._rows_of)
                if self._model_answer(question) and self._is_outdated(question)
                for row in rows
            ]
            waiting = self._journal.get("notes", "round") or []
            self._journal.put("notes", "round", [*waiting, *filter(self._was_asked, outdated)])
            attempt.reopen(outdated)
        self._journal.put("notes", "labels", task.label_set.digest)

    def _is_outdated(self, question: int) -> bool:
        memory, task, asked = self._pipeline.memory, self._labeller.task, self._keys[question]
        view = View(memory, task, asked.question, self._asker, given_vector=self._vectors[question])
        if any(row.verified and self._known.has(row.answer) for row in view.own_rows):
            return False
        return self._labeller.paid_for(view, self._known, Opinion(view, self._known)) is None

    def _next_round(self, most_calls: int) -> list[int]:
        were_asked = np.array([any(map(self._was_asked, rows)) for rows in self._rows_of])
        if (spent := int(were_asked.sum())) >= most_calls:
            return []
        beliefs = self._beliefs(self._stored())
        is_open = np.pad(~were_asked, (0, len(self._said_of_others)))
        is_open &= ~(beliefs.facts.is_asked | beliefs.facts.is_reviewed)
        kind, count = choosing.next_round(spent, most_calls, int(is_open.sum()))
        order = shuffled(range(len(is_open)), self._labeller.voter.seed, kind, spent)
        if kind == "audit":  # every open row must have the same chance
            chosen = [question for question in order if is_open[question]][:count]
            forecasts = [(n, self._known.answer(beliefs.chances[n])) for n in chosen]
            self._journal.put("notes", "audit", {"forecasts": forecasts})
            return chosen
        if count:
            self._journal.put("notes", "audit", None)
        doubt = self._known.doubt(beliefs.chances)
        worth = doubt if kind == "doubtful" else np.array(order, np.float64)
        return sorted(choosing.spread_out(worth, self._sheet.near, is_open, count).tolist())

    def _score_audit(self) -> None:
        if forecasts := (self._journal.get("notes", "audit") or {}).get("forecasts"):
            said = [(self._model_answer(question), label) for question, label in forecasts]
            agreements = [answer == label for answer, label in said if answer is not None]
            self._journal.put("notes", "audit", {"agreements": agreements})

    def _notes(self, beliefs: Beliefs, counts: Counter[str]) -> list[str]:
        notes = [_UNCALIBRATED if beliefs.learner.temperature is None else _CALIBRATED]
        if agreements := (self._journal.get("notes", "audit") or {}).get("agreements"):
            low, high = wilson(sum(agreements), len(agreements))
            notes.append(
                f"The rows that the model did not see agree with it on {np.mean(agreements):.0%} "
                f"(95% interval {low:.0%} to {high:.0%}), by {len(agreements)} drawn at random."
            )
        if commonest := self._labeller.task.counted(counts).most_common(_LABELS_NAMED):
            shares = (f"{label} {count / counts.total():.0%}" for label, count in commonest)
            notes.append(f"The commonest labels: {', '.join(shares)}.")
        if self._journal.get("notes", "decided"):
            notes.append(f"{self.changed:,} of the rows changed since the sheet was last written.")
        self._journal.put("notes", "decided", True)
        return notes

    def _stored(self) -> list[Experience | None]:
        return self._pipeline.memory.experiences_of(self._keys)

    def _beliefs(self, stored: list[Experience | None]) -> Beliefs:
        said = [self._known.said_of(row) if row else Said() for row in stored]
        for question, own in enumerate(said):
            if own.shares is None and (answer := self._model_answer(question)):
                said[question] = replace(own, shares=self._known.shares_in({answer: 1}))
        return self._sheet.beliefs(said + self._said_of_others)

    def _was_asked(self, row: int) -> bool:
        return row in self._attempt.answered and was_asked(self._attempt.record(row))

    def _model_answer(self, question: int) -> str | None:
        """Reads it from the journal, which has it even where the pool does not."""
        rows = filter(self._attempt.answered.__contains__, self._rows_of[question])
        answers = (newer_field(self._attempt.record(row), "model_answer") for row in rows)
        return next(filter(None, answers), None)

    def _result(self, question: int, beliefs: Beliefs, stored: Experience | None) -> Result:
        known, evidence = self._known, beliefs.facts.evidence[question]
        said = known.answer(evidence) if evidence.any() else None
        result = unanswered(self._keys[question].question)
        if stored and stored.verified:  # a person's label stands, even one outside the set
            answer = known.task.as_example(stored.answer, stored.answer_type) or stored.answer
            result = replace(result, answer=answer, probabilities=known.task.certainly(answer))
            return replace(result, model_answer=said, verified=True)
        return self._pipeline.judged(labelled(result, known, beliefs.chances[question], said))

    def _entry(self, question: int, stored: Experience | None, result: Result) -> Entry:
        row = stored or experience_of(self._keys[question], result)
        assert row is not None  # a belief always names a label
        row = with_label(row, str(result.answer), result.uncertainty)
        row = row if stored else replace(row, held="review")
        return Entry(row, result.uncertainty, self._vectors[question])


def _may_revise(record: dict[str, Any] | None, result: Result) -> bool:
    """A failure stays in sight, and so does an unreadable reply unless the memory is sure."""
    if record is None or result.verified:
        return True
    if newer_field(record, "error"):
        return False
    has_answer = record["answer"] is not None or result.model_answer is not None
    return has_answer or result.confidence >= _SURE_ENOUGH_TO_STAND_IN
