"""A model and an embedder that answer each distinct request once, whichever method makes it."""

from __future__ import annotations

import base64
import threading
import weakref
from collections.abc import Callable
from dataclasses import asdict, astuple
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rose._evaluation.records import Records, key_of
from rose._models.base import Completion, Model, Request, Samples, Usage
from rose._models.embedders import Embedder


class SharedModel(Model):
    """A reply keeps its usage, so each method is charged what it would cost alone."""

    def __init__(
        self, identity: dict[str, Any], open_model: Callable[[], Model], records: Records
    ) -> None:
        self.name = identity["model"]
        self._identity, self._open, self._records = identity, open_model, records
        self._model: Model | None = None
        self._lock, self._opening = threading.Lock(), threading.Lock()
        self._in_flight: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()

    def sample(self, request: Request) -> Samples:
        key = key_of(
            self._identity,
            astuple(request.prompt),
            request.follow_up and astuple(request.follow_up),
            [request.paths, request.temperature, request.max_tokens, request.stop],
            request.seed if request.temperature else None,
        )
        with self._lock:
            turn = self._in_flight.setdefault(key, threading.Lock())
        with turn:
            if (saved := self._records.get("samples", key)) is None:
                saved = asdict(self._opened().sample(request))
                self._records.put("samples", key, saved)
        completions = tuple(Completion(**completion) for completion in saved["completions"])
        return Samples(completions, saved["prompt"], Usage(**saved["usage"]))

    def count_tokens(self, text: str) -> int:
        return self._opened().count_tokens(text)

    def close(self) -> None:
        if self._model is not None:
            self._model.close()

    def _opened(self) -> Model:
        """Only when it is needed, so that a finished run loads no weights."""
        with self._opening:
            self._model = self._model or self._open()
            return self._model


class SharedEmbedder(Embedder):
    def __init__(self, embedder: Embedder, records: Records) -> None:
        self.name, self._embedder, self._records = embedder.name, embedder, records

    def _encode(self, texts: list[str]) -> ArrayLike:
        return [np.frombuffer(base64.b64decode(self._saved(text)), "<f4") for text in texts]

    def _saved(self, text: str) -> str:
        key = key_of(self.name, text)
        if (saved := self._records.get("embeddings", key)) is None:
            saved = base64.b64encode(self._embedder.embed(text).astype("<f4").tobytes()).decode()
            self._records.put("embeddings", key, saved)
        return str(saved)
