"""Brings the progress files and evaluations of earlier formats up to date.

It uses nothing else of rose, so that no later change can alter what an old file means.
"""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# Format 1 left its defaults unwritten.
_DEFAULTS: Json = {
    **{"method": "rose", "k": 8, "paths": 20, "temperature": 1.0, "lam": 1.2, "threshold": None},
    **{"seed": None, "max_tokens": 512, "stop_at": None, "min_confidence": None, "learn": True},
    **{"max_size": None, "max_demonstration_tokens": None},
}
_FRACTIONAL = ("temperature", "lam", "threshold", "stop_at", "min_confidence")
_UNFILTERED: Json = {"top_p": 1.0, "top_k": 0, "min_p": 0.0, "thinking": None, "extra": None}
_UNFILTERED_ON_A_SERVER = _UNFILTERED | {"extra": {"repeat_penalty": 1, "repetition_penalty": 1}}
_DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
# The `k` and the few-shot topic of each of the paper's sets.
_SETS = {
    **dict.fromkeys(("addsub", "gsm8k", "singleeq", "singleop", "svamp"), (8, "arithmetic")),
    **{"aqua": (4, "algebra"), "csqa": (7, "commonsense")},
    **{"strategyqa": (6, "strategy"), "date": (6, "dates")},
}
# Format 2 recorded these parts after a task had changed them, so they cannot be compared.
_CHANGED_BY_TASKS = ("rose.NearAndSure", "rose.BareAnswers", "rose.Tree")

_OF_A_RESULT = (
    *("question", "answer", "confidence", "votes", "answer_type", "rationale", "uncertainty"),
    *("complexity", "unreadable", "dropped", "cut_off", "abstained", "rejected", "experience_id"),
    *("usage", "prompt", "paths"),
)
# A line had these after the input's columns, with a prefix where the input had the name.
_AFTER_THE_INPUT = (
    *("source", "field_confidence", "copies", "model_answer", "probabilities", "verified"),
    *("promise", "cut", "error"),
)
_LINES = """CREATE TABLE lines
    (sequence INTEGER PRIMARY KEY, key, line, experience, rank, embedding, probe)"""
_WINDOW_BITS = 13


def unfiltered(model: Json) -> Json:
    """Gives the sampler of format 1."""
    return _UNFILTERED_ON_A_SERVER if model["settings"].get("served") else _UNFILTERED


def _from_format_4(connection: sqlite3.Connection) -> None:
    """Turns each output line into a typed result. Format 3 differs only in compressing none."""
    dictionary = _take_note(connection, "dictionary") or ""

    def unpacked(stored: str | bytes) -> str:
        if isinstance(stored, str):
            return stored
        return zlib.decompressobj(-_WINDOW_BITS, dictionary.encode()).decompress(stored).decode()

    def packed(text: str) -> bytes:
        packer = zlib.compressobj(wbits=-_WINDOW_BITS, memLevel=4, zdict=dictionary.encode())
        return packer.compress(text.encode()) + packer.flush()

    _complete_notes(connection)
    written = _note_output(connection, unpacked)
    rows = connection.execute("SELECT * FROM lines ORDER BY sequence")
    for _, key, line, stored, *rest in rows:
        experience = stored and unpacked(stored)
        result = _result(json.loads(unpacked(line)), json.loads(experience or "{}"))
        may_pass = _take_note(connection, f"may pass {key}")
        text = json.dumps(result | {"may_pass": may_pass if result.get("error") else None})
        dictionary = dictionary or (experience or "")[-1750:] + text[-1750:]
        is_stored = bool(written) and int(key.split()[0]) < written
        connection.execute(
            "INSERT OR IGNORE INTO results VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            [key, packed(text), experience and packed(experience), *rest, is_stored],
        )
    connection.execute("DROP TABLE lines")
    if dictionary:
        _put_note(connection, "dictionary", dictionary)


