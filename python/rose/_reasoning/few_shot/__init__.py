"""Few-Shot-CoT's fixed demonstrations. They are model-written, for this project."""

from __future__ import annotations

import functools
import json
from collections.abc import Sequence
from importlib import resources

from rose._pool.examples import experiences_from
from rose._pool.experience import Experience
from rose._pool.indexed import scope_of
from rose._question import Question

_FOR_TYPE = {"number": "arithmetic", "choice": "commonsense", "yesno": "strategy", "text": "facts"}


@functools.cache
def built_in(topic: str) -> list[Experience]:
    lines = resources.files(__name__).joinpath(f"{topic}.jsonl").read_text("utf-8").splitlines()
    return experiences_from(map(json.loads, lines))


def demonstrations(question: Question, examples: Sequence[Experience] | None) -> list[Experience]:
    if examples is None:
        return built_in(_FOR_TYPE[question.answer_type or "number"])
    scope = scope_of(question)
    return [e for e in examples if e.answer_type in scope.answer_types and e.id != scope.without_id]
