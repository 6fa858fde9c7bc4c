"""Puts streams of questions through the pipeline, and saves each record as it finishes."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial

from rose._background import in_order
from rose._evaluation.plan import Stream, topic_of
from rose._evaluation.records import Record, Records
from rose._models.base import Model
from rose._models.embedders import Embedder
from rose._pool.experience import Entry, Experience, experience_from_json
from rose._pool.indexed import IndexedPool
from rose._pool.location import open_store
from rose._reasoning import few_shot
from rose._reasoning.pipeline import Pipeline
from rose._reasoning.result import Result

# The streams take turns, so that a run stopped early still has pairs to compare. A turn of several
# questions lets a local model keep the prompts' common start.
_TURN = 5


@dataclass(frozen=True)
class Runner:
    model: Model
    embedder: Embedder
    examples: Sequence[Experience] | None
    records: Records
    on_answer: Callable[[Stream, Result], None]

    def run(self, streams: Sequence[Stream], jobs: int) -> None:
        """`jobs` streams are in flight. Each is serial, so no result depends on that number."""
        done = {id(stream): self.records.count_finished(stream.keys) for stream in streams}
        streams = [stream for stream in streams if done[id(stream)] < len(stream.keys)]
        with contextlib.ExitStack() as pools:
            pipelines = {id(stream): self._resumed(stream, pools) for stream in streams}

            def take_turn(start: int, stream: Stream, abandoned: threading.Event) -> None:
                for step in range(len(stream.keys))[max(start, done[id(stream)]) : start + _TURN]:
                    save = partial(self._save, stream, step)
                    pipelines[id(stream)].ask(stream.questions[step], abandoned, save)

            for start in range(0, max((len(s.keys) for s in streams), default=0), _TURN):
                list(in_order(partial(take_turn, start), streams, jobs))

    def _resumed(self, stream: Stream, pools: contextlib.ExitStack) -> Pipeline:
        pool = IndexedPool(open_store(None), self.embedder.name)
        pools.callback(pool.close)
        topic = topic_of(stream.dataset)
        examples = self.examples or (few_shot.built_in(topic) if topic else None)
        pipeline = Pipeline(self.model, self.embedder, pool, stream.settings, examples=examples)
        finished = self.records.finished(stream.keys)
        for question, record in zip(stream.questions, finished, strict=False):
            if stored := record["stored"]:
                experience = experience_from_json(stored["experience"])
                pipeline.store(
                    Entry(experience, stored["rank"], self.embedder.embed(question.line))
                )
        return pipeline

    def _save(self, stream: Stream, step: int, result: Result, entry: Entry | None) -> None:
        record: Record = asdict(result)
        record["demonstrations"] = [{"id": e.id, "answer": e.answer} for e in result.demonstrations]
        record["stored"] = entry and {"experience": asdict(entry.experience), "rank": entry.rank}
        record["run"] = {
            "dataset": stream.dataset,
            "settings": {"method": stream.settings.method, **stream.settings.changes()},
            "order": stream.order,
            "step": step,
        }
        self.records.put("records", stream.keys[step], record)
        self.on_answer(stream, result)
