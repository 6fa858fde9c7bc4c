"""Labelling with feedback: runs what is not yet recorded, and publishes its table and curve."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from benches.labelling_runs import FILES, GUESSING, RUNS, SEEDED, measure
from benches.page import DOCS, publish, table
from rose._evaluation.wording import percent

_WORK = Path(__file__).parent / "records" / "labelling"
_MEASURED = [(n, run) for n in FILES for run in RUNS if run != SEEDED or n == "Banking77"]
_NAMES = {"auto": "rose", "zero-shot": "the model alone"}
_FULL = "every answer corrected"


def run(data: Path) -> None:
    _WORK.mkdir(exist_ok=True)
    for name, own in _MEASURED:
        measure(data, name, own, _WORK)
    save(_WORK)


def save(work: Path) -> None:
    results = {
        (name, own): {r["label"]: r for r in json.loads((work / f"{name}, {own}.json").read_text())}
        for name, own in _MEASURED
    }
    rows = [_row(name, own, results[name, own]) for name, own in _MEASURED if own != GUESSING]
    header = ["set", "feedback", "rose", "the model alone", "nearest neighbours"]
    header += ["logistic regression", "rose less the model", "rose less the better classifier"]
    guessing = [f"{_accuracy(results[n, GUESSING]['auto'])} on {n}" for n in FILES]
    seeded, full = results["Banking77", SEEDED]["auto"], results["Banking77", _FULL]
    skipped = seeded["from_memory"]
    publish(
        "labelling.md",
        "labelling",
        table(header, rows),
        f"With every answer corrected and a model that only guesses, rose scores "
        f"{' and '.join(guessing)}.",
        f"With 3,000 verified rows and `skip_at=0.95`, {percent(skipped['share'])} of the model "
        f"calls were gone, and {_accuracy(skipped)} of the skipped answers were right. A question "
        f"cost {_tokens(seeded)} tokens, against {_tokens(full['auto'])} with no skipping and "
        f"{_tokens(full['zero-shot'])} for the model alone. Of those with no skipping, "
        f"{full['auto']['cached_tokens']:,.0f} were instructions that the model had in its cache.",
    )
    _draw({name: results[name, _FULL] for name in FILES})


def _row(name: str, own: str, results: dict[str, Any]) -> list[str]:
    ours, labels = results["auto"], ["nearest neighbours", "logistic regression"]
    has_labels = any(results[label]["accuracy"] for label in labels)
    classifiers = [_accuracy(results[label]) if has_labels else "" for label in labels]
    rival = min(ours["against_classifiers"], key=lambda v: v["difference"], default=None)
    return [
        *(name, f"none; {own}" if own == SEEDED else own),
        *(_accuracy(ours), _accuracy(results["zero-shot"]), *classifiers),
        *(_difference(ours["against_baseline"]), _difference(rival) if has_labels else ""),
    ]


def _accuracy(result: dict[str, Any]) -> str:
    low, high = result["interval"]
    return f"{percent(result['accuracy'])} ({100 * low:.1f} to {100 * high:.1f})"


def _difference(versus: Any) -> str:
    low, high = versus["interval"]
    return f"{100 * versus['difference']:+.1f} ({100 * low:+.1f} to {100 * high:+.1f})"


def _tokens(result: dict[str, Any]) -> str:
    return f"{result['prompt_tokens'] + result['completion_tokens']:,.0f}"


def _draw(by_set: dict[str, dict[str, Any]]) -> None:
    figure = Figure((9, 3.4), layout="constrained")
    for axes, (name, results) in zip(figure.subplots(1, 2), by_set.items(), strict=True):
        for label in sorted(results, key=lambda label: -results[label]["accuracy"]):
            curve = results[label]["along_stream"]
            points = [p["last"] for p in curve], [p["accuracy"] for p in curve]
            colour, marker = f"C{list(results).index(label)}", "osD^"[list(results).index(label)]
            axes.plot(*points, color=colour, marker=marker, label=_NAMES.get(label, label))
        axes.set(title=name, xlabel="messages seen, each corrected", ylim=(0, 1), xlim=(0, 1030))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("right, of the last 100")
    figure.axes[0].legend(loc="center right", frameon=False)
    figure.savefig(DOCS / "labelling.png", dpi=100, metadata={"Software": None})
