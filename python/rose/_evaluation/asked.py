"""The design that a call describes, completed by what the last call in its folder recorded."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rose._checks import real_number, whole_number
from rose._evaluation.planning import (
    GREEDY,
    Choice,
    Design,
    fields_of,
    named_methods,
    plainest,
    swept,
)
from rose._evaluation.presets import Preset
from rose._pipeline.settings import SETTINGS, VALUE_NAMES
from rose._pool.examples import as_example, experiences_from
from rose._reasoning.method import Method
from rose._reasoning.methods import METHODS
from rose._tasks.kinds import task_from

DEFAULT_METHODS: Sequence[str] = ("zero-shot-sc", "rose", "auto")
_FOR_A_FROZEN_POOL = (GREEDY, "rose", "auto")
_FOR_FIXED_ANSWERS = (GREEDY, "auto")
_PLAIN = (int, float, str, type(None))
_SWEEPABLE = [name for name in VALUE_NAMES if name != "learn" and not SETTINGS[name].read]


@dataclass(frozen=True)
class Asked:
    methods: Sequence[str | Method]
    baseline: str | Method | None
    sweep: Mapping[str, Sequence[object]]
    preset: Preset | None
    orders: int | None
    settings: Mapping[str, Any]
    feedback: float | None = None
    reviews: int | None = None
    warm_up: int | None = None

    def design(self, earlier: Mapping[str, Any]) -> Design:
        shared = {"seed": 0, **earlier.get("shared", {}), **self.settings}
        feedback, reviews, warm_up = (
            earlier.get(name) if getattr(self, name) is None else getattr(self, name)
            for name in ("feedback", "reviews", "warm_up")
        )
        task = task_from(shared)
        if reviews is not None and (task.label_set is None or warm_up is not None):
            raise ValueError("reviews needs labels, and no warm_up")
        if warm_up is not None and not task.is_worked:
            raise ValueError("warm_up is for reasoning: a label or an object has no vote to spare")
        defaults = DEFAULT_METHODS if warm_up is None else _FOR_A_FROZEN_POOL
        defaults = _FOR_FIXED_ANSWERS if task.has_fixed_answers else defaults
        methods, choices, baseline = self._methods(earlier, defaults, feedback is not None)
        self._check_sweep(methods.values())
        orders = self.orders
        if orders is None:
            orders = self.preset.orders if self.preset else earlier.get("orders", 1)
        return Design(
            methods=methods,
            choices=swept(choices, self.sweep),
            shared=shared,
            baseline=baseline,
            orders=whole_number("orders", orders),
            feedback=None
            if feedback is None
            else real_number("feedback", feedback, least=0, most=1),
            reviews=None if reviews is None else whole_number("reviews", reviews),
            warm_up=None if warm_up is None else whole_number("warm_up", warm_up, least=0),
        )

    def _methods(
        self, earlier: Mapping[str, Any], defaults: Sequence[str], has_feedback: bool
    ) -> tuple[dict[str, Method], list[Choice], str]:
        """Gives the methods by name, the choices among them, and the baseline's name."""
        preset, baseline = self.preset, self.baseline
        given = named_methods([*self.methods, *filter(None, [baseline])])
        baseline = given.pop() if baseline else None
        choices = [*(preset.variants if preset else ()), *({"method": m.name} for m in given)]
        usual = preset.variants[0]["method"] if preset else None
        if not choices and earlier:
            named = {*self.settings, *self.sweep}
            choices = [{k: v for k, v in c.items() if k not in named} for c in earlier["choices"]]
            usual = earlier["baseline"]
        choices = choices or [{"method": name} for name in defaults]
        known = {**METHODS, **{m.name: m for m in [*given, *filter(None, [baseline])]}}
        if missing := [choice["method"] for choice in choices if choice["method"] not in known]:
            raise ValueError(
                f"this evaluation was begun with your {missing[0]!r}: name the methods"
            )
        methods = {choice["method"]: known[choice["method"]] for choice in choices}
        if has_feedback and all(method.uses_pool for method in methods.values()):
            methods[GREEDY] = known[GREEDY]  # the baseline must be the model alone
        name = baseline.name if baseline else usual or plainest(methods.values())
        for always in (name, GREEDY):
            methods[always] = known[always]
            if all(choice["method"] != always for choice in choices):
                choices.append({"method": always})
        return methods, choices, name

    def _check_sweep(self, methods: Iterable[Method]) -> None:
        sweepable = [*_SWEEPABLE, *dict.fromkeys(name for m in methods for name in fields_of(m))]
        for name, values in self.sweep.items():
            if name not in sweepable:
                raise ValueError(f"a sweep takes one of {', '.join(sweepable)}, not {name!r}")
            if isinstance(values, str) or not (isinstance(values, Sequence) and values):
                raise ValueError(f"the sweep of {name} must be a list of values, not {values!r}")
            if name not in _SWEEPABLE and not all(isinstance(v, _PLAIN) for v in values):
                raise ValueError(f"the sweep of {name} takes numbers, texts or None: {values!r}")


def details_of(design: Design) -> dict[str, Any]:
    """Gives what the next call in this folder needs of the design, as JSON can hold it."""
    shared = {
        name: None if value is None else SETTINGS[name].check(name, value)
        for name, value in design.shared.items()
        if name in VALUE_NAMES
    }
    if examples := design.shared.get("examples"):
        shared["examples"] = list(map(as_example, experiences_from(examples, task_from(shared))))
    own = {"choices": design.choices, "baseline": design.baseline, "orders": design.orders}
    own |= {"feedback": design.feedback, "reviews": design.reviews, "warm_up": design.warm_up}
    return own | {"shared": shared}
