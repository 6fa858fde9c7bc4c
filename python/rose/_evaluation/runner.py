"""Settles a plan for some models and a starting pool, and puts its streams through the pipeline."""

from __future__ import annotations

import contextlib
import itertools
import json
import threading
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from rose._background import in_order
from rose._errors import QuestionError
from rose._evaluation import classifiers
from rose._evaluation.asked import to_record
from rose._evaluation.datasets import Dataset
from rose._evaluation.origins import Origins
from rose._evaluation.plan import NO_MODEL, Plan, Stream, Variant
from rose._evaluation.planning import MAX_STREAMS, Choice, Design
from rose._evaluation.sharing import SharedEmbedder, SharedModel
from rose._files.inputs import Row
from rose._identity import key_of
from rose._models.base import Model
from rose._models.embedders import CheckedEmbedder, prefix_for
from rose._models.sampling import SAMPLING_NAMES
from rose._models.sources import identity_of_model
from rose._pool.experience import Entry, Subject
from rose._pool.feedback import Verdict
from rose._pool.owners import OPERATOR, UNKNOWN
from rose._pool.pool import Pool
from rose._pool.tasks import identified
from rose._reasoning.forms.labelled import LabelForm
from rose._reasoning.pipeline import Pipeline
from rose._reasoning.result import unsampled
from rose._reasoning.settings import Settings
from rose._runs.failures import Failures
from rose._runs.journal import Journal
from rose._runs.output import output_line
from rose._runs.progress import Progress
from rose._runs.resuming import inherited

# The streams take turns, so that a run stopped early still has pairs to compare. A turn of several
# questions lets a local model keep the prompts' common start.
_TURN = 5


