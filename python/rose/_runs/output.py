"""The JSON object that stands for a result."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from rose._files.inputs import Row
from rose._files.records import json_line
from rose._reasoning.result import Result

FORMAT_VERSION = 1

_OPTIONAL = {"id", "choices", "prompt", "paths"}


def output_line(row: Row, result: Result, evidence: bool) -> str:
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
    newer = {"source": result.source} | ({"copies": result.copies} if result.copies else {})
    for name, value in newer.items():
        while name in fields:
            name = f"rose_{name}"
        fields[name] = value
    return json_line(fields)
