"""Answer a file of questions, and write a spreadsheet or JSON Lines."""

from __future__ import annotations

import argparse
import contextlib
from dataclasses import replace
from pathlib import Path

from rose._cli.opening import named_settings, open_rose, take_recorded_model
from rose._cli.options import (
    add_layout_arguments,
    add_prices_argument,
    add_rose_arguments,
    layout_from,
)
from rose._cli.tables import show_estimate
from rose._errors import FailedRowsError
from rose._files.inputs import read_file
from rose._reasoning.methods import METHODS
from rose._reasoning.settings import Settings, flattened
from rose._runs.opening import open_destination
from rose._runs.output import newer_field
from rose._runs.prices import Prices
from rose._runs.resuming import recorded_pool
from rose._runs.run import Run, Spending, refuse_overwriting


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", help="text, JSON Lines, JSON, CSV, TSV, XLSX or Parquet; - for standard input")
    add(
        "--output",
        type=Path,
        default="-",
        metavar="FILE",
        help="CSV, TSV, XLSX or Parquet by its suffix, or else JSON Lines; resumes if stopped",
    )
    add("--jobs", type=int, default=1, metavar="N", help="questions in flight (default 1)")
    add("--max-total-tokens", type=int, metavar="N", help="stop before the whole run exceeds this")
    add_prices_argument(parser)
    add("--max-cost", type=float, metavar="AMOUNT", help="as --max-total-tokens, in money")
    add("--dry-run", action="store_true", help="only estimate the calls, tokens and cost")
    add("--retry-failed", action="store_true", help="ask again the rows that have an error")
    add("--evidence", action="store_true", help="add the exact prompt and every path")
    add_layout_arguments(parser)
    add_rose_arguments(parser)


def execute(arguments: argparse.Namespace) -> None:
    rows = read_file(arguments.file, replace(layout_from(arguments), keeps_faulty_rows=True))
    spending = Spending(arguments.max_total_tokens, Prices.of(arguments.prices), arguments.max_cost)
    run = Run(rows, arguments.jobs, spending, arguments.evidence, arguments.retry_failed)
    refuse_overwriting(arguments.output, arguments.file, arguments.pool)
    if arguments.dry_run:
        settings = Settings.of(flattened(named_settings(arguments)))
        estimate = run.estimate(settings, len(rows) * bool(arguments.pool), arguments.output)
        return show_estimate(
            [{"dataset": arguments.file, "label": settings.method.name} | estimate]
        )
    with open_destination(arguments.output) as destination:
        if begun := destination.begun:
            destination.answered(rows)  # a changed input is refused before a model is loaded
            take_recorded_model(arguments, begun["model"])
            method = begun["settings"]["method"]
            arguments.method = arguments.method or (method if method in METHODS else None)
            arguments.embedder = arguments.embedder or begun["embedder"]
            arguments.pool = arguments.pool or recorded_pool(begun, arguments.output)
        with (
            open_rose(arguments) as reasoner,
            contextlib.closing(run.records(reasoner, destination)) as records,
        ):
            errors = [newer_field(record, "error") for record in records]
    if failed := [(row, error) for row, error in zip(rows, errors, strict=True) if error]:
        can_retry = destination.path and not all(row.fault for row, _ in failed)
        raise FailedRowsError(
            f"{len(failed):,} of {len(rows):,} rows failed"
            f"{' (--retry-failed asks only those again)' if can_retry else ''}, "
            f"the first at {failed[0][0].place}: {failed[0][1]}"
        )
