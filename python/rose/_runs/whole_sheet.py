"""Labels a run's rows as one sheet: it asks the model, and then decides every label again."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.stats import binomtest

from rose._labelling.known import Known
from rose._labelling.labeller import Labeller
from rose._labelling.maths import choosing
from rose._labelling.sheet import Belief, WholeSheet
from rose._pipeline.pipeline import Pipeline, experience_of
from rose._pool.experience import Entry
from rose._reasoning.result import Result, unsampled
from rose._runs.attempt import Attempt
from rose._runs.output import newer_field, revised_line, was_asked

_SURE_ENOUGH_TO_STAND_IN = 0.8
_CALIBRATED = "Confidence is calibrated on people's reviews."
_UNCALIBRATED = (
    "Confidence ranks the rows, but it is not the chance of being right until some are reviewed."
)


class SheetRun:
    """Questions are numbered as in `WholeSheet`. Rows with the same text share one."""

    def __init__(self, attempt: Attempt, pipeline: Pipeline, labeller: Labeller) -> None:
        self._attempt, self._labeller = attempt, labeller
        memory, task = pipeline.memory, labeller.task
        self._task_record = memory.open_task(task, pipeline.settings.learn)
        rows_of: dict[str, list[int]] = {}
        for number, row in enumerate(attempt.rows):
            if not row.fault:
                rows_of.setdefault(row.question.id, []).append(number)
        self._rows_of = list(rows_of.values())
        questions = [task.typed(attempt.rows[first].question) for first, *_ in self._rows_of]
        known = Known(memory, task, pipeline.model)
        self._sheet = WholeSheet(memory, task, known, self._task_record.id, questions)
        self._pipeline = replace(
            pipeline, vectors=dict(zip(rows_of, self._sheet.vectors, strict=True))
        )

    def ask(self, most_calls: int | None, writes: bool) -> bool:
        """Asks every row, or those that teach most. Says whether the budget of tokens sufficed."""
        attempt = self._attempt
        if most_calls is None:
            return attempt.ask(range(len(attempt.rows)), self._pipeline, writes)
        faulty = [number for number, row in enumerate(attempt.rows) if row.fault]
        attempt.ask(faulty, self._pipeline, writes=False)
        # A row that was chosen must reach the model, or the audit would check nothing.
        settings = replace(self._pipeline.settings, decider=replace(self._labeller, skip_at=None))
        pipeline = replace(self._pipeline, settings=settings)
        # A round is noted before it is asked, so that a resumed run asks the same rows.
        chosen = attempt.journal.get("notes", "round") or []
        while True:
            rows = [self._rows_of[question][0] for question in chosen]
            attempt.reopen([row for row in rows if not self._was_asked(row)])
            if not attempt.ask(rows, pipeline, writes=False):
                return False
            chosen = self._next_round(most_calls)
            attempt.journal.put("notes", "round", chosen)
            if not chosen:
                return True

    def decide(self) -> None:
        """Brings every line and every stored row up to date."""
        attempt, lines, entries = self._attempt, dict[int, str](), list[Entry]()
        for question, belief in enumerate(self._beliefs()):
            result, rows = self._result(question, belief), self._rows_of[question]
            is_new = not (attempt.is_pool_kept and attempt.answered.issuperset(rows))
            is_answered = False
            for number in rows:
                record = attempt.record(number) if number in attempt.answered else None
                if record is None or _may_revise(record, result):
                    lines[number] = revised_line(
                        attempt.rows[number], record, result, attempt.evidence
                    )
                    is_answered = True
            # A row that the user has erased or evicted is not brought back.
            is_wanted = belief.stored or (is_new and belief.model_answer is None)
            if is_answered and is_wanted and not (result.verified or result.rejected):
                entries.append(self._entry(question, belief, result))
        settings = self._pipeline.settings
        if settings.learn and entries:
            self._pipeline.memory.add(
                entries, [self._task_record], replaces=True, max_size=settings.max_size
            )
        attempt.revise(lines)

    def notes(self) -> list[str]:
        """Says what the confidences are worth, and what the budget of calls has cost."""
        notes = [_CALIBRATED if self._sheet.is_calibrated else _UNCALIBRATED]
        forecasts = self._attempt.journal.get("notes", "audit") or []
        said = [(self._model_answer(question), label) for question, label in forecasts]
        if agreements := [answer == label for answer, label in said if answer is not None]:
            audit = binomtest(sum(agreements), len(agreements))
            low, high = audit.proportion_ci(method="wilson")
            notes.append(
                f"The rows that the model did not see agree with it on {audit.statistic:.0%} "
                f"(95% interval {low:.0%} to {high:.0%}), by {audit.n} that were drawn at random."
            )
        return notes

    def _next_round(self, most_calls: int) -> list[int]:
        was_asked = [any(map(self._was_asked, rows)) for rows in self._rows_of]
        if (spent := sum(was_asked)) >= most_calls:
            return []
        beliefs = self._beliefs()
        is_open = np.array([belief.is_open for belief in beliefs], np.bool_) & ~np.array(was_asked)
        kind, count = choosing.next_round(spent, most_calls, int(is_open.sum()))
        chosen = self._sheet.choose(
            kind, count, beliefs, is_open, (self._labeller.voter.seed, spent)
        )
        if kind == "audit":
            forecasts = [(n, self._result(n, beliefs[n]).answer) for n in chosen]
            self._attempt.journal.put("notes", "audit", forecasts)
        elif chosen:
            self._attempt.journal.put("notes", "audit", None)
        return chosen

    def _beliefs(self) -> list[Belief]:
        return self._sheet.beliefs(list(map(self._model_answer, range(len(self._rows_of)))))

    def _was_asked(self, row: int) -> bool:
        return row in self._attempt.answered and was_asked(self._attempt.record(row))

    def _model_answer(self, question: int) -> str | None:
        """Reads it from the journal, which has it even where the pool does not."""
        rows = filter(self._attempt.answered.__contains__, self._rows_of[question])
        answers = (newer_field(self._attempt.record(row), "model_answer") for row in rows)
        return next(filter(None, answers), None)

    def _result(self, question: int, belief: Belief) -> Result:
        result = unsampled(self._sheet.questions[question], None, "label")
        result = self._labeller.labelled(result, belief.chances, belief.model_answer)
        if belief.is_verified:
            return replace(result, verified=True)
        return self._pipeline.judged(result)

    def _entry(self, question: int, belief: Belief, result: Result) -> Entry:
        row = belief.stored or experience_of(self._sheet.keys[question], result)
        assert row is not None  # a belief always names a label
        if belief.stored is None or row.answer != result.answer:
            row = replace(row, answer=str(result.answer), rationale="", held="review")
        row = replace(row, uncertainty=result.uncertainty)
        return Entry(row, result.uncertainty, self._sheet.vectors[question])


def _may_revise(record: dict[str, Any], result: Result) -> bool:
    """A failure stays in sight, and so does an unreadable reply unless the memory is sure."""
    if newer_field(record, "error"):
        return False
    has_answer = record["answer"] is not None or result.model_answer is not None
    return has_answer or result.confidence >= _SURE_ENOUGH_TO_STAND_IN
