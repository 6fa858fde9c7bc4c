"""A report as one HTML page that needs no other file and runs no script."""

from __future__ import annotations

import base64
import itertools
from typing import Any

import jinja2

from rose._evaluation import wording
from rose._evaluation.plots import plots


def render_page(report: dict[str, Any]) -> str:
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
                "advice": list(filter(None, advice)),
            }
        )
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    return environment.get_template("page.html").render(
        report=report,
        summary=wording.filled([wording.summary_row(result) for result in results]),
        verdicts=wording.verdicts(results),
        sections=sections,
    )