def _complete_notes(connection: sqlite3.Connection) -> None:
    """Writes out what an earlier format left open, even if a later one has carried it along."""
    if not (setup := _take_note(connection, "setup")):
        return
    details = setup["details"]
    if on_a_server := details.pop("on_a_server", None):
        for name, model in setup["models"].items():
            if "chat_turns" in model["settings"]:
                model["settings"]["served"] = True
                for settings in setup["defaults"][name].values():
                    settings |= on_a_server
    if plan := _take_note(connection, "plan"):
        # What a user's model holds is digested in a new way, so the next to be met is this one.
        origins = details.setdefault("origins", {})
        for model in (model for model in setup["models"].values() if "code" in model):
            plain = {name: value for name, value in model.items() if name != "origin"}
            origins[_key_of(plain)] = {"": model.get("origin", "")}
        labels = {name: details["shared"].get(name) for name in ("labels", "none_label")}
        for variant in plan["variants"]:
            if variant["model"] == "none":  # a classifier, whose answers are graded as labels
                variant["settings"] = labels | variant["settings"]
        _put_note(connection, "plan", plan)
    _put_note(connection, "setup", setup)


def _result(line: Json, experience: Json) -> Json:
    names = list(line)
    theirs = names[names.index("format_version") + 1 :] if "format_version" in line else []
    ours = {name: line[name] for name in _OF_A_RESULT if name in line and name not in theirs}
    last: Json = {}
    while len(last) < len(theirs) and "source" not in last:
        name = theirs[-1 - len(last)]
        if (plain := name.rpartition("rose_")[2]) not in _AFTER_THE_INPUT or plain in last:
            break
        last[plain] = line[name]
    if last.get("source") in ("model", "memory"):  # the first formats had none of these
        theirs = theirs[: -len(last)]
        ours |= {name: value for name, value in last.items() if name != "cut"}
    ours["columns"] = {name: line[name] for name in ("id", *theirs) if name in line}
    shown = line["demonstrations"]
    ours["demonstrations"] = [[own["id"], own.get("question", ""), own["answer"]] for own in shown]
    if "experience_id" not in ours:
        parts = [" ".join(part.split()) for part in (line["question"], *line.get("choices", ()))]
        ours["experience_id"] = hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:20]
    if ours.get("model_answer") and experience.get("evidence"):
        ours["evidence"] = experience["evidence"][0]
    elif (said := ours.get("model_answer")) and ours.get("source") == "model":  # with learn=False
        ours["evidence"] = {"model": "unknown", "identity": None, "answer": said, "shown": []}
        ours["evidence"]["votes"] = ours.get("votes") or {said: 1}
    return ours


def _note_output(connection: sqlite3.Connection, unpacked: Callable[[str | bytes], str]) -> int:
    """Notes the digests by which a run knows its output, and counts the rows in that file."""
    journal = connection.execute("PRAGMA database_list").fetchone()[2]
    file, ours = Path(journal.removesuffix(".progress")), _take_note(connection, "sheet")
    if not (journal.endswith(".progress") and file.is_file()):
        return 0
    data = file.read_bytes()
    if ours is None:  # JSON Lines, which were checked against the journal's own
        lines = connection.execute("SELECT line FROM lines ORDER BY CAST(key AS INTEGER)")
        whole = "".join(unpacked(line) for (line,) in lines).encode()
        # A file that has been edited may yet be put back as it was.
        own = data if whole.startswith(data.rstrip(b"\0")) else whole
        ours = {hashlib.sha256(own).hexdigest(): own.count(b"\n")}
    _put_note(connection, "output", ours)
    return int(ours.get(hashlib.sha256(data).hexdigest(), 0))


