"""Has the model write a rationale for an answer that a user has corrected."""

from __future__ import annotations

import threading
from dataclasses import replace

from rose._errors import ModelError
from rose._question import Question
from rose._reasoning import vote
from rose._reasoning.pipeline import Pipeline


def explain(pipeline: Pipeline, question: Question, answer: str) -> tuple[str, str]:
    """A path that reaches `answer`, unaided if there is one, and the model's name."""
    sampler = replace(pipeline, settings=replace(pipeline.settings, stop_at=None))
    hinted = replace(question, text=f"{question.text} (Hint: the answer is {answer}.)")
    for asked in (question, hinted):
        # With no demonstrations, since they may be what led the model astray.
        _, reasoning = sampler.reason(asked, [], threading.Event())
        if paths := vote.supporting(reasoning.ballots, answer):
            return paths[0], pipeline.model.name
    raise ModelError(
        f"no path reached {answer}, even with a hint, so nothing has changed: give a rationale, "
        "or forget the experience"
    )
