"""Answer a file of questions, and write a spreadsheet or JSON Lines."""

from __future__ import annotations

import argparse
import contextlib
import os
from pathlib import Path

from rose._cli.flags import TASK_FLAGS, Flags, layout_from
from rose._cli.opening import named_settings, open_rose, take_recorded_model
from rose._cli.recorded_task import for_answering
from rose._cli.tables import show_estimate
from rose._errors import FailedRowsError
from rose._journal.output import newer_field
from rose._pipeline.settings import Settings
from rose._pool.location import is_url, open_store
from rose._runs.budget import Budget
from rose._runs.opening import open_destination, recorded_setup
from rose._runs.resuming import folder_of, recorded_labels
from rose._runs.run import Run, refuse_overwriting, rows_for


def add_arguments(flags: Flags) -> None:
    formats = "Text, JSON Lines, JSON, CSV, TSV, XLSX or Parquet; - for standard input."
    flags.parser.add_argument("file", help=formats)
    add = flags.group("everyday")
    output = "CSV, TSV, XLSX or Parquet by its suffix, or else JSON Lines. It resumes if stopped."
    add("--output", type=Path, default="-", metavar="FILE", help=output)
    calls = "With labels, the most rows that the model sees: a count, or a share such as 0.3."
    add("--max-calls", type=_count_or_share, metavar="N", help=calls)
    flags.add_rose()
    add("--jobs", type=int, default=1, metavar="N", help="Questions in flight: 1 by default.")
    flags.add_spending()
    add = flags.group("cost and trust")
    add("--retry-failed", action="store_true", help="Ask again the rows that have an error.")
    add("--evidence", action="store_true", help="Add the exact prompt and every path.")
    flags.add_layout()


def execute(arguments: argparse.Namespace) -> None:
    budget = Budget(arguments.max_total_tokens, arguments.prices, arguments.max_cost)
    refuse_overwriting(arguments.output, arguments.file, arguments.pool)
    begun, named = recorded_setup(arguments.output), named_settings(arguments)
    if begun is None:
        named = for_answering(arguments.pool, named)
    inherited = begun.inherited(named) if begun else {}
    settings = Settings.of(named, inherited)
    source = (arguments.file, layout_from(arguments))
    rows = rows_for(settings, *source)
    run = Run(
        rows,
        source,
        arguments.jobs,
        budget,
        arguments.evidence,
        arguments.retry_failed,
        arguments.max_calls,
    )
    if arguments.dry_run:
        # A dry run creates no pool.
        is_there = arguments.pool and (is_url(arguments.pool) or os.path.exists(arguments.pool))
        with contextlib.closing(open_store(arguments.pool if is_there else None)) as store:
            estimate = run.estimate(settings, store, not arguments.base_url, arguments.output)
        return show_estimate(
            [{"dataset": arguments.file, "label": settings.method.name} | estimate]
        )
    with open_destination(arguments.output) as destination:
        # A changed input is refused here, before a model is loaded.
        is_finished = len(destination.answered(rows)) == len(rows)
        if begun:
            take_recorded_model(arguments, *begun.models.values())
            arguments.embedder = arguments.embedder or begun.embedder
            arguments.pool = arguments.pool or begun.pool_file(folder_of(arguments.output))
            if "labels" not in named and begun.details.get("task_id") and arguments.pool:
                with contextlib.closing(open_store(arguments.pool)) as store:
                    inherited |= recorded_labels(store, begun)
            # The method says whether the embedder is needed, and the rest which task is opened.
            named = {n: inherited[n] for n in ("method", *TASK_FLAGS) if inherited.get(n)} | named
        loads_model = run.most_calls(settings, destination) != 0 and not is_finished
        with open_rose(arguments, named, loads_model) as reasoner:
            errors = [newer_field(record, "error") for record in run.records(reasoner, destination)]
    if failed := [(row, error) for row, error in zip(rows, errors, strict=True) if error]:
        can_retry = destination.path and not all(row.fault for row, _ in failed)
        raise FailedRowsError(
            f"{len(failed):,} of {len(rows):,} rows failed"
            f"{' (--retry-failed asks only those again)' if can_retry else ''}, "
            f"the first at {failed[0][0].place}: {failed[0][1]}"
        )


def _count_or_share(text: str) -> float:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is neither a count nor a share") from None
