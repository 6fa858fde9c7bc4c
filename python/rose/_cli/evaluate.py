"""Compare methods on questions with gold answers."""

from __future__ import annotations

import argparse
import contextlib
import json
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tabulate import tabulate

from rose._checks import real_number, whole_number
from rose._cli.eval_options import add_arguments, plan_from
from rose._cli.opening import open_embedder, open_model
from rose._cli.terminal import Counting, brief, printable, say, show
from rose._errors import InputError
from rose._evaluation import wording
from rose._evaluation.estimate import TOKENS_A_PATH, estimate
from rose._evaluation.plan import Plan, Stream, labels
from rose._evaluation.records import FILE_NAME, Records
from rose._evaluation.runner import Runner
from rose._evaluation.sharing import SharedEmbedder, SharedModel
from rose._files.atomic import replacing
from rose._pool.examples import experiences_from
from rose._reasoning.result import Result
from rose._reasoning.rose import MAX_JOBS

__all__ = ["add_arguments", "execute"]


def execute(arguments: argparse.Namespace) -> None:
    target = real_number("--target-accuracy", arguments.target_accuracy, least=0, most=1)
    jobs, folder = whole_number("--jobs", arguments.jobs, most=MAX_JOBS), arguments.output
    saved = folder / FILE_NAME if folder and (folder / FILE_NAME).exists() else None
    if arguments.dry_run:
        with contextlib.closing(Records(saved)) as records:
            return _show_estimate(plan_from(arguments), records)
    if folder is None:
        raise ValueError("give --output, a folder for the records and the reports")
    if arguments.report_only:
        with contextlib.closing(Records(saved)) as records:
            if (fields := records.get("plan", "last")) is None:
                raise InputError(f"{folder} holds no evaluation")
            return _report(Plan.from_json(fields), records, folder, target)
    plan = plan_from(arguments)
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.closing(Records(folder / FILE_NAME)) as records:
        try:
            _run(plan, records, arguments, jobs)
        except KeyboardInterrupt:
            say("The same command resumes, and --report-only reports on what is finished.")
            raise
        _report(plan, records, folder, target)


def _run(plan: Plan, records: Records, arguments: argparse.Namespace, jobs: int) -> None:
    by_set = [plan.streams(dataset) for dataset in plan.datasets]
    total = sum(len(stream.keys) for streams in by_set for stream in streams)
    done = sum(records.count_finished(stream.keys) for streams in by_set for stream in streams)
    opener = partial(open_model, arguments)
    with (
        contextlib.closing(open_embedder(arguments)) as embedder,
        contextlib.closing(SharedModel(plan.model, opener, records)) as model,
        contextlib.closing(Counting(total, done)) as progress,
    ):

        def on_answer(stream: Stream, result: Result) -> None:
            answer = brief(result.answer or "no answer")
            progress.advance(f"{stream.settings.method}: {brief(result.question)} -> {answer}")

        records.put("plan", "last", plan.to_json())
        if done:
            say(f"Resuming: {done} of {total} answers are recorded already.")
        examples = experiences_from(plan.examples) if plan.examples else None
        runner = Runner(model, SharedEmbedder(embedder, records), examples, records, on_answer)
        for streams in by_set:
            runner.run(streams, jobs)


def _report(plan: Plan, records: Records, folder: Path, target: float) -> None:
    # SciPy and Matplotlib take a second to import, which the other commands should not pay.
    from rose._evaluation.page import render_page
    from rose._evaluation.report import build_report

    report = build_report(plan, records, target)
    if not (results := report["results"]):
        raise InputError(f"{folder} holds no answer to its last command yet")
    texts = {"report.json": json.dumps(report, indent=1) + "\n", "report.html": render_page(report)}
    for name, text in texts.items():
        with replacing(folder / name) as stream:
            stream.write(text.encode(errors="replace"))
    for row in (wording.summary_row, wording.detail_row):
        _show_table([row(result) for result in results])
    lines = [*map(wording.verdict, results), *(wording.advice(r, target) for r in results)]
    show(printable("".join(f"{line}\n" for line in lines if line)))
    say(f"The plots are in {folder / 'report.html'}")


def _show_estimate(plan: Plan, records: Records) -> None:
    costs: dict[tuple[str, str], Counter[str]] = {}
    for dataset in plan.datasets:
        named = labels(plan.settings_for(dataset))
        for stream in plan.streams(dataset):
            cost = estimate(stream, records.count_finished(stream.keys))
            costs.setdefault((dataset.name, named[stream.settings]), Counter()).update(cost)
    costs["total", ""] = sum(costs.values(), Counter())
    columns = ("questions", "calls", "paths", "prompt tokens", "completion tokens")
    _show_table(
        [
            {"set": dataset, "method": label} | {name: f"{cost[name]:,}" for name in columns}
            for (dataset, label), cost in costs.items()
        ]
    )
    show(
        f"This takes a path as {TOKENS_A_PATH} tokens, and leaves out what is recorded already.\n"
        "Shared requests and --stop-at cost less. A server that gives one path a call reads the\n"
        "prompt once for each path.\n"
    )


def _show_table(rows: Sequence[wording.Row]) -> None:
    show(printable(tabulate(wording.filled(rows), "keys", disable_numparse=True)) + "\n\n")
