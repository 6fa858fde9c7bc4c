"""`rose.evaluate`: opens what a call names, runs it, and reports."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rose._checks import real_number, whole_number
from rose._errors import InputError
from rose._evaluation import datasets
from rose._evaluation.design import design_of, numbered
from rose._evaluation.paper import PRESETS
from rose._evaluation.plan import JOURNAL_NAME, Plan
from rose._evaluation.planning import Planner
from rose._evaluation.runner import Runner, estimate
from rose._files.columns import LAYOUT_NAMES, Layout
from rose._files.inputs import Source
from rose._journal.journal import Journal
from rose._models.base import Model
from rose._models.embedders import EmbedderSource, opens_by_name
from rose._models.local.model import DEFAULT_MODEL, LocalModel
from rose._models.sources import ModelSource, is_local, model_from
from rose._pipeline.rose import MAX_JOBS
from rose._pipeline.settings import flattened
from rose._pool.location import Location, made_with
from rose._pool.memory import Memory
from rose._reasoning.method import Method
from rose._runs.budget import Budget
from rose._runs.progress import Progress
from rose._runs.run import refuse_overwriting
from rose._runs.setup import Setup
from rose._tasks.kinds import task_from
from rose._terminal import say


def evaluate(
    dataset: Source | Mapping[str, Source] | None = None,
    *,
    model: ModelSource | None = None,
    models: Sequence[ModelSource] | Mapping[str, ModelSource] | None = None,
    methods: Sequence[str | Method] = (),
    baseline: str | Method | None = None,
    sweep: Mapping[str, Sequence[object]] | None = None,
    preset: str | None = None,
    orders: int | None = None,
    embedder: EmbedderSource | None = None,
    pool: Location = None,
    output: str | os.PathLike[str] | None = None,
    feedback: float | None = None,
    reviews: int | None = None,
    warm_up: int | None = None,
    prices: Sequence[float] | None = None,
    max_cost: float | None = None,
    max_total_tokens: int | None = None,
    target_accuracy: float = 0.9,
    jobs: int = 1,
    same_model: bool = False,
    dry_run: bool = False,
    report_only: bool = False,
    progress: bool = True,
    **options: Any,
) -> list[dict[str, Any]]:
    """Compare methods on questions with gold answers, as `rose eval` does.

    Returns a plain row for each set, model, method and swept setting.

    Args:
        dataset: A set's name, a file, rows or a DataFrame; a list of names and files; or a
            mapping from a label to any of those.
        model: As for `Rose`. `models` compares several, in a list or by label.
        methods: Names or `Method`s. `baseline` is by default the plainest of them.
        sweep: The values to run for each setting or field of a part, such as `{"k": [2, 8]}`.
        preset: One of the paper's tables or figures.
        orders: In how many orders to run each method that has a pool.
        pool: Each run starts from a copy of it. It is never changed.
        output: A folder for the records and the reports. With it, the same call resumes.
        feedback: The share of the gold answers to reveal, each after its question was answered.
            With labels, two classifiers that learn from the same ones are reported too.
        reviews: With labels, review this many of the finished answers, in each of three orders.
        warm_up: Grow each pool on a set's first so many questions, and freeze it. The others are
            scored, on one greedy path each.
        prices: Of a million tokens: input and output, and maybe cached input and a cache write.
        max_cost: Stop before the evaluation, resumed parts included, exceeds this. That raises a
            `RoseError`, whose `rows` report on what was answered.
        max_total_tokens: As `max_cost`, in tokens.
        target_accuracy: What the recommended `min_confidence` must reach.
        jobs: Questions in flight.
        same_model: The model and the embedder are the last call's, though they have moved.
        dry_run: Only estimate the calls and the tokens.
        report_only: Only write the reports again, from `output`'s records.
        options: `Rose`'s settings; `rose.run`'s layout; and `gold_column`, `gold_as`,
            `data_dir`, `skip`, `shuffle` and `limit`.
    """
    target = real_number("target_accuracy", target_accuracy, least=0, most=1)
    jobs, folder = whole_number("jobs", jobs, most=MAX_JOBS), Path(output) if output else None
    if preset not in (None, *PRESETS):
        raise ValueError(f"preset must be one of {', '.join(PRESETS)}, not {preset!r}")
    layout = Layout.of({name: options.pop(name) for name in LAYOUT_NAMES if name in options})
    reading = {name: options.pop(name) for name in datasets.OPTION_NAMES if name in options}
    methods = [methods] if isinstance(methods, (str, Method)) else [*methods]
    methods += [options.pop("method")] if "method" in options else []
    named, budget = flattened(options), Budget(max_total_tokens, prices, max_cost)
    if model is not None and models is not None:
        raise ValueError("give model or models, not both")
    if table := PRESETS.get(preset or ""):
        dataset = list(table.datasets) if dataset is None else dataset
        orders = table.orders if orders is None else orders
    amounts = {"orders": orders, "feedback": feedback, "reviews": reviews, "warm_up": warm_up}
    with contextlib.ExitStack() as stack:
        file = folder and folder / JOURNAL_NAME
        is_begun = file is not None and file.exists()
        journal = stack.enter_context(contextlib.closing(Journal(file if is_begun else None)))
        plan, is_finished = Plan.last_in(journal), True
        if not report_only:
            begun, choices = plan.setup if plan else None, table.variants if table else ()
            earlier = begun.details if begun else {}
            design = design_of(methods, baseline, sweep or {}, choices, named, earlier, **amounts)
            sources = datasets.by_label(dataset)
            refuse_overwriting(folder and folder / "report.csv", *(s for _, s in sources))
            task = task_from(design.shared)
            sets = datasets.load_all(sources, layout, design.shared["seed"], task, **reading)
            for line in (f"{s.name}: {note}" for s in sets for note in s.notes if progress):
                say(line)
            opened = _open_models(model if models is None else models, begun, stack)
            memory = stack.enter_context(contextlib.closing(_starting_pool(pool, embedder, begun)))
            for own in opened.values():
                memory.embedding.embedder().keep_key_from(own)
            memory.load()  # which refuses another embedder
            planner = Planner(design, sets, opened, memory, begun, same_model)
            if dry_run:
                return estimate(planner, journal.keys(), budget.prices)
            if folder and not is_begun:
                folder.mkdir(parents=True, exist_ok=True)
                journal = stack.enter_context(contextlib.closing(Journal(file)))
            if progress and plan:
                _say_what_carries_over(plan, planner.plan, named)
            with contextlib.closing(Progress(progress)) as shown:
                plan, is_finished = planner.plan, Runner(planner, journal, budget, shown).run(jobs)
        if plan is None:
            raise InputError(f"{folder or 'no output was given, so it'} holds no evaluation")
        # Matplotlib takes a second to import, which a dry run should not pay.
        from rose._evaluation.publishing import publish

        plan = replace(plan, execute=named.get("execute"))
        results = publish(plan, journal, folder, target, budget.prices)
        if not is_finished:
            raise budget.refusal("early", results)
        if not results:
            raise InputError(f"{folder} holds no answer to its last command yet")
        return results


def recorded_setup(folder: Path | None) -> Setup | None:
    if folder is None or not (folder / JOURNAL_NAME).exists():
        return None
    with contextlib.closing(Journal(folder / JOURNAL_NAME)) as journal:
        return Setup.last_in(journal)


def recorded_embedder(pool: Location, earlier: Setup | None) -> str | None:
    """Names the starting pool's embedder, or else the last call's."""
    of_the_pool = made_with(pool) if pool else None
    return of_the_pool or (earlier.embedder if earlier else None)


def _say_what_carries_over(old: Plan, new: Plan, named: Mapping[str, Any]) -> None:
    shared = old.setup.details["shared"].items()
    if kept := [n for n, v in shared if n not in named and (n, v) != ("seed", 0)]:
        say(f"Going on with the recorded {', '.join(kept)}.")
    keys = {(variant.dataset, variant.label): variant.key for variant in old.variants}
    if changed := {v.label for v in new.variants if keys.get((v.dataset, v.label), v.key) != v.key}:
        say(
            f"What decides the answers of {', '.join(sorted(changed))} has changed. Saved samples "
            "are read again where a request is the same, and the rest are sampled anew. "
            "If a model has only moved, stop and give --same-model."
        )


def _open_models(
    sources: Any, earlier: Setup | None, stack: contextlib.ExitStack
) -> dict[str, Model]:
    """A local one is loaded only when it is needed, so a finished evaluation loads no weights."""
    recorded = earlier.models if earlier else {}
    if sources is None:
        if theirs := [label for label, m in recorded.items() if not is_local(m["settings"])]:
            raise ValueError(f"this evaluation was begun with the model {theirs[0]}: give it again")
        sources = {label: m["name"] for label, m in recorded.items()} or DEFAULT_MODEL
    if not isinstance(sources, (Mapping, list, tuple)):
        sources = [sources]
    if not sources:
        raise ValueError("models is empty")
    opened = []
    for label, source in (
        sources.items() if isinstance(sources, Mapping) else ((s, s) for s in sources)
    ):
        if isinstance(source, (str, os.PathLike)):
            is_recorded = recorded.get(str(label), {}).get("name") == os.fspath(source)
            again = earlier.local_model(str(label)) if earlier and is_recorded else None
            source = again or LocalModel(source, lazy=True)
            stack.callback(source.close)
        opened.append(model_from(source))
    labels = list(map(str, sources)) if isinstance(sources, Mapping) else [m.name for m in opened]
    return dict(zip(numbered(labels), opened, strict=True))


def _starting_pool(
    location: Location, embedder: EmbedderSource | None, earlier: Setup | None
) -> Memory:
    """Is an empty one in memory, if no call has named any."""
    if location is None and earlier and earlier.pool:
        location = earlier.pool
        if not os.path.isfile(location):
            raise ValueError(f"this evaluation was begun with the pool {location}: give it again")
    if embedder is None:
        embedder = recorded_embedder(location, earlier)
        if embedder and not opens_by_name(embedder):
            raise ValueError(f"the embedder was {embedder}: give it again")
    return Memory(location, embedder, create=False)
