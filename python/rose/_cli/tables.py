"""Tables on standard output."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tabulate import tabulate

from rose._prices import money
from rose._runs.estimate import COSTS, TOKENS_A_PATH
from rose._terminal import printable, show


def show_table(rows: Sequence[dict[str, str]]) -> None:
    show(printable(tabulate(rows, "keys", disable_numparse=True)) + "\n\n")


def show_estimate(costs: Sequence[dict[str, Any]]) -> None:
    summed = [name for name in (*COSTS, "cost") if name in costs[0]]
    total = {"dataset": "total", "label": ""} | {n: sum(cost[n] for cost in costs) for n in summed}
    show_table(
        [
            {"set": cost["dataset"], "method": cost["label"]}
            | {name.replace("_", " "): f"{cost[name]:,}" for name in COSTS}
            | ({"cost": money(cost["cost"])} if "cost" in cost else {})
            for cost in [*costs, total]
        ]
    )
    show(
        f"This takes a chain of thought as {TOKENS_A_PATH} tokens, and leaves out what is recorded "
        "already.\nShared or saved requests, a cache, --stop-at and --skip-at cost less, but each "
        "further call of a\nvote reads the prompt again, as does each path where a server gives "
        "one a call.\n"
    )
