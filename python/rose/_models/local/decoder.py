"""Prefills a prompt once and decodes all its paths as one batch."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rose._errors import UnsupportedSettingError
from rose._models.base import Request
from rose._models.local import sampler
from rose._models.local.chat import Rendered
from rose._models.local.choosing import Chooser, Fork, Logits, Tokens
from rose._models.local.context import Context
from rose._models.local.grammar import Grammar, grammars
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
        self._cached: list[list[int]] = []
        """The chunks of the last prompt."""
        self._chooser: Chooser | None = None
        self._next_logits: NDArray[np.float32] | None = None
        self.prefilled = 0
        """How many of the last prompt's tokens had to be read."""

    def generate(self, prompt: Rendered, request: Request, rng: np.random.Generator) -> list[Path]:
        # Growing the context would lose the prompt, so it has room for later waves from the start.
        width = min(max(request.paths, request.reserve), _MOST_PATHS_AT_ONCE)
        # A stop would end the thinking too, before any answer.
        stops = [] if request.sampling.thinking else [stop.encode() for stop in request.stops()]
        context = self._context_for(len(prompt.tokens) + width * request.max_tokens, width)
        first_logits = self._prefill(context, prompt, request)
        paths: list[Path] = []
        while missing := request.paths - len(paths):
            wave = [Path(sequence, stops) for sequence in range(1, min(missing, width) + 1)]
            with grammars(self._weights, request.schema, len(wave)) as held:
                self._decode(context, wave, len(prompt.tokens), first_logits, request, rng, held)
            paths += wave
        return paths

    def choose(
        self,
        prompt: Rendered,
        start: Fork | str,
        longest: int,
        request: Request,
        rng: np.random.Generator,
    ) -> list[str]:
        """Each path is one of the texts that `start` leads to, of at most `longest` tokens."""
        width = min(request.paths + request.reserve, _MOST_PATHS_AT_ONCE)
        context = self._context_for(len(prompt.tokens) + width * longest, width)
        first_logits = self._prefill(context, prompt, request)
        if self._chooser is None or not request.drawn:
            self._chooser = Chooser(first_logits, self._weights.end_tokens)

        def logits_after(endings: Sequence[Tokens]) -> Logits:
            request.raise_if_abandoned()
            groups = (endings[first : first + width] for first in range(0, len(endings), width))
            return np.concatenate([context.after(group, len(prompt.tokens)) for group in groups])

        return self._chooser.choose(start, request.paths, request.sampling, rng, logits_after)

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

    def _prefill(self, context: Context, prompt: Rendered, request: Request) -> NDArray[np.float32]:
        # Only whole chunks are reused, so that the arithmetic, and with it a seed's paths, is the
        # same whatever was asked before. One ends with the instructions, so all of those are.
        tokens, stable = prompt.tokens, prompt.stable
        starts = [*range(0, stable, self._chunk), *range(stable, len(tokens), self._chunk)]
        chunks = [tokens[a:b] for a, b in zip(starts, [*starts[1:], len(tokens)], strict=True)]
        if self._next_logits is not None and chunks == self._cached and context.rewind(len(tokens)):
            self.prefilled = 0
            return self._next_logits
        pairs = zip(self._cached, chunks[:-1], strict=False)
        shared = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))
        shared *= bool(context.rewind(starts[shared]))
        self._cached, self._next_logits, self._chooser = chunks[:shared], None, None
        self.prefilled = len(tokens) - starts[shared]
        for start, chunk in zip(starts[shared:], chunks[shared:], strict=True):
            request.raise_if_abandoned()
            logits = context.prefill(chunk, start)
            self._cached.append(chunk)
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
        held: Sequence[Grammar],
    ) -> None:
        for path in live:
            context.fork(path.sequence)
        logits = first_logits.repeat(len(live), axis=0)
        for written in range(1, request.max_tokens + 1):
            request.raise_if_abandoned()
            for path, row in zip(live if held else (), logits, strict=False):
                if not held[path.sequence - 1].restrict(row):
                    raise UnsupportedSettingError("no object can fit this schema's grammar")
            drawn = sampler.draw(logits, request.sampling, rng.random(len(live)))
            going_on, tokens = [], []
            for path, token in zip(live, drawn, strict=True):
                if path.extend(self._weights.piece(token)) and written < request.max_tokens:
                    going_on.append(path)
                    tokens.append(token)
                    if held:
                        held[path.sequence - 1].accept(token)
                else:
                    context.drop(path.sequence)
            if not (live := going_on):
                return
            logits = context.step(tokens, start + written - 1, [path.sequence for path in live])
