"""Puts streams through the pipeline: in order where the pool grows, and otherwise at once."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from rose._background import in_order
from rose._deciding.result import unsampled
from rose._evaluation import classifiers
from rose._evaluation.datasets import Dataset
from rose._evaluation.plan import NO_MODEL, Stream, first_gold
from rose._evaluation.planning import Planner
from rose._evaluation.sharing import SharedEmbedder, SharedModel
from rose._files.inputs import Row
from rose._journal.journal import Journal
from rose._journal.results import RowResult
from rose._pipeline.pipeline import Pipeline
from rose._pipeline.settings import Settings
from rose._pool.changes import Verdict
from rose._pool.experience import RowKey
from rose._pool.memory import Memory
from rose._pool.owners import is_caller
from rose._prices import Prices
from rose._reasoning.parts.reasoners import Greedy
from rose._runs import loop
from rose._runs.budget import Budget
from rose._runs.estimate import cost_of, priced
from rose._runs.progress import Progress
from rose._statistics import smallest_shown

# The streams take turns, so that a run stopped early still has pairs to compare. A turn of several
# questions lets a local model keep the prompts' common start.
_TURN = 5

Work = Callable[[threading.Event], None]


class Runner:
    """Answers the questions of a plan that the journal lacks."""

    def __init__(
        self, planner: Planner, journal: Journal, budget: Budget, progress: Progress
    ) -> None:
        self._planner, self._plan = planner, planner.plan
        self._journal, self._budget, self._progress = journal, budget, progress
        self._answered = journal.keys()
        self._embedder = SharedEmbedder(planner.embedder, planner.embedder_identity, journal)
        self._models = {
            label: SharedModel(model, self._plan.setup.models[label], journal)
            for label, model in planner.models.items()
        }
        # Their pool may have had no prefix, or may have embedded only a question's start.
        prefix = self._embedder.prefix
        self._starting_rows = [
            replace(entry, embedding=self._embedder.vector(prefix + entry.experience.line))
            if prefix or planner.embedder.is_long(entry.experience.line)
            else entry
            for entry in planner.starting_rows
        ]

    def run(self, jobs: int) -> bool:
        """Keeps `jobs` questions in flight, and says whether the budget sufficed."""
        self._plan.save(self._journal)
        by_set = [self._plan.model_streams(dataset) for dataset in self._plan.datasets]
        planned = [key for stream in itertools.chain(*by_set) for key in stream.keys]
        for result in filter(None, map(self._journal.result, self._answered.intersection(planned))):
            self._budget.charge(result.usage)
        self._progress.begin(len(planned), sum(key in self._answered for key in planned))
        for streams in by_set:
            with contextlib.ExitStack() as pools:
                unfinished = [s for s in streams if not self._answered.issuperset(s.keys)]
                turns = [self._turns(s, pools.enter_context(self._pipeline(s))) for s in unfinished]
                rounds = itertools.zip_longest(*turns, fillvalue=[])
                works = (work for one_of_each in rounds for turn in one_of_each for work in turn)
                list(in_order(lambda work, abandoned: work(abandoned), works, jobs))
        self._answered.update(self._journal.keys())
        if not self._answered.issuperset(planned):
            return False
        for dataset in self._plan.datasets:
            for stream in self._plan.streams(dataset):
                if not self._answered.issuperset(stream.keys):
                    self._classify(stream)
                elif stream.order == 1 and stream.variant.model != NO_MODEL:
                    self._compare_orders_of_review(stream, dataset)
        return True

    def _pool(self, is_empty: bool = False) -> contextlib.closing[Memory]:
        memory = Memory(None, self._embedder)
        memory.add([] if is_empty else self._starting_rows, self._planner.starting_tasks)
        return contextlib.closing(memory)

    @contextlib.contextmanager
    def _pipeline(self, stream: Stream) -> Iterator[Pipeline]:
        """Has a pool of its own, which is as the stream's recorded answers left it."""
        settings, model = self._planner.settings[stream.variant.key], stream.variant.model
        with self._pool(is_empty=not settings.method.uses_pool) as memory:
            pipeline = Pipeline(self._models[model], memory, settings, recalls=False)
            for step in range(min(stream.done(self._answered), stream.serial)):
                updates = self._journal.updates([stream.keys[step]], memory.embedding.vectors)
                pipeline.store(updates, memory.open_task(settings.task, settings.learn))
                _reveal(stream, step, pipeline)
            yield pipeline

    def _turns(self, stream: Stream, pipeline: Pipeline) -> Iterator[list[Work]]:
        """Yields the work of each turn. All of it may run at once, with later turns' too."""
        serial, keys, warm_up = stream.serial, stream.keys, stream.variant.warm_up
        later = (
            pipeline if warm_up is None else replace(pipeline, settings=_frozen(pipeline.settings))
        )
        lock, grown = threading.Lock(), min(stream.done(self._answered), serial)

        def answer(step: int, pipeline: Pipeline, abandoned: threading.Event) -> bool:
            if not self._budget.admit():
                return False
            row = Row("", stream.questions[step], None, {})
            ask = partial(pipeline.ask, abandoned=abandoned)
            result = loop.answered(keys[step], row, ask, self._journal, self._budget)
            self._progress.advance(result, label=f"{stream.variant.label}: ")
            return True

        def grow(end: int, abandoned: threading.Event) -> None:
            nonlocal grown
            with lock:
                while grown < end and answer(grown, pipeline, abandoned):
                    _reveal(stream, grown, pipeline)
                    grown += 1

        def answer_apart(step: int, abandoned: threading.Event) -> None:
            grow(serial, abandoned)
            if grown == serial:
                answer(step, later, abandoned)

        # Without a pool there is no warm-up, and so nothing to do while the others have theirs.
        for first in range(0, max(serial, warm_up or 0), _TURN):
            yield [partial(grow, min(first + _TURN, serial))]
        for first in range(serial, len(keys), _TURN):
            steps = range(len(keys))[first : first + _TURN]
            yield [partial(answer_apart, s) for s in steps if keys[s] not in self._answered]

    def _classify(self, stream: Stream) -> None:
        self._progress.say(f"Fitting {stream.variant.label} along the stream.")
        task, taught, results = self._planner.task, [], {}
        with self._pool() as memory:
            task_id = memory.open_task(task, may_write=True).id
            for entry in memory.store.entries():
                row = entry.experience
                label = task.recall(row.answer, row.answer_type, row.asked)
                if label and row.verified and row.task == task_id and not is_caller(row.owner):
                    taught.append((entry.embedding, label))
            vectors = memory.embedding.vectors([question.line for question in stream.questions])
        told = list(zip(vectors, stream.revealed, strict=True))
        guesses = classifiers.guesses(stream.variant.label, taught, told)
        for key, question, guess in zip(stream.keys, stream.questions, guesses, strict=True):
            answer, chance = guess or (None, 0.0)
            result = unsampled(question, answer, question.answer_type or "text")
            results[key] = RowResult.of(replace(result, confidence=round(chance, 2)))
        self._journal.add_all(results)

    def _compare_orders_of_review(self, stream: Stream, dataset: Dataset) -> None:
        """Notes the labels that each order ends with, when the gold answers are the reviewer."""
        count = self._plan.setup.details["reviews"]
        labeller = self._planner.settings[stream.variant.key].sheet_labeller
        if not (count and labeller) or self._journal.get("notes", stream.key_of_reviews(count)):
            return
        # SciPy takes a while to import, which a dry run should not pay.
        from rose._evaluation.review_orders import ORDERS, labels_after
        from rose._reviewing.current import LabelReader

        ids, labels = (question.id for question in dataset.questions), {}
        golds = dict(zip(ids, map(first_gold, dataset.golds), strict=True))
        for order in ORDERS:
            with self._pipeline(stream) as pipeline:
                reader = LabelReader(pipeline.memory, labeller.task)
                labels[order] = labels_after(reader, golds, order, count, labeller.seed)
        self._journal.put("notes", stream.key_of_reviews(count), labels)


