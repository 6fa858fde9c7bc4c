"""How tokens are drawn. One value carries it from the caller to every back end."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

from rose._checks import real_number, true_or_false, whole_number
from rose._errors import UnsupportedSettingError

_SENT_BY_ROSE = (
    *("model", "messages", "n", "seed", "stop", "stream"),
    *("temperature", "top_p", "top_k", "min_p", "max_tokens", "max_completion_tokens"),
)


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """`None` leaves a setting at its default. One that a back end cannot honour is an error.

    Args:
        temperature: 1.0 by default.
        top_p: Keep the likeliest tokens that together have this probability. 1 keeps all.
            A local model takes 0.9, and a server its own.
        top_k: Keep this many of the likeliest tokens. 0 keeps all. A local model takes 40.
        min_p: Keep the tokens with at least this share of the likeliest one's probability.
        max_tokens: The most tokens in one path, 512 by default.
        thinking: Whether a model that can think before it replies does so.
        extra: Further fields of a request to a server, such as `{"reasoning_effort": "low"}`.
    """

    temperature: float | None = None
    top_p: float | None = None
    top_k: int | None = None
    min_p: float | None = None
    max_tokens: int | None = None
    thinking: bool | None = None
    extra: Mapping[str, Any] | None = field(default=None, hash=False)

    def __post_init__(self) -> None:
        for name, value in self.given().items():
            object.__setattr__(self, name, _CHECKS[name](name, value))

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def refuse_all_but(self, honoured: Collection[str], back_end: str) -> None:
        for name in self.given():
            if name not in honoured:
                raise UnsupportedSettingError(f"{back_end} cannot honour {name}: leave it out")


SAMPLING_NAMES = tuple(setting.name for setting in fields(Sampling))


def _request_fields(name: str, value: Any) -> dict[str, Any] | None:
    try:
        copied: dict[str, Any] = json.loads(json.dumps({**value}, allow_nan=False))
    except (TypeError, ValueError, RecursionError):
        raise ValueError(f"{name} must be a mapping of fields that JSON can hold") from None
    for key in copied:
        if key in _SENT_BY_ROSE:
            raise ValueError(f"{name} must not hold {key!r}, which rose's own settings decide")
    if not isinstance(copied.get("chat_template_kwargs", {}), dict):
        raise ValueError(f"chat_template_kwargs in {name} must be a mapping")
    return copied or None


_CHECKS: dict[str, Any] = {
    "temperature": partial(real_number, least=0),
    "top_p": partial(real_number, least=1e-6, most=1),
    "top_k": partial(whole_number, least=0, most=2**31 - 1),
    "min_p": partial(real_number, least=0, most=1),
    "max_tokens": partial(whole_number, most=2**20),
    "thinking": true_or_false,
    "extra": _request_fields,
}
