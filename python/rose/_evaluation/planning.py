"""Crosses sets, models, methods and settings into variants, each with its label and baseline."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rose._evaluation.paper import ALTERED, SETS
from rose._evaluation.plan import Variant
from rose._identity import key_of
from rose._pipeline.settings import SETTINGS, Settings
from rose._reasoning import few_shot
from rose._reasoning.method import Method
from rose._reasoning.methods import METHODS, method_from
from rose._reasoning.parts.guards import NoGuard

MAX_STREAMS = 2000
GREEDY = "zero-shot"
"""Is what a user would do without rose, so every evaluation has it."""

Choice = dict[str, Any]
"""A choice holds a method's name, and the settings that only this variant has."""


@dataclass(frozen=True)
class _Run:
    """Is one choice on one model, with the settings that follow from it."""

    model: str
    choice: Choice
    settings: Settings
    values: dict[str, Any]

    @property
    def key(self) -> str:
        return key_of(self.model, self.values)


@dataclass(frozen=True)
class Design:
    methods: Mapping[str, Method]
    choices: Sequence[Choice]
    shared: Mapping[str, Any]
    baseline: str
    orders: int
    feedback: float | None = None
    reviews: int | None = None
    warm_up: int | None = None

    def variants(
        self,
        dataset: str,
        models: Sequence[str],
        settle: Callable[[str, Choice, Choice], Settings],
        key: Callable[[str, Settings], str],
    ) -> list[tuple[Variant, Settings]]:
        """Choices that differ only in what their method ignores are run once.

        `settle` gets a model, the named settings and the set's own. `key` gets a model and
        what `settle` gave.
        """

        def settled(model: str, choice: Choice) -> _Run:
            method = self.methods[choice["method"]]
            fields = {name: choice[name] for name in fields_of(method) if name in choice}
            named = {**self.shared, **choice, "method": method.with_settings(fields)}
            if "examples" not in method.settings():
                named.pop("examples", None)
            settings = settle(model, named, _paper_settings(dataset, method))
            if settings.voter.seed is None:
                raise ValueError("an evaluation needs a seed")
            return _Run(
                model, choice, settings, settings.values() | fields | {"method": method.name}
            )

        runs: dict[str, _Run] = {}
        for model, choice in itertools.product(models, self.choices):
            run = settled(model, choice)
            runs.setdefault(run.key, run)
        labels = dict(zip(runs, _labels(list(runs.values())), strict=True))

        def rival(run: _Run, method: str) -> str | None:
            """Finds that method with the same settings, or on the same model, or else its first."""
            all_its = [own for own in runs.values() if own.choice["method"] == method]
            twin = settled(run.model, run.choice | {"method": method})
            first_on_model = next(own for own in all_its if own.model == run.model)
            alike = [own.key for own in (twin, first_on_model) if own.key in runs]
            found = next((own for own in alike if own != run.key), all_its[0].key)
            return None if found == run.key else labels[found]

        variants = []
        for run in runs.values():
            uses_pool, own_key = run.settings.method.uses_pool, key(run.model, run.settings)
            grows = uses_pool and (run.settings.learn or bool(self.feedback))
            probes = self.warm_up is None and not isinstance(run.settings.method.guard, NoGuard)
            variant = Variant(
                dataset=dataset,
                label=labels[run.key],
                model=run.model,
                settings=run.values,
                parts=run.settings.identity(),
                key=own_key if self.warm_up is None else key_of(own_key, self.warm_up),
                orders=self.orders if uses_pool else 1,
                baseline=rival(run, self.baseline),
                feedback=(self.feedback or 0.0) if uses_pool else 0.0,
                greedy=None if run.choice["method"] == GREEDY else rival(run, GREEDY),
                is_serial=grows or probes,
                warm_up=self.warm_up,
            )
            variants.append((variant, run.settings))
        return variants


def fields_of(method: Method) -> list[str]:
    """Names the fields of a method's parts that are no settings of `Rose`."""
    return [name for name in method.settings() if name not in (*SETTINGS, "examples")]


def named_methods(sources: Iterable[object]) -> list[Method]:
    """Different methods of one name are numbered."""
    methods, distinct = list(map(method_from, sources)), list[Method]()
    for method in methods:
        if method not in distinct:
            distinct.append(method)
    names = numbered([method.name for method in distinct])
    return [replace(method, name=names[distinct.index(method)]) for method in methods]


def numbered(names: Sequence[str]) -> list[str]:
    counts = Counter(names)
    return [
        f"{name} {names[: place + 1].count(name)}" if counts[name] > 1 else name
        for place, name in enumerate(names)
    ]


def plainest(methods: Iterable[Method]) -> str:
    """Names the plainest method: one without a pool first, and then by the order of `METHODS`."""
    order = {name: place for place, name in enumerate(METHODS)}
    return min(methods, key=lambda m: (m.uses_pool, order.get(m.name, len(order)))).name


def swept(choices: Sequence[Choice], sweeps: Mapping[str, Sequence[object]]) -> list[Choice]:
    """Returns each choice with each combination of the swept values."""
    combinations = itertools.islice(itertools.product(*sweeps.values()), MAX_STREAMS + 1)
    changes = [dict(zip(sweeps, values, strict=True)) for values in combinations]
    return [{**choice, **change} for choice in choices for change in changes]


def _paper_settings(dataset: str, method: Method) -> Choice:
    """Gives the paper's `k` and our examples for one of its sets. A user's method keeps its own."""
    if (dataset := dataset.removesuffix(ALTERED)) not in SETS or method.name not in METHODS:
        return {}
    examples = few_shot.built_in(SETS[dataset].topic) if "examples" in method.settings() else None
    return {"k": SETS[dataset].k, "examples": examples}


def _labels(runs: Sequence[_Run]) -> list[str]:
    """Labels each variant with its method's name, and what tells it from that method's others."""
    labels, has_several_models = [], len({run.model for run in runs}) > 1
    for run in runs:
        method = run.values["method"]
        siblings = [r.values for r in runs if (r.model, r.values["method"]) == (run.model, method)]
        changes = [
            f"{name}={value}"
            for name, value in run.values.items()
            if value is not None and any(sibling.get(name) != value for sibling in siblings)
        ]
        if has_several_models:
            changes.append(f"({run.model})")
        labels.append(" ".join([method, *changes]))
    return labels
