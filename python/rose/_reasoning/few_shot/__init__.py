"""Few-Shot-CoT's fixed demonstrations. They are model-written, for this project."""

from __future__ import annotations

import functools
import json
from importlib import resources
from typing import Any

from rose._pool.examples import experiences_from
from rose._pool.experience import Experience
from rose._tasks.task import Task

_FOR_TYPE = {
    "number": "arithmetic",
    "choice": "commonsense",
    "yesno": "strategy",
    "text": "facts",
    "math": "arithmetic",
}


def built_in(topic: str) -> list[dict[str, Any]]:
    lines = resources.files(__name__).joinpath(f"{topic}.jsonl").read_text("utf-8").splitlines()
    return list(map(json.loads, lines))


@functools.cache
def for_type(answer_type: str | None) -> list[Experience]:
    topic = _FOR_TYPE.get(answer_type or "number")
    return experiences_from(built_in(topic), Task()) if topic else []
