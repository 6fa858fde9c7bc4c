"""Sums up a pool's experiences."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

from rose._pool.experience import Experience
from rose._pool.owners import is_caller


def stats_of(experiences: Iterable[Experience], embedder: str | None) -> dict[str, Any]:
    totals: Counter[str] = Counter()
    kinds: dict[str, Counter[str]] = {
        name: Counter() for name in ("answer_types", "models", "owners")
    }
    uncertainty = complexity = 0.0
    for experience in experiences:
        totals.update(experiences=1, verified=experience.verified)
        totals["unanimous"] += not experience.verified and experience.uncertainty == 0
        kinds["answer_types"][experience.answer_type] += 1
        kinds["models"][experience.model] += 1
        kinds["owners"]["callers" if is_caller(experience.owner) else experience.owner] += 1
        uncertainty += experience.uncertainty
        complexity += experience.complexity
    size = totals["experiences"]
    return {
        **{name: totals[name] for name in ("experiences", "verified", "unanimous")},
        "mean_uncertainty": uncertainty / size if size else None,
        "mean_complexity": complexity / size if size else None,
        **{name: dict(counts) for name, counts in kinds.items()},
        "embedder": embedder if size else None,
    }
