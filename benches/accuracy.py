"""Goes on with the AddSub comparison, and publishes as much as is finished. Ctrl-C is safe."""

from __future__ import annotations

import contextlib
from pathlib import Path

import rose
from benches.comparison import PATHS, at_equal_tokens, table_of
from benches.page import publish
from benches.recorded import ADDSUB, SMOLLM2, own_votes
from rose._evaluation import wording
from rose._evaluation.report import build_report


def run(data: Path) -> None:
    ADDSUB.unpack()
    with contextlib.suppress(KeyboardInterrupt):
        rose.evaluate(
            "addsub",
            model=SMOLLM2,
            methods=["zero-shot-sc", "auto"],
            paths=PATHS,
            data_dir=data,
            skip=20,
            shuffle=True,
            limit=35,
            output=ADDSUB.folder,
        )
    ADDSUB.pack()
    with ADDSUB.opened() as (plan, journal):
        results = build_report(plan, journal, target_accuracy=0.9)[0]["results"]
    publish(
        "evaluation.md",
        "accuracy",
        *(table_of(results, row) for row in (wording.summary_row, wording.detail_row)),
        at_equal_tokens(*results, own_votes()),
    )
