"""Answer a file of questions, and write one JSON object a line."""

from __future__ import annotations

import argparse
import contextlib
from pathlib import Path

from rose._cli.opening import open_rose, take_recorded_model
from rose._cli.options import add_layout_arguments, add_rose_arguments, layout_from
from rose._files.inputs import read_file
from rose._reasoning.methods import METHODS
from rose._runs.destination import open_destination
from rose._runs.resuming import recorded_pool
from rose._runs.run import Run, refuse_overwriting


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", help="text, JSON Lines, JSON, CSV, TSV, XLSX or Parquet; - for standard input")
    add(
        "--output", type=Path, default="-", metavar="FILE", help="write here, and resume if stopped"
    )
    add("--jobs", type=int, default=1, metavar="N", help="questions in flight (default 1)")
    add("--max-total-tokens", type=int, metavar="N", help="stop before the whole run exceeds this")
    add("--evidence", action="store_true", help="add the exact prompt and every path")
    add_layout_arguments(parser)
    add_rose_arguments(parser)


def execute(arguments: argparse.Namespace) -> None:
    rows = read_file(arguments.file, layout_from(arguments))
    run = Run(rows, arguments.jobs, arguments.max_total_tokens, arguments.evidence)
    refuse_overwriting(arguments.output, arguments.file, arguments.pool)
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
            for _ in records:
                pass
