"""`Rose`: checks its arguments, builds the pipeline, and owns what it built."""

from __future__ import annotations

import asyncio
import contextlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from numpy.typing import ArrayLike

from rose._answers.extract import AnswerType, Extractor, extract_answer
from rose._background import in_order
from rose._checks import real_number, whole_number
from rose._errors import RoseError
from rose._models.base import Model
from rose._models.embedders import DEFAULT_EMBEDDER, Embedder, FunctionEmbedder, SentenceEmbedder
from rose._models.function import FunctionModel
from rose._models.local.model import DEFAULT_MODEL, LocalModel
from rose._pool.pool import Pool, PoolView
from rose._reasoning.pipeline import Pipeline, Settings
from rose._reasoning.question import Question, checked_question, question_from
from rose._reasoning.result import Result

MAX_PATHS = 1024
MAX_JOBS = 256
_ASYNC_THREADS = 64

Path = str | os.PathLike[str]


class Rose:
    """Answers questions, showing the model the most useful of its own earlier answers.

    Args:
        model: A Hub name, a `.gguf` file, a `LocalModel`, an `OpenAIModel`, or a function from a
            prompt to one path.
        pool: The file that keeps the experiences. Without one they last until `close`.
        embedder: A sentence-transformers name, an `OpenAIEmbedder`, or a function from a list of
            texts to a 2-D array.
        k: The most demonstrations in a prompt.
        paths: Chains of thought to sample for each question.
        temperature: For sampling, which has no other filter.
        lam: A bucket keeps the experiences with at most `lam` times its least uncertainty.
        seed: Makes a serial run repeatable.
        max_tokens: The most tokens in one path.
        extractor: Reads a path's answer. It has the signature of `extract_answer`.
    """

    def __init__(
        self,
        model: Path | Model | Callable[[str], str] = DEFAULT_MODEL,
        *,
        pool: Path | None = None,
        embedder: Path | Embedder | Callable[[list[str]], ArrayLike] = DEFAULT_EMBEDDER,
        k: int = 8,
        paths: int = 20,
        temperature: float = 1.0,
        lam: float = 1.2,
        seed: int | None = None,
        max_tokens: int = 512,
        extractor: Extractor = extract_answer,
    ) -> None:
        settings = checked_settings(k, paths, temperature, lam, seed, max_tokens)
        if not callable(extractor):
            raise ValueError(f"extractor must be a function, not {type(extractor).__name__}")
        with contextlib.ExitStack() as owned:
            if not isinstance(embedder, Embedder):
                embedder = owned.enter_context(contextlib.closing(_embedder_from(embedder)))
            # The pool may refuse the embedder, so it comes before anything that is slow to load.
            opened = owned.enter_context(contextlib.closing(Pool(pool, embedder.name)))
            if not isinstance(model, Model):
                model = owned.enter_context(contextlib.closing(_model_from(model)))
            embedder.load()
            self._owned = owned.pop_all()
        self._pipeline = Pipeline(model, embedder, opened, extractor, settings)
        self._threads = ThreadPoolExecutor(_ASYNC_THREADS, "rose")
        self._closed = False

    @property
    def pool(self) -> PoolView:
        """The experiences: `len` counts them, and iterating yields them."""
        return PoolView(self._pipeline.pool)

    @property
    def device(self) -> str | None:
        """Where a local model runs, such as `"CPU (8 threads)"`."""
        model = self._pipeline.model
        return model.device if isinstance(model, LocalModel) else None

    def ask(
        self,
        question: str,
        *,
        choices: Sequence[str] | None = None,
        answer_type: AnswerType | None = None,
    ) -> Result:
        """Answer one question. Its experience is committed before this returns."""
        return self._ask(checked_question(question, choices, answer_type), threading.Event())

    async def aask(
        self,
        question: str,
        *,
        choices: Sequence[str] | None = None,
        answer_type: AnswerType | None = None,
    ) -> Result:
        """`ask` on another thread. Cancelling it stops the sampling, and nothing is stored."""
        checked, abandoned = checked_question(question, choices, answer_type), threading.Event()
        self._require_open()
        try:
            return await asyncio.wrap_future(self._threads.submit(self._ask, checked, abandoned))
        finally:
            abandoned.set()

    def stream(
        self, questions: Iterable[str | Mapping[str, Any]], *, jobs: int = 1
    ) -> Iterator[Result]:
        """Yield a result for each text, or mapping of `ask`'s arguments, in order.

        `jobs` questions are in flight at once. An error is raised after the results before it.
        """
        if isinstance(questions, (str, Mapping)):
            raise ValueError("stream takes many questions: use ask for one")
        jobs = whole_number("jobs", jobs, most=MAX_JOBS)
        return in_order(self._ask, map(question_from, questions), jobs)

    def close(self) -> None:
        """Release the pool, and the model and embedder unless they were passed as objects."""
        self._closed = True
        self._threads.shutdown(wait=False)
        self._owned.close()

    def __enter__(self) -> Rose:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(self, question: Question, abandoned: threading.Event) -> Result:
        self._require_open()
        return self._pipeline.ask(question, abandoned)

    def _require_open(self) -> None:
        if self._closed:
            raise RoseError("this Rose is closed")


def checked_settings(
    k: int, paths: int, temperature: float, lam: float, seed: int | None, max_tokens: int
) -> Settings:
    return Settings(
        k=whole_number("k", k),
        paths=whole_number("paths", paths, most=MAX_PATHS),
        temperature=real_number("temperature", temperature, least=0),
        lam=real_number("lam", lam, least=1),
        seed=None if seed is None else whole_number("seed", seed, least=-(2**63)),
        max_tokens=whole_number("max_tokens", max_tokens, most=2**20),
    )


def _model_from(model: Path | Callable[[str], str]) -> Model:
    if isinstance(model, (str, os.PathLike)):
        return LocalModel(model)
    if not callable(model):
        raise ValueError(f"model must be a name, a model or a function, not {type(model).__name__}")
    return FunctionModel(model)


def _embedder_from(embedder: Path | Callable[[list[str]], ArrayLike]) -> Embedder:
    if isinstance(embedder, (str, os.PathLike)):
        if not (name := os.fspath(embedder)) or name.startswith("api:"):
            raise ValueError(f"{name!r} is no local embedder; for a server use rose.OpenAIEmbedder")
        return SentenceEmbedder(name)
    if not callable(embedder):
        kind = type(embedder).__name__
        raise ValueError(f"embedder must be a name, an embedder or a function, not {kind}")
    return FunctionEmbedder(embedder)
