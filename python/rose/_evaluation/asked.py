"""The design that a call describes, completed by what the last call in its folder recorded."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rose._checks import real_number, whole_number
from rose._evaluation.planning import Design, named_methods, plainest, swept
from rose._evaluation.presets import Preset
from rose._pipeline.settings import SETTINGS, VALUE_NAMES
from rose._pool.examples import as_example, experiences_from
from rose._reasoning.method import Method
from rose._reasoning.methods import METHODS
from rose._tasks.kinds import task_from

DEFAULT_METHODS = ("zero-shot-sc", "rose", "auto")
_FOR_FIXED_ANSWERS = ("zero-shot", "auto")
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

    def __post_init__(self) -> None:
        for name, values in self.sweep.items():
            if name not in _SWEEPABLE:
                raise ValueError(f"a sweep takes one of {', '.join(_SWEEPABLE)}, not {name!r}")
            if isinstance(values, str) or not (isinstance(values, Sequence) and values):
                raise ValueError(f"the sweep of {name} must be a list of values, not {values!r}")

    def design(self, earlier: Mapping[str, Any]) -> Design:
        preset, baseline = self.preset, self.baseline
        given = named_methods([*self.methods, *filter(None, [baseline])])
        baseline = given.pop() if baseline else None
        choices = [*(preset.variants if preset else ()), *({"method": m.name} for m in given)]
        usual = preset.variants[0]["method"] if preset else None
        if not choices and earlier:
            named = {*self.settings, *self.sweep}
            choices = [{k: v for k, v in c.items() if k not in named} for c in earlier["choices"]]
            usual = earlier["baseline"]
        shared = {"seed": 0, **earlier.get("shared", {}), **self.settings}
        feedback = earlier.get("feedback") if self.feedback is None else self.feedback
        defaults = _FOR_FIXED_ANSWERS if task_from(shared).has_fixed_answers else DEFAULT_METHODS
        choices = choices or [{"method": name} for name in defaults]
        known = {**METHODS, **{m.name: m for m in [*given, *filter(None, [baseline])]}}
        if missing := [choice["method"] for choice in choices if choice["method"] not in known]:
            raise ValueError(
                f"this evaluation was begun with your {missing[0]!r}: name the methods"
            )
        if feedback is not None and all(known[c["method"]].uses_pool for c in choices):
            choices += [{"method": defaults[0]}]  # the model alone
        name = baseline.name if baseline else usual or plainest(known[c["method"]] for c in choices)
        if all(choice["method"] != name for choice in choices):
            choices.append({"method": name})
        if feedback is not None:
            feedback = real_number("feedback", feedback, least=0, most=1)
        reviews = earlier.get("reviews") if self.reviews is None else self.reviews
        if reviews is not None and task_from(shared).label_set is None:
            raise ValueError("reviews needs labels")
        orders = self.orders
        if orders is None:
            orders = preset.orders if preset else earlier.get("orders", 1)
        return Design(
            methods={choice["method"]: known[choice["method"]] for choice in choices},
            choices=swept(choices, self.sweep),
            shared=shared,
            baseline=name,
            orders=whole_number("orders", orders),
            feedback=feedback,
            reviews=None if reviews is None else whole_number("reviews", reviews),
        )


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
    return own | {"shared": shared, "feedback": design.feedback, "reviews": design.reviews}