def _from_format_2(connection: sqlite3.Connection) -> None:
    """Moves what a run or an evaluation was begun with into the note that both now share."""
    if begun := _take_note(connection, "begun"):
        model, settings = begun.pop("model"), begun.pop("settings")
        parts = (begun["parts"] or {}).items()
        begun["parts"] = {role: p for role, p in parts if p["name"] not in _CHANGED_BY_TASKS}
        setup = {name: begun.pop(name) for name in ("embedder", "pool")}
        setup["models"] = {model["name"]: model}
        setup["defaults"] = {model["name"]: {settings["method"]: settings}}
        _put_note(connection, "setup", setup | {"details": begun})
    if plan := _take_note(connection, "plan"):
        asked = plan.pop("asked")
        setup = {name: plan.pop(name) for name in ("models", "embedder", "pool")}
        _put_note(
            connection, "setup", setup | {"defaults": asked.pop("defaults"), "details": asked}
        )
        _put_note(connection, "plan", plan)
    _from_format_4(connection)


def _from_progress_1(connection: sqlite3.Connection) -> None:
    rows = connection.execute("SELECT name, value FROM settings")
    if old := {name: json.loads(value) for name, value in rows}:
        local = {name: old.get(name) for name in ("quantization", "context")}
        local["quantization"] = local["quantization"] and local["quantization"].upper()
        # It did not record whether its model was served. Any other name has to be given again.
        is_local = old["model"] == _DEFAULT_MODEL or any(local.values())
        own = local if is_local else {"chat_turns": bool(old.get("chat_turns"))}
        settings = {name: old.get(name, usual) for name, usual in _DEFAULTS.items()}
        begun = {
            "settings": settings | {"instructions": None} | _UNFILTERED,
            "on_a_server": _UNFILTERED_ON_A_SERVER,
            "model": {"name": old["model"], "settings": own},
            "embedder": _embedder_name(old["embedder"]),
            **{name: old.get(name) for name in ("pool", "evidence", "examples", "verify")},
            **{"extractor": None, "parts": None},
        }
        _put_note(connection, "begun", begun)
    connection.execute(_LINES)
    # Without the vectors: that of a long question stood for its start, and none had a prefix.
    connection.execute(
        """INSERT INTO lines (sequence, key, line, experience, rank)
        SELECT sequence, row || ' ' || fingerprint, line, experience, rank FROM answers"""
    )
    for table in ("answers", "settings"):
        connection.execute(f"DROP TABLE {table}")
    _from_format_2(connection)


def _from_evaluation_1(connection: sqlite3.Connection) -> None:
    for (saved,) in connection.execute("SELECT value FROM plan WHERE key = 'last'").fetchall():
        _put_note(connection, "plan", _plan(json.loads(saved)))
    connection.execute(_LINES)
    connection.execute("INSERT INTO lines (key, line) SELECT key, value FROM records")
    connection.execute("INSERT INTO cache SELECT * FROM samples UNION ALL SELECT * FROM embeddings")
    for table in ("plan", "records", "samples", "embeddings"):
        connection.execute(f"DROP TABLE {table}")
    _from_format_2(connection)


def _plan(old: Json) -> Json:
    name, own = old["model"]["model"], old["model"]
    local = {setting: own.get(setting) for setting in ("quantization", "context")}
    served = {"served": True, "chat_turns": bool(own.get("chat_turns"))}
    model = {"name": name, "version": 1, "settings": served if own.get("served") else local}
    first, *others = old["variants"]
    shared = {k: v for k, v in first.items() if all((k, v) in other.items() for other in others)}
    shared.pop("method", None)
    choices = [{k: v for k, v in variant.items() if k not in shared} for variant in old["variants"]]
    if old["examples"]:
        shared["examples"] = old["examples"]
    defaults = {choice["method"]: _DEFAULTS | unfiltered(model) for choice in choices}
    asked = {"choices": choices, "baseline": old["baseline"], "orders": old["orders"]}
    return {
        "models": {name: model},
        "embedder": _embedder_name(old["embedder"]),
        "pool": None,
        "datasets": old["datasets"],
        "variants": [v for dataset in old["datasets"] for v in _variants(old, dataset, model)],
        "asked": asked | {"shared": shared, "defaults": {name: defaults}},
    }


