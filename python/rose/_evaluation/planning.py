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
from rose._pipeline.settings import Settings
from rose._reasoning import few_shot
from rose._reasoning.method import Method
from rose._reasoning.methods import METHODS, method_from

MAX_STREAMS = 2000

Choice = dict[str, Any]
"""A choice holds a method's name, and the settings that only this variant has."""


@dataclass(frozen=True)
class Design:
    methods: Mapping[str, Method]
    choices: Sequence[Choice]
    shared: Mapping[str, Any]
    baseline: str
    orders: int
    feedback: float | None = None
    reviews: int | None = None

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

        def settled(model: str, choice: Choice) -> tuple[str, Settings]:
            method = self.methods[choice["method"]]
            named = {**self.shared, **choice, "method": method}
            if "examples" not in method.settings():
                named.pop("examples", None)
            settings = settle(model, named, _paper_settings(dataset, method))
            if settings.voter.seed is None:
                raise ValueError("an evaluation needs a seed")
            return key_of(model, settings.values()), settings

        found: dict[str, tuple[str, Choice, Settings]] = {}
        for model, choice in itertools.product(models, self.choices):
            place, settings = settled(model, choice)
            found.setdefault(place, (model, choice, settings))
        labels = dict(zip(found, _labels([(m, s) for m, _, s in found.values()]), strict=True))
        baselines = [place for place, (*_, s) in found.items() if s.method.name == self.baseline]
        variants = []
        for place, (model, choice, settings) in found.items():
            # The baseline with the same settings, or with the same model, or else its first.
            twin, _ = settled(model, choice | {"method": self.baseline})
            alike = [twin, *[other for other in baselines if found[other][0] == model][:1]]
            against = next(
                (other for other in alike if other != place and other in found), baselines[0]
            )
            variant = Variant(
                dataset=dataset,
                label=labels[place],
                model=model,
                settings=settings.values(),
                parts=settings.identity(),
                key=key(model, settings),
                orders=self.orders if settings.method.uses_pool else 1,
                baseline=None if against == place else labels[against],
                feedback=(self.feedback or 0.0) if settings.method.uses_pool else 0.0,
            )
            variants.append((variant, settings))
        return variants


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


def _labels(variants: Sequence[tuple[str, Settings]]) -> list[str]:
    """Labels each variant with its method's name, and what tells it from that method's others."""
    labels, all_values = [], [(model, settings.values()) for model, settings in variants]
    has_several_models = len({model for model, _ in variants}) > 1
    for model, values in all_values:
        siblings = [v for m, v in all_values if (m, v["method"]) == (model, values["method"])]
        changes = [
            f"{name}={value}"
            for name, value in values.items()
            if value is not None and any(sibling.get(name) != value for sibling in siblings)
        ]
        if has_several_models:
            changes.append(f"({model})")
        labels.append(" ".join([values["method"], *changes]))
    return labels
