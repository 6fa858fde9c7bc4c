"""What one server accepts, learnt from its refusals."""

from __future__ import annotations

import re
import warnings
from dataclasses import dataclass, replace

from rose._models.api.client import Json, ServerError
from rose._models.base import NEXT_QUESTION

# llama-server and vLLM filter their sampling unless told not to. OpenAI refuses these fields.
NO_FILTERS = {"top_k": 0, "min_p": 0, "repeat_penalty": 1, "repetition_penalty": 1}

_OPTIONAL = {*NO_FILTERS, "top_p", "stop", "seed", "temperature"}
_OVERFLOW = re.compile(
    r"context[ _](?:length|size|window|limit)|(?:prompt|input) is too long|too many tokens"
    r"|maximum (?:model )?length",
    re.I,
)
_ABOUT_N = re.compile(r"(?<![\w\\'])n\b(?!')|'n'|n_cmpl|completion choice|number of slots", re.I)


def is_overflow(error: ServerError) -> bool:
    return error.status in (400, 413, 422, 500) and bool(_OVERFLOW.search(error.detail))


@dataclass(frozen=True)
class Dialect:
    most_choices: int = 128
    refused: frozenset[str] = frozenset()

    def body(self, wanted: Json) -> Json:
        """As much of the `wanted` request as the server takes."""
        body = {"top_p": 1, "stop": [NEXT_QUESTION], **NO_FILTERS, **wanted}
        body["n"] = min(body["n"], self.most_choices)
        if body["n"] == 1:  # some models refuse any `n`
            del body["n"]
        if "max_tokens" in self.refused:
            body["max_completion_tokens"] = body["max_tokens"]
        return {k: v for k, v in body.items() if k not in self.refused and v is not None}

    def without(self, *fields: str) -> Dialect:
        return replace(self, refused=self.refused.union(fields))

    def at_most(self, choices: int) -> Dialect:
        return replace(self, most_choices=min(choices, self.most_choices))

    def merged(self, other: Dialect) -> Dialect:
        return self.without(*other.refused).at_most(other.most_choices)

    def after(self, error: ServerError, body: Json) -> Dialect | None:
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
        if named := words & _OPTIONAL & body.keys():
            return self.without(*named)
        if "max_tokens" in body and re.search(r"max_completion|unsupported", error.detail, re.I):
            return self.without("max_tokens")
        # The server did not say what it disliked, so try the usual suspects.
        if NO_FILTERS.keys() & body.keys():
            return self.without(*NO_FILTERS)
        return self.at_most(1) if "n" in body else None

    def warn_of_losses(self, temperature: float) -> None:
        if "temperature" in self.refused and temperature != 1:
            warnings.warn("the server refuses a temperature, and uses its own", stacklevel=2)
