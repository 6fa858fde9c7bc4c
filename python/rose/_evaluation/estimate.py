"""What a plan would cost, worked out with no model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from rose._evaluation.plan import Plan
from rose._models.base import estimate_tokens
from rose._question import Question
from rose._reasoning.parts.tree import THOUGHTS, Tree
from rose._reasoning.settings import Settings

TOKENS_A_PATH = 150
COSTS = ("questions", "calls", "paths", "prompt_tokens", "completion_tokens")
_TOKENS_AROUND_A_QUESTION = 20


def estimate(
    plan: Plan, settings: Mapping[str, Settings], answered: set[str]
) -> list[dict[str, Any]]:
    """For what is not yet recorded, where a call gives all its paths at once."""
    costs: dict[tuple[str, str], Counter[str]] = {}
    for dataset in plan.datasets:
        for stream in plan.streams(dataset):
            cost = _cost(settings[stream.variant.key], stream.questions, stream.done(answered))
            costs.setdefault((dataset.name, stream.variant.label), Counter()).update(cost)
    return [
        {"dataset": dataset, "label": label} | {name: cost[name] for name in COSTS}
        for (dataset, label), cost in costs.items()
    ]


def _cost(settings: Settings, questions: Sequence[Question], done: int) -> Counter[str]:
    values, method = settings.values(), settings.method
    path, k = min(TOKENS_A_PATH, values["max_tokens"]), values.get("k", 0)
    cost: Counter[str] = Counter()
    for step, question in list(enumerate(questions))[done:]:
        asked = estimate_tokens(question.line) + _TOKENS_AROUND_A_QUESTION
        examples = (min(k, step) if method.uses_pool else k) * (asked + path)
        cap = settings.max_demonstration_tokens
        prompt = asked + (examples if cap is None else min(examples, cap))
        calls, paths = 1, values.get("paths", 1)
        if isinstance(method.reasoner, Tree):  # two steps, each of thoughts and of ballots on them
            calls, paths = 4, 4 * THOUGHTS
            prompt = 2 * prompt + path + 2 * (asked + THOUGHTS * path)
        cost.update(questions=1, calls=calls, paths=paths)
        cost.update(prompt_tokens=prompt, completion_tokens=paths * path)
    return cost
