"""The pool of a `Rose`, whose model can write a rationale for a corrected answer."""

from __future__ import annotations

import threading
from dataclasses import replace

from rose._answers.comparing import are_same
from rose._errors import ModelError, PoolError
from rose._models.embedders import EmbedderSource
from rose._pool.examples import canonical_answer
from rose._pool.experience import Experience
from rose._pool.pool import Pool
from rose._question import Question
from rose._reasoning.attempt import attempt
from rose._reasoning.pipeline import Pipeline
from rose._reasoning.vote import supporting


class OwnPool(Pool):
    pipeline: Pipeline

    def correct(
        self, key: str | Experience, answer: str | float, rationale: str | None = None
    ) -> list[Experience]:
        """Without a `rationale`, the model writes one."""
        old = self.get(key)
        _, canonical = canonical_answer(old.asked, answer)
        if rationale is not None or canonical == old.answer:
            return super().correct(old, answer, rationale)
        written = _explain(self.pipeline, old.asked, canonical)
        return self._verify(old, answer, written, self.pipeline.model.name)

    def reembed(self, embedder: EmbedderSource) -> None:
        raise PoolError("a Rose keeps its embedder: close it, and use rose.Pool to re-embed")

    def close(self) -> None:
        """It is closed with its `Rose`."""


def _explain(pipeline: Pipeline, question: Question, answer: str) -> str:
    """A path that reaches `answer`, unaided if there is one."""
    whole_vote = pipeline.settings.method.with_settings({"stop_at": None})
    settings = replace(pipeline.settings, method=whole_vote)
    hinted = replace(question, text=f"{question.text} (Hint: the answer is {answer}.)")
    for asked in (question, hinted):
        # With no demonstrations, since they may be what led the model astray.
        vote = attempt(pipeline.model, settings, asked, [], threading.Event()).vote
        same = next((a for a in vote.votes if are_same(a, answer, vote.answer_type)), None)
        if paths := supporting(vote.ballots, same):
            return paths[0]
    raise ModelError(
        f"no path reached {answer}, even with a hint, so nothing has changed: give a rationale, "
        "or forget the experience"
    )
