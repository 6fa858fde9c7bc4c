"""Goes on with the AddSub comparison, and publishes as much as is finished. Ctrl-C is safe."""

from __future__ import annotations

import contextlib
import random
from pathlib import Path
from statistics import fmean
from typing import Any

import rose
from benches import recorded
from benches.page import publish, table
from rose._evaluation import wording
from rose._evaluation.report import build_report

_PATHS = 10


def run(data: Path) -> None:
    recorded.unpack()
    with contextlib.suppress(KeyboardInterrupt):
        rose.evaluate(
            "addsub",
            methods=["zero-shot-sc", "auto"],
            paths=_PATHS,
            data_dir=data,
            skip=20,
            shuffle=True,
            limit=35,
            output=recorded.FOLDER,
        )
    save()


def save() -> None:
    recorded.pack()
    with recorded.own_run() as (plan, journal):
        results = build_report(plan, journal, target_accuracy=0.9)[0]["results"]
    publish(
        "evaluation.md",
        "accuracy",
        *(_table(list(map(row, results))) for row in (wording.summary_row, wording.detail_row)),
        " ".join([*filter(None, map(wording.verdict, results)), _at_equal_tokens(*results)]),
    )


def _at_equal_tokens(plain: dict[str, Any], auto: dict[str, Any]) -> str:
    votes, rng = recorded.own_votes(), random.Random(0)
    spare = auto["prompt_tokens"] + auto["completion_tokens"] - plain["prompt_tokens"]
    paths = min(_PATHS, round(_PATHS * spare / plain["completion_tokens"]))
    accuracy = fmean(
        recorded.winner(rng.sample(vote.answers, paths)) in vote.right
        for vote in votes
        for _ in range(200)
    )
    return (
        f"`auto`'s tokens would buy `zero-shot-sc` {paths} paths. "
        f"Random draws of {paths} from its recorded votes score {accuracy:.1%}."
    )


def _table(rows: list[wording.Row]) -> str:
    rows = wording.filled([row | {"set": ""} for row in rows])
    return table(list(rows[0]), [list(row.values()) for row in rows])
