"""Says when the memory's label is good enough to leave the model out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rose._deciding.checks import has_slipped
from rose._labelling import blind_spots
from rose._labelling.asked import Asked
from rose._labelling.engine import Estimates, Fit, Texts
from rose._labelling.graph import neighbours_among
from rose._labelling.maths import skipping
from rose._labelling.maths.facts import BY_STRONG_MODEL
from rose._labelling.maths.learner import is_fair_sample, with_top
from rose._labelling.maths.neighbours import Flags, Floats
from rose._labelling.maths.skipping import Forecasts, Threshold
from rose._models.embedders import cosine
from rose._pool.embedding import Embedding

Promise = Literal["accuracy", "agreement"]

_ROWS_WATCHED, _NEAREST_FOR_MARKS = 600, 2


@dataclass(frozen=True)
class Forecast:
    """A label that the memory could give without the model."""

    label: str
    promise: Promise
    chances: Floats
    """Its own is how often such a label is right, or is the model's."""
    is_stopped: bool
    """Whether recent checks have broken the promise."""


@dataclass(frozen=True)
class Skipper:
    """Knows which forecasts of one fit have been shown to reach a target."""

    promise: Promise
    threshold: Threshold
    has_rows: Flags
    """Marks the labels that some row has."""

    @classmethod
    def of(cls, fit: Fit, target: float, promises: Sequence[Promise]) -> Skipper | None:
        """Makes the first of `promises` that the rows allow."""
        (sample, has_review), signals = fit.rows.sample, fit.learner.signals
        facts, taught = fit.rows.facts(sample, has_review[sample]), fit.taught[:-1]
        near = neighbours_among(facts.vectors)
        apart, known = near.without_copies(signals.reach), facts.best_known()
        support = signals.support(facts.vectors, apart, taught, taught)
        forecasts, is_later = (
            Forecasts.of(support, apart.nearest()),
            np.arange(len(facts)) > near.numbers.T,
        )
        is_first_copy = ~(near.are_copies(signals.reach) & is_later.T).any(axis=1)
        # Corrections alone would show the memory only at its best.
        is_fair = is_fair_sample(facts, support) & facts.is_reviewed
        is_fair &= facts.reasons != BY_STRONG_MODEL
        trials = {"accuracy": (is_fair, known), "agreement": (facts.is_asked, facts.evidence)}
        for promise in promises:
            is_trial, truth = trials[promise]
            rows, margins = (
                np.flatnonzero(is_trial & is_first_copy),
                forecasts.margins[is_first_copy],
            )
            tried = forecasts.take(rows), truth[rows].argmax(axis=1), truth.shape[1]
            if found := skipping.calibrate(*tried, target, margins):
                return cls(promise, found, known.sum(axis=0) > 0.5)
        return None

    def passes(self, fit: Fit, texts: Texts, estimates: Estimates) -> Flags:
        """Marks the texts whose forecasts are clear enough. The model must not have seen them."""
        forecasts = Forecasts.of(estimates.support, texts.near.nearest())
        passes = self.threshold.passes(forecasts) & (
            forecasts.labels == estimates.chances.argmax(1)
        )
        if fit.learner.signals.names_trust:
            # No calibration has seen what belongs under a label that has no row yet.
            passes &= self.has_rows[(texts.facts.vectors @ fit.engine.names.T).argmax(axis=1)]
        return np.asarray(passes & ~texts.facts.denied.any(axis=1))


def is_blind_spot(
    fit: Fit, texts: Texts, estimates: Estimates, number: int, text: str, embedding: Embedding
) -> bool:
    """Says whether a text's neighbours must not give it their label."""
    label, near = estimates.chances[number].argmax(), texts.near.numbers[number]
    lines, marks = (fit.rows.column(column, near) for column in ("text", "marks"))
    if any(fit.rows.scheme.names[label] in own for own in marks[:_NEAREST_FOR_MARKS]):
        return True
    supporters = lines[estimates.taught[number] == label]
    return blind_spots.differs_from(text, list(supporters)) or blind_spots.is_unreadable(
        text, lambda *pair: cosine(*embedding.vectors(pair))
    )


def forecast_for(asked: Asked, target: float) -> Forecast | None:
    """Gives a label if the memory alone has been shown to reach `target` on such questions."""
    fit, view = asked.fit, asked.view
    if target not in fit.notes:
        fit.notes[target] = Skipper.of(fit, target, ["accuracy", "agreement"])
    if (skipper := fit.notes[target]) is None or not skipper.passes(fit, *asked.without_model)[0]:
        return None
    texts, estimates = asked.without_model
    if is_blind_spot(fit, texts, estimates, 0, view.question.line, view.memory.embedding):
        return None
    margin = Forecasts.of(estimates.support, texts.near.nearest()).margins[0]
    chances = with_top(estimates.chances, np.array([skipper.threshold.accuracy_at(margin)]))[0]
    label, promise = fit.rows.scheme.answer(chances), skipper.promise
    return Forecast(label, promise, chances, _is_stopped(fit, label, promise, target))


def _is_stopped(fit: Fit, label: str, promise: Promise, target: float) -> bool:
    """Looks at what came of the latest forecasts, of all labels and of this one."""
    latest = np.arange(len(fit.rows))[-_ROWS_WATCHED:]
    names = "forecast", "verified", "model_answer"
    given, verified, said = (fit.rows.column(name, latest) for name in names)
    for is_watched in given.astype(bool), given == label:
        # People may report only mistakes, so a forecast that nobody corrected counts as right.
        checks = [(verified.astype(bool) & (verified != given))[is_watched]]
        if promise == "agreement":
            checks.append((said != given)[is_watched & said.astype(bool)])
        if any(has_slipped(misses.tolist(), target) for misses in checks):
            return True
    return False
