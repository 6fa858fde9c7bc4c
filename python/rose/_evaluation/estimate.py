"""What a plan would cost, worked out with no model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Any

from rose._evaluation.plan import Plan
from rose._reasoning.settings import Settings
from rose._runs.estimate import cost_of, priced
from rose._runs.prices import Prices


def estimate(
    plan: Plan, settings: Mapping[str, Settings], answered: set[str], prices: Prices | None
) -> list[dict[str, Any]]:
    """For what is not yet recorded."""
    costs: dict[tuple[str, str], Counter[str]] = {}
    for dataset in plan.datasets:
        for stream in (s for s in plan.streams(dataset) if s.variant.key in settings):
            done = stream.done(answered)
            cost = cost_of(settings[stream.variant.key], stream.questions[done:], done)
            costs.setdefault((dataset.name, stream.variant.label), Counter()).update(cost)
    return [
        {"dataset": dataset, "label": label} | priced(cost, prices)
        for (dataset, label), cost in costs.items()
    ]
