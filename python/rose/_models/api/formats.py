"""A request's constraint as a server's `response_format`, in ever plainer forms."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from rose._answers.shapes import Shapes, allows_null, shapes_of
from rose._models.api.client import Json
from rose._models.base import Request

_TAKEN_EVERYWHERE = ("type", "enum", "const", "description", "title")
# OpenAI's strict mode takes these too. Anthropic's does not.
_LIMITS = (
    *("pattern", "format", "minLength", "maxLength", "minItems", "maxItems", "multipleOf"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
)
_STRICT_FORMATS = ("date", "date-time", "time", "duration", "email", "hostname", "uuid")


@dataclass(frozen=True)
class Form:
    name: str
    """Says what kind of form it is, in words for a warning."""
    sent: Json


class _NotStrictError(Exception):
    """Strict mode cannot say this, as with a value of any type, or a mapping with any keys."""


def forms_of(request: Request) -> tuple[Form, ...]:
    """Lists what a server may be sent, the most binding first."""
    if request.one_of:  # OpenAI takes only an object at the top
        label = {"label": {"type": "string", "enum": list(request.one_of)}}
        schema: Json = {"type": "object", "properties": label, "required": ["label"]}
        schema |= {"additionalProperties": False}
        return _form("a strict schema", schema, True), _form("a loose schema", schema, False)
    if not request.schema:
        return ()
    shapes, forms = shapes_of(request.schema), []
    try:
        limited = _strict_root(shapes, (*_TAKEN_EVERYWHERE, *_LIMITS))
        forms.append(_form("a strict schema", limited, True))
        if (plain := _strict_root(shapes, _TAKEN_EVERYWHERE)) != limited:
            forms[0] = _form("a strict schema with limits", limited, True)
            forms.append(_form("a strict schema", plain, True))
    except _NotStrictError:
        pass
    loose = _form("a loose schema", json.loads(request.schema), False)
    return *forms, loose, Form("JSON mode", {"type": "json_object"})


def _form(name: str, schema: Json, is_strict: bool) -> Form:
    named = {"name": "answer", "schema": schema, "strict": is_strict}
    return Form(name, {"type": "json_schema", "json_schema": named})


def _strict_root(shapes: Shapes, kept: tuple[str, ...]) -> Json:
    schema = shapes.schema
    if "properties" not in schema and "$ref" in schema:  # as for a model that contains itself
        schema = shapes.target(schema["$ref"])
    if "properties" not in schema:
        raise _NotStrictError
    root = _strict(schema, shapes, kept)
    for section in shapes.schema.keys() & {"$defs", "definitions"}:
        parts = shapes.schema[section].items()
        root[section] = {name: _strict(part, shapes, kept) for name, part in parts}
    return root


def _strict(part: Any, shapes: Shapes, kept: tuple[str, ...]) -> Json:
    """Closes each object, and requires all its fields. One that may be missing may be null."""
    if not isinstance(part, dict) or "prefixItems" in part:
        raise _NotStrictError
    alternatives = part.get("anyOf") or part.get("oneOf")
    if (alternatives or "allOf" in part or "$ref" in part) and "properties" in part:
        raise _NotStrictError
    if "$ref" in part:
        return {"$ref": part["$ref"]}  # nothing may stand beside it
    if len(part.get("allOf", ())) == 1:
        return _strict(part["allOf"][0], shapes, kept)
    if alternatives:
        return {"anyOf": [_strict(option, shapes, kept) for option in alternatives]}

    strict = {keyword: value for keyword, value in part.items() if keyword in kept}
    if strict.get("format") not in _STRICT_FORMATS:
        strict.pop("format", None)
    types = _types_of(part)
    strict["type"] = types[0] if len(types) == 1 else types
    if "array" in types:
        strict["items"] = _strict(part.get("items"), shapes, kept)
    if "object" in types:
        if "properties" not in part or part.get("additionalProperties", False) is not False:
            raise _NotStrictError
        fields = {}
        for name, field in part["properties"].items():
            fields[name] = _strict(field, shapes, kept)
            has_a_value = name in part.get("required", ()) or "default" in field
            if not (has_a_value or allows_null(shapes.of(field))):
                fields[name] = {"anyOf": [fields[name], {"type": "null"}]}
        strict |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    return strict


def _types_of(part: Json) -> list[str]:
    """Every part needs a type, even one that lists its values."""
    if given := part.get("type", "object" if "properties" in part else None):
        return [given] if isinstance(given, str) else given
    names = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
    values = [part["const"]] if "const" in part else part.get("enum")
    if not values or any(type(value) not in names for value in values):
        raise _NotStrictError
    return list(dict.fromkeys(names[type(value)] for value in values))
