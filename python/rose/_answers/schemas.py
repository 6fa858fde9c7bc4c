"""A user's JSON Schema. It may come from any caller, so it fetches and backtracks nothing."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterator, Mapping
from typing import Any

_LONGEST = 20_000
_HOLD_SCHEMAS_BY_NAME = ("properties", "$defs", "definitions", "dependentSchemas")
_HOLD_VALUES = ("const", "default", "enum", "examples")


def checked_schema(name: str, value: Any) -> dict[str, Any]:
    value = value.model_json_schema() if hasattr(value, "model_json_schema") else value
    if not isinstance(value, Mapping) or value.get("type", "object") != "object":
        raise ValueError(f"{name} must be the JSON Schema of an object, or a Pydantic model")
    try:
        if len(text := json.dumps(dict(value), allow_nan=False)) > _LONGEST:
            raise ValueError(f"it is longer than {_LONGEST:,} characters")
        validator_of(text)
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"the {name} is not valid: {error}") from None
    schema: dict[str, Any] = json.loads(text)
    return schema


@functools.lru_cache(128)
def validator_of(text: str) -> Any:
    import jsonschema
    import referencing

    def pattern(_: object, wanted: str, value: object, __: object) -> Iterator[Any]:
        if isinstance(value, str) and not _matcher(wanted).isinstance_python(value):
            yield jsonschema.ValidationError(f"it does not match {wanted}")

    schema = json.loads(text)
    kind: Any = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    try:
        kind.check_schema(schema)
    except jsonschema.SchemaError as error:
        raise ValueError(error.message[:200]) from None
    for part in _parts(schema):
        _check(part, schema)
    schema.pop("$schema", None)  # or a reference to the whole would bring back the usual patterns
    extend: Any = jsonschema.validators.extend
    return extend(kind, {"pattern": pattern})(schema, registry=referencing.Registry())


def _parts(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _parts(item)
    elif isinstance(value, dict):
        yield value
        for keyword, item in value.items():
            if keyword in _HOLD_SCHEMAS_BY_NAME and isinstance(item, dict):
                yield from _parts(list(item.values()))
            elif keyword not in _HOLD_VALUES:
                yield from _parts(item)


def _check(part: dict[str, Any], schema: dict[str, Any]) -> None:
    only_at_the_top = () if part is schema else ("$id", "$schema")
    for keyword in ("patternProperties", "$dynamicRef", "$recursiveRef", *only_at_the_top):
        if keyword in part:
            raise ValueError(f"rose does not support its {keyword}")
    if isinstance(part.get("pattern"), str):
        _matcher(part["pattern"])
    if isinstance(reference := part.get("$ref"), str) and not _is_within(reference, schema):
        raise ValueError(f"{reference[:60]!r} is no part of the schema itself")


def _is_within(reference: str, schema: dict[str, Any]) -> bool:
    import referencing
    from referencing.jsonschema import DRAFT202012

    resolver = referencing.Registry().resolver_with_root(DRAFT202012.create_resource(schema))
    try:
        target = resolver.lookup(reference).contents
    except referencing.exceptions.Unresolvable:
        return False
    return reference.startswith("#") and any(target is part for part in _parts(schema))


@functools.lru_cache(256)
def _matcher(pattern: str) -> Any:
    """Pydantic's engine takes linear time."""
    from pydantic_core import SchemaError, SchemaValidator, core_schema

    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))
    except SchemaError:
        raise ValueError(f"the pattern {pattern[:60]!r} looks around or refers back") from None
