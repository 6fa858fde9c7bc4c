"""A prompt in the KV cache. It stays there for the vote's later waves and the next question."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field

from rose._models.base import Request
from rose._models.local.chat import Rendered
from rose._models.local.choosing import Chooser, Logits
from rose._models.local.context import Context

Chunks = list[list[int]]


def chunks_of(prompt: Rendered, size: int) -> Chunks:
    """Only whole chunks are reused, so that the arithmetic, and with it a seed's paths, is the
    same whatever was asked before. One ends with the instructions, so all of those are.
    """
    tokens, stable = prompt.tokens, prompt.stable
    starts = [*range(0, stable, size), *range(stable, len(tokens), size), len(tokens)]
    return [tokens[start:end] for start, end in itertools.pairwise(starts)]


@dataclass(eq=False)
class CachedPrompt:
    sequence: int
    chunks: Chunks = field(default_factory=list)
    next_logits: Logits | None = None
    chooser: Chooser | None = None

    @property
    def length(self) -> int:
        return sum(map(len, self.chunks))

    def shared_with(self, chunks: Chunks) -> int:
        pairs = zip(self.chunks, chunks, strict=False)
        return sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))

    def become(self, chunks: Chunks, context: Context, request: Request) -> tuple[Logits, int]:
        """Returns the logits after the new prompt, and how many of its tokens had to be read."""
        if self.next_logits is not None and chunks == self.chunks:
            return self.next_logits, 0
        self.chunks = chunks[: self.shared_with(chunks[:-1])]
        self.next_logits = self.chooser = None
        if not context.rewind(self.sequence, self.length):
            self.chunks = []
        kept = self.length
        for chunk in chunks[len(self.chunks) :]:
            request.raise_if_abandoned()
            logits = context.prefill(self.sequence, chunk, self.length)
            self.chunks.append(chunk)
        self.next_logits = logits.copy()
        return self.next_logits, self.length - kept
