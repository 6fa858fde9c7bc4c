"""The JSON object that stands for a result."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from rose._files.inputs import Row
from rose._files.records import json_line
from rose._reasoning.result import Result

FORMAT_VERSION = 1

_OPTIONAL = {"id", "choices", "prompt", "paths"}


def output_line(row: Row, result: Result, evidence: bool, error: str | None = None) -> str:
    fields: dict[str, Any] = {} if row.id is None else {"id": row.id}
    fields["question"] = result.question
    if row.question.choices:
        fields["choices"] = row.question.choices
    for name in ("answer", "confidence", "votes", "answer_type", "rationale"):
        fields[name] = getattr(result, name)
    for name in ("uncertainty", "complexity", "unreadable", "dropped", "cut_off"):
        fields[name] = getattr(result, name)
    for name in ("abstained", "rejected", "experience_id"):
        fields[name] = getattr(result, name)
    fields["demonstrations"] = [
        {"id": shown.id, "question": shown.question, "answer": shown.answer}
        for shown in result.demonstrations
    ]
    fields["usage"] = asdict(result.usage)
    if not result.usage.cached_tokens:
        del fields["usage"]["cached_tokens"]
    if evidence:
        fields |= {"prompt": result.prompt, "paths": result.paths}
    fields["format_version"] = FORMAT_VERSION
    ours = fields.keys() | _OPTIONAL
    for column, value in row.others.items():
        name = column
        while name.lower() in ours or name in fields or (name != column and name in row.others):
            name = f"input_{name}"
        fields[name] = value
    # Newer than some inputs' columns of these names, which keep them.
    newer: dict[str, Any] = {"source": result.source, "field_confidence": result.field_confidence}
    for name, value in (newer | {"copies": result.copies, "error": error}).items():
        while name in fields:
            name = f"rose_{name}"
        fields |= {name: value} if value else {}
    return json_line(fields)


def newer_field(record: Mapping[str, Any], name: str) -> Any:
    """Those come last, from "source" on, and an input's column may have taken the plain name."""
    for key in reversed(list(record)) if any(map(_is_source, record)) else ():
        if re.fullmatch(f"(?:rose_)*{name}", key):
            return record[key]
        if _is_source(key):
            break
    return None


def _is_source(key: str) -> bool:
    return bool(re.fullmatch("(?:rose_)*source", key))
