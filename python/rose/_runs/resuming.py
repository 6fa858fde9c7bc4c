"""What a run records of itself, and how it goes on with that wherever the user names nothing."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rose._answers.extract import extract_answer
from rose._identity import is_ours, name_of
from rose._models.embedders import opens_by_name
from rose._models.local.model import LocalModel
from rose._models.sources import identity_of_model, is_local
from rose._pool.location import is_url
from rose._reasoning.methods import METHODS
from rose._reasoning.pipeline import Pipeline
from rose._reasoning.rose import Rose
from rose._reasoning.settings import Settings
from rose._runs.destination import Destination
from rose._seeds import derive_seed


@contextlib.contextmanager
def resumed(reasoner: Rose, destination: Destination, evidence: bool) -> Iterator[Pipeline]:
    """Refuses a change to anything that decides answers. A newer rose is no such change."""
    begun, path = destination.begun, destination.path
    if begun is None or path is None:
        destination.journal.put(
            "notes", "begun", _record(reasoner, reasoner.pipeline, path, evidence)
        )
        yield reasoner.pipeline
        return
    with _with_recorded_resources(reasoner, begun, path) as reasoner:
        model = reasoner.pipeline.model
        if model.settings.get("served"):
            begun = begun | {"settings": begun["settings"] | begun.get("on_a_server", {})}
        settings = Settings.for_model(
            model, reasoner.named, inherited(begun["settings"], reasoner.named)
        )
        pipeline = Pipeline(model, reasoner.pool, settings)
        old, new = _decisive(begun), _decisive(_record(reasoner, pipeline, path, evidence))
        # A setting that is newer than the run counts only if the user names it.
        newer = new["settings"].keys() - old["settings"].keys() - reasoner.named.keys()
        old, new = old.pop("settings") | old, new.pop("settings") | new
        changed = [name for name in new if name not in newer and old.get(name) != new[name]]
        if changed:
            changes = [f"{n} was {old.get(n)!r:.80} and is {new[n]!r:.80}" for n in changed]
            raise destination.refusal(
                f"was begun with settings that have changed: {'; '.join(changes)}"
            )
        yield pipeline


def inherited(recorded: Mapping[str, Any], named: Mapping[str, Any]) -> dict[str, Any]:
    """The recorded settings as defaults. A user's own method names its settings itself."""
    method = named.get("method", recorded["method"])
    is_built_in = method in METHODS if isinstance(method, str) else method in METHODS.values()
    own = () if is_built_in or isinstance(method, str) else method.settings()
    skipped = {*own, *(() if is_built_in else ("method",))}
    return {name: value for name, value in recorded.items() if name not in skipped}


def recorded_pool(begun: Mapping[str, Any], output: Path) -> str | None:
    """A file can be opened again. A URL is recorded without its user and password."""
    pool = begun["pool"]
    return None if not pool or is_url(pool) else os.path.join(_folder(output), pool)


@contextlib.contextmanager
def _with_recorded_resources(
    reasoner: Rose, begun: Mapping[str, Any], output: Path
) -> Iterator[Rose]:
    given, model, changes = reasoner.resources, begun["model"], dict[str, Any]()
    now = identity_of_model(reasoner.pipeline.model)
    with contextlib.ExitStack() as stack:
        is_free = given.get("model", model["name"]) == model["name"]
        is_other = (now["name"], now["settings"]) != (model["name"], model["settings"])
        if is_free and is_other and is_local(model["settings"]):
            opened = LocalModel(model["name"], **model["settings"])
            changes["model"] = stack.enter_context(contextlib.closing(opened))
        embedder = begun["embedder"] or reasoner.embedder.name
        if (
            "embedder" not in given
            and embedder != reasoner.embedder.name
            and opens_by_name(embedder)
        ):
            changes["embedder"] = embedder
        if "pool" not in given and (pool := recorded_pool(begun, output)):
            changes["pool"] = pool
        if changes:
            opened_now: dict[str, Any] = {
                "model": reasoner.pipeline.model,
                "embedder": reasoner.embedder,
            }
            named = reasoner.named
            reasoner = stack.enter_context(Rose(**{**given, **opened_now, **changes})).using(
                **named
            )
        yield reasoner


def _record(
    reasoner: Rose, pipeline: Pipeline, output: Path | None, evidence: bool
) -> dict[str, Any]:
    settings, pool, examples = (
        pipeline.settings,
        pipeline.pool.address,
        reasoner.named.get("examples"),
    )
    if pool and output and not is_url(pool):
        pool = os.path.relpath(pool, _folder(output))
    is_usual = settings.extractor is extract_answer
    return {
        "settings": settings.defaults(),
        "model": identity_of_model(pipeline.model),
        "embedder": reasoner.embedder.name if settings.method.uses_pool else None,
        "pool": pool,
        "evidence": evidence,
        "examples": examples and derive_seed(examples),
        "verify": settings.verify and getattr(settings.verify, "name", name_of(settings.verify)),
        "extractor": None
        if is_usual
        else getattr(settings.extractor, "name", name_of(settings.extractor)),
        "parts": settings.method.identity(),
    }


def _decisive(record: Mapping[str, Any]) -> dict[str, Any]:
    """Code may be mended in the middle of a run, so only a user's own `version` counts."""
    model = record["model"]
    decisive = {
        name: record[name] for name in ("pool", "evidence", "examples", "verify", "extractor")
    }
    decisive |= {"settings": record["settings"], "model": model["name"]}
    decisive |= {name: value for name, value in model["settings"].items() if name != "served"}
    decisive["model version"] = model.get("version", 1) if "code" in model else 1
    if record["embedder"]:
        decisive["embedder"] = record["embedder"]
    if record["settings"]["method"] not in METHODS:
        for role, part in record["parts"].items():
            version = None if is_ours(part["name"]) else part["version"]
            decisive[role] = [part["name"], part["settings"], version]
    return decisive


def _folder(output: Path) -> str:
    return os.path.dirname(os.path.realpath(output))
