"""Progress on standard error, in a terminal, a log or a notebook."""

from __future__ import annotations

import itertools
import sys
import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from statistics import fmean

from tqdm import tqdm

from rose._journal.output import Names
from rose._journal.results import RowResult
from rose._models.base import Usage
from rose._pool.experience import Probe
from rose._prices import Prices, money
from rose._runs.tables import OUR_COLUMNS
from rose._terminal import say

_SECONDS_BETWEEN_LINES = 2
_PROMISES = {"accuracy": "accuracy", "agreement": "agreement with the model"}


class Progress:
    """A bar where one can be drawn, and a line for each answer unless they come too fast."""

    def __init__(self, shown: bool) -> None:
        self._shown, self._last_line = shown, time.monotonic()
        self._in_notebook = "ipykernel" in sys.modules  # whose output is no terminal, yet redraws
        self._bar = tqdm(disable=True)

    def begin(self, total: int, earlier: int, most: int | None = None) -> None:
        """Counts up to `most`, if only so many of the questions are to be asked."""
        if earlier:
            self.say(f"Resuming: {earlier} of {total} are answered already.")
        self._rows, self._earlier, self._started = total, earlier, time.monotonic()
        self._total = total if most is None else min(most, total)
        self._steps = itertools.count(earlier + 1)
        self._bar = tqdm(
            total=self._total,
            initial=earlier,
            unit="question",
            disable=not (self._shown and (self._in_notebook or sys.stderr.isatty())),
            leave=self._in_notebook,
        )

    def advance(self, result: RowResult, label: str = "") -> None:
        step = next(self._steps)
        self._bar.update()
        if self._takes_a_line():
            answer = result.answer or result.error or "no answer"
            place = f"[{step}/{max(step, self._total)}]"  # second opinions come after all the rows
            self.say(
                f"{place} {label}{_brief(result.question)} -> {_brief(answer)} "
                f"(confidence {result.confidence:.2f}, demonstrations {len(result.demonstrations)})"
            )

    def summary(self, results: Collection[RowResult], prices: Prices | None) -> str:
        notes = Counter({"from an earlier run": self._earlier})
        notes.update(note for result in results for note in _notes_on(result))
        detail = ", ".join(f"{count} {note}" for note, count in notes.items() if count)
        usage = sum((result.usage for result in results if result.usage.total_tokens), Usage())
        cost = f", cost {money(prices.cost(usage))}" if prices else ""
        # A label's confidence only ranks the rows until reviews have calibrated it.
        is_meaningful = all(
            own.calibrated or own.verified or not own.probabilities for own in results
        )
        confidence = f", mean confidence {fmean([own.confidence for own in results] or [0]):.2f}"
        return (
            f"{len(results)} of {self._rows} questions{f' ({detail})' if detail else ''}, "
            f"{describe(usage)}{cost}, {time.monotonic() - self._started:.1f} s"
            f"{confidence if is_meaningful else ''}"
        )

    def note(self, message: str) -> None:
        """Says how far a long step has come, unless a line was shown a moment ago."""
        if self._takes_a_line():
            self.say(message)

    def say(self, message: str) -> None:
        if self._shown:
            say(message)

    def close(self) -> None:
        self._bar.close()

    def _takes_a_line(self) -> bool:
        if self._in_notebook or time.monotonic() - self._last_line < _SECONDS_BETWEEN_LINES:
            return False
        self._last_line = time.monotonic()
        return True


def _notes_on(result: RowResult) -> Iterator[str]:
    if result.error:
        yield "failed"
    elif result.answer is None:
        yield "with no answer"
    if result.abstained:
        yield "abstained"
    if result.promise:
        yield f"skipped on a promise of {_PROMISES[result.promise]}"
    elif not result.was_asked:
        yield "from memory"
    if result.verified:
        yield "verified"
    elif result.source == "strong model":
        yield "by the strong model"
    elif result.disputed:
        yield "disputed by the memory"
    elif result.model_answer not in (None, result.answer):
        yield "where the memory overruled the model"
    if result.copies:
        yield "with copied paths: has the server a fixed seed or a cache?"


def describe(usage: Usage) -> str:
    cached = f" of which {usage.cached_tokens:,} cached" if usage.cached_tokens else ""
    return (
        f"{'about ' if usage.estimated else ''}{usage.total_tokens:,} tokens "
        f"({usage.prompt_tokens:,} prompt{cached}, {usage.completion_tokens:,} completion)"
    )


def describe_guard(probes: Sequence[Probe]) -> list[str]:
    """More agreement is no gain, so it is never reported as one."""
    if not probes:
        return []
    count = "1 probe" if len(probes) == 1 else f"{len(probes)} probes"
    if not probes[-1].hides:
        return [f"The guard found no clear harm in its last {count}."]
    gap = fmean(probe.gap for probe in probes)
    return [f"The guard is hiding the model's own experiences: agreement {gap:+.2f} in {count}."]


def describe_renamed(users: Collection[str]) -> list[str]:
    names = Names(users)
    renamed = [f"{ours} is {names[ours]}" for ours in OUR_COLUMNS if names[ours] != ours]
    return [f"Your columns keep their names, so rose's {', '.join(renamed)}."] if renamed else []


def _brief(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 48 else f"{text[:45]}..."
