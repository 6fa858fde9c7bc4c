"""Prefills a prompt once and decodes all its paths as one batch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rose._models.base import Request
from rose._models.local import sampler
from rose._models.local.context import Context
from rose._models.local.weights import Weights

_MOST_PATHS_AT_ONCE = 64
_CELL_STEP = 2048


@dataclass
class Path:
    sequence: int
    stops: Sequence[bytes]
    data: bytearray = field(default_factory=bytearray)
    tokens: int = 0
    cut_off: bool = True

    def extend(self, piece: bytes | None) -> bool:
        """Take a token's bytes. Returns whether the path goes on."""
        self.tokens += 1
        if piece is not None:
            self.data += piece
            found = [self.data.find(stop, -len(piece) - len(stop)) for stop in self.stops]
            if max(found, default=-1) < 0:
                return True
            del self.data[max(found) :]
        self.cut_off = False
        return False

    def text(self) -> str:
        return self.data.decode(errors="replace")


class Decoder:
    def __init__(self, weights: Weights, threads: int) -> None:
        self._weights, self._threads = weights, threads
        self._chunk = 512 if weights.gpu else 128
        self._context: Context | None = None
        self._cached: list[int] = []
        self._next_logits: NDArray[np.float32] | None = None
        self.prefilled = 0
        """How many of the last prompt's tokens had to be read."""

    def generate(self, prompt: list[int], request: Request, rng: np.random.Generator) -> list[Path]:
        # Growing the context would lose the prompt, so it has room for later waves from the start.
        width = min(max(request.paths, request.reserve), _MOST_PATHS_AT_ONCE)
        # A stop would end the thinking too, before any answer.
        stops = [] if request.sampling.thinking else [stop.encode() for stop in request.stops()]
        context = self._context_for(len(prompt) + width * request.max_tokens, width)
        first_logits = self._prefill(context, prompt, request)
        paths: list[Path] = []
        while missing := request.paths - len(paths):
            wave = [Path(sequence, stops) for sequence in range(1, min(missing, width) + 1)]
            self._decode(context, wave, len(prompt), first_logits, request, rng)
            paths += wave
        return paths

    def close(self) -> None:
        if self._context is not None:
            self._context.close()
        self._context, self._cached = None, []

    def _context_for(self, cells: int, paths: int) -> Context:
        old = self._context
        if old is not None:
            if cells <= old.cells and paths <= old.paths:
                return old
            cells, paths = max(cells, old.cells), max(paths, old.paths)
        self.close()
        cells += -cells % _CELL_STEP
        self._context = Context(self._weights, cells, paths, self._chunk, self._threads)
        return self._context

    def _prefill(
        self, context: Context, prompt: list[int], request: Request
    ) -> NDArray[np.float32]:
        if self._next_logits is not None and prompt == self._cached and context.rewind(len(prompt)):
            self.prefilled = 0
            return self._next_logits
        shared = 0
        for cached, wanted in zip(self._cached, prompt[:-1], strict=False):
            if cached != wanted:
                break
            shared += 1
        # Only whole chunks are reused, so that the arithmetic, and with it a seed's paths, is the
        # same whatever was asked before.
        kept = context.rewind(shared - shared % self._chunk)
        self._cached, self._next_logits, self.prefilled = prompt[:kept], None, len(prompt) - kept
        for start in range(kept, len(prompt), self._chunk):
            request.raise_if_abandoned()
            chunk = prompt[start : start + self._chunk]
            logits = context.prefill(chunk, start)
            self._cached += chunk
        self._next_logits = logits.copy()
        return self._next_logits

    def _decode(
        self,
        context: Context,
        live: list[Path],
        start: int,
        first_logits: NDArray[np.float32],
        request: Request,
        rng: np.random.Generator,
    ) -> None:
        for path in live:
            context.fork(path.sequence)
        logits = first_logits.repeat(len(live), axis=0)
        for written in range(1, request.max_tokens + 1):
            request.raise_if_abandoned()
            drawn = sampler.draw(logits, request.sampling, rng.random(len(live)))
            going_on, tokens = [], []
            for path, token in zip(live, drawn, strict=True):
                if path.extend(self._weights.piece(token)) and written < request.max_tokens:
                    going_on.append(path)
                    tokens.append(token)
                else:
                    context.drop(path.sequence)
            if not (live := going_on):
                return
            logits = context.step(tokens, start + written - 1, [path.sequence for path in live])
