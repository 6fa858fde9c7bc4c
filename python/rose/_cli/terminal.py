"""Results on standard output; messages and progress on standard error."""

from __future__ import annotations

import itertools
import re
import sys
import time
from typing import Any

from tqdm import tqdm

from rose._models.base import Usage

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SECONDS_BETWEEN_LINES = 2


def printable(text: str) -> str:
    """A model's or a file's text must not be able to command the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text.replace("\r\n", "\n"))


def show(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.flush()


def say(message: str) -> None:
    tqdm.write(printable(message), file=sys.stderr)


def describe(usage: Usage) -> str:
    return (
        f"{'about ' * usage.estimated}{usage.total_tokens:,} tokens "
        f"({usage.prompt_tokens:,} prompt, {usage.completion_tokens:,} completion)"
    )


class Counting:
    """A bar on a terminal, and a line for each step unless they come too fast to read."""

    def __init__(self, total: int, earlier: int) -> None:
        self._total, self._steps = total, itertools.count(earlier + 1)
        self._last_line = time.monotonic()
        self._bar = tqdm(total=total, initial=earlier, unit="question", disable=None, leave=False)

    def advance(self, line: str) -> None:
        step = next(self._steps)
        self._bar.update()
        if time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            say(f"[{step}/{self._total}] {line}")

    def close(self) -> None:
        self._bar.close()


class Progress:
    """Follows the records of `rose run`, and sums them up."""

    def __init__(self, total: int, earlier: int) -> None:
        self._total, self._earlier = total, earlier
        self.done = self._unanswered = self._abstained = 0
        self._confidence, self._usage = 0.0, Usage()
        self._started, self._counting = time.monotonic(), Counting(total, earlier)

    def advance(self, record: dict[str, Any]) -> None:
        self.done += 1
        self._unanswered += record["answer"] is None
        self._abstained += record.get("abstained", False)
        self._confidence += record["confidence"]
        self._usage += Usage(**record["usage"])
        if self.done > self._earlier:
            self._counting.advance(
                f"{brief(record['question'])} -> {brief(record['answer'] or 'no answer')} "
                f"(confidence {record['confidence']:.2f}, "
                f"demonstrations {len(record['demonstrations'])})"
            )

    def close(self) -> None:
        self._counting.close()

    def summary(self) -> str:
        notes = {"from an earlier run": self._earlier, "with no answer": self._unanswered}
        notes["abstained"] = self._abstained
        detail = ", ".join(f"{count} {note}" for note, count in notes.items() if count)
        return (
            f"{self.done} of {self._total} questions{f' ({detail})' if detail else ''}, "
            f"{describe(self._usage)}, {time.monotonic() - self._started:.1f} s, "
            f"mean confidence {self._confidence / max(self.done, 1):.2f}"
        )


def brief(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 48 else f"{text[:45]}..."
