"""A prompt in the KV cache. It stays there for the vote's later waves and the next question."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

from rose._models.base import Request
from rose._models.local.chat import Rendered
from rose._models.local.choosing import Chooser, Logits
from rose._models.local.context import Context
from rose._models.local.shelf import Chunks, Shelf

# A shorter example saves less than a chunk of its own and a copy cost.
_SHORTEST_LEAD = 48


@dataclass(frozen=True)
class CutPrompt:
    """Only whole chunks are reused, so that the arithmetic, and with it a seed's paths, is the
    same whatever was asked before. One ends with the instructions, and one with the first example.
    """

    chunks: Chunks
    lead: Chunks
    """Those up to the end of the first example, if it is worth shelving."""


def cut(prompt: Rendered, size: int) -> CutPrompt:
    tokens, stable, lead = tuple(prompt.tokens), prompt.stable, prompt.lead

    def chunks(start: int, end: int) -> Chunks:
        return tuple(tokens[at : min(at + size, end)] for at in range(start, end, size))

    if lead - stable < _SHORTEST_LEAD:
        return CutPrompt(chunks(0, stable) + chunks(stable, len(tokens)), ())
    first = chunks(0, stable) + chunks(stable, lead)
    return CutPrompt(first + chunks(lead, len(tokens)), first)


@dataclass(eq=False)
class CachedPrompt:
    sequence: int
    chunks: Chunks = ()
    next_logits: Logits | None = None
    chooser: Chooser | None = None

    @property
    def length(self) -> int:
        return sum(map(len, self.chunks))

    def shared_with(self, chunks: Chunks) -> int:
        pairs = zip(self.chunks, chunks, strict=False)
        return sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))

    def become(
        self, prompt: CutPrompt, context: Context, shelf: Shelf, request: Request
    ) -> tuple[Logits, int]:
        """Returns the logits after the new prompt, and how many of its tokens had to be read."""
        chunks = prompt.chunks
        if self.next_logits is not None and chunks == self.chunks:
            return self.next_logits, 0
        self.chunks = chunks[: self.shared_with(chunks[:-1])]
        self.next_logits = self.chooser = None
        if (state := shelf.find(prompt.lead)) and len(self.chunks) < len(prompt.lead):
            self.chunks = prompt.lead if context.restore(self.sequence, state) else ()
        elif not context.rewind(self.sequence, self.length):
            self.chunks = ()
        kept = self.length
        for chunk in chunks[len(self.chunks) :]:
            request.raise_if_abandoned()
            logits = context.prefill(self.sequence, chunk, self.length)
            self.chunks += (chunk,)
            if self.chunks == prompt.lead:
                shelf.add(prompt.lead, context.saved(self.sequence, shelf.most_bytes))
        self.next_logits = logits.copy()
        return self.next_logits, self.length - kept
