"""Gives each label's precision and recall, and what it is mistaken for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

_CONFUSIONS_NAMED = 3


def by_label(
    labels: Sequence[str], pairs: Sequence[tuple[str, str | None]]
) -> list[dict[str, Any]]:
    """`pairs` has each question's gold and its answer. The commonest gold comes first."""
    counts, golds = Counter(pairs), Counter(gold for gold, _ in pairs)
    given, rows = Counter(answer for _, answer in pairs), []
    for label in sorted(labels, key=lambda label: -golds[label]):
        right = counts[label, label]
        wrong = Counter({a: n for (gold, a), n in counts.items() if gold == label and a != label})
        if golds[label] or given[label]:
            rows.append(
                {
                    "label": label,
                    "questions": golds[label],
                    "precision": right / given[label] if given[label] else None,
                    "recall": right / golds[label] if golds[label] else None,
                    "mistaken_for": wrong.most_common(_CONFUSIONS_NAMED),
                }
            )
    return rows
