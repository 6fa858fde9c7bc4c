"""How tokens are drawn. One value carries it from the caller to every back end."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from rose._checks import real_number, true_or_false, whole_number
from rose._errors import UnsupportedSettingError
from rose._settings import ChecksSettings, Setting, declared_by

_SENT_BY_ROSE = (
    *("model", "messages", "n", "seed", "stop", "stream"),
    *("temperature", "top_p", "top_k", "min_p", "max_tokens", "max_completion_tokens"),
)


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


_sampling = partial(Setting, group="sampling")


@dataclass(frozen=True, kw_only=True)
class Sampling(ChecksSettings):
    """`None` leaves a setting at its default. One that a back end cannot honour is an error."""

    temperature: float | None = _sampling(
        "How freely tokens are drawn: 1.0 by default, and 0 for the likeliest.",
        kind="number",
        check=partial(real_number, least=0),
    ).field()
    top_p: float | None = _sampling(
        "Keep the likeliest tokens up to this probability: 0.9 on a local model.",
        kind="number",
        check=partial(real_number, least=1e-6, most=1),
    ).field()
    top_k: int | None = _sampling(
        "Keep this many of the likeliest tokens, or all for 0: 40 on a local model.",
        kind="count",
        check=partial(whole_number, least=0, most=2**31 - 1),
    ).field()
    min_p: float | None = _sampling(
        "Drop the tokens below this share of the likeliest one's probability.",
        kind="number",
        check=partial(real_number, least=0, most=1),
    ).field()
    max_tokens: int | None = _sampling(
        "The most tokens in one path: 512 by default.",
        kind="count",
        check=partial(whole_number, most=2**20),
    ).field()
    thinking: bool | None = _sampling(
        "Whether a model that can think before it replies does so.",
        kind="switch",
        check=true_or_false,
    ).field()
    extra: Mapping[str, Any] | None = _sampling(
        'Further fields of a request to a server, such as {"reasoning_effort": "low"}.',
        kind="json",
        check=_request_fields,
    ).field()

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def refuse_all_but(self, honoured: Collection[str], back_end: str) -> None:
        for name in self.given():
            if name not in honoured:
                raise UnsupportedSettingError(f"{back_end} cannot honour {name}: leave it out")


SAMPLING_NAMES = tuple(declared_by(Sampling))
