"""Writes a report's three files."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rose._errors import InputError
from rose._evaluation.page import render_page
from rose._evaluation.plan import Plan
from rose._evaluation.report import build_report
from rose._files.atomic import replacing
from rose._files.cells import csv_text
from rose._runs.journal import Journal
from rose._runs.prices import Prices


def publish(
    plan: Plan, journal: Journal, folder: Path | None, target: float, prices: Prices | None
) -> list[dict[str, Any]]:
    report, grades = build_report(plan, journal, target, prices)
    if not report["results"]:
        raise InputError(f"{folder} holds no answer to its last command yet")
    text = json.dumps(report, indent=1) + "\n"
    if folder:
        files = {"json": text, "html": render_page(report), "csv": _spreadsheet(grades)}
        for suffix, content in files.items():
            with replacing(folder / f"report.{suffix}") as stream:
                stream.write(content.encode(errors="replace"))
    return list(json.loads(text)["results"])


def _spreadsheet(rows: Sequence[dict[str, Any]]) -> str:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    return csv_text([columns, *([row.get(name) for name in columns] for row in rows)])
