"""`Rose`: checks its arguments, builds the pipeline, and owns what it built."""

from __future__ import annotations

import asyncio
import contextlib
import copy
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from rose._answers.extract import AnswerType, Extractor
from rose._background import InFlight, in_order
from rose._checks import whole_number
from rose._files.columns import Layout
from rose._files.inputs import rows_from
from rose._files.memory import is_frame
from rose._models.base import Model
from rose._models.embedders import EmbedderSource, embedder_from
from rose._models.local.model import DEFAULT_MODEL
from rose._models.sampling import Sampling
from rose._models.sources import ModelSource, model_from
from rose._pool.experience import Experience, Subject
from rose._pool.feedback import Verdict
from rose._pool.location import Location, usual_embedder
from rose._pool.owners import OPERATOR, Asker, owner_for
from rose._pool.pool import Pool
from rose._pool.tasks import Task
from rose._question import Question, checked_history, checked_question, question_from
from rose._reasoning.forms.free import History
from rose._reasoning.method import Method
from rose._reasoning.outcomes import experience_of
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
        embedder: A sentence-transformers name, `onnx:NAME`, a `rose.Embedder`, or a function from
            a list of texts to a 2-D array. By default the one that the pool was made with.
        k: The most demonstrations in a prompt: 8.
        paths: Chains of thought to sample for each question: 20.
        sampling: A `rose.Sampling`. `temperature` and `max_tokens` are short for its fields.
        instructions: Stand before the examples, as a chat's system message.
        labels: The answers that there are: up to 1,000 names, or names with descriptions.
        none_label: The label that says that no other fits.
        skip_at: Give a label with no model call where the verified rows show that such answers
            are at least this accurate, such as 0.95.
        schema: A JSON Schema or a Pydantic model that each answer must fit.
        vote_on: The fields of the schema that paths must agree on: all of them.
        explain: Have the model reason before it gives a label or an object.
        task: Keeps these experiences apart from other tasks' in the pool.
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
        labels: Iterable[str] | Mapping[str, str] | None = None,
        none_label: str | None = None,
        skip_at: float | None = None,
        schema: Mapping[str, Any] | type | None = None,
        vote_on: str | Sequence[str] | None = None,
        explain: bool | None = None,
        task: str | None = None,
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
            self.embedder = embedder_from(usual_embedder(pool) if embedder is None else embedder)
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
            self._pool = own_pool
            if settings.method.uses_pool:
                self.embedder.load()
            self._threads = ThreadPoolExecutor(MAX_JOBS, "rose")
            owned.callback(self._threads.shutdown, wait=False)
            self._in_flight = InFlight()
            owned.callback(self._in_flight.close)
            self._owned = owned.pop_all()

    @property
    def pool(self) -> Pool:
        """The experiences, to count, read and correct."""
        return self._pool

    @property
    def model(self) -> Model:
        """The model as an object, which another `Rose` may be given too."""
        return self.pipeline.model

    @property
    def task_id(self) -> str:
        """The `task` of the experiences that it stores."""
        return self.pool.identified(self._task).id

    @property
    def settings(self) -> dict[str, Any]:
        """The model's name and the settings in effect, defaults included."""
        return {"model": self.model.name, **self.pipeline.settings.values()}

    @property
    def device(self) -> str | None:
        """Where a local model runs, such as `"CPU (8 threads)"`."""
        return getattr(self.model, "device", None)

    def using(self, **settings: Any) -> Rose:
        """The same model and pool under other settings. It costs nothing, and needs no `close`."""
        other = copy.copy(self)
        other.named, other._owned = self.named | flattened(settings), contextlib.ExitStack()
        changed = Settings.for_model(self.model, other.named)
        other.pipeline = replace(self.pipeline, settings=changed)
        if other._task != self._task:  # what it seeds is for its own task
            other._pool = copy.copy(self._pool)
            other._pool.pipeline = other.pipeline
        return other

    def check(
        self,
        question: str,
        *,
        choices: Sequence[str] | None = None,
        answer_type: AnswerType | None = None,
        user: str | None = None,
        history: Sequence[Mapping[str, str]] = (),
    ) -> None:
        """Raise the `ValueError` that `ask` would for these arguments. It calls no model."""
        self.pipeline.settings.form.typed(checked_question(question, choices, answer_type))
        owner_for(user)
        checked_history(history)

    def ask(
        self,
        question: str,
        *,
        choices: Sequence[str] | None = None,
        answer_type: AnswerType | None = None,
        user: str | None = None,
        history: Sequence[Mapping[str, str]] = (),
    ) -> Result:
        """Answer one question. Its experience is committed before this returns.

        With a `user`, only that caller is ever shown it. The empty name stores nothing.
        `history` has a chat's earlier messages, and an answer that follows any is not stored.
        """
        checked = checked_question(question, choices, answer_type)
        return self._ask(checked, threading.Event(), owner_for(user), checked_history(history))

    async def aask(
        self,
        question: str,
        *,
        choices: Sequence[str] | None = None,
        answer_type: AnswerType | None = None,
        user: str | None = None,
        history: Sequence[Mapping[str, str]] = (),
    ) -> Result:
        """`ask` on another thread. Cancelling it stops the sampling, and nothing is stored."""
        checked, abandoned = checked_question(question, choices, answer_type), threading.Event()
        self._in_flight.require_open()
        try:
            turns = checked_history(history)
            work = self._threads.submit(self._ask, checked, abandoned, owner_for(user), turns)
            return await asyncio.wrap_future(work)
        finally:
            abandoned.set()

    def feedback(
        self,
        key: Result | Experience | str,
        answer: object = None,
        *,
        correct: bool | None = None,
        user: str | None = None,
    ) -> Experience:
        """Give a question's right answer, or say whether its answer was `correct`.

        It calls no model, and counts from the next question on, in other processes too. `key` is
        a result, an experience, an id or a question's text. With a `user`, only that caller's row
        is changed.
        """
        self._in_flight.require_open()
        return self.pool.judge([self._verdict(key, answer, correct, user)], self._task)[0]

    def ask_again(self, key: str | Experience) -> Result:
        """Answer a stored question anew, as after a correction.

        A new experience replaces the old one even if it is less certain. A verified one stands.
        """
        with self._in_flight.watching(abandoned := threading.Event()):
            old = self.pool.get(key)
            pipeline = self.using(task=old.task or None).pipeline
            return pipeline.ask(old.asked, abandoned, overrule=True, owner=old.owner)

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
        """Cancel the questions in flight, and release the pool.

        The model and the embedder are released too, unless they were passed as objects.
        """
        self._owned.close()

    def __enter__(self) -> Rose:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _task(self) -> Task:
        return self.pipeline.settings.own_task

    def _ask(
        self,
        question: Question,
        abandoned: threading.Event,
        owner: str = OPERATOR,
        history: History = (),
    ) -> Result:
        with self._in_flight.watching(abandoned):
            return self.pipeline.ask(question, abandoned, owner=owner, history=history)

    def _ask_item(self, item: str | Mapping[str, Any], abandoned: threading.Event) -> Result:
        if not isinstance(item, Mapping):
            return self._ask(checked_question(item), abandoned)
        question = question_from({name: v for name, v in item.items() if name != "user"})
        return self._ask(question, abandoned, owner_for(item.get("user")))

    def _verdict(
        self, key: Result | Experience | str, answer: object, correct: bool | None, user: str | None
    ) -> Verdict:
        settings, given = self.pipeline.settings, None
        if isinstance(key, Result):
            if (subject := key.subject) is None:
                raise ValueError("this answer depends on earlier turns, so it takes no feedback")
            given = experience_of(subject, key, self.model.name)
        elif isinstance(key, Experience):
            subject, given = Subject(key.asked, key.owner, key.task), key
        else:
            subject = self.pool.subject_for(key, user, self._task)
            subject = replace(subject, question=settings.form.typed(subject.question))
        if user is not None and subject.owner != owner_for(user):
            raise ValueError(f"this answer is not one of the user {user!r}")
        if not Asker(subject.owner, settings.share).may_store:
            raise ValueError("a caller with no name has no rows, so feedback needs a user")
        if subject.task == self.task_id:
            answer = settings.form.checked_answer(answer)
        return Verdict(subject, answer, correct, given)
