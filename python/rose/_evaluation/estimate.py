"""What a run would cost, worked out with no model."""

from __future__ import annotations

from collections import Counter

from rose._evaluation.plan import Stream
from rose._models.base import estimate_tokens
from rose._reasoning.methods import METHODS
from rose._reasoning.tree import THOUGHTS

TOKENS_A_PATH = 150
_TOKENS_AROUND_A_QUESTION = 20


def estimate(stream: Stream, done: int) -> Counter[str]:
    """For the questions after the first `done`, where a call gives all its paths at once."""
    settings, method = stream.settings, METHODS[stream.settings.method]
    path = min(TOKENS_A_PATH, settings.max_tokens)
    cost: Counter[str] = Counter()
    for step, question in list(enumerate(stream.questions))[done:]:
        asked = estimate_tokens(question.line) + _TOKENS_AROUND_A_QUESTION
        shown = {"none": 0, "fixed": settings.k}.get(method.selector, min(settings.k, step))
        examples, cap = shown * (asked + path), settings.max_demonstration_tokens
        prompt = asked + (examples if cap is None else min(examples, cap))
        calls, paths = 1, settings.paths
        if method.reasoner == "tree":  # two steps, each of thoughts and of ballots on them
            calls, paths = 4, 4 * THOUGHTS
            prompt = 2 * prompt + path + 2 * (asked + THOUGHTS * path)
        cost.update(questions=1, calls=calls, paths=paths)
        cost.update({"prompt tokens": prompt, "completion tokens": paths * path})
    return cost
