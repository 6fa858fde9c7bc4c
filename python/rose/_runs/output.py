"""The plain row that stands for a result, wherever rose writes one."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from rose._files.inputs import Row
from rose._files.records import json_line
from rose._reasoning.result import Result

FORMAT_VERSION = 1

_COPIED = (
    *("answer", "confidence", "votes", "answer_type", "rationale", "uncertainty", "complexity"),
    *("unreadable", "dropped", "cut_off", "abstained", "rejected", "experience_id"),
)
_OPTIONAL = {"id", "choices", "prompt", "paths"}
# These are newer than some inputs' columns of the same names, which keep them.
_NEWER = ("source", "field_confidence", "copies")


def fields_of(result: Result) -> dict[str, Any]:
    """Gives a result as JSON can hold it, without its prompt and its paths."""
    fields = {name: getattr(result, name) for name in _COPIED}
    fields["demonstrations"] = [
        {"id": shown.id, "question": shown.question, "answer": shown.answer}
        for shown in result.demonstrations
    ]
    usage = asdict(result.usage).items()
    fields["usage"] = {name: count for name, count in usage if count or "cache" not in name}
    return fields | {name: getattr(result, name) for name in _NEWER}


def output_line(row: Row, result: Result, evidence: bool, error: str | None = None) -> str:
    """Joins a result's fields to the columns of its input row."""
    fields: dict[str, Any] = {} if row.id is None else {"id": row.id}
    fields["question"] = result.question
    if row.question.choices:
        fields["choices"] = row.question.choices
    fields |= fields_of(result)
    newer = {name: fields.pop(name) for name in _NEWER} | {"cut": row.is_cut, "error": error}
    if evidence:
        fields |= {"prompt": result.prompt, "paths": result.paths}
    fields["format_version"] = FORMAT_VERSION
    ours = fields.keys() | _OPTIONAL
    for column, value in row.others.items():
        name = column
        while name.lower() in ours or name in fields or (name != column and name in row.others):
            name = f"input_{name}"
        fields[name] = value
    for name, value in newer.items():
        while name in fields:
            name = f"rose_{name}"
        if value:
            fields[name] = value
    return json_line(fields)


def newer_field(record: Mapping[str, Any], name: str) -> Any:
    """Reads a field from "source" on. An input's column may have taken its plain name."""
    for key in reversed(list(record)) if any(map(_is_source, record)) else ():
        if re.fullmatch(f"(?:rose_)*{name}", key):
            return record[key]
        if _is_source(key):
            break
    return None


def _is_source(key: str) -> bool:
    return bool(re.fullmatch("(?:rose_)*source", key))
