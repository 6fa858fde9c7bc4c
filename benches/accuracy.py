"""Goes on with the AddSub comparison, and publishes as much as is finished. Ctrl-C is safe."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from benches import recorded
from benches.page import publish, table
from rose._cli.main import main
from rose._evaluation import wording
from rose._evaluation.report import build_report

_CAP = 600
# The first 20 were read while rose was written, so they are not reported.
_QUESTIONS = ["--dataset", "addsub", "--skip", "20", "--shuffle"]
_RUNS = [
    ["--limit", "100", "--method", "rose", "--method", "zero-shot-sc", "--method", "zero-shot"],
    ["--limit", "100", "--method", "auto-cot-sc", "--method", "zero-shot-sc"],
    ["--limit", "100", "--method", "rose", "--sweep", f"max_demonstration_tokens=none,{_CAP}"],
]


def run(data: Path) -> None:
    recorded.unpack()
    shared = [f"--{name}={value}" for name, value in recorded.SETTINGS.items()]
    shared += [*_QUESTIONS, "--data-dir", str(data), "--output", str(recorded.FOLDER)]
    for flags in _RUNS:
        if main(["eval", *shared, *flags]):
            break
    save()


def save() -> None:
    recorded.pack()
    names = ("zero-shot-sc", "rose", "auto-cot-sc", "zero-shot")
    results = _results(*({"method": name} for name in names))
    publish(
        "evaluation.md",
        "accuracy",
        _summary(results),
        _table([wording.detail_row(result) for result in results]),
        " ".join(filter(None, map(wording.verdict, results))),
    )
    results = _results({"method": "rose"}, {"method": "rose", "max_demonstration_tokens": _CAP})
    publish("cost.md", "accuracy", _summary(results))


def _results(*variants: dict[str, Any]) -> list[dict[str, Any]]:
    with recorded.own_run(*variants) as (plan, records):
        return list(build_report(plan, records, target_accuracy=0.9)["results"])


def _summary(results: list[dict[str, Any]]) -> str:
    return _table([wording.summary_row(result) for result in results])


def _table(rows: list[wording.Row]) -> str:
    rows = wording.filled([row | {"set": ""} for row in rows])
    return table(list(rows[0]), [list(row.values()) for row in rows])
