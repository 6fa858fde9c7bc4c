"""A plain `(prompt) -> str` function as a model."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from rose._answers.label import Labels
from rose._checks import real_number
from rose._errors import ModelError
from rose._identity import fingerprint_of
from rose._models.base import Model, Request, Samples
from rose._models.sampling import Sampling


def name_of_function(function: object) -> str:
    return f"function:{getattr(function, '__name__', type(function).__name__)}"


class FunctionModel(Model):
    """It does its own sampling, so no setting reaches it."""

    takes_follow_ups = False

    def __init__(self, function: Callable[[str], Any]) -> None:
        self.name = name_of_function(function)
        self.wrapped, self.code = function, fingerprint_of(function)

    def may_copy(self, sampling: Sampling) -> bool:
        return True

    def sample(self, request: Request) -> Samples:
        prompt, texts, probabilities = request.text(), [], None
        for _ in range(request.paths):
            request.raise_if_abandoned()
            text = self.wrapped(prompt)
            if isinstance(text, Mapping) and text:
                probabilities = _probabilities(text, request)
                text = max(probabilities, key=probabilities.__getitem__, default="")
            if not isinstance(text, str):
                raise ModelError(f"the model function must return a str, not {type(text).__name__}")
            texts.append(text)
        wanted = probabilities if request.wants_probabilities else None
        return replace(Samples.of(prompt, texts), probabilities=wanted or None)


def _probabilities(given: Mapping[object, object], request: Request) -> dict[str, float]:
    """Keeps those of the request's labels, which a shortlist or a person's mark may have cut."""
    if not request.one_of:
        raise ModelError("the model function may return probabilities only for a bare label")
    labels, kept = Labels(request.one_of), {}
    for name, value in given.items():
        try:
            probability = real_number(f"the probability of {name!r}", value, least=0)
        except ValueError as error:
            raise ModelError(f"the model function failed: {error}") from None
        with contextlib.suppress(ValueError):
            if probability:
                kept[labels.required(name)] = probability
    return kept
