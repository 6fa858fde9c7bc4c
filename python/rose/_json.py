"""Turns the typed values that rose stores into JSON, and back."""

from __future__ import annotations

import json
from typing import Any, TypeVar

import msgspec

Value = TypeVar("Value")


def encoded(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except (TypeError, UnicodeEncodeError):  # a user's subclass of a number, or a lone surrogate
        return json.dumps(value, default=_fields_of).encode()


def decoded(text: str | bytes, kind: type[Value]) -> Value:
    try:
        return msgspec.json.decode(text, type=kind)
    except msgspec.DecodeError:  # what only the standard library writes, as above
        return msgspec.convert(json.loads(text), kind)


def _fields_of(value: Any) -> dict[str, Any]:
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.asdict(value)
    return dict(value) if hasattr(value, "keys") else vars(value)
