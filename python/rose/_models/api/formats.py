"""A request's constraint as a server's `response_format`."""

from __future__ import annotations

import json
from typing import Any

from rose._models.api.client import Json
from rose._models.base import Request


def response_format(request: Request) -> Json | None:
    if request.one_of:  # OpenAI takes only an object at the top
        label = {"label": {"type": "string", "enum": list(request.one_of)}}
        schema = {"type": "object", "properties": label, "required": ["label"]}
        return _named(schema | {"additionalProperties": False})
    return _named(json.loads(request.schema)) if request.schema else None


def _named(schema: Json) -> Json:
    named = {"name": "answer", "schema": schema, "strict": _is_closed(schema)}
    return {"type": "json_schema", "json_schema": named}


def _is_closed(part: Any) -> bool:
    """OpenAI's strict mode refuses an object with an optional or an unlisted field."""
    if isinstance(part, list):
        return all(map(_is_closed, part))
    if not isinstance(part, dict):
        return True
    if part.get("type") == "object":
        is_all_required = set(part.get("required", ())) >= set(part.get("properties", ()))
        if not is_all_required or part.get("additionalProperties") is not False:
            return False
    return all(map(_is_closed, part.values()))
