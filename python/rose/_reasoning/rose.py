"""`Rose`: checks its arguments, builds the pipeline, and owns what it built."""

from __future__ import annotations

import asyncio
import contextlib
import copy
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from rose._answers.extract import AnswerType, Extractor
from rose._background import in_order
from rose._checks import whole_number
from rose._errors import RoseError
from rose._files.columns import Layout
from rose._files.inputs import rows_from
from rose._files.memory import is_frame
from rose._models.embedders import DEFAULT_EMBEDDER, EmbedderSource, embedder_from
from rose._models.local.model import DEFAULT_MODEL
from rose._models.sampling import Sampling
from rose._models.sources import ModelSource, model_from
from rose._pool.experience import Experience
from rose._pool.location import Location
from rose._pool.owners import OPERATOR, owner_for
from rose._pool.pool import Pool
from rose._question import Question, checked_question, question_from
from rose._reasoning.method import Method
from rose._reasoning.own_pool import OwnPool
from rose._reasoning.pipeline import Pipeline
from rose._reasoning.result import Result
from rose._reasoning.settings import Settings, flattened

MAX_JOBS = 256
_RESOURCES = ("model", "pool", "embedder")


class Rose:
    """Answers questions, showing the model the most useful of its own earlier answers.

    Every setting that is left at `None` takes its default.

    Args:
        model: A Hub name, a `.gguf` file, a `rose.Model` such as `OpenAIModel`, or a function
            from a prompt to one path.
        pool: The file or `postgresql://` URL that keeps the experiences. Without one they last
            until `close`.
        embedder: A sentence-transformers name, a `rose.Embedder`, or a function from a list of
            texts to a 2-D array.
        k: The most demonstrations in a prompt: 8.
        paths: Chains of thought to sample for each question: 20.
        sampling: A `rose.Sampling`. `temperature` and `max_tokens` are short for its fields.
        instructions: Stand before the examples, as a chat's system message.
        lam: A bucket keeps the experiences with at most `lam` times its least uncertainty: 1.2.
        seed: Makes a serial run repeatable.
        extractor: Reads a path's answer. It has the signature of `extract_answer`.
        answer_cue: More words that lead to an answer, besides "the answer is".
        yes_word: More words for yes. `no_word` has those for no.
        method: A `rose.Method`, or the name of one in `rose.METHODS`.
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
        model: ModelSource | None = None,
        *,
        pool: Location = None,
        embedder: EmbedderSource | None = None,
        method: str | Method | None = None,
        k: int | None = None,
        paths: int | None = None,
        sampling: Sampling | None = None,
        temperature: float | None = None,
        max_tokens: int | None = None,
        instructions: str | None = None,
        lam: float | None = None,
        threshold: float | None = None,
        seed: int | None = None,
        extractor: Extractor | None = None,
        answer_cue: str | Sequence[str] | None = None,
        yes_word: str | Sequence[str] | None = None,
        no_word: str | Sequence[str] | None = None,
        examples: Iterable[Mapping[str, Any]] | None = None,
        stop_at: float | None = None,
        min_confidence: float | None = None,
        verify: Callable[[str, str], object] | None = None,
        learn: bool | None = None,
        max_size: int | None = None,
        max_demonstration_tokens: int | None = None,
    ) -> None:
        given = {name: value for name, value in locals().items() if value is not None}
        del given["self"]
        self.resources = {name: given.pop(name) for name in _RESOURCES if name in given}
        """The model, pool and embedder, if they were given and as they were given."""
        self.named = flattened(given)
        """The settings that were given. A resumed run takes the others from its journal."""
        settings = Settings.of(self.named)
        with contextlib.ExitStack() as owned:
            self.embedder = embedder_from(DEFAULT_EMBEDDER if embedder is None else embedder)
            if self.embedder is not embedder:
                owned.callback(self.embedder.close)
            self.embedder.keep_key_from(model)
            own_pool = OwnPool(pool, embedder=self.embedder, create=settings.learn)
            owned.callback(Pool.close, own_pool)
            if settings.method.uses_pool:  # it may refuse the embedder, so before anything slow
                own_pool.load(may_write=settings.learn)
            opened = model_from(DEFAULT_MODEL if model is None else model)
            if opened is not model:
                owned.callback(opened.close)
            settings = Settings.for_model(opened, self.named)
            self.pipeline = own_pool.pipeline = Pipeline(opened, own_pool, settings)
            if settings.method.uses_pool:
                self.embedder.load()
            self._threads = ThreadPoolExecutor(MAX_JOBS, "rose")
            owned.callback(self._threads.shutdown, wait=False)
            self._closed = threading.Event()
            owned.callback(self._closed.set)
            self._owned = owned.pop_all()

    @property
    def pool(self) -> Pool:
        """The experiences, to count, read and correct."""
        return self.pipeline.pool

    @property
    def settings(self) -> dict[str, Any]:
        """The model's name and the settings in effect, defaults included."""
        return {"model": self.pipeline.model.name, **self.pipeline.settings.values()}

    @property
    def device(self) -> str | None:
        """Where a local model runs, such as `"CPU (8 threads)"`."""
        return getattr(self.pipeline.model, "device", None)

    def using(self, **settings: Any) -> Rose:
        """The same model and pool under other settings. It costs nothing, and needs no `close`."""
        other = copy.copy(self)
        other.named, other._owned = self.named | flattened(settings), contextlib.ExitStack()
        model = self.pipeline.model
        other.pipeline = Pipeline(model, self.pool, Settings.for_model(model, other.named))
        return other

    def ask(
        self,
        question: str,
        *,
        choices: Sequence[str] | None = None,
        answer_type: AnswerType | None = None,
        user: str | None = None,
    ) -> Result:
        """Answer one question. Its experience is committed before this returns.

        With a `user`, only that caller is ever shown it. The empty name stores nothing.
        """
        checked = checked_question(question, choices, answer_type)
        return self._ask(checked, threading.Event(), owner_for(user))

    async def aask(
        self,
        question: str,
        *,
        choices: Sequence[str] | None = None,
        answer_type: AnswerType | None = None,
        user: str | None = None,
    ) -> Result:
        """`ask` on another thread. Cancelling it stops the sampling, and nothing is stored."""
        checked, abandoned = checked_question(question, choices, answer_type), threading.Event()
        self._require_open()
        try:
            work = self._threads.submit(self._ask, checked, abandoned, owner_for(user))
            return await asyncio.wrap_future(work)
        finally:
            abandoned.set()

    def ask_again(self, key: str | Experience) -> Result:
        """Answer a stored question anew, as after a correction.

        A new experience replaces the old one even if it is less certain. A verified one stands.
        """
        self._require_open()
        old = self.pool.get(key)
        return self.pipeline.ask(old.asked, threading.Event(), overrule=True, owner=old.owner)

    def stream(
        self, questions: Iterable[str | Mapping[str, Any]], *, jobs: int = 1
    ) -> Iterator[Result]:
        """Yield a result for each text, mapping of `ask`'s arguments or DataFrame row, in order.

        `jobs` questions are in flight at once. An error is raised after the results before it.
        """
        if isinstance(questions, (str, Mapping)):
            raise ValueError("stream takes many questions: use ask for one")
        jobs = whole_number("jobs", jobs, most=MAX_JOBS)
        if is_frame(questions):
            return in_order(self._ask, (r.question for r in rows_from(questions, Layout())), jobs)
        return in_order(self._ask_item, questions, jobs)

    def close(self) -> None:
        """Release the pool, and the model and embedder unless they were passed as objects."""
        self._owned.close()

    def __enter__(self) -> Rose:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(self, question: Question, abandoned: threading.Event, owner: str = OPERATOR) -> Result:
        self._require_open()
        return self.pipeline.ask(question, abandoned, owner=owner)

    def _ask_item(self, item: str | Mapping[str, Any], abandoned: threading.Event) -> Result:
        if not isinstance(item, Mapping):
            return self._ask(checked_question(item), abandoned)
        question = question_from({name: v for name, v in item.items() if name != "user"})
        return self._ask(question, abandoned, owner_for(item.get("user")))

    def _require_open(self) -> None:
        if self._closed.is_set():
            raise RoseError("this Rose is closed")
