"""Writes a report's files."""

from __future__ import annotations

import base64
import itertools
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
from tabulate import tabulate

from rose._evaluation import wording
from rose._evaluation.plan import Plan
from rose._evaluation.plots import plots
from rose._evaluation.report import build_report
from rose._files.atomic import replacing
from rose._files.cells import csv_text
from rose._journal.journal import Journal
from rose._prices import Prices


def publish(
    plan: Plan, journal: Journal, folder: Path | None, target: float, prices: Prices | None
) -> list[dict[str, Any]]:
    report, grades = build_report(plan, journal, target, prices)
    text = json.dumps(report, indent=1) + "\n"
    if folder and report["results"]:
        files = {"json": text, "html": _page(report), "csv": _spreadsheet(grades)}
        headline = wording.headline(report["results"])
        files |= {"md": _markdown(headline), "tex": _typeset(headline, "latex_booktabs")}
        for suffix, content in files.items():
            with replacing(folder / f"report.{suffix}") as stream:
                stream.write(content.encode(errors="replace"))
    return list(json.loads(text)["results"])


def _page(report: dict[str, Any]) -> str:
    """Renders the report as one HTML page that needs no other file and runs no script."""
    results, sections = report["results"], []
    for name, group in itertools.groupby(results, lambda result: result["dataset"]):
        own = list(group)
        advice = [wording.advice(result, report["target_accuracy"]) for result in own]
        sections.append(
            {
                "name": name,
                "results": own,
                "details": wording.filled([wording.detail_row(r) | {"set": ""} for r in own]),
                "plots": [(title, base64.b64encode(svg).decode()) for title, svg in plots(own)],
                "settings": wording.filled([wording.settings_row(result) for result in own]),
                "reviews": [row for result in own for row in wording.review_rows(result)],
                "labels": {r["label"]: wording.label_rows(r) for r in own if r["by_label"]},
                "advice": list(filter(None, advice)),
            }
        )
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    return environment.get_template("page.html").render(
        report=report,
        summary=wording.filled([wording.summary_row(result) for result in results]),
        headline=wording.headline(results),
        verdicts=wording.against_classifiers(results),
        sections=sections,
    )


def _markdown(rows: Sequence[wording.Row]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", text)

    return _typeset([{escaped(k): escaped(v) for k, v in row.items()} for row in rows], "github")


def _typeset(rows: Sequence[wording.Row], style: str) -> str:
    on_one_line = [
        {" ".join(k.splitlines()): " ".join(v.split()) for k, v in r.items()} for r in rows
    ]
    return tabulate(on_one_line, "keys", style, disable_numparse=True) + "\n"


def _spreadsheet(rows: Sequence[dict[str, Any]]) -> str:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    return csv_text([columns, *([row.get(name) for name in columns] for row in rows)])
