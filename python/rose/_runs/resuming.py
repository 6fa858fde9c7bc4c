"""Goes on with a run as it was begun, and refuses a change to what decides its answers."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rose._identity import is_ours, name_of
from rose._models.embedders import opens_by_name
from rose._models.sources import identity_of_model
from rose._pipeline.pipeline import Pipeline
from rose._pipeline.rose import Rose
from rose._pipeline.settings import Settings
from rose._pool import task_records
from rose._pool.location import is_url
from rose._pool.store import Store
from rose._reasoning.methods import METHODS
from rose._runs.destination import Destination
from rose._runs.setup import Setup
from rose._seeds import derive_seed
from rose._tasks.labels import LabelTask


@contextlib.contextmanager
def resumed(reasoner: Rose, destination: Destination, evidence: bool) -> Iterator[Pipeline]:
    """Gives the pipeline that a run goes on with. A newer rose is no change that it refuses."""
    begun, path = destination.begun, destination.path
    if begun is None or path is None:
        _setup_of(reasoner, reasoner.pipeline, path, evidence).save(destination.journal)
        yield reasoner.pipeline
        return
    with _with_recorded_resources(reasoner, begun, path) as reasoner:
        model, named = reasoner.model, reasoner.named
        # A progress file of format 1 did not record whether its sampler was a server's.
        on_a_server = begun.details.get("on_a_server", {}) if model.settings.get("served") else {}
        memory, inherited = reasoner.pipeline.memory, begun.inherited(named) | on_a_server
        labels = {} if "labels" in named else recorded_labels(memory.store, begun)
        pipeline = Pipeline(model, memory, Settings.for_model(model, named, inherited | labels))
        setup = _setup_of(reasoner, pipeline, path, evidence)
        old, new = _decisive(begun) | on_a_server, _decisive(setup)
        # The labels of one task may change, as its pool knows which rows that affects.
        if setup.details["task_id"] is not None and setup.details["task_id"] == begun.details.get(
            "task_id"
        ):
            old |= {name: new[name] for name in LabelTask.defined_by}
        # What the run did not record counts only if the user names it.
        changed = [n for n in new if old.get(n) != new[n] and (n in old or n in named)]
        if changed:
            changes = [f"{n} was {old.get(n)!r:.80} and is {new[n]!r:.80}" for n in changed]
            raise destination.refusal(
                f"was begun with settings that have changed: {'; '.join(changes)}"
            )
        yield pipeline


def recorded_labels(store: Store, begun: Setup) -> dict[str, Any]:
    """Gives the labels that a run's task has in the pool now, after any that were renamed."""
    task_id = begun.details.get("task_id")
    record = None if task_id is None else store.read(lambda: task_records.read_one(store, task_id))
    return record.task.definition() if record else {}


def folder_of(output: Path) -> Path:
    return Path(os.path.realpath(output)).parent


@contextlib.contextmanager
def _with_recorded_resources(reasoner: Rose, begun: Setup, output: Path) -> Iterator[Rose]:
    """Opens the recorded model, embedder and pool, for any that the user has not given."""
    given, changes = reasoner.resources, dict[str, Any]()
    ((label, recorded),) = begun.models.items()
    with contextlib.ExitStack() as stack:
        is_same = (reasoner.model.name, reasoner.model.settings) == (label, recorded["settings"])
        is_free = given.get("model", label) == label
        if is_free and not is_same and (model := begun.local_model(label)):
            changes["model"] = stack.enter_context(contextlib.closing(model))
        embedder = begun.embedder or reasoner.embedder.name
        if (
            "embedder" not in given
            and embedder != reasoner.embedder.name
            and opens_by_name(embedder)
        ):
            changes["embedder"] = embedder
        if "pool" not in given and (pool := begun.pool_file(folder_of(output))):
            changes["pool"] = pool
        if changes:
            opened: dict[str, Any] = {"model": reasoner.model, "embedder": reasoner.embedder}
            resources = given | opened | changes
            reasoner = stack.enter_context(Rose(**resources)).using(**reasoner.named)
        yield reasoner


def _setup_of(reasoner: Rose, pipeline: Pipeline, output: Path | None, evidence: bool) -> Setup:
    model, settings, pool = pipeline.model, pipeline.settings, pipeline.memory.store.address
    if pool and output and not is_url(pool):
        pool = os.path.relpath(pool, folder_of(output))
    examples = reasoner.named.get("examples")
    details = {
        "evidence": evidence,
        "examples": examples and derive_seed(examples),
        "verify": _name_of_function(settings.verify),
        "extractor": _name_of_function(settings.task.extractor),
        "parts": settings.method.identity(),
        "task_id": pipeline.memory.task_id(settings.task)
        if pool and settings.sheet_labeller
        else None,
    }
    return Setup(
        models={model.name: identity_of_model(model)},
        embedder=reasoner.embedder.name if settings.method.uses_pool else None,
        pool=pool,
        defaults={model.name: {settings.method.name: settings.defaults()}},
        details=details,
    )


def _decisive(setup: Setup) -> dict[str, Any]:
    """Code may be mended in the middle of a run, so only a user's own `version` counts."""
    ((label, model),) = setup.models.items()
    (settings,) = setup.defaults[label].values()
    decisive = settings | {"model": label, "pool": setup.pool}
    decisive |= {
        name: setup.details[name] for name in ("evidence", "examples", "verify", "extractor")
    }
    decisive |= {name: value for name, value in model["settings"].items() if name != "served"}
    decisive["model version"] = model.get("version", 1) if "code" in model else 1
    if setup.embedder:
        decisive["embedder"] = setup.embedder
    parts: Mapping[str, Any] = {} if settings["method"] in METHODS else setup.details["parts"]
    for role, part in parts.items():
        version = None if is_ours(part["name"]) else part["version"]
        decisive[role] = [part["name"], version]
        decisive |= {f"the {role}'s {name}": value for name, value in part["settings"].items()}
    return decisive


def _name_of_function(function: Any) -> str | None:
    if function is None or is_ours(name_of(function)):
        return None
    return getattr(function, "name", name_of(function))
