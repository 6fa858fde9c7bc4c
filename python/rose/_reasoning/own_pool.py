"""The pool of a `Rose`, whose model can write a rationale for a corrected answer."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from rose._answers.comparing import are_same
from rose._answers.extract import TASK_TYPES
from rose._errors import ModelError, PoolError
from rose._models.embedders import EmbedderSource
from rose._pool.examples import canonical_answer
from rose._pool.experience import Experience
from rose._pool.pool import Pool
from rose._pool.tasks import Task
from rose._question import Question
from rose._reasoning.attempt import attempt
from rose._reasoning.forms.free import Occasion
from rose._reasoning.pipeline import Pipeline
from rose._reasoning.vote import supporting


class OwnPool(Pool):
    pipeline: Pipeline

    def seed(self, examples: Iterable[Mapping[str, Any]]) -> int:
        """For this `Rose`'s own task."""
        kind = self.pipeline.settings.form.answer_type
        return self.seed_task(examples, self._own_task(), kind)

    def correct(
        self, key: str | Experience, answer: str | float, rationale: str | None = None
    ) -> list[Experience]:
        """Without a `rationale`, the model writes one."""
        old = self.get(key)
        if old.answer_type in TASK_TYPES:
            return super().correct(old, answer, rationale)
        _, canonical = canonical_answer(old.asked, answer)
        if rationale is not None or canonical == old.answer:
            return super().correct(old, answer, rationale)
        written = _explain(self.pipeline, old.asked, canonical)
        return self._verify(old, answer, written, self.pipeline.model.name)

    def reembed(self, embedder: EmbedderSource) -> None:
        raise PoolError("a Rose keeps its embedder: close it, and use rose.Pool to re-embed")

    def close(self) -> None:
        """It is closed with its `Rose`."""

    def _own_task(self) -> Task:
        return self.pipeline.settings.own_task


def _explain(pipeline: Pipeline, question: Question, answer: str) -> str:
    """A path that reaches `answer`, unaided if there is one."""
    whole_vote = pipeline.settings.method.with_settings({"stop_at": None})
    settings = replace(pipeline.settings, method=whole_vote)
    hinted = replace(question, text=f"{question.text} (Hint: the answer is {answer}.)")
    for asked in (question, hinted):
        # With no demonstrations, since they may be what led the model astray.
        frame = settings.form.frame(Occasion(asked, pipeline.pool, pipeline.pool.candidates(None)))
        vote = attempt(pipeline.model, settings, frame, [], threading.Event()).vote
        same = next((a for a in vote.votes if are_same(a, answer, vote.answer_type)), None)
        if paths := supporting(vote.ballots, same):
            return paths[0]
    raise ModelError(
        f"no path reached {answer}, even with a hint, so nothing has changed: give a rationale, "
        "or forget the experience"
    )