class Runner:
    """Making one checks every setting, and neither samples nor writes."""

    def __init__(
        self,
        design: Design,
        datasets: list[Dataset],
        models: Mapping[str, Model],
        embedder: CheckedEmbedder,
        pool: Pool | None,
        earlier: Mapping[str, Any],
        same_model: bool,
    ) -> None:
        if len(datasets) * len(models) * len(design.choices) * design.orders > MAX_STREAMS:
            raise ValueError(f"sets, methods, settings and orders make over {MAX_STREAMS:,} runs")
        self._models, self._embedder, self._earlier = models, embedder, earlier
        origins = Origins(earlier.get("origins", {}), same_model)
        self._identities = {
            label: origins.marked(identity_of_model(model), model.origin)
            for label, model in models.items()
        }
        self._embedding = origins.marked(
            {"name": embedder.name, "code": embedder.code}, embedder.origin
        )
        self._start = list(pool.entries()) if pool else []
        self._start_tasks = pool.tasks() if pool else ()
        self._start_key = key_of([(asdict(entry.experience), entry.rank) for entry in self._start])
        variants = [
            pair
            for dataset in datasets
            for pair in design.variants(dataset.name, list(models), self._settle, self._key)
        ]
        self.settings = {variant.key: settings for variant, settings in variants}
        unnamed = [
            (model, self._settle(model, {"method": method}, {}))
            for model, method in itertools.product(models, design.methods.values())
        ]
        self._first = variants[0][1]
        has_classifiers = design.feedback is not None and isinstance(self._first.form, LabelForm)
        without_a_model = [
            self._classifier(name, dataset.name, design, [variant for variant, _ in variants])
            for dataset in datasets
            for name in (classifiers.CLASSIFIERS if has_classifiers else ())
        ]
        self.plan = Plan(
            models=self._identities,
            embedder=embedder.name,
            pool=None if pool is None else pool.address or "in memory",
            datasets=datasets,
            variants=[variant for variant, _ in variants] + without_a_model,
            asked=to_record(design, unnamed, earlier) | {"origins": origins.marks},
        )

    def run(self, journal: Journal, jobs: int, shows_progress: bool) -> None:
        """`jobs` streams are in flight. Each is serial, so no result depends on that number."""
        every_stream = list(map(self.plan.streams, self.plan.datasets))
        by_set = [[s for s in own if s.variant.key in self.settings] for own in every_stream]
        answered, failures = set(journal.keys()), Failures()
        streams = list(itertools.chain(*by_set))
        total, done = sum(len(s.keys) for s in streams), sum(s.done(answered) for s in streams)
        journal.put("notes", "plan", asdict(self.plan))
        models = {
            m: SharedModel(self._models[m], self._identities[m], journal) for m in self._models
        }

        embedder = SharedEmbedder(self._embedder, self._embedding, journal)
        prefix = prefix_for(embedder.name)
        start_with = [  # its pool may have had no prefix, or embedded only a question's start
            replace(entry, embedding=embedder.vector(prefix + entry.experience.line))
            if prefix or self._embedder.is_long(entry.experience.line)
            else entry
            for entry in self._start * (done < total)
        ]

        def begin(stream: Stream, pools: contextlib.ExitStack) -> tuple[Stream, Pipeline, int]:
            settings, done = self.settings[stream.variant.key], stream.done(answered)
            pool = pools.enter_context(Pool(None, embedder=embedder))
            pool.add(start_with if settings.method.uses_pool else [], self._start_tasks)
            pipeline = Pipeline(models[stream.variant.model], pool, settings, recalls=False)
            steps = {key: step for step, key in enumerate(stream.keys[:done])}
            journal.restore(steps, pipeline, lambda key: _reveal(stream, steps[key], pipeline))
            return stream, pipeline, done

        def take_turn(
            start: int, begun: tuple[Stream, Pipeline, int], gone: threading.Event
        ) -> None:
            stream, pipeline, done = begun
            for step in range(len(stream.keys))[max(start, done) : start + _TURN]:
                row = Row("", stream.questions[step], None, {})
                try:
                    line = journal.answer(stream.keys[step], row, pipeline, True, gone)
                    failures.succeeded()
                except QuestionError as error:
                    line = failures.line_for(row, error, evidence=True)
                    journal.add_lines({stream.keys[step]: line})
                _reveal(stream, step, pipeline)
                progress.advance(json.loads(line), f"{stream.variant.label}: ")

        with contextlib.closing(Progress(total, done, shows_progress)) as progress:
            for streams in by_set:
                with contextlib.ExitStack() as pools:
                    begun = [begin(s, pools) for s in streams if s.done(answered) < len(s.keys)]
                    for start in range(0, len(streams[0].keys), _TURN):
                        list(in_order(partial(take_turn, start), begun, jobs))
            for stream in itertools.chain(*every_stream):
                if stream.variant.key not in self.settings and not answered >= set(stream.keys):
                    progress.say(f"Fitting {stream.variant.label} along the stream.")
                    journal.add_lines(self._classified(stream, embedder, start_with))

    def _classifier(
        self, name: str, dataset: str, design: Design, others: list[Variant]
    ) -> Variant:
        own = [other for other in others if other.dataset == dataset]
        settings = {"method": name, "seed": self._first.seed}
        key = key_of(
            name, classifiers.VERSION, self._embedding, self._start_key, self._first.labels
        )
        baseline = next(v.label for v in own if v.settings["method"] == design.baseline)
        told = design.feedback or 0.0
        return Variant(dataset, name, NO_MODEL, settings, None, key, design.orders, baseline, told)

    def _classified(
        self, stream: Stream, embedder: CheckedEmbedder, start: list[Entry]
    ) -> dict[str, str]:
        task = identified(self._first.own_task, self._start_tasks).id

        def label_of(entry: Entry) -> str | None:
            row = entry.experience
            is_shown = row.verified and row.task == task and row.owner in (OPERATOR, UNKNOWN)
            return self._first.form.known_answer(row.asked, row) if is_shown else None

        taught = [(e.embedding, label) for e in start if (label := label_of(e))]
        vectors = (embedder.vector(prefix_for(embedder.name) + q.line) for q in stream.questions)
        told = list(zip(vectors, stream.revealed, strict=True))
        guesses, lines = classifiers.guesses(stream.variant.label, taught, told), {}
        for key, question, guess in zip(stream.keys, stream.questions, guesses, strict=True):
            answer, chance = guess or (None, 0.0)
            result = replace(unsampled(question, answer, "label"), confidence=round(chance, 2))
            lines[key] = output_line(Row("", question, None, {}), result, evidence=True)
        return lines

    def _settle(self, model: str, named: Choice, of_the_set: Choice) -> Settings:
        by_method = self._earlier.get("defaults", {}).get(model, {})
        # A method that joins later samples as the others did.
        any_other: Choice = next(iter(by_method.values()), {})
        sampling = {name: any_other[name] for name in SAMPLING_NAMES if name in any_other}
        recorded = by_method.get(named["method"].name, sampling) | {"method": named["method"].name}
        return Settings.for_model(
            self._models[model], named, inherited(recorded, named) | of_the_set
        )

    def _key(self, _: str, model: str, settings: Settings) -> str:
        memory = [self._embedding, self._start_key]
        return key_of(
            self._identities[model],
            settings.values(),
            settings.identity(),
            memory if settings.method.uses_pool else None,
        )


def _reveal(stream: Stream, step: int, pipeline: Pipeline) -> None:
    if (gold := stream.revealed[step]) is not None:
        task = pipeline.pool.identified(pipeline.settings.own_task)
        subject = Subject(pipeline.settings.form.typed(stream.questions[step]), task=task.id)
        pipeline.pool.judge([Verdict(subject, gold)], task)
