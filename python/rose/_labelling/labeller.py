"""Decides a label: by its verified neighbours if they are enough, or else with the model's vote."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from rose._checks import real_number
from rose._errors import PromptTooLongError
from rose._index import entropy
from rose._labelling.neighbourhood import Neighbourhood
from rose._models.sources import digest_of_model
from rose._pool.memory import View
from rose._reasoning.decision import Call, Decision
from rose._reasoning.result import unsampled
from rose._reasoning.voter import Trial, Voter
from rose._settings import ChecksSettings, Setting
from rose._tasks.labels import SHORTLIST, LabelTask

_SHORTEST_SHORTLIST = 4


@dataclass(frozen=True)
class Labeller(ChecksSettings):
    task: LabelTask
    voter: Voter
    skip_at: float | None = Setting(
        "Skip the model where verified rows show the memory to be this accurate, such as 0.95.",
        group="cost and trust",
        kind="number",
        check=partial(real_number, least=0.5, most=1),
    ).field()

    def decide(self, view: View, call: Call) -> Decision:
        neighbours = Neighbourhood(view, self.task.label_set)
        if self.skip_at and not call.history and (found := neighbours.sure_label(self.skip_at)):
            label, accuracy = found
            doubt = entropy([accuracy, 1 - accuracy])
            result = unsampled(view.question, label, "label")
            return Decision(replace(result, confidence=accuracy, uncertainty=doubt), doubt)

        trial = self._ask_model(view, call, neighbours)
        chances = neighbours.weighed_with(
            trial.vote.votes, call.model.name, digest_of_model(call.model)
        )
        if chances is None:
            return trial.decision()
        decision = trial.decision(overruled_by=self.task.label_set.names[int(chances.argmax())])
        confidence, doubt = round(float(chances.max()), 3), entropy(chances)
        result = replace(decision.result, confidence=confidence, uncertainty=doubt)
        return replace(decision, result=result, rank=doubt)

    def identity(self) -> dict[str, Any]:
        return self.voter.identity()

    def _ask_model(self, view: View, call: Call, neighbours: Neighbourhood) -> Trial:
        """Lists only the likeliest labels if there are many, and fewer until the prompt fits."""
        count = len(self.task.label_set.names)
        listed = SHORTLIST if self.task.needs_shortlist else count
        while True:
            if listed < count:
                view = replace(view, task=self.task.shortlisted(neighbours.likeliest(listed)))
            try:
                return self.voter.hold_vote(view, call, neighbours.candidates)
            except PromptTooLongError:
                if listed <= _SHORTEST_SHORTLIST:
                    raise
                listed = SHORTLIST if listed > SHORTLIST else listed // 2
