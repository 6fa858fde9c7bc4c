"""Answers one question: look in the pool, decide, judge, store."""

from __future__ import annotations

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from rose._background import resolved
from rose._deciding.decision import Call, Decision
from rose._deciding.result import Result, amended, unsampled
from rose._errors import AbandonedError
from rose._journal.results import RowResult
from rose._models.base import Model
from rose._pipeline.settings import Settings
from rose._pool.experience import Entry, Experience, PoolUpdate, RowKey
from rose._pool.memory import Memory, View
from rose._pool.owners import OPERATOR, Asker
from rose._pool.task_records import TaskRecord
from rose._question import MAX_CHARACTERS, History, Question
from rose._reasoning.parts.selectors import NearAndSure

_log = logging.getLogger("rose")


@dataclass(frozen=True)
class Pipeline:
    model: Model
    memory: Memory
    settings: Settings
    recalls: bool = True
    """Whether a verified experience answers its own question. In an evaluation none may."""
    vector_of: Callable[[str], NDArray[np.float32] | None] = lambda _: None
    """Gives that of a question which has been embedded already, by its id."""

    def ask(
        self,
        question: Question,
        abandoned: threading.Event,
        *,
        owner: str = OPERATOR,
        history: History = (),
        replaces: bool = False,
        before_storing: Callable[[Result, PoolUpdate], None] | None = None,
    ) -> Result:
        """An answer that follows a `history` may depend on it, so it is never recalled or kept."""
        settings, task = self.settings, self.settings.task.for_one_question(abandoned)
        question = task.typed(question)
        may_write = self._may_write(owner) and not history

        record = self.memory.open_task(task, may_write)
        asker = Asker(owner, settings.shares, record.id)
        recalls, vector = self.recalls and not history, self.vector_of(question.id)
        scope = settings.method.uses_pool, recalls, vector, may_write, shows_only_verified(settings)
        view = View(self.memory, task, question, asker, *scope)

        # Where one answer serves a text for good, a second asker waits for the first.
        is_reused = task.has_fixed_answers and may_write
        with self.memory.turn_of(view.key) if is_reused else contextlib.nullcontext():
            call = Call(self.model, abandoned, history, is_fresh=replaces)
            result, update = self.answer(view, call, may_write)
            if before_storing:
                before_storing(result, update)
            if abandoned.is_set():
                raise AbandonedError("the question was cancelled")
            self.store([update], record, replaces)
        return result

    def answer(self, view: View, call: Call, may_write: bool) -> tuple[Result, PoolUpdate]:
        started = time.monotonic()
        passes = cache(partial(self._passes, view.question.text, call.abandoned))
        if (result := _recalled(view)) is not None:
            result, update = amended(result, **self.marks_on(result, passes)), PoolUpdate()
        else:
            decision = self.settings.decider.decide(view, replace(call, passes=passes))
            result = amended(decision.result, **self.marks_on(decision.result, passes))
            entry = self._entry(view, decision, result, call.is_fresh) if may_write else None
            update = PoolUpdate(entry, None if call.history else decision.probe)
        details = {} if result.answer is None else view.task.details(result.answer)
        seconds = time.monotonic() - started
        _log.debug(
            "source=%s tokens=%d seconds=%.3f", result.source, result.usage.total_tokens, seconds
        )
        return amended(result, key=None if call.history else view.key, **details), update

    def store(
        self, updates: Sequence[PoolUpdate], task: TaskRecord, replaces: bool = False
    ) -> None:
        if entries := [_of_task(update.entry, task.id) for update in updates if update.entry]:
            # A label is derived from all the evidence, so the latest is the best.
            replaces = replaces or self.settings.task.has_fixed_answers
            self.memory.add(entries, [task], replaces=replaces, max_size=self.settings.max_size)
        for probe in filter(None, (update.probe for update in updates)):
            self.memory.add_probe(probe, self._may_write(probe.owner))

    def _may_write(self, owner: str) -> bool:
        return self.settings.learn and Asker(owner, self.settings.shares).may_store

    def marks_on(
        self, result: Result | RowResult, passes: Callable[[str], bool] | None = None
    ) -> dict[str, bool]:
        """Says if a result is too unsure, or if `verify` refuses it."""
        least, verify = self.settings.voter.min_confidence, self.settings.verify
        if result.verified or (least is None and verify is None):
            return {}
        if result.answer is None:
            return {"abstained": least is not None}
        passes = passes or partial(self._passes, result.question, threading.Event())
        is_one_path_copied = len(result.paths) == 1 and result.copies > 0
        is_unsure = bool(least and (is_one_path_copied or result.confidence < least))
        return {"abstained": is_unsure, "rejected": not passes(result.answer)}

    def _passes(self, question: str, abandoned: threading.Event, answer: str) -> bool:
        verify = self.settings.verify
        return verify is None or bool(resolved(verify(question, answer), abandoned))

    def _entry(
        self, view: View, decision: Decision, result: Result, replaces: bool
    ) -> Entry | None:
        """Makes the row: an example, or else one that is held for review if the method keeps it."""
        method, row = self.settings.method, experience_of(view.key, result)
        if row is None or result.rejected or not (method.uses_pool and decision.is_news):
            return None
        is_sound = decision.can_be_shown and not result.abstained
        if is_sound and (replaces or method.store.stores(result)):
            return Entry(row, decision.rank, view.vector)
        if getattr(method.store, "holds_others", False):
            return Entry(replace(row, held="review"), decision.rank, view.vector)
        return None


