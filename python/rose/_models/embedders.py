"""Turns a question into a vector."""

from __future__ import annotations

import os
import threading
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rose import _checks
from rose._errors import ModelError, require_extra
from rose._identity import fingerprint_of
from rose._models.function import name_of_function

DEFAULT_EMBEDDER = "sentence-transformers/all-mpnet-base-v2"


EmbedderSource: TypeAlias = "str | os.PathLike[str] | Embedder | Callable[[list[str]], ArrayLike]"


class Embedder(Protocol):
    name: str
    """What a pool records, to refuse the vectors of another embedder."""

    def embed(self, texts: list[str]) -> ArrayLike:
        """One vector for each text."""


class CheckedEmbedder(ABC):
    """The form that every embedder takes inside rose."""

    name: str
    code = ""
    """A digest of a user's own embedder."""

    def load(self) -> None:  # noqa: B027 (optional)
        """Get ready. This is slow, so it waits until the pool has accepted `name`."""

    def close(self) -> None:  # noqa: B027 (optional)
        """Release memory or connections."""

    def vector(self, text: str) -> NDArray[np.float32]:
        encoded = self.embed([text])
        try:
            vectors = _checks.floats("its result", encoded)
        except ValueError as error:
            raise ModelError(f"the embedder {self.name} failed: {error}") from None
        if vectors.ndim != 2 or len(vectors) != 1 or vectors.size > _checks.MAX_DIMENSIONS:
            raise ModelError(
                f"the embedder {self.name} must give one vector of up to "
                f"{_checks.MAX_DIMENSIONS:,} numbers for each text, not the shape {vectors.shape}"
            )
        with np.errstate(over="ignore"):
            vector: NDArray[np.float32] = vectors[0].astype(np.float32)
        if not (np.isfinite(vector).all() and vector.any()):
            raise ModelError(f"the embedder {self.name} gave a zero, NaN or infinite vector")
        return vector

    @abstractmethod
    def embed(self, texts: list[str]) -> ArrayLike: ...


class FunctionEmbedder(CheckedEmbedder):
    def __init__(self, function: Callable[[list[str]], ArrayLike], name: str) -> None:
        self.name, self.code, self._function = name, fingerprint_of(function), function

    def embed(self, texts: list[str]) -> ArrayLike:
        return self._function(texts)


class SentenceEmbedder(CheckedEmbedder):
    def __init__(self, name: str) -> None:
        self.name = sentence_embedder_name(name)
        self._given = name
        self._model: Any = None
        self._closed = False
        self._lock = threading.Lock()  # a Hugging Face tokenizer cannot be shared

    def load(self) -> None:
        require_extra(
            "local",
            f"The embedder {self.name}",
            "sentence_transformers",
            alternative="take embeddings from a server (--embedder api:NAME, rose.OpenAIEmbedder)",
        )
        import sentence_transformers

        try:
            self._model = sentence_transformers.SentenceTransformer(self._given)
        except Exception as error:  # the Hub client passes on its HTTP library's errors
            cause = (str(error).strip() or type(error).__name__).splitlines()[0]
            raise ModelError(f"cannot load the embedder {self.name}: {cause}") from error

    def close(self) -> None:
        with self._lock:
            self._model, self._closed = None, True

    def embed(self, texts: list[str]) -> ArrayLike:
        with self._lock:
            if self._closed:
                raise ModelError(f"the embedder {self.name} is closed")
            if self._model is None:
                self.load()
            for text in texts:
                self._warn_if_cut(text)
            return np.asarray(self._model.encode(texts, show_progress_bar=False))

    def _warn_if_cut(self, text: str) -> None:
        limit, tokenizer = self._model.max_seq_length, self._model.tokenizer
        if limit and callable(tokenizer) and len(tokenizer(text, verbose=False).input_ids) > limit:
            warnings.warn(
                f"the embedder reads only the first {limit} tokens of {text[:40]!r}..., so its "
                "demonstrations are chosen by those alone",
                stacklevel=2,
            )


def embedder_from(source: EmbedderSource) -> CheckedEmbedder:
    """The caller closes the embedder unless it is `source` itself."""
    if isinstance(source, CheckedEmbedder):
        return source
    if isinstance(source, (str, os.PathLike)):
        if not (name := os.fspath(source)) or not opens_by_name(name):
            raise ValueError(f"{name!r} is no local embedder; for a server use rose.OpenAIEmbedder")
        return SentenceEmbedder(name)
    if callable(source) and Embedder not in type(source).__mro__:
        return FunctionEmbedder(source, name_of_function(source))
    kind, embed = type(source).__name__, getattr(source, "embed", None)
    if not callable(embed):
        raise ValueError(f"embedder must be a name, an embedder or a function, not {kind}")
    return FunctionEmbedder(embed, f"function:{getattr(source, 'name', kind)}")


def sentence_embedder_name(name: str) -> str:
    """One for each model, whichever way it is written."""
    if os.path.isdir(name):
        return os.path.realpath(name)
    return name if "/" in name else f"sentence-transformers/{name}"


def opens_by_name(name: str) -> bool:
    return not name.startswith(("api:", "function:"))
