"""Migrates a progress file of format 1, which left its defaults unwritten."""

from __future__ import annotations

import json
import sqlite3
from typing import Any

from rose._database import Migration
from rose._models.embedders import may_be_cut, opens_by_name, prefix_for, sentence_embedder_name
from rose._pool.experience import experience_from_json

DEFAULTS: dict[str, Any] = {
    **{"method": "rose", "k": 8, "paths": 20, "temperature": 1.0, "lam": 1.2, "threshold": None},
    **{"seed": None, "max_tokens": 512, "stop_at": None, "min_confidence": None, "learn": True},
    **{"max_size": None, "max_demonstration_tokens": None},
}
UNFILTERED = {"top_p": 1.0, "top_k": 0, "min_p": 0.0, "thinking": None, "extra": None}
UNFILTERED_ON_A_SERVER = UNFILTERED | {"extra": {"repeat_penalty": 1, "repetition_penalty": 1}}
_DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


def embedder_name(as_typed: str) -> str:
    return sentence_embedder_name(as_typed) if opens_by_name(as_typed) else as_typed


def _migrate(connection: sqlite3.Connection) -> None:
    old = {
        name: json.loads(v) for name, v in connection.execute("SELECT name, value FROM settings")
    }
    if old:
        local = {name: old.get(name) for name in ("quantization", "context")}
        local["quantization"] = local["quantization"] and local["quantization"].upper()
        # It did not record whether its model was served. Any other name has to be given again.
        is_local = old["model"] == _DEFAULT_MODEL or any(local.values())
        begun = {
            "settings": {name: old.get(name, value) for name, value in DEFAULTS.items()}
            | {"instructions": None, **UNFILTERED},
            "on_a_server": UNFILTERED_ON_A_SERVER,
            "model": {
                "name": old["model"],
                "settings": local if is_local else {"chat_turns": bool(old.get("chat_turns"))},
            },
            "embedder": embedder_name(old["embedder"]),
            **{name: old.get(name) for name in ("pool", "evidence", "examples", "verify")},
            **{"extractor": None, "parts": None},
        }
        connection.execute("INSERT INTO notes VALUES ('begun', ?)", [json.dumps(begun)])
    connection.execute(
        """INSERT INTO lines
        SELECT sequence, row || ' ' || fingerprint, line, experience, rank, embedding, NULL
        FROM answers"""
    )
    # The vector of a long question stood for its start alone, and none had a prefix.
    query = "SELECT key, experience FROM lines WHERE experience IS NOT NULL"
    for key, fields in connection.execute(query).fetchall():
        line = experience_from_json(json.loads(fields)).line
        if may_be_cut(old["embedder"], line) or prefix_for(old["embedder"]):
            connection.execute("UPDATE lines SET embedding = NULL WHERE key = ?", [key])
    connection.execute("DROP TABLE answers")
    connection.execute("DROP TABLE settings")


PROGRESS_1 = Migration(int.from_bytes(b"RoSR", "big"), 1, _migrate)
