"""What a wave does with its prompt: write paths, or choose among texts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rose._errors import UnsupportedSettingError
from rose._models.base import Request
from rose._models.local import sampler
from rose._models.local.batch import Batch, Wave, Work
from rose._models.local.chat import Rendered
from rose._models.local.choosing import Chooser, Decoding, Fork, Logits, Lookahead, Tokens
from rose._models.local.context import Context, Step, steps_of
from rose._models.local.grammar import grammars
from rose._models.local.listing import Listing
from rose._models.local.prompts import CachedPrompt, cut
from rose._models.local.weights import Weights

_MOST_PATHS_AT_ONCE, _BRANCHES_OF_A_LABEL, _BRANCHES_OF_A_LIST = 64, 8, 16


@dataclass
class Path:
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
    """Threads may share one. Each method also returns how many prompt tokens had to be read."""

    def __init__(self, weights: Weights, threads: int) -> None:
        self._weights, self._batch = weights, Batch(weights, threads)

    def generate(
        self, prompt: Rendered, request: Request, rng: np.random.Generator
    ) -> tuple[list[Path], int]:
        # A stop would end the thinking too, before any answer.
        stops = [] if request.sampling.thinking else [stop.encode() for stop in request.stops()]
        paths = [Path(stops) for _ in range(request.paths)]

        def work(context: Context, cached: CachedPrompt, logits: Logits, own: list[int]) -> Work:
            for first in range(0, len(paths), len(own)):
                live = dict(zip(own, paths[first:], strict=False))
                yield from self._write(context, cached, logits, live, request, rng)

        width = min(request.paths, _MOST_PATHS_AT_ONCE)
        widest = min(max(request.paths, request.reserve), _MOST_PATHS_AT_ONCE)
        pieces = cut(prompt, self._batch.chunk)
        self._batch.run(wave := Wave(pieces, request, width, widest, request.max_tokens, work))
        return paths, wave.read

    def choose(
        self,
        prompt: Rendered,
        start: Fork | str,
        longest: int,
        request: Request,
        rng: np.random.Generator,
    ) -> tuple[list[str], dict[str, float], int]:
        """Each path is one of the texts that `start` leads to, of at most `longest` tokens.

        If the request wants the texts' probabilities, every path is the likeliest text.
        """
        chosen: list[str] = []
        scores: dict[str, float] = {}

        def work(context: Context, cached: CachedPrompt, logits: Logits, own: list[int]) -> Work:
            logits_after = _looking(context, cached.sequence, cached.length, own, request)
            if cached.chooser is None or not request.drawn:
                cached.chooser = Chooser(logits, self._weights.end_tokens)
            paths, sampling = request.paths, request.sampling
            if request.wants_probabilities:
                scores.update((yield from cached.chooser.score(start, logits_after)))
                chosen.extend([max(scores, key=scores.__getitem__)] * paths)
            else:
                choosing = cached.chooser.choose(start, paths, sampling, rng, logits_after)
                chosen.extend((yield from choosing))

        width = min(request.paths + request.reserve, _MOST_PATHS_AT_ONCE)
        width = _BRANCHES_OF_A_LABEL if request.wants_probabilities else width
        pieces = cut(prompt, self._batch.chunk)
        self._batch.run(wave := Wave(pieces, request, width, width, longest, work))
        return chosen, scores, wave.read

    def write_list(self, prompt: Rendered, listing: Listing, request: Request) -> int:
        """The items so far stay in a sequence of their own, so that each is read only once."""

        def work(context: Context, cached: CachedPrompt, logits: Logits, own: list[int]) -> Work:
            (reply, *spare), length = own, cached.length
            context.fork(cached.sequence, reply)
            while True:
                logits_after = _looking(context, reply, length, spare, request)
                if not (tokens := (yield from listing.add(logits, logits_after))):
                    return
                logits = yield steps_of(tokens, length, reply)
                length += len(tokens)

        pieces, width = cut(prompt, self._batch.chunk), _BRANCHES_OF_A_LIST
        self._batch.run(wave := Wave(pieces, request, width, width, listing.room, work))
        return wave.read

    def close(self) -> None:
        self._batch.close()

    def _write(
        self,
        context: Context,
        prompt: CachedPrompt,
        first_logits: Logits,
        live: dict[int, Path],
        request: Request,
        rng: np.random.Generator,
    ) -> Work:
        with grammars(self._weights, request.schema, len(live)) as every:
            held, start = dict(zip(live, every, strict=False)), prompt.length
            for sequence in live:
                context.fork(prompt.sequence, sequence)
            logits = first_logits.repeat(len(live), axis=0)
            for written in range(1, request.max_tokens + 1):
                request.raise_if_abandoned()
                for sequence, row in zip(live if held else (), logits, strict=False):
                    if not held[sequence].restrict(row):
                        raise UnsupportedSettingError("no object can fit this schema's grammar")
                drawn, steps = sampler.draw(logits, request.sampling, rng.random(len(live))), []
                for (sequence, path), token in zip(list(live.items()), drawn, strict=True):
                    if path.extend(self._weights.piece(token)) and written < request.max_tokens:
                        steps.append(Step(token, start + written - 1, sequence))
                        if held:
                            held[sequence].accept(token)
                    else:
                        context.drop(sequence)
                        del live[sequence]
                if not steps:
                    return
                logits = yield steps


def _looking(
    context: Context, sequence: int, length: int, spare: Sequence[int], request: Request
) -> Lookahead:
    """Each ending goes to a spare sequence, so that `sequence` is left as it was."""

    def logits_after(endings: Sequence[Tokens]) -> Decoding[Logits]:
        found = []
        for first in range(0, len(endings), len(spare)):
            request.raise_if_abandoned()
            branches, steps = dict(zip(spare, endings[first:], strict=False)), []
            for branch, ending in branches.items():
                context.fork(sequence, branch)
                steps += steps_of(ending, length, branch)
            found.append((yield steps).copy())
            for branch in branches:
                context.drop(branch)
        return np.concatenate(found)

    return logits_after
