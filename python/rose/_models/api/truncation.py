"""Notices a server that cuts a long prompt without saying so, as Ollama does."""

from __future__ import annotations

import math
import re
import uuid
from collections.abc import Callable

from rose._models.api.client import Json

Messages = list[dict[str, str]]

_SMALLEST_CONTEXT = 128
_FILLER = " ".join(["one two three four"] * 12)
_FEWEST_FILLER_TOKENS = 24
_CACHED = ("cache_read_input_tokens", "cache_creation_input_tokens")


def tokens_read(reply: Json) -> int | None:
    """Some servers count what they had cached apart from the rest of the prompt."""
    usage = reply.get("usage") if isinstance(reply.get("usage"), dict) else {}
    counts = [usage.get(name) for name in ("prompt_tokens", *_CACHED)] if usage else [None]
    return sum(n for n in counts if isinstance(n, int)) if isinstance(counts[0], int) else None


class TruncationCheck:
    """A count can be low for good reasons: a cache, or a script that tokenises well. So a low one
    only prompts a test, in which a prompt that no cache holds is made longer. A server that
    cuts then counts no more than before.
    """

    def __init__(self) -> None:
        self._longest_whole = 0.0

    def was_cut(
        self, messages: Messages, read: int, count: Callable[[Messages], int | None]
    ) -> bool:
        size = sum(_fewest_tokens(message["content"]) for message in messages)
        is_a_context_size = read > 500 and abs(read - 2 ** round(math.log2(read))) <= 8
        is_low = read < 0.8 * size and size > self._longest_whole
        if read < _SMALLEST_CONTEXT or not (is_low or is_a_context_size):
            return False
        longer = [dict(message) for message in messages]
        first_turn = next(message for message in longer if message["role"] != "system")
        first_turn["content"] = f"{_FILLER} {first_turn['content']}"
        longer[0]["content"] = f"{uuid.uuid4().hex[:8]} {longer[0]['content']}"
        again = count(longer)
        if again is not None and again < read + _FEWEST_FILLER_TOKENS:
            return True
        self._longest_whole = max(self._longest_whole, size)
        return False


def _fewest_tokens(text: str) -> float:
    words = re.findall(r"\w+", text)
    by_words = sum(max(1, len(word.encode()) / 6) for word in words)
    return min(by_words, len(text.encode()) / 4)
