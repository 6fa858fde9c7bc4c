"""Migrates an evaluation of format 1, which left its defaults unwritten."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Mapping
from dataclasses import asdict, astuple, replace
from typing import Any

from rose._database import Migration
from rose._evaluation.datasets import Dataset
from rose._evaluation.paper import SETS
from rose._evaluation.plan import Plan
from rose._evaluation.planning import Choice, Design
from rose._identity import key_of
from rose._models.base import Request
from rose._question import checked_question
from rose._reasoning.methods import METHODS
from rose._reasoning.settings import Settings
from rose._runs.released import DEFAULTS, UNFILTERED, UNFILTERED_ON_A_SERVER, embedder_name


def sample_key(model: Mapping[str, Any], request: Request) -> str | None:
    """Where format 1 kept a request's reply, if it could have made that request."""
    sampling, prompt = vars(request.sampling), astuple(request.prompt)
    is_as_then = _unfiltered(model).items() <= sampling.items() and prompt[4:] == ("Q: ", "A: ", ())
    if not is_as_then or request.is_constrained or model.keys() & {"code", "origin"}:
        return None
    return key_of(
        {"model": model["name"]} | {name: v for name, v in model["settings"].items() if v},
        prompt[:4],
        request.follow_up and astuple(request.follow_up),
        [request.paths, sampling["temperature"], request.max_tokens, request.stop],
        request.seed if sampling["temperature"] else None,
    )


def _unfiltered(model: Mapping[str, Any]) -> dict[str, Any]:
    return UNFILTERED_ON_A_SERVER if model["settings"].get("served") else UNFILTERED


def _migrate(connection: sqlite3.Connection) -> None:
    for (saved,) in connection.execute("SELECT value FROM plan WHERE key = 'last'").fetchall():
        plan = json.dumps(asdict(_plan(json.loads(saved))))
        connection.execute("INSERT INTO notes VALUES ('plan', ?)", [plan])
    connection.execute("INSERT INTO lines (key, line) SELECT key, value FROM records")
    connection.execute("INSERT INTO cache SELECT * FROM samples UNION ALL SELECT * FROM embeddings")
    for table in ("plan", "records", "samples", "embeddings"):
        connection.execute(f"DROP TABLE {table}")


def _plan(old: dict[str, Any]) -> Plan:
    name, own = old["model"]["model"], old["model"]
    local = {setting: own.get(setting) for setting in ("quantization", "context")}
    served = {"served": True, "chat_turns": bool(own.get("chat_turns"))}
    model = {"name": name, "version": 1, "settings": served if own.get("served") else local}
    defaults = DEFAULTS | _unfiltered(model)
    first, *others = old["variants"]
    shared = {
        k: v for k, v in first.items() if k != "method" and all((k, v) in o.items() for o in others)
    }
    shared |= {"examples": old["examples"]} if old["examples"] else {}
    choices = [{k: v for k, v in variant.items() if k not in shared} for variant in old["variants"]]
    design = Design(METHODS, choices, shared, old["baseline"], old["orders"])

    def settle(_: str, named: Choice, of_the_set: Choice) -> Settings:
        return Settings.of(named, defaults | of_the_set)

    def key(dataset: str, _: str, settings: Settings) -> str:
        values, method = settings.values(), settings.method
        topic = SETS[dataset].topic if dataset in SETS else None
        return key_of(
            own,
            {k: values[k] for k, usual in DEFAULTS.items() if values.get(k) not in (None, usual)},
            old["embedder"] if method.uses_pool else None,
            (old["examples"] or topic) if "examples" in method.settings() else None,
        )

    datasets = [
        Dataset(saved["name"], [checked_question(**q) for q in saved["questions"]], saved["golds"])
        for saved in old["datasets"]
    ]
    variants = [
        replace(variant, parts=None)
        for dataset in datasets
        for variant, _ in design.variants(dataset.name, [name], settle, key)
    ]
    asked = {"choices": choices, "baseline": old["baseline"], "orders": old["orders"]}
    asked |= {"shared": shared, "defaults": {name: {c["method"]: defaults for c in choices}}}
    return Plan({name: model}, embedder_name(old["embedder"]), None, datasets, variants, asked)


EVALUATION_1 = Migration(int.from_bytes(b"RoSV", "big"), 1, _migrate)
