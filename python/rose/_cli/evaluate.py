"""Compare methods on questions with gold answers."""

from __future__ import annotations

import argparse
import contextlib
import copy
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rose._cli import options
from rose._cli.opening import (
    method_from,
    open_embedder,
    open_model,
    settings_from,
    take_recorded_model,
)
from rose._cli.options import METHOD_HELP, REPEATABLE, given
from rose._cli.tables import show_estimate, show_table
from rose._evaluation import datasets, wording
from rose._evaluation.asked import DEFAULT_METHODS
from rose._evaluation.evaluate import evaluate, recorded_plan
from rose._evaluation.golds import CONVENTIONS
from rose._evaluation.paper import SETS
from rose._evaluation.presets import PRESETS
from rose._files.columns import LAYOUT_NAMES
from rose._pool.location import made_with
from rose._terminal import printable, say, show

_PASSED_ON = (
    "output",
    "preset",
    "orders",
    "pool",
    "target_accuracy",
    "feedback",
    "prices",
    "jobs",
    "dry_run",
    "same_model",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", type=Path, metavar="FOLDER", help="for the records and reports; resumes")
    add("--preset", choices=PRESETS, help="one of the paper's tables or figures")
    add("--dry-run", action="store_true", help="only estimate the calls and tokens")
    add("--same-model", action="store_true", help="it is the last run's model, at a new address")
    add("--report-only", action="store_true", help="rebuild the reports from --output's records")
    add("--target-accuracy", type=float, default=0.9, metavar="P", help="to abstain for (0.9)")
    add("--feedback", type=float, metavar="RATE", help="reveal this share of golds, once answered")
    options.add_prices_argument(parser)
    add("--jobs", type=int, default=1, metavar="N", help="runs in flight (default 1)")

    add = parser.add_argument_group("the questions").add_argument
    add("--dataset", **REPEATABLE, metavar="NAME|FILE", help=f"{', '.join(SETS)}, or your own")
    add("--data-dir", type=Path, metavar="DIR", help="holds the named sets (default: download)")
    add("--gold-column", metavar="NAME", help="the right answers in your own file")
    add("--gold-as", choices=CONVENTIONS, help="what a whole number means beside choices")
    add("--skip", type=int, default=0, metavar="N", help="leave out the first N")
    add("--shuffle", action="store_true", help="shuffle the rest, by --seed")
    add("--limit", type=int, metavar="N", help="then take the first N")
    add("--orders", type=int, metavar="N", help="run them in N orders (default 1)")
    options.add_layout_arguments(parser)
    options.add_pool_arguments(parser, "each run starts from a copy of it (default: empty)")

    add = options.add_method_arguments(parser).add_argument
    usual = f"; repeat it (default: {', '.join(DEFAULT_METHODS)})"
    add("--method", **REPEATABLE, dest="methods", metavar="NAME", help=METHOD_HELP + usual)
    add("--baseline", metavar="NAME", help="(default: the plainest method given)")
    add("--sweep", **REPEATABLE, metavar="NAME=A,B", help="run each value, as in lam=1.2,1.6")
    options.add_model_arguments(parser, several=True)


def execute(arguments: argparse.Namespace) -> None:
    if not (arguments.output or arguments.dry_run):
        raise ValueError("give --output, a folder for the records and the reports")
    common = given(arguments, *_PASSED_ON)
    if arguments.report_only and not arguments.dry_run:
        return _show_report(evaluate(report_only=True, **common), arguments)
    with contextlib.ExitStack() as stack:
        try:
            rows = evaluate(
                arguments.dataset or None,
                methods=list(map(method_from, arguments.methods)),
                baseline=arguments.baseline and method_from(arguments.baseline),
                sweep=dict(map(_sweep, arguments.sweep)),
                **common | given(arguments, *datasets.OPTION_NAMES, *LAYOUT_NAMES),
                **settings_from(arguments) | _opened(arguments, stack),
            )
        except KeyboardInterrupt:
            say("The same command resumes, and --report-only reports on what is finished.")
            raise
    show_estimate(rows) if arguments.dry_run else _show_report(rows, arguments)


def _opened(arguments: argparse.Namespace, stack: contextlib.ExitStack) -> dict[str, Any]:
    plan, models = recorded_plan(arguments.output), []
    recorded = {model["name"]: model for model in plan.models.values()} if plan else {}
    for name in dict.fromkeys(arguments.model or [None] * (not recorded) or recorded):
        own = copy.copy(arguments)
        own.model = name if arguments.model else None
        if name in recorded:
            take_recorded_model(own, recorded[name])
        models.append(stack.enter_context(contextlib.closing(open_model(own))))
    if arguments.embedder is None:
        of_the_pool = made_with(arguments.pool) if arguments.pool else None
        arguments.embedder = of_the_pool or (plan and plan.embedder)
    embedder = stack.enter_context(contextlib.closing(open_embedder(arguments)))
    return {"models": models, "embedder": embedder}


def _sweep(text: str) -> tuple[str, list[object]]:
    name, _, values = text.partition("=")
    try:
        parsed = [json.loads(v.lower().replace("none", "null")) for v in values.split(",")]
    except ValueError:
        raise ValueError(f"--sweep needs numbers or none, as in k=1,2, not {text!r}") from None
    return name.strip().replace("-", "_"), parsed


def _show_report(results: Sequence[dict[str, Any]], arguments: argparse.Namespace) -> None:
    for row in (wording.summary_row, wording.detail_row):
        show_table(wording.filled([row(result) for result in results]))
    advice = (wording.advice(result, arguments.target_accuracy) for result in results)
    lines = [*wording.verdicts(results), *advice]
    show(printable("".join(f"{line}\n" for line in lines if line)))
    say(f"The plots are in {arguments.output / 'report.html'}, and each answer in report.csv.")