def shows_only_verified(settings: Settings) -> bool:
    labeller, selector = settings.sheet_labeller, settings.method.selector
    if labeller is None or type(selector) is not NearAndSure:
        return False
    return selector.shows_only_verified(labeller.task)


def experience_of(key: RowKey, result: Result) -> Experience | None:
    """Gives `None` for a result with no answer."""
    if result.answer is None or len(result.answer) > MAX_CHARACTERS:
        return None
    return Experience(
        id=key.question.id,
        question=key.question.text,
        choices=key.question.choices,
        answer_type=result.answer_type,
        rationale=result.rationale or "",
        answer=result.answer,
        votes=result.votes,
        uncertainty=result.uncertainty,
        complexity=result.complexity,
        model=result.evidence.model if result.evidence else result.source,
        shown=tuple(example.id for example in result.demonstrations),
        owner=key.owner,
        task=key.task,
        evidence=(result.evidence,) if result.evidence else (),
    )


def _of_task(entry: Entry, task_id: str) -> Entry:
    """A journal's row may be from before its task had this id."""
    row = entry.experience
    return entry if row.task == task_id else replace(entry, experience=replace(row, task=task_id))


def _recalled(view: View) -> Result | None:
    """Answers from the first verified row, unless a row before it has marked that answer wrong."""
    question, wrong = view.question, set[str]()
    for row in view.own_rows:
        is_known = row.corrected_fields or (row.verified and not row.partly_judged(view.task))
        answer = view.task.recall(row.answer, row.answer_type, question) if is_known else None
        if answer and not any(view.task.are_same(answer, w, row.answer_type) for w in wrong):
            result = unsampled(question, answer, question.answer_type or row.answer_type)
            # The fields that a person has not judged are as sure as their votes were.
            votes = {} if row.verified else row.votes
            shares = view.task.agreement_beside(row.corrected_fields, answer, votes)
            return amended(
                result,
                complexity=row.complexity,
                rationale=row.rationale or None,
                probabilities=view.task.certainly(answer),
                model_answer=row.evidence[0].answer if row.evidence else None,
                confidence=min(shares.values(), default=1.0),
                field_confidence=shares,
                verified=row.verified,
            )
        wrong.update(row.wrong)
    return None
