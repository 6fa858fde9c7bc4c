"""Reads one field of a task's objects as a label, so that the labeller's memory serves it."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from rose._answers.label import checked_labels
from rose._labelling.known import Author, Known, Said, Value
from rose._labelling.maths.neighbours import Numbers
from rose._labelling.opinion import Opinion
from rose._models.base import Model
from rose._pool.candidates import Candidates
from rose._pool.memory import View
from rose._tasks.fields import Field, Object
from rose._tasks.labels import LabelTask


class KnownField(Known):
    def __init__(self, view: View, model: Model, field: Field, labels: Sequence[str]) -> None:
        super().__init__(view.memory, LabelTask(labels=list(labels)), Author.of(model))
        self._field = field

    def cached(self, key: Hashable, work: Callable[[], Value]) -> Value:
        return super().cached((key, self._field.path), work)

    def said_at(self, rows: Candidates, numbers: Numbers) -> list[Said]:
        return [
            Said(self._label_in(said.verified), said.shares and self._shares(said.shares))
            for said in super().said_at(rows, numbers)
        ]

    def _shares(self, tallies: Mapping[str, float]) -> dict[str, float]:
        shares: dict[str, float] = {}
        for tally, count in tallies.items():
            if label := self._label_in(tally):
                shares[label] = shares.get(label, 0) + count
        return shares

    def _label_in(self, answer: str | None) -> str | None:
        return answer and _label_for(self._field, self._field.value_in(json.loads(answer)))


def overruling(
    view: View,
    model: Model,
    field: Field,
    values: Sequence[Any],
    paths: Sequence[Object],
    voted: Any,
) -> tuple[Any, float] | None:
    """Gives a value and its probability, if the memory makes it likelier than the `voted` one."""
    by_label = {_label_for(field, value): value for value in (*values, voted)}
    try:
        checked_labels("values", list(by_label))
    except ValueError:  # such as over a thousand values, which are left to the vote
        return None
    known = KnownField(view, model, field, list(by_label))
    votes = Counter(_label_for(field, field.value_in(path)) for path in paths)
    chances = Opinion(view, known).probabilities(votes)
    best = int(chances.argmax())
    if chances[best] <= chances[known.number_of(_label_for(field, voted))]:
        return None
    return list(by_label.values())[best], round(float(chances[best]), 4)


def _label_for(field: Field, value: Any) -> str:
    """A label is embedded, and `true` or `3` says nothing without its field's name."""
    if isinstance(value, str) and value.strip():
        return value
    return f"{field.path[-1]} {json.dumps(value)}"
