"""A user's JSON Schema. It may come from any caller, so it fetches nothing and has limits."""

from __future__ import annotations

import contextlib
import functools
import json
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any

from rose._errors import QuestionError

_LONGEST = 20_000
_MOST_PARTS, _MOST_EXPANDED_PARTS = 2_000, 100_000
_MOST_CPU_SECONDS = 1
_HOLD_SCHEMAS_BY_NAME = ("properties", "$defs", "definitions", "dependentSchemas")
_HOLD_VALUES = ("const", "default", "enum", "examples")
# Some versions of Pydantic give a Decimal a pattern that begins with this look-ahead.
_PYDANTICS_DECIMAL, _DECIMAL = "^(?!^[-+.]*$)", r"^[+-]?(?:\d+\.?\d*|\.\d+)$"


class SlowSchemaError(QuestionError):
    """Checking a value against the schema takes too long."""


def checked_schema(name: str, value: Any) -> dict[str, Any]:
    value = value.model_json_schema() if hasattr(value, "model_json_schema") else value
    if not isinstance(value, Mapping) or value.get("type", "object") != "object":
        raise ValueError(f"{name} must be the JSON Schema of an object, or a Pydantic model")
    try:
        if len(text := json.dumps(dict(value), allow_nan=False)) > _LONGEST:
            raise ValueError(f"it is longer than {_LONGEST:,} characters")
        validator_of(text)
    except RecursionError:
        raise ValueError(f"the {name} is nested too deeply, or is defined by itself") from None
    except (TypeError, ValueError, SlowSchemaError) as error:
        raise ValueError(f"the {name} is not valid: {error}") from None
    schema: dict[str, Any] = json.loads(text)
    return schema


class Validator:
    """Checks values against one schema. Threads may share it."""

    def __init__(self, text: str) -> None:
        import jsonschema
        import referencing

        self._clock = threading.local()
        schema = json.loads(text)
        kind: Any = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
        if kind is jsonschema.Draft3Validator:
            raise ValueError("rose needs draft 4 or later")
        if sum(1 for _ in _parts(schema)) > _MOST_PARTS:
            raise ValueError(f"it has over {_MOST_PARTS:,} parts")
        try:
            kind.check_schema(schema)
        except jsonschema.SchemaError as error:
            raise ValueError(error.message[:200]) from None
        self._start_clock()
        targets: dict[str, Any] = {}
        for part in _parts(schema):
            self._check_clock()
            _check(part, schema)
            if isinstance(reference := part.get("$ref"), str) and reference not in targets:
                targets[reference] = target_of(reference, schema)
        if _expanded_size(schema, targets, {}) > _MOST_EXPANDED_PARTS:
            raise ValueError(f"its references expand to over {_MOST_EXPANDED_PARTS:,} parts")

        schema.pop("$schema", None)  # or a reference to the whole would bring back the usual rules
        rules = kind.VALIDATORS | {"pattern": _pattern, "uniqueItems": _unique_items}
        rules |= {"multipleOf": _multiple_of, "format": _format}
        extend: Any = jsonschema.validators.extend
        timed = extend(kind, {keyword: self._timed(rule) for keyword, rule in rules.items()})
        self._validator = timed(schema, registry=referencing.Registry())
        self.is_valid({})  # a schema that is defined by itself raises a RecursionError

    def is_valid(self, value: Any) -> bool:
        """Raises `SlowSchemaError`, since a recursive schema can double its work at each depth."""
        self._start_clock()
        return bool(self._validator.is_valid(value))

    def _timed(self, rule: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any) -> Any:
            self._check_clock()
            return rule(*arguments)

        return timed

    def _start_clock(self) -> None:
        self._clock.deadline = time.thread_time() + _MOST_CPU_SECONDS

    def _check_clock(self) -> None:
        if time.thread_time() > self._clock.deadline:
            raise SlowSchemaError(
                f"a check against the schema takes over {_MOST_CPU_SECONDS} s: simplify the schema"
            )


validator_of = functools.lru_cache(128)(Validator)


def _pattern(_: object, wanted: str, value: object, __: object) -> Iterator[Any]:
    from jsonschema import ValidationError

    if isinstance(value, str) and not _matcher(wanted).isinstance_python(value):
        yield ValidationError(f"it does not match {wanted}")


def _unique_items(_: object, wanted: bool, value: object, __: object) -> Iterator[Any]:
    """Takes linear time, where jsonschema compares every pair. Answers spell each value one way."""
    from jsonschema import ValidationError

    if wanted and isinstance(value, list):
        distinct = {json.dumps(item, sort_keys=True) for item in value}
        if len(distinct) < len(value):
            yield ValidationError("it repeats an item")


