"""What tokens cost."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rose._checks import real_number
from rose._models.base import Usage


@dataclass(frozen=True)
class Prices:
    """Of a million tokens, in any currency."""

    prompt: float
    completion: float
    cached: float

    @classmethod
    def of(cls, given: Sequence[float] | None) -> Prices | None:
        if given is None:
            return None
        if not (isinstance(given, (list, tuple)) and len(given) in (2, 3)):
            raise ValueError("prices are two or three numbers: input, output and cached input")
        checked = [real_number("a price", price, least=0) for price in given]
        return cls(*[*checked, checked[0]][:3])

    def cost(self, usage: Usage) -> float:
        read = (usage.prompt_tokens - usage.cached_tokens) * self.prompt
        written = usage.completion_tokens * self.completion
        return (read + usage.cached_tokens * self.cached + written) / 1e6


def money(amount: float) -> str:
    return f"{amount:,.2f}" if amount >= 0.1 or not amount else f"{amount:.7f}".rstrip("0")
