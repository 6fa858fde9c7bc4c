"""A model and an embedder that answer each distinct request once, whichever method makes it."""

from __future__ import annotations

import base64
import threading
import weakref
from dataclasses import asdict, astuple
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rose._evaluation import released
from rose._identity import key_of
from rose._models.base import Completion, Model, Request, Samples, Usage
from rose._models.embedders import CheckedEmbedder
from rose._runs.journal import Journal


class SharedModel(Model):
    """A reply keeps its usage, so each method is charged what it would cost alone."""

    def __init__(self, model: Model, identity: dict[str, Any], journal: Journal) -> None:
        self.name, self.takes_follow_ups = model.name, model.takes_follow_ups
        self._model, self._identity, self._journal = model, identity, journal
        self._lock = threading.Lock()
        self._in_flight: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()

    def sample(self, request: Request) -> Samples:
        key = key_of(
            self._identity,
            astuple(request.prompt),
            request.follow_up and astuple(request.follow_up),
            [request.paths, request.sampling.given(), request.stop],
            request.seed if request.sampling.temperature else None,
        )
        with self._lock:
            turn = self._in_flight.setdefault(key, threading.Lock())
        with turn:
            keys = filter(None, [key, released.sample_key(self._identity, request)])
            saved = next(filter(None, (self._journal.get("cache", k) for k in keys)), None)
            if saved is None:
                samples = self._model.sample(request)
                if isinstance(samples, Samples) and len(samples.completions) == request.paths:
                    self._journal.put("cache", key, asdict(samples))
                return samples
        completions = tuple(Completion(**completion) for completion in saved["completions"])
        return Samples(completions, saved["prompt"], Usage(**saved["usage"]))

    def count_tokens(self, text: str) -> int:
        return self._model.count_tokens(text)


class SharedEmbedder(CheckedEmbedder):
    def __init__(self, embedder: CheckedEmbedder, journal: Journal) -> None:
        self.name, self._embedder, self._journal = embedder.name, embedder, journal

    def embed(self, texts: list[str]) -> ArrayLike:
        return [np.frombuffer(base64.b64decode(self._saved(text)), "<f4") for text in texts]

    def _saved(self, text: str) -> str:
        key = key_of(self.name + self._embedder.code, text)
        if (saved := self._journal.get("cache", key)) is None:
            saved = base64.b64encode(self._embedder.vector(text).astype("<f4").tobytes()).decode()
            self._journal.put("cache", key, saved)
        return str(saved)
