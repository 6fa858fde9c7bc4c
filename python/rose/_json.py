"""Turns the typed values that rose stores into JSON."""

from __future__ import annotations

import json
from typing import Any

import msgspec


def encoded(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except (TypeError, UnicodeEncodeError):  # a user's subclass of a number, or a lone surrogate
        return json.dumps(value, default=_fields_of).encode()


def _fields_of(value: Any) -> dict[str, Any]:
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.asdict(value)
    return dict(value) if hasattr(value, "keys") else vars(value)
