"""Writes results to standard output, and messages to standard error."""

from __future__ import annotations

import re
import sys

from tqdm import tqdm

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A model's or a file's text must not be able to command the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text.replace("\r\n", "\n"))


def show(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.flush()


def say(message: str) -> None:
    tqdm.write(printable(message), file=sys.stderr)
