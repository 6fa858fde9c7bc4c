"""Goes on with the AddSub comparison, and publishes as much as is finished. Ctrl-C is safe."""

from __future__ import annotations

import contextlib
from pathlib import Path

import rose
from benches import recorded
from benches.page import publish, table
from rose._evaluation import wording
from rose._evaluation.report import build_report


def run(data: Path) -> None:
    recorded.unpack()
    with contextlib.suppress(KeyboardInterrupt):
        rose.evaluate(
            "addsub",
            methods=["zero-shot-sc", "auto"],
            paths=10,
            data_dir=data,
            skip=20,
            shuffle=True,
            limit=40,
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
        " ".join(filter(None, map(wording.verdict, results))),
    )


def _table(rows: list[wording.Row]) -> str:
    rows = wording.filled([row | {"set": ""} for row in rows])
    return table(list(rows[0]), [list(row.values()) for row in rows])
