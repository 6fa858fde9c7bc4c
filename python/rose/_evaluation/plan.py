"""What an evaluation runs: each set with each variant of a method, in each order."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from typing import Any

from rose._evaluation.datasets import Dataset
from rose._evaluation.paper import SETS
from rose._evaluation.records import key_of
from rose._question import Question, checked_question
from rose._reasoning.methods import METHODS
from rose._reasoning.settings import Settings
from rose._seeds import shuffled

MAX_STREAMS = 2000


@dataclass(frozen=True)
class Stream:
    """One pass over a set, from an empty pool. It has no gold answers, and is all that is run."""

    dataset: str
    settings: Settings
    order: int
    places: list[int]
    """Where each question stands in its set."""
    questions: list[Question]
    keys: list[str]
    """Each record's key covers all that came before it, so a changed run reuses no wrong one."""


@dataclass(frozen=True)
class Plan:
    model: dict[str, Any]
    """The model's name, and whatever else decides what it writes."""
    embedder: str
    examples: list[dict[str, Any]] | None
    datasets: list[Dataset]
    variants: list[dict[str, Any]]
    """Arguments of `Settings`."""
    orders: int
    baseline: str

    def __post_init__(self) -> None:
        names = [dataset.name for dataset in self.datasets]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two sets are called {repeated[0]}: rename one")
        if len(names) * len(self.variants) * self.orders > MAX_STREAMS:
            raise ValueError(f"sets, methods, settings and orders make over {MAX_STREAMS:,} runs")
        if self.baseline not in [Settings(**variant).method for variant in self.variants]:
            raise ValueError(f"the baseline {self.baseline} is not among the methods")

    def settings_for(self, dataset: Dataset) -> list[Settings]:
        """Variants that differ only in what their method ignores are run once."""
        defaults: dict[str, Any] = {"k": SETS[dataset.name].k} if dataset.name in SETS else {}
        return list(dict.fromkeys(Settings(**defaults | v).effective() for v in self.variants))

    def streams(self, dataset: Dataset) -> list[Stream]:
        return [
            self._stream(dataset, settings, order)
            for settings in self.settings_for(dataset)
            # Without a pool, the order makes no difference.
            for order in range(1, 1 + (self.orders if METHODS[settings.method].uses_pool else 1))
        ]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Plan:
        datasets = [
            Dataset(
                saved["name"], [checked_question(**q) for q in saved["questions"]], saved["golds"]
            )
            for saved in fields["datasets"]
        ]
        return replace(cls(**{**fields, "datasets": []}), datasets=datasets)

    def _stream(self, dataset: Dataset, settings: Settings, order: int) -> Stream:
        places = list(range(len(dataset.questions)))
        if order > 1:
            places = shuffled(places, settings.seed, "order", order)
        questions, method = [dataset.questions[p] for p in places], METHODS[settings.method]
        start = key_of(
            self.model,
            settings.changes(),
            self.embedder if method.uses_pool else None,
            (self.examples or topic_of(dataset.name)) if method.selector == "fixed" else None,
        )
        keys = itertools.accumulate(map(astuple, questions), key_of, initial=start)
        return Stream(dataset.name, settings, order, places, questions, list(keys)[1:])


def topic_of(dataset: str) -> str | None:
    return SETS[dataset].topic if dataset in SETS else None


def swept(
    variants: Sequence[Mapping[str, Any]], sweeps: Mapping[str, Sequence[object]]
) -> list[dict[str, Any]]:
    """Each variant with each combination of the swept values."""
    combinations = itertools.islice(itertools.product(*sweeps.values()), MAX_STREAMS + 1)
    changes = [dict(zip(sweeps, values, strict=True)) for values in combinations]
    return [{**variant, **change} for variant in variants for change in changes]


def labels(all_settings: Sequence[Settings]) -> dict[Settings, str]:
    """A method's name, and the settings that tell its variants apart."""
    named = {}
    for settings in all_settings:
        siblings = [asdict(other) for other in all_settings if other.method == settings.method]
        changes = [
            f"{name}={value}"
            for name, value in asdict(settings).items()
            if value is not None and any(sibling[name] != value for sibling in siblings)
            if name != "lam" or settings.threshold is None
        ]
        named[settings] = " ".join([settings.method, *changes])
    return named


def as_baseline(settings: Settings, baseline: str) -> Settings:
    return replace(settings, method=baseline).effective()
