"""The numbers and names that decide an answer, checked once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

from rose._checks import real_number, whole_number
from rose._reasoning.methods import METHODS

MAX_PATHS = 1024

_CHECKS: dict[str, Callable[[str, Any], object]] = {
    "k": whole_number,
    "paths": partial(whole_number, most=MAX_PATHS),
    "temperature": partial(real_number, least=0),
    "lam": partial(real_number, least=1),
    "threshold": partial(real_number, least=0),
    "seed": partial(whole_number, least=-(2**63)),
    "max_tokens": partial(whole_number, most=2**20),
    "stop_at": partial(real_number, least=0.5, most=1),
    "min_confidence": partial(real_number, least=0, most=1),
    "max_size": whole_number,
    "max_demonstration_tokens": partial(whole_number, least=0),
}


@dataclass(frozen=True)
class Settings:
    method: str = "rose"
    k: int = 8
    paths: int = 20
    temperature: float = 1.0
    lam: float = 1.2
    threshold: float | None = None
    seed: int | None = None
    max_tokens: int = 512
    stop_at: float | None = None
    min_confidence: float | None = None
    learn: bool = True
    max_size: int | None = None
    max_demonstration_tokens: int | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.method, str) and self.method in METHODS):
            raise ValueError(f"method must be one of {', '.join(METHODS)}, not {self.method!r}")
        if not isinstance(self.learn, bool):
            raise ValueError(f"learn must be True or False, not {self.learn!r}")
        for name, check in _CHECKS.items():
            if (value := getattr(self, name)) is not None or getattr(Settings, name) is not None:
                object.__setattr__(self, name, check(name, value))

    def effective(self) -> Settings:
        """As the method uses them: what it ignores is back at its default."""
        method = METHODS[self.method]
        is_filtered = method.selector == "buckets" and method.filtered
        is_used = {
            ("k", "max_demonstration_tokens"): method.selector != "none",
            ("max_size",): method.uses_pool,
            ("threshold",): is_filtered,
            ("lam",): is_filtered and self.threshold is None,
            ("paths", "stop_at"): method.reasoner == "chain" and not method.one_path,
        }
        ignored = [name for names, used in is_used.items() if not used for name in names]
        settings = replace(self, **{name: getattr(Settings, name) for name in ignored})
        return replace(settings, paths=1, temperature=0.0) if method.one_path else settings

    def changes(self) -> dict[str, Any]:
        """Those that are not at their default, so a setting added later alters no saved run."""
        values = {field: getattr(self, field.name) for field in fields(self)}
        return {field.name: value for field, value in values.items() if value != field.default}
