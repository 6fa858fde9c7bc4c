"""Gives each label's precision and recall, what it is mistaken for, and F1 over all labels."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from statistics import fmean
from typing import Any

_CONFUSIONS_NAMED = 3


def by_label(
    labels: Sequence[str], pairs: Sequence[tuple[Collection[str], Collection[str]]]
) -> dict[str, Any]:
    """`pairs` has each question's gold labels and those given. The commonest gold comes first."""
    golds, given, right = Counter[str](), Counter[str](), Counter[str]()
    wrong = defaultdict[str, Counter[str | None]](Counter)
    for gold, answer in pairs:
        golds.update(gold)
        given.update(answer)
        right.update(label for label in gold if label in answer)
        instead: list[str | None] = [label for label in answer if label not in gold]
        for missed in (label for label in gold if label not in answer):
            wrong[missed].update(instead or [None])
    seen = [label for label in labels if golds[label] or given[label]]
    rows = [
        {
            "label": label,
            "questions": golds[label],
            "precision": right[label] / given[label] if given[label] else None,
            "recall": right[label] / golds[label] if golds[label] else None,
            "mistaken_for": wrong[label].most_common(_CONFUSIONS_NAMED),
        }
        for label in sorted(seen, key=lambda label: -golds[label])
    ]
    scores = [2 * right[label] / (golds[label] + given[label]) for label in seen]
    micro = 2 * right.total() / (golds.total() + given.total()) if seen else None
    return {"by_label": rows, "micro_f1": micro, "macro_f1": fmean(scores) if seen else None}
