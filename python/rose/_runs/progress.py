"""Progress on standard error, in a terminal, a log or a notebook."""

from __future__ import annotations

import itertools
import sys
import time
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from tqdm import tqdm

from rose._models.base import Usage
from rose._pool.experience import Probe
from rose._runs.output import newer_field
from rose._runs.prices import Prices, money
from rose._terminal import say

_SECONDS_BETWEEN_LINES = 2


class Progress:
    """A bar where one can be drawn, and a line for each answer unless they come too fast."""

    def __init__(self, total: int, earlier: int, shown: bool) -> None:
        self._total, self._steps, self._shown = total, itertools.count(earlier + 1), shown
        self._last_line = time.monotonic()
        if earlier:
            self.say(f"Resuming: {earlier} of {total} are answered already.")
        self._in_notebook = "ipykernel" in sys.modules  # whose output is no terminal, yet redraws
        self._bar = tqdm(
            total=total,
            initial=earlier,
            unit="question",
            disable=not (shown and (self._in_notebook or sys.stderr.isatty())),
            leave=self._in_notebook,
        )

    def advance(self, record: dict[str, Any], label: str = "") -> None:
        step = next(self._steps)
        self._bar.update()
        if time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES and not self._in_notebook:
            self._last_line = time.monotonic()
            answer = record["answer"] or newer_field(record, "error") or "no answer"
            self.say(
                f"[{step}/{self._total}] {label}{_brief(record['question'])} -> "
                f"{_brief(answer)} (confidence "
                f"{record['confidence']:.2f}, demonstrations {len(record['demonstrations'])})"
            )

    def say(self, message: str) -> None:
        if self._shown:
            say(message)

    def close(self) -> None:
        self._bar.close()


class Summary:
    """Sums up the records of a run."""

    def __init__(self, total: int, earlier: int, prices: Prices | None) -> None:
        self._total, self._earlier, self._prices = total, earlier, prices
        self._failed = self._recalled = 0
        self.done = self._unanswered = self._abstained = self._copied = 0
        self._confidence, self._usage, self._started = 0.0, Usage(), time.monotonic()

    def add(self, record: dict[str, Any]) -> None:
        self.done += 1
        self._failed += (has_failed := bool(newer_field(record, "error")))
        self._unanswered += record["answer"] is None and not has_failed
        self._recalled += newer_field(record, "source") == "memory"
        self._abstained += record.get("abstained", False)
        self._copied += bool(newer_field(record, "copies"))
        self._confidence += record["confidence"]
        self._usage += Usage(**record["usage"])

    def __str__(self) -> str:
        notes = {"from an earlier run": self._earlier, "with no answer": self._unanswered}
        notes |= {"failed": self._failed, "abstained": self._abstained}
        notes["from memory"] = self._recalled
        cost = f", cost {money(self._prices.cost(self._usage))}" if self._prices else ""
        notes["with copied paths: has the server a fixed seed or a cache?"] = self._copied
        detail = ", ".join(f"{count} {note}" for note, count in notes.items() if count)
        return (
            f"{self.done} of {self._total} questions{f' ({detail})' if detail else ''}, "
            f"{describe(self._usage)}{cost}, {time.monotonic() - self._started:.1f} s, "
            f"mean confidence {self._confidence / max(self.done, 1):.2f}"
        )


def describe(usage: Usage) -> str:
    cached = f" of which {usage.cached_tokens:,} cached" * bool(usage.cached_tokens)
    return (
        f"{'about ' * usage.estimated}{usage.total_tokens:,} tokens "
        f"({usage.prompt_tokens:,} prompt{cached}, {usage.completion_tokens:,} completion)"
    )


def describe_guard(probes: Sequence[Probe]) -> str:
    """More agreement is no gain, so it is never reported as one."""
    if not probes:
        return ""
    count = f"{len(probes)} probe{'s' * (len(probes) > 1)}"
    if not probes[-1].hides:
        return f"\nThe guard found no clear harm in its last {count}."
    gap = fmean(probe.gap for probe in probes)
    return f"\nThe guard is hiding the model's own experiences: agreement {gap:+.2f} in {count}."


def _brief(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 48 else f"{text[:45]}..."
