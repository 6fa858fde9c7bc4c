"""What some questions would cost, worked out with no model."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from rose._models.base import Usage, estimate_tokens
from rose._question import Question
from rose._reasoning.forms.labelled import LabelForm
from rose._reasoning.parts.tree import THOUGHTS, Tree
from rose._reasoning.settings import Settings
from rose._runs.prices import Prices

TOKENS_A_PATH = 150
COSTS = ("questions", "calls", "paths", "prompt_tokens", "completion_tokens")
_TOKENS_AROUND_A_QUESTION, _TOKENS_AROUND_A_LABEL = 20, 6


def cost_of(settings: Settings, questions: Sequence[Question], stored: int = 0) -> Counter[str]:
    """Where a call gives all its paths at once, and the pool starts with `stored` rows."""
    values, method, form = settings.values(), settings.method, settings.form
    path = min(TOKENS_A_PATH, values["max_tokens"])
    k = min(values.get("k", 0), method.settings().get("most", values.get("k", 0)))
    fixed = estimate_tokens(settings.instructions or "")
    fixed += estimate_tokens(json.dumps(settings.schema)) if settings.schema else 0
    if isinstance(form, LabelForm):
        fixed += form.tokens_listed
        label = round(fmean(map(estimate_tokens, form.labels.names))) + _TOKENS_AROUND_A_LABEL
        path = path if form.explains or form.thinks else label
    cost: Counter[str] = Counter()
    for step, question in enumerate(questions, stored):
        asked = estimate_tokens(question.line) + _TOKENS_AROUND_A_QUESTION
        examples = (min(k, step) if method.uses_pool else k) * (asked + path)
        cap = settings.max_demonstration_tokens
        prompt = fixed + asked + (examples if cap is None else min(examples, cap))
        calls, paths = 1, values.get("paths", 1)
        if isinstance(method.reasoner, Tree):  # two steps, each of thoughts and of ballots on them
            calls, paths = 4, 4 * THOUGHTS
            prompt = 2 * prompt + path + 2 * (asked + THOUGHTS * path)
        cost.update(questions=1, calls=calls, paths=paths)
        cost.update(prompt_tokens=prompt, completion_tokens=paths * path)
    return cost


def priced(cost: Counter[str], prices: Prices | None) -> dict[str, Any]:
    usage = Usage(cost["prompt_tokens"], cost["completion_tokens"])
    return {name: cost[name] for name in COSTS} | ({"cost": prices.cost(usage)} if prices else {})
