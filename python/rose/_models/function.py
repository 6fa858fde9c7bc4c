"""A plain `(prompt) -> str` function as a model."""

from __future__ import annotations

from collections.abc import Callable

from rose._errors import ModelError
from rose._identity import fingerprint_of
from rose._models.base import Model, Request, Samples
from rose._models.sampling import Sampling


def name_of_function(function: object) -> str:
    return f"function:{getattr(function, '__name__', type(function).__name__)}"


class FunctionModel(Model):
    """It does its own sampling, so no setting reaches it."""

    takes_follow_ups = False

    def __init__(self, function: Callable[[str], str]) -> None:
        self.name = name_of_function(function)
        self.wrapped, self.code = function, fingerprint_of(function)

    def may_copy(self, sampling: Sampling) -> bool:
        return True

    def sample(self, request: Request) -> Samples:
        prompt, texts = request.text(), []
        for _ in range(request.paths):
            request.raise_if_abandoned()
            text = self.wrapped(prompt)
            if not isinstance(text, str):
                raise ModelError(f"the model function must return a str, not {type(text).__name__}")
            texts.append(text)
        return Samples.of(prompt, texts)
