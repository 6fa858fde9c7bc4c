"""Measures whether the memory helps reasoning, on questions that nothing was tuned on.

Unrecorded, it takes about twenty hours on two cores. Ctrl-C is safe, and a rerun goes on.
"""

from __future__ import annotations

import contextlib
import json
import lzma
import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

import rose
from benches.comparison import table_of_rows
from benches.page import publish
from benches.recorded import HELD_OUT, RECORDS, SMOLLM2
from rose._evaluation import wording
from rose._evaluation.graded import GradedVariant, compared, graded_variants
from rose._evaluation.plan import JOURNAL_NAME, Plan
from rose._evaluation.planning import GREEDY
from rose._files.atomic import replacing
from rose._journal.journal import Journal
from rose._models.local.model import DEFAULT_MODEL
from rose._pool.memory import Memory
from rose._statistics import paired
from rose.parts import Candidates, NearAndSure, Question

Result = dict[str, Any]

_EMBEDDER = "sentence-transformers/all-mpnet-base-v2"


@dataclass(frozen=True)
class Experiment:
    name: str
    model: str
    sets: Mapping[str, str]
    """Maps each label to one of the paper's sets, or to a file under the data's folder."""
    options: Mapping[str, Any]

    @property
    def folder(self) -> Path:
        return RECORDS / self.name

    def evaluate(self, data: Path, model: rose.Model | None = None, **changes: Any) -> list[Result]:
        files = {label: data / s if "/" in s else s for label, s in self.sets.items()}
        options = {"shuffle": True, "data_dir": data, "embedder": _EMBEDDER, **self.options}
        with self._recorded():
            return rose.evaluate(
                files, model=model or self.model, output=self.folder, **options | changes
            )

    def graded(self) -> list[dict[str, GradedVariant]]:
        with contextlib.closing(Journal(self.folder / JOURNAL_NAME)) as journal:
            plan = Plan.last_in(journal)
            return [graded_variants(plan, dataset, journal) for dataset in plan.datasets]

    @contextlib.contextmanager
    def _recorded(self) -> Iterator[None]:
        """The archive has the model's replies, without prompts. All else follows from them."""
        archive = self.folder.with_suffix(".json.xz")
        saved = json.loads(lzma.decompress(archive.read_bytes())) if archive.exists() else {}
        self.folder.mkdir(exist_ok=True)
        with contextlib.closing(Journal(self.folder / JOURNAL_NAME)) as journal:
            for key in saved.keys() - _replies_in(self.folder).keys():
                journal.put("cache", key, saved[key])
        try:
            yield
        finally:
            replies = {key: own | {"prompt": ""} for key, own in _replies_in(self.folder).items()}
            with replacing(archive) as stream:
                stream.write(lzma.compress(json.dumps(replies, sort_keys=True).encode()))


EASY_STREAM = Experiment(
    "easy_stream", DEFAULT_MODEL, {"singleop": "singleop"}, {"methods": ["auto"], "limit": 200}
)

# `held_out` grew the pools on each set's first 60 questions, which are passed over.
PAPERS_METHOD = Experiment(
    "papers_method",
    SMOLLM2,
    {"svamp": "svamp", "csqa": "csqa"},
    {"learn": False, "warm_up": 60, "limit": 60 + 175},
)
# A pilot found the model right on 8, 9 and 8 of each set's first 12, which the warm-up includes.
ON_THE_DEFAULT_MODEL = Experiment(
    "default_model",
    DEFAULT_MODEL,
    {
        "date": "date",
        "object counting": "sets/bbh/object_counting.json",
        "shuffled objects": "sets/bbh/tracking_shuffled_objects_three_objects.json",
    },
    {"methods": ["auto"], "paths": 10, "warm_up": 40, "limit": 40 + 134},
)


