"""A plain `(prompt) -> str` function as a model."""

from __future__ import annotations

from collections.abc import Callable

from rose._errors import ModelError
from rose._models.base import Completion, Model, Request, Samples, Usage, estimate_usage


def name_of_function(function: object) -> str:
    return f"function:{getattr(function, '__name__', type(function).__name__)}"


class FunctionModel(Model):
    takes_follow_ups = False

    def __init__(self, function: Callable[[str], str]) -> None:
        self.name = name_of_function(function)
        self._function = function

    def sample(self, request: Request) -> Samples:
        prompt = request.text()
        completions, usage = [], Usage()
        for _ in range(request.paths):
            request.raise_if_abandoned()
            text = self._function(prompt)
            if not isinstance(text, str):
                raise ModelError(f"the model function must return a str, not {type(text).__name__}")
            completions.append(Completion(text))
            usage += estimate_usage(prompt, text)
        return Samples(tuple(completions), prompt, usage)
