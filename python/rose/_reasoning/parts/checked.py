"""The settings that parts take, and their limits."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from rose._checks import real_number, whole_number

MAX_PATHS = 1024
SURE = 0.57
"""The uncertainty of a vote of three to one. Within it, the answer has three paths in four."""

CHECKS: dict[str, Callable[[str, Any], object]] = {
    "k": whole_number,
    "paths": partial(whole_number, most=MAX_PATHS),
    "lam": partial(real_number, least=1),
    "threshold": partial(real_number, least=0),
    "stop_at": partial(real_number, least=0.5, most=1),
}
OFF_BY_DEFAULT = ("threshold", "stop_at")


class Checked:
    """For a frozen dataclass whose fields are named after settings."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name in CHECKS and not (value is None and name in OFF_BY_DEFAULT):
                object.__setattr__(self, name, CHECKS[name](name, value))
