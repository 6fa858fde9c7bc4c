"""What one server accepts, learnt from its refusals."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from rose._errors import UnsupportedSettingError
from rose._models.api.client import Json, ServerError
from rose._models.base import Request

# OpenAI refuses these fields.
NOT_STANDARD = frozenset({"top_k", "min_p", "repeat_penalty", "repetition_penalty"})

_PLAIN_SETTINGS = ("temperature", "top_p", "top_k", "min_p", "max_tokens")
HONOURED = (*_PLAIN_SETTINGS, "thinking", "extra")
_ESSENTIAL = {"model", "messages", "n", "max_tokens", "max_completion_tokens"}
_STANDARD = {*_ESSENTIAL, "temperature", "top_p", "stop", "seed"}
_TEMPLATE = "chat_template_kwargs"
_OVERFLOW = re.compile(
    r"context[ _](?:length|size|window|limit)|(?:prompt|input) is too long|too many tokens"
    r"|maximum (?:model )?length",
    re.I,
)
_ABOUT_N = re.compile(r"(?<![\w\\'])n\b(?!')|'n'|n_cmpl|completion choice|number of slots", re.I)


def is_overflow(error: ServerError) -> bool:
    return error.status in (400, 413, 422, 500) and bool(_OVERFLOW.search(error.detail))


def fields_of(request: Request) -> tuple[Json, dict[str, str]]:
    """A request's sampling as a server takes it, and by field the user's setting that needs it."""
    sampling, extra = request.sampling, dict(request.sampling.extra or {})
    fields = {name: getattr(sampling, name) for name in _PLAIN_SETTINGS} | extra
    # `max_tokens` has a second spelling, and 1 is the temperature of a server that takes none.
    free = {"max_tokens", "temperature" if sampling.temperature == 1 else ""}
    needed = {name: name for name in _PLAIN_SETTINGS if name in request.required - free}
    if "extra" in request.required:
        needed |= {name: f"the extra field {name}" for name in extra}
    if sampling.thinking is not None:
        fields[_TEMPLATE] = {**extra.get(_TEMPLATE, {}), "enable_thinking": sampling.thinking}
        needed |= {_TEMPLATE: "thinking"} if "thinking" in request.required else {}
    return fields | {"stop": request.stops() or None}, needed


@dataclass(frozen=True)
class Dialect:
    most_choices: int = 128
    refused: frozenset[str] = frozenset()

    def body(self, wanted: Json, needed: Mapping[str, str]) -> Json:
        """As much of the `wanted` request as the server takes, and all that is `needed`."""
        body, left_out = dict(wanted), self.refused - needed.keys()
        body["n"] = min(body["n"], self.most_choices)
        if body["n"] == 1:  # some models refuse any `n`
            del body["n"]
        if "max_tokens" in self.refused:
            body["max_completion_tokens"] = body["max_tokens"]
        return {k: v for k, v in body.items() if k not in left_out and v is not None}

    def without(self, *fields: str) -> Dialect:
        return replace(self, refused=self.refused.union(fields))

    def at_most(self, choices: int) -> Dialect:
        return replace(self, most_choices=min(choices, self.most_choices))

    def merged(self, other: Dialect) -> Dialect:
        return self.without(*other.refused).at_most(other.most_choices)

    def after(self, error: ServerError, body: Json, needed: Mapping[str, str]) -> Dialect | None:
        """What to try once `body` was refused, or `None` if nothing in it can be to blame."""
        words = (
            {error.param} if error.param in list(body) else set(re.findall(r"\w+", error.detail))
        )
        about_n = "n" in body and (error.param == "n" or _ABOUT_N.search(error.detail))
        if error.status not in (400, 422) and not (error.status in (500, 501) and about_n):
            return None
        if about_n:
            numbers = map(int, re.findall(r"\b[1-9]\d{0,2}\b", error.detail))
            return self.at_most(max((n for n in numbers if n < body["n"]), default=body["n"] // 2))
        if named := words & body.keys() - _ESSENTIAL:
            if named <= needed.keys():
                raise _unsupported("refuses", named, needed, error)
            return self.without(*named - needed.keys())
        if "max_tokens" in body and re.search(r"max_completion|unsupported", error.detail, re.I):
            return self.without("max_tokens")
        # The server did not say what it disliked, so try the usual suspects.
        if (suspects := body.keys() - _STANDARD) - needed.keys():
            return self.without(*suspects - needed.keys())
        if "n" in body:
            return self.at_most(1)
        if suspects:
            raise _unsupported("may not take", suspects, needed, error)
        return None

    def warn_of_losses(self, temperature: float | None) -> None:
        if "temperature" in self.refused and temperature not in (None, 1):
            warnings.warn("the server refuses a temperature, and uses its own", stacklevel=2)


def _unsupported(
    verb: str, fields: Iterable[str], needed: Mapping[str, str], error: ServerError
) -> UnsupportedSettingError:
    settings = " or ".join(sorted(needed[name] for name in fields))
    return UnsupportedSettingError(f"the server {verb} {settings}, so leave it out: {error}")