def _variants(old: Json, dataset: Json, model: Json) -> list[Json]:
    k, topic = _SETS.get(dataset["name"], (8, None))
    distinct: list[tuple[Json, Json]] = []  # each variant as it was given, and in effect
    for given in ({"k": k} | variant for variant in old["variants"]):
        if all(_in_effect(given) != settings for _, settings in distinct):
            distinct.append((given, _in_effect(given)))
    everything = [settings for _, settings in distinct]
    first_baseline = next(other for other in everything if other["method"] == old["baseline"])
    variants = []
    for given, settings in distinct:
        method = settings["method"]
        uses_pool = method.startswith(("rose", "auto-cot"))
        changes = {n: v for n, v in settings.items() if v not in (None, _DEFAULTS[n])}
        examples = (old["examples"] or topic) if method.startswith("few-shot") else None
        identity = [old["model"], changes, old["embedder"] if uses_pool else None, examples]
        twin = _in_effect(given | {"method": old["baseline"]})
        baseline = twin if twin != settings and twin in everything else first_baseline
        variant = {
            "dataset": dataset["name"],
            "label": _label(settings, everything),
            "model": model["name"],
            "settings": settings | unfiltered(model),
            "parts": None,
            "key": _key_of(*identity),
            "orders": old["orders"] if uses_pool else 1,
            "baseline": None if baseline == settings else _label(baseline, everything),
        }
        variants.append(variant)
    return variants


def _in_effect(given: Json) -> Json:
    """Gives a variant's settings, without those that its method ignored."""
    settings, ignored = _DEFAULTS | given, set[str]()
    settings |= {name: float(settings[name]) for name in _FRACTIONAL if settings[name] is not None}
    method = settings["method"]
    filters = method.startswith("rose") and method != "rose-diversity"
    if method.startswith(("zero-shot", "plan-and-solve", "tree-of-thoughts")):
        ignored |= {"k", "max_demonstration_tokens"}
    if not method.startswith(("rose", "auto-cot")):
        ignored.add("max_size")
    if not filters:
        ignored |= {"lam", "threshold"}
    elif settings["threshold"] is not None:
        ignored.add("lam")
    if method.endswith("tree-of-thoughts"):
        ignored |= {"paths", "stop_at"}
    elif not (filters or method.endswith("-sc")):
        settings |= {"paths": 1, "temperature": 0.0}
        ignored.add("stop_at")
    return {name: value for name, value in settings.items() if name not in ignored}


def _label(settings: Json, everything: list[Json]) -> str:
    siblings = [other for other in everything if other["method"] == settings["method"]]
    differences = [
        f"{name}={value}"
        for name, value in settings.items()
        if value is not None and any(sibling.get(name) != value for sibling in siblings)
    ]
    return " ".join([settings["method"], *differences])


def _embedder_name(as_typed: str) -> str:
    if os.path.isdir(as_typed):
        return os.path.realpath(as_typed)
    is_whole = "/" in as_typed or as_typed.startswith(("api:", "function:"))
    return as_typed if is_whole else f"sentence-transformers/{as_typed}"


def _key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def _take_note(connection: sqlite3.Connection, key: str) -> Any:
    found = connection.execute("SELECT value FROM notes WHERE key = ?", [key]).fetchone()
    connection.execute("DELETE FROM notes WHERE key = ?", [key])
    return found and json.loads(found[0])


def _put_note(connection: sqlite3.Connection, key: str, value: object) -> None:
    connection.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", [key, json.dumps(value)])


MIGRATIONS = {
    (int.from_bytes(b"RoSR", "big"), 1): _from_progress_1,
    (int.from_bytes(b"RoSV", "big"), 1): _from_evaluation_1,
    (int.from_bytes(b"RoSR", "big"), 2): _from_format_2,
    (int.from_bytes(b"RoSR", "big"), 3): _from_format_4,
    (int.from_bytes(b"RoSR", "big"), 4): _from_format_4,
    (int.from_bytes(b"RoSR", "big"), 5): lambda _: None,  # it only lacks the table of pages
}