def _multiple_of(_: object, step: float, value: object, __: object) -> Iterator[Any]:
    """Divides the decimals as they are written. As floats, 19.99 is no multiple of 0.01."""
    from jsonschema import ValidationError

    if type(value) in (int, float) and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"it is no multiple of {step}")


def _format(_: object, wanted: str, value: object, __: object) -> Iterator[Any]:
    """jsonschema checks most formats only if further packages are installed."""
    from jsonschema import ValidationError

    if isinstance(value, str) and wanted in _formats():
        pattern, parser = _formats()[wanted]
        if not (re.match(pattern, value) and parser.isinstance_python(value)):
            yield ValidationError(f"it is no {wanted}")


@functools.cache
def _formats() -> dict[str, tuple[str, Any]]:
    """Gives each format's beginning and its parser, which alone would take "12" for a date."""
    from pydantic_core import SchemaValidator, core_schema

    day = r"\d{4}-\d\d-\d\d"
    formats: dict[str, tuple[str, Any]] = {
        "date": (rf"{day}\Z", core_schema.date_schema()),
        "date-time": (rf"{day}[Tt ]", core_schema.datetime_schema()),
        "time": (r"\d\d:", core_schema.time_schema()),
        "duration": ("-?P", core_schema.timedelta_schema()),
        "uuid": ("", core_schema.uuid_schema()),
        "uri": (r"\S+\Z", core_schema.url_schema()),
        "email": (r"[^@\s]+@[^@\s]+\Z", core_schema.str_schema()),
    }
    return {name: (start, SchemaValidator(kind)) for name, (start, kind) in formats.items()}


def _expanded_size(part: dict[str, Any], targets: dict[str, Any], sizes: dict[int, int]) -> int:
    """Counts its parts with each reference written out. `sizes` has those already counted."""
    if id(part) not in sizes:
        sizes[id(part)] = 1  # what a reference back to it counts for
        inner = list(_children(part))
        if isinstance(reference := part.get("$ref"), str):
            inner.append(targets[reference])
        sizes[id(part)] += sum(_expanded_size(child, targets, sizes) for child in inner)
    return sizes[id(part)]


def _parts(part: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield part
    for child in _children(part):
        yield from _parts(child)


def _children(part: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for keyword, value in part.items():
        if keyword in _HOLD_SCHEMAS_BY_NAME and isinstance(value, dict):
            value = list(value.values())
        if keyword not in _HOLD_VALUES:
            items = value if isinstance(value, list) else [value]
            yield from (item for item in items if isinstance(item, dict))


def _check(part: dict[str, Any], schema: dict[str, Any]) -> None:
    only_at_the_top = () if part is schema else ("$id", "$schema")
    for keyword in ("patternProperties", "$dynamicRef", "$recursiveRef", *only_at_the_top):
        if keyword in part:
            raise ValueError(f"rose does not support its {keyword}")
    if isinstance(part.get("pattern"), str):
        _matcher(part["pattern"])


def target_of(reference: str, schema: dict[str, Any]) -> Any:
    import referencing
    from referencing.jsonschema import DRAFT202012

    resolver = referencing.Registry().resolver_with_root(DRAFT202012.create_resource(schema))
    with contextlib.suppress(referencing.exceptions.Unresolvable):
        target = resolver.lookup(reference).contents
        if reference.startswith("#") and any(target is part for part in _parts(schema)):
            return target
    raise ValueError(f"{reference[:60]!r} is no part of the schema itself")


@functools.lru_cache(256)
def _matcher(pattern: str) -> Any:
    """Pydantic's engine takes linear time."""
    from pydantic_core import SchemaError, SchemaValidator, core_schema

    wanted = _DECIMAL if pattern.startswith(_PYDANTICS_DECIMAL) else pattern
    # Some hundreds of Unicode's \w are too large for it. In JSON Schema, \w is ASCII anyway.
    for spelling in (wanted, re.sub(r"\\.", lambda m: m[0].replace(r"\w", "[[:word:]]"), wanted)):
        try:
            return SchemaValidator(
                core_schema.str_schema(pattern=spelling, regex_engine="rust-regex")
            )
        except SchemaError as error:
            cause = str(error).splitlines()[-1].rpartition("rror: ")[2].strip()
    if "look-around" in cause or "backreference" in cause:
        raise ValueError(f"the pattern {pattern[:60]!r} looks around or refers back")
    raise ValueError(f"the pattern {pattern[:60]!r} cannot be used: {cause}")
