"""Keeps a user's text inside its own example."""

from __future__ import annotations

import re

# What the chat templates in common use put between turns.
_CONTROL = re.compile(
    r"<(?=[|｜][^\s<>]{1,40}>|/?s>|(?:start|end)_of_turn>|[be]os>|</?SYS>>)"
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT)\])"
)
_ZERO_WIDTH_SPACE = "\u200b"


def quoted(text: str, *labels: str) -> str:
    """Puts "> " before each later line that would pass for the start of a question or a reply."""
    first, *rest = text.splitlines(keepends=True) or [""]
    words = rest and "|".join(re.escape(word) for own in labels if (word := own.strip(": \n")))
    if not words:
        return text
    opening = re.compile(rf"[^\w>]{{0,200}}(?:{words})\W{{0,3}}\d{{0,2}}[:：]")
    exact = tuple(label for label in labels if label.strip())
    return first + "".join(
        f"> {line}" if opening.match(line) or line.startswith(exact) else line for line in rest
    )


def without_controls(text: str) -> str:
    """A server would read a typed `<|im_end|>` as the end of the turn."""
    return _CONTROL.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", text)