def run(data: Path) -> None:
    with contextlib.suppress(KeyboardInterrupt):
        EASY_STREAM.evaluate(data, jobs=2)
        _publish_easy_stream()
        ON_THE_DEFAULT_MODEL.evaluate(data, jobs=4)
        methods, papers = [_with_fixed_examples(), "auto"], {}
        ours = ON_THE_DEFAULT_MODEL.evaluate(data, methods=methods, baseline=GREEDY, jobs=4)
        for method in ("rose", "auto"):
            options = {"methods": [method], "pool": recorded_pool(method), "jobs": 4}
            papers |= {
                (r["label"], r["dataset"]): r for r in PAPERS_METHOD.evaluate(data, **options)
            }
        tables = [
            table_of_rows(rows)
            for results in (list(papers.values()), ours)
            for rows in (wording.headline(results), wording.filled(list(map(_cost_row, results))))
        ]
        publish("evaluation.md", "reasoning", *tables, _over_both_models())


@dataclass(frozen=True)
class OldestTwo(NearAndSure):
    """Grows `auto`'s own pool, and then shows every scored question the same two rows of it."""

    scored: frozenset[str] = frozenset()

    def select(self, question: Question, pool: Candidates, rng: Random) -> list[rose.Experience]:
        if question.id in self.scored:
            return pool.take(range(len(pool))[:2])
        return super().select(question, pool, rng)


def _with_fixed_examples() -> rose.Method:
    answers = (a for own in ON_THE_DEFAULT_MODEL.graded() for a in own["auto"].answers())
    selector = OldestTwo(scored=frozenset(answer.record["experience_id"] for answer in answers))
    return replace(rose.METHODS["auto"], selector=selector, name="fixed examples")


def recorded_pool(method: str) -> Path:
    """Holds both sets' rows, which their types of answer keep apart."""
    file = RECORDS / f"held_out.{method}.rose"
    with HELD_OUT.opened() as (plan, journal), contextlib.closing(Memory(file, _EMBEDDER)) as pool:
        streams = (stream for dataset in plan.datasets for stream in plan.streams(dataset))
        keys = [key for own in streams if own.variant.label == method for key in own.keys]
        updates = journal.updates(keys if pool.store.is_empty() else [], pool.embedding.vectors)
        pool.add([update.entry for update in updates if update.entry])
    return file


def _cost_row(result: Result) -> wording.Row:
    cells = wording.summary_row(result) | {"warm-up": wording.detail_row(result)["warm-up"]}
    shown = ("set", "method", "prompt tokens", "completion tokens", "warm-up")
    return {name: cells[name] for name in shown}


def _over_both_models() -> str:
    pairs = [
        (variants["auto"], variants[GREEDY])
        for experiment in (PAPERS_METHOD, ON_THE_DEFAULT_MODEL)
        for variants in experiment.graded()
    ]
    versus = compared(pairs)
    return f"Over both models' {versus['questions']} questions, `auto`: {wording.verdict(versus)}."


def _publish_easy_stream() -> None:
    (variants,), rows = EASY_STREAM.graded(), []
    for start, end in ((0, 100), (100, 200)):
        ours, greedy = (variants[name].answers()[start:end] for name in ("auto", GREEDY))
        versus = paired([a.is_right - b.is_right for a, b in zip(ours, greedy, strict=True)])
        written = [
            sum(a.record["usage"]["completion_tokens"] for a in own) for own in (ours, greedy)
        ]
        rows.append(
            {
                "questions": f"{start + 1} to {end}",
                "one greedy path": wording.percent(fmean(answer.is_right for answer in greedy)),
                "`auto` against it": wording.difference(versus),
                "tokens written": f"{written[0] / written[1]:.1f}×",
                "answers of one path": wording.percent(fmean(a.paths == 1 for a in ours)),
            }
        )
    publish("evaluation.md", "easy_stream", table_of_rows(rows))


def _replies_in(folder: Path) -> dict[str, Any]:
    with contextlib.closing(sqlite3.connect(folder / JOURNAL_NAME, timeout=60)) as connection:
        rows = connection.execute("SELECT key, value FROM cache WHERE value LIKE '{%'")
        return {key: json.loads(value) for key, value in rows}
