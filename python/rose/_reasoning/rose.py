"""`Rose`: checks its arguments, builds the pipeline, and owns what it built."""

from __future__ import annotations

import asyncio
import contextlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from rose._answers.extract import AnswerType, Extractor, extract_answer
from rose._background import in_order
from rose._checks import whole_number
from rose._errors import RoseError
from rose._models.base import Model
from rose._models.embedders import DEFAULT_EMBEDDER, Embedder, EmbedderSource, embedder_from
from rose._models.function import FunctionModel
from rose._models.local.model import DEFAULT_MODEL, LocalModel
from rose._pool.examples import experiences_from
from rose._pool.experience import Experience
from rose._pool.indexed import IndexedPool
from rose._pool.location import open_store
from rose._pool.pool import Pool
from rose._question import Question, checked_question, question_from
from rose._reasoning.explain import explain
from rose._reasoning.methods import METHODS
from rose._reasoning.pipeline import Pipeline
from rose._reasoning.result import Result
from rose._reasoning.settings import Settings

MAX_JOBS = 256
_ASYNC_THREADS = 64

Path = str | os.PathLike[str]


class Rose:
    """Answers questions, showing the model the most useful of its own earlier answers.

    Args:
        model: A Hub name, a `.gguf` file, a `LocalModel`, an `OpenAIModel`, or a function from a
            prompt to one path.
        pool: The file or `postgresql://` URL that keeps the experiences. Without one they last
            until `close`.
        embedder: A sentence-transformers name, an `OpenAIEmbedder`, or a function from a list of
            texts to a 2-D array.
        k: The most demonstrations in a prompt.
        paths: Chains of thought to sample for each question.
        temperature: For sampling, which has no other filter.
        lam: A bucket keeps the experiences with at most `lam` times its least uncertainty.
        seed: Makes a serial run repeatable.
        max_tokens: The most tokens in one path.
        extractor: Reads a path's answer. It has the signature of `extract_answer`.
        method: `"rose"`, or a baseline or ablation such as `"zero-shot-sc"`.
        examples: The few-shot methods' demonstrations, as `Pool.seed` takes them.
        threshold: A fixed limit on uncertainty, in place of `lam`.
        stop_at: Stop sampling once the leader is this likely to be the true one, such as 0.95.
        min_confidence: Below it, a result is marked `abstained` and is not stored.
        verify: Gets a question and its answer. If it returns false, nothing is stored.
        learn: With `False`, answering never changes the pool.
        max_size: The most experiences to keep. Verified ones are never evicted.
        max_demonstration_tokens: The most tokens in a prompt's demonstrations.
    """

    def __init__(
        self,
        model: Path | Model | Callable[[str], str] = DEFAULT_MODEL,
        *,
        pool: Path | None = None,
        embedder: EmbedderSource = DEFAULT_EMBEDDER,
        k: int = 8,
        paths: int = 20,
        temperature: float = 1.0,
        lam: float = 1.2,
        seed: int | None = None,
        max_tokens: int = 512,
        extractor: Extractor = extract_answer,
        method: str = "rose",
        examples: Iterable[Mapping[str, Any]] | None = None,
        threshold: float | None = None,
        stop_at: float | None = None,
        min_confidence: float | None = None,
        verify: Callable[[str, str], object] | None = None,
        learn: bool = True,
        max_size: int | None = None,
        max_demonstration_tokens: int | None = None,
    ) -> None:
        settings = Settings(
            method=method,
            k=k,
            paths=paths,
            temperature=temperature,
            lam=lam,
            threshold=threshold,
            seed=seed,
            max_tokens=max_tokens,
            stop_at=stop_at,
            min_confidence=min_confidence,
            learn=learn,
            max_size=max_size,
            max_demonstration_tokens=max_demonstration_tokens,
        )
        if not callable(extractor):
            raise ValueError(f"extractor must be a function, not {type(extractor).__name__}")
        if not (verify is None or callable(verify)):
            raise ValueError(f"verify must be a function, not {type(verify).__name__}")
        if examples is not None and METHODS[method].selector != "fixed":
            raise ValueError("examples are for few-shot methods: for others, use pool.seed")
        fixed = None if examples is None else experiences_from(examples)
        with contextlib.ExitStack() as owned:
            if not isinstance(embedder, Embedder):
                embedder = owned.enter_context(contextlib.closing(embedder_from(embedder)))
            indexed = IndexedPool(open_store(pool, create=learn), embedder.name)
            owned.callback(indexed.close)
            if METHODS[method].uses_pool:  # it may refuse the embedder, so before anything slow
                indexed.load()
            if not isinstance(model, Model):
                model = owned.enter_context(contextlib.closing(_model_from(model)))
            if METHODS[method].uses_pool:
                embedder.load()
            self._owned = owned.pop_all()
        self._pipeline = Pipeline(model, embedder, indexed, settings, extractor, fixed, verify)
        self._threads = ThreadPoolExecutor(_ASYNC_THREADS, "rose")
        self._closed = False

    @property
    def pool(self) -> Pool:
        """The experiences, to count, read and correct."""
        pipeline = self._pipeline
        return Pool._of_rose(pipeline.pool, pipeline.embedder, partial(explain, pipeline))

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

    def ask_again(self, key: str | Experience) -> Result:
        """Answer a stored question anew, as after a correction.

        A new experience replaces the old one even if it is less certain, unless that is verified.
        """
        self._require_open()
        old = self.pool.get(key)
        question = Question(old.question, old.choices, old.answer_type)
        return self._pipeline.ask(question, threading.Event(), overrule=True)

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


def _model_from(model: Path | Callable[[str], str]) -> Model:
    if isinstance(model, (str, os.PathLike)):
        return LocalModel(model)
    if not callable(model):
        raise ValueError(f"model must be a name, a model or a function, not {type(model).__name__}")
    return FunctionModel(model)
