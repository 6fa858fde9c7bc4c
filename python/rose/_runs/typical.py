"""Gives a local model a typical row of each label, after which it needs half the tokens a row."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from rose._labelling.maths.choosing import leading_rows
from rose._models.local.model import LocalModel
from rose._pipeline.label_sheet import Reading
from rose._pipeline.pipeline import Pipeline, shows_only_verified
from rose._pool.experience import Evidence
from rose._reasoning.paper import WorkedExamples
from rose._runs.budget import Budget
from rose._seeds import shuffled
from rose._tasks.labels import LabelTask

Typical = list[tuple[int, str]]
"""Some questions, each with the label that the memory gives it."""

_FEWEST_SHOWN, _LEAST_AGREEMENT = 12, 0.5
# Reading them once is repaid after about this many calls. On long texts it saves little.
_FEWEST_CALLS, _CALLS_A_ROW_SHOWN, _LONGEST_TEXT = 200, 3, 250


def may_show_typical_rows(pipeline: Pipeline, task: LabelTask, budget: Budget) -> bool:
    """A budget of tokens would count them in every prompt, though they are read only once."""
    settings = pipeline.settings
    is_plain = settings.method.template == WorkedExamples() and task.has_one_label
    is_usual = is_plain and not (settings.voter.sampling.thinking or task.needs_shortlist)
    is_free = isinstance(pipeline.model, LocalModel) and not budget.is_limited
    return is_usual and is_free and shows_only_verified(settings)


def typical_rows(reading: Reading, calls: int) -> Typical:
    """Chooses them by the labels' names and the neighbours, or none if they would not pay."""
    names = reading.engine.scheme.names
    each = math.ceil(_FEWEST_SHOWN / len(names))
    if calls < max(_FEWEST_CALLS, _CALLS_A_ROW_SHOWN * each * len(names)):
        return []
    is_short = np.array([len(text) <= _LONGEST_TEXT for text in reading.column("text")])
    if is_short.mean() < 0.5:
        return []
    # A label with no example would be favoured, as if its turn had come.
    rows = leading_rows(reading.estimates.support, is_short, each)
    return shuffled([(row, names[label]) for row, label in rows.items()], "typical")


def are_sound(typical: Typical, told: Mapping[int, Evidence]) -> bool:
    """Says whether the model, asked plainly, agrees. It does not where the embedder is blind."""
    agreed = sum(row in told and told[row].answer == own for row, own in typical)
    return agreed > _LEAST_AGREEMENT * len(typical)
