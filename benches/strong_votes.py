"""`auto`'s stopping rule, and abstaining, replayed on four current models' recorded votes."""

from __future__ import annotations

import json
import math
import random
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from benches.page import publish, table
from rose import METHODS
from rose._reasoning.stopping import StoppingRule

_ORDERS, _LEAST = 50, 0.8
_CERTAINTY = METHODS["auto"].settings()["stop_at"]


def run(data: Path) -> None:
    rows = []
    for file in sorted((data / "votes").glob("*.jsonl")):
        by_problem = defaultdict(list)
        for record in map(json.loads, file.read_text(encoding="utf-8").splitlines()):
            by_problem[record["problem"]].append(record)
        # The other half chose `stop_at`.
        rows.append([file.stem, *_row([by_problem[p] for p in sorted(by_problem)[1::2]])])
    header = ["set", "problems", "full vote's accuracy", "tokens", "points (95% interval)"]
    header += [f"with `min_confidence={_LEAST}`: tokens", "answered", "right among those"]
    publish("cost.md", "strong_votes", table(header, rows))


def _row(problems: list[list[dict[str, Any]]]) -> list[object]:
    full, ours, sure = (
        [
            [_replay(r, rule, order) for r in records for order in range(_ORDERS)]
            for records in problems
        ]
        for rule in ((None, None), (_CERTAINTY, None), (_CERTAINTY, _LEAST))
    )
    changes = [100 * (_mean([a], 0) - _mean([b], 0)) for a, b in zip(ours, full, strict=True)]
    change, half = fmean(changes), 1.96 * stdev(changes) / math.sqrt(len(changes))
    answered = [is_right for plays in sure for is_right, _, share in plays if share >= _LEAST]
    return [
        *(len(problems), f"{_mean(full, 0):.1%}", f"{_mean(ours, 1) / _mean(full, 1):.0%}"),
        f"{change:+.2f} ({change - half:+.2f} to {change + half:+.2f})",
        f"{_mean(sure, 1) / _mean(full, 1):.0%}",
        *(f"{len(answered) / sum(map(len, sure)):.0%}", f"{fmean(answered):.1%}"),
    ]


def _mean(problems: list[list[tuple[bool, int, float]]], field: int) -> float:
    return fmean(play[field] for plays in problems for play in plays)


def _replay(record: dict[str, Any], limits: Any, order: int) -> tuple[bool, int, float]:
    """Whether the answer is right, the tokens spent, and the confidence."""
    samples = list(zip(record["answers"], record["tokens"], strict=True))
    random.Random(order).shuffle(samples)
    rule = StoppingRule(len(samples), *limits)
    answers: list[str | None] = []
    while wave := rule.next_wave(answers):
        answers = [answer for answer, _ in samples[: len(answers) + wave]]
    winner, count = next(iter(Counter(filter(None, answers)).most_common(1)), (None, 0))
    return (
        winner == record["gold"],
        sum(t for _, t in samples[: len(answers)]),
        count / len(answers),
    )
