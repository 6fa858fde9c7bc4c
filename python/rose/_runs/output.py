"""The JSON object that stands for a result."""

from __future__ import annotations

import json
import re
from dataclasses import asdict
from typing import Any

from rose._reasoning.result import Result
from rose._runs.inputs import Row

FORMAT_VERSION = 1

# Valid in JSON, but line breaks or commands to some readers and terminals, or not encodable.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_OPTIONAL = {"id", "choices", "prompt", "paths"}


def output_line(row: Row, result: Result, evidence: bool) -> str:
    fields: dict[str, Any] = {} if row.id is None else {"id": row.id}
    fields["question"] = result.question
    if row.question.choices:
        fields["choices"] = row.question.choices
    for name in ("answer", "confidence", "votes", "answer_type", "rationale"):
        fields[name] = getattr(result, name)
    for name in ("uncertainty", "complexity", "unreadable", "dropped"):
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
    line = json.dumps(fields, ensure_ascii=False)
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", line) + "\n"