def estimate(planner: Planner, answered: set[str], prices: Prices | None) -> list[dict[str, Any]]:
    """Estimates the cost of what is not yet recorded, with no model."""
    costs, scored = defaultdict[tuple[str, str], Counter[str]](Counter), {}
    for stream in itertools.chain(*map(planner.plan.model_streams, planner.plan.datasets)):
        variant, done = stream.variant, stream.done(answered)
        settings, cost = planner.settings[variant.key], costs[variant.dataset, variant.label]
        end = len(stream.keys) if variant.warm_up is None else stream.unscored
        cost.update(cost_of(settings, stream.questions[done:end], done))
        if later := stream.questions[max(done, end) :]:
            cost.update(cost_of(_frozen(settings), later, end + len(planner.starting_rows)))
        scored[variant.dataset] = len(stream.keys) - stream.unscored
    return [
        {"dataset": dataset, "label": label}
        | priced(cost, prices)
        | {"scored": scored[dataset], "smallest_difference": smallest_shown(scored[dataset])}
        for (dataset, label), cost in costs.items()
    ]


def _reveal(stream: Stream, step: int, pipeline: Pipeline) -> None:
    if (gold := stream.revealed[step]) is not None:
        task, memory = pipeline.settings.task, pipeline.memory
        record = memory.open_task(task, may_write=True)
        key = RowKey(task.typed(stream.questions[step]), task=record.id)
        memory.review([Verdict(key, gold)], task, [record])


def _frozen(settings: Settings) -> Settings:
    """Keeps the examples and the wording, but takes one greedy path and stores nothing."""
    method, voter = replace(settings.method, reasoner=Greedy()), settings.voter
    sampling, required = replace(voter.sampling, temperature=0.0), voter.required - {"temperature"}
    voter = replace(voter, method=method, sampling=sampling, required=required, min_confidence=None)
    return replace(settings, voter=voter, decider=voter, learn=False)
