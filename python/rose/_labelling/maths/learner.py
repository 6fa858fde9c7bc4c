"""Learns labels from a model's own answers, the labels' names, and people's reviews.

A row *teaches* its review, or else a mix of what the model and the names say of it. It never
teaches what the learner concluded. The *support* for a label is a sum of logarithms: of what a
row's neighbours teach, of its likeness to the label's name, and of its likeness to the label's
centre. A label's probability is the model's, times the exponential of that support.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from scipy.stats import entropy

from rose._labelling.maths.neighbours import Flags, Floats, Neighbours, Numbers, lead
from rose._labelling.maths.pages import by_pages, pages


@dataclass(frozen=True)
class Constants:
    """These were chosen on the development recordings. See `benches/labelling.py`."""

    names_share: float = 0.4
    """Of what a row teaches, where the model was asked and the names are trusted."""
    review_weight: float = 4
    unasked_weight: float = 0.3
    """How much such rows count, against one that the model was asked about."""
    least_share: float = 0.02
    """Added to a label's share of the neighbours, so that they can rule nothing out."""
    names: float = 0.25
    centres: float = 5
    popularity: float = 0.5
    """The weights in the support. The last takes away a model's liking for some labels."""
    rows_a_label: float = 2
    """With this many, neighbours and centres count half. The names make up for the rest."""
    lone_names: float = 0.8
    """The names' weight where there are no other rows."""
    name_in_centre: float = 1
    """How many rows a label's name counts as, in its centre."""
    dispute: float = 4
    """The lead in support by which another label disputes the model's."""
    usual_disputes: float = 0.035
    """The share of rows that are disputed even for a model that is always right."""
    errors_a_dispute: float = 3
    record: float = 3
    """How many right answers with each label the model is credited with beforehand."""
    least_error: float = 0.012
    """The error rate that is assumed of a model which nothing speaks against."""
    way_out: float = 1
    """How far below a usual row's best support lies that of a label such as "other"."""
    false_way_out: float = 8
    """How much lower it lies for a weak model that gives that label to ordinary rows."""
    good_error: float = 0.06
    weak_error: float = 0.1
    """Up to the first error rate a model counts as good, and from the second as weak."""


CONSTANTS = Constants()
_FEWEST_TO_CALIBRATE, _LEAST_CONFIRMED = 20, 0.2
# A model's errors fall on about this many rivals of the right label, however many there are.
_RIVALS = 4
_STRATA = 4
_ENOUGH_FOR_A_SCALE = 10_000

AnyFacts = TypeVar("AnyFacts", bound="Facts")


@dataclass(frozen=True)
class Facts:
    """What is known of some rows."""

    vectors: Floats
    """Of unit length, in the shape (rows, dimensions)."""
    evidence: Floats
    """The model's probabilities, in the shape (rows, labels). All are 0 where it was not asked."""
    reviewed: Numbers
    """The label that a person gave, or -1."""

    def __len__(self) -> int:
        return len(self.reviewed)

    def take(self: AnyFacts, rows: Numbers | slice) -> AnyFacts:
        return type(self)(self.vectors[rows], self.evidence[rows], self.reviewed[rows])

    @property
    def is_asked(self) -> Flags:
        return np.asarray(self.evidence.any(axis=1))

    @property
    def is_reviewed(self) -> Flags:
        return self.reviewed >= 0

    def best_known(self) -> Floats:
        """Gives each row's review, or else the model's probabilities."""
        known = self.evidence.copy()
        known[self.is_reviewed] = 0
        known[self.is_reviewed, self.reviewed[self.is_reviewed]] = 1
        return known

    def corrected(self) -> Floats:
        """Has a 1 at the right label of each row where a person overruled the model."""
        is_corrected = self.is_reviewed & (self.reviewed != self.evidence.argmax(axis=1))
        return np.asarray(self.best_known() * is_corrected[:, None])


class Teaching(Protocol):
    def taught(self, facts: Facts) -> Floats: ...

    def support(self, vectors: Floats, near: Neighbours, taught: Floats, own: Floats) -> Floats: ...


@dataclass(frozen=True)
class Learner:
    """All that `fit` has estimated."""

    names: Floats
    """A unit vector for each label's name and description."""
    is_way_out: Flags
    """Marks the labels that mean that no other fits. Their names say nothing."""
    name_offsets: Floats
    name_scale: float
    names_trust: float
    """From 0 to 1, how far beyond chance the names agree with the model and the reviews."""
    reach: float
    evenness: Floats
    """What a taught probability is multiplied by, so that no label drowns the rest."""
    bias: Floats
    """The logarithm of how much more than evenly the model gives each label."""
    mean_vector: Floats
    centres: Floats
    given: Floats
    """How often the model gave each label."""
    corrections: Floats
    """How often a person changed the model's label, by row, to another, by column."""
    maturity: float = 0.0
    """From 0 to 1, how far there are rows enough for their labels."""
    way_out_support: float = -math.inf
    trust: float = 1.0
    """From 0 to 1, how well the support foretells the model and the reviews."""
    model_error: float = CONSTANTS.least_error
    temperature: float | None = None
    """Calibrates the probabilities, once there are reviews enough."""

    def taught(self, facts: Facts) -> Floats:
        """Gives each row's belief, times how much that row counts."""
        by_names = softmax(self._name_scores(facts.vectors), axis=1)
        share = CONSTANTS.names_share * self.names_trust
        is_asked = facts.is_asked[:, None]
        mixed = np.where(is_asked, (1 - share) * facts.evidence + share * by_names, by_names)
        mixed *= self.evenness / (mixed @ self.evenness)[:, None]
        mixed *= np.where(is_asked, 1, CONSTANTS.unasked_weight * max(self.names_trust, 0.01))
        reviews = CONSTANTS.review_weight * facts.best_known()
        return np.where(facts.is_reviewed[:, None], reviews, mixed)

    def support(self, vectors: Floats, near: Neighbours, taught: Floats, own: Floats) -> Floats:
        """Gives the support for each label, in the shape (rows, labels).

        `taught` is that of the rows which `near` numbers. `own` is what each of these rows taught
        the centres, so that it can be taken out again.
        """
        shares = near.weighted_sum(taught, self.reach)
        # As if one more neighbour taught nothing, so that a row with none near it stays open.
        shares /= shares.sum(axis=1, keepdims=True) + 1
        by_rows = (
            np.log(shares + CONSTANTS.least_share)
            + CONSTANTS.centres * centre_cosines(vectors - self.mean_vector, self.centres, own)
            - CONSTANTS.popularity * self.bias
        )
        names = self.maturity * CONSTANTS.names + (1 - self.maturity) * CONSTANTS.lone_names
        return np.asarray(self.maturity * by_rows + names * self._name_scores(vectors))

    def probabilities(
        self, support: Floats, evidence: Floats, own_correction: Floats | None = None
    ) -> Floats:
        """`own_correction` is what these rows added to `corrections`, which is taken out again."""
        own = np.zeros(evidence.shape) if own_correction is None else own_correction
        logits = self.logits(support, evidence, own)
        return np.asarray(softmax(logits / (self.temperature or 1), axis=1))

    def model_alone(self, evidence: Floats) -> Floats:
        """Gives the probabilities where the memory must have no say."""
        alone = replace(self, trust=0.0, corrections=np.zeros_like(self.corrections))
        return alone.probabilities(np.zeros(evidence.shape), evidence)

    def logits(self, support: Floats, evidence: Floats, own_correction: Floats) -> Floats:
        rivals = _RIVALS**self.trust * max(len(self.names) - 1, 1) ** (1 - self.trust)
        of_a_rival = self.model_error / (1 - self.model_error) / rivals
        # Where the model was not asked, even a little support is better than none.
        trust = np.where(evidence.any(axis=1), self.trust, max(self.trust, 0.1))[:, None]
        meant = self._meant(evidence, own_correction)
        return np.asarray(np.log(meant + of_a_rival) + trust * self.facing(support, evidence))

    def _meant(self, evidence: Floats, own_correction: Floats) -> Floats:
        """Moves a label's probability to those that people have corrected it to.

        An answer that nobody corrected counts as right, since reviews may have sought the errors.
        """
        weights = evidence / (self.given + CONSTANTS.record)
        own = weights * evidence * own_correction.sum(axis=1, keepdims=True)
        gained = weights @ self.corrections - own.sum(axis=1, keepdims=True) * own_correction
        lost = weights * self.corrections.sum(axis=1) - own
        # A good model's few mistakes show no pattern.
        heed = np.interp(self.model_error, [CONSTANTS.good_error, CONSTANTS.weak_error], [0, 1])
        return np.asarray(np.maximum(evidence + heed * (gained - lost), 0))

    def facing(self, support: Floats, evidence: Floats) -> Floats:
        """Where the model says that no label fits, only more than usual support overrules it."""
        says_none = self.is_way_out & (evidence == evidence.max(axis=1, keepdims=True))
        return np.where(
            says_none & (evidence > 0), np.maximum(support, self.way_out_support), support
        )

    def _name_scores(self, vectors: Floats) -> Floats:
        scores = _relative(vectors @ self.names.T - self.name_offsets)
        scores *= self.name_scale
        scores[:, self.is_way_out] = 0
        return scores


def centre_cosines(centred: Floats, centres: Floats, own: Floats) -> Floats:
    """Gives each row's likeness to each centre, without the part that is its `own`."""
    products, lengths = (
        centred @ centres.T.astype(centred.dtype),
        (centred**2).sum(axis=1, keepdims=True),
    )
    squares = (centres**2).sum(axis=1) - 2 * own * products + own**2 * lengths
    # A centre that hardly any row has taught is drawn towards nothing.
    norms = np.sqrt((np.maximum(squares, 0) + lengths / 2) * lengths) + 1e-9
    return np.asarray((products - own * lengths) / norms)


def taught_by_all(learner: Teaching, facts: Facts) -> Floats:
    return by_pages(len(facts), lambda page: learner.taught(facts.take(page)))


def support_of_all(learner: Teaching, facts: Facts, near: Neighbours, taught: Floats) -> Floats:
    """Gives the support of the very rows that the learner was fitted on."""
    return by_pages(
        len(facts), lambda p: learner.support(facts.vectors[p], near.take(p), taught, taught[p])
    )


def fit(facts: Facts, near: Neighbours, names: Floats, is_way_out: Flags) -> Learner:
    """Estimates how far to trust each signal. `near` has each row's neighbours in `facts`."""
    learner = _with_names(facts, names, is_way_out, near.usual_reach())
    if not len(facts):
        return learner
    learner = _with_centres(learner, facts)
    support = support_of_all(learner, facts, near, taught_by_all(learner, facts))
    # A model that is often wrong would hide how well the support foretells the reviews.
    rows = np.flatnonzero(facts.is_reviewed)
    on_reviews = _beyond_chance(support[rows], facts.take(rows).best_known())
    trust = max(_beyond_chance(support, facts.best_known()), on_reviews)
    learner = replace(learner, trust=trust)
    learner = _with_model_error(learner, support, facts)
    return replace(learner, temperature=_temperature(learner, support, facts))


def _with_names(facts: Facts, names: Floats, is_way_out: Flags, reach: float) -> Learner:
    """Fits the names' scale to the model and the reviews, which have not seen the embedder."""
    count, known, total = len(names), facts.best_known(), facts.vectors.sum(0, dtype=np.float64)
    # Some names lie near every text. Half of that is taken away, as a label may just be common.
    offsets = names @ total / (len(facts) + 10) / 2
    scores = by_pages(len(facts), lambda p: _relative(facts.vectors[p] @ names.T - offsets))
    spread = math.sqrt(np.vdot(scores, scores) / scores.size) if len(facts) else 0.1
    scores /= max(spread, 1e-6)
    scores[:, is_way_out] = 0
    rows, weights = _sample(scores, known)
    step = len(rows) // _ENOUGH_FOR_A_SCALE + 1
    rows, weights = rows[::step], step * weights[::step]

    def loss(scale: float) -> float:
        agreement = (softmax(scale * scores[rows], axis=1) * known[rows]).sum(axis=1)
        return float((scale - 2) ** 2 / 2 - weights @ np.log(0.9 * agreement + 0.1 / count))

    scale = minimize_scalar(loss, bounds=(0, 8), method="bounded", options={"xatol": 0.02}).x
    # With no row to judge them by, the names are all that there is.
    trust = _beyond_chance(scores, known) if len(rows) else 1.0
    nothing, reviewed = np.zeros(count), facts.take(np.flatnonzero(facts.is_reviewed))
    return Learner(
        names=names,
        is_way_out=is_way_out,
        name_offsets=offsets,
        name_scale=max(trust, 0.01) * scale / max(spread, 1e-6),
        names_trust=trust,
        reach=reach,
        evenness=nothing + 1,
        bias=nothing,
        mean_vector=(total / max(len(facts), 1)).astype(facts.vectors.dtype),
        centres=np.zeros_like(names),
        given=facts.evidence.sum(axis=0),
        corrections=reviewed.evidence.T @ reviewed.corrected(),
        trust=0.0,
    )


def _with_centres(learner: Learner, facts: Facts) -> Learner:
    """Only names that are trusted can tell a model's liking for a label from its being common."""
    count = len(learner.names)
    taught = taught_by_all(learner, facts).sum(axis=0, dtype=np.float64) + 1
    evenness = (taught / taught.mean()) ** (-0.7 * learner.names_trust)
    given = facts.best_known().sum(axis=0, dtype=np.float64)
    shares = (given + 1) / (given.sum() + count)
    bias = learner.names_trust * np.log(0.8 * count * shares + 0.2)
    learner = replace(learner, evenness=evenness, bias=bias)
    centres = np.zeros(learner.names.shape)
    for own in map(facts.take, pages(len(facts))):
        centres += learner.taught(own).T @ (own.vectors - learner.mean_vector)
    of_names = (learner.names - learner.names.mean(axis=0)) * ~learner.is_way_out[:, None]
    centres += CONSTANTS.name_in_centre * learner.names_trust * of_names
    # Labels that no row has take no rows to learn.
    in_use = np.exp(entropy(taught - 1 + 1e-9))
    maturity = len(facts) / (len(facts) + CONSTANTS.rows_a_label * in_use)
    return replace(learner, centres=centres, maturity=maturity)


def _sample(scores: Floats, known: Floats) -> tuple[Numbers, Floats]:
    """Gives the rows with a known answer, weighted so that they stand for all the rows.

    A budget or a skip sends the model the doubtful rows, on which any signal looks poor.
    """
    rows = np.flatnonzero(known.any(axis=1))
    ranks = np.argsort(np.argsort(by_pages(len(scores), lambda p: lead(scores[p])), kind="stable"))
    strata = (ranks * _STRATA // max(len(scores), 1))[rows]
    weights = 1 / (np.bincount(strata, minlength=_STRATA)[strata] + 2)
    return rows, weights * len(rows) / max(weights.sum(), 1e-9)


def _beyond_chance(scores: Floats, known: Floats) -> float:
    """Turns Cohen's kappa, less one standard error, into a trust from 0 to 1."""
    rows, weights = _sample(scores, known)
    if not len(rows):
        return 0.0
    guesses, answers = scores.argmax(axis=1)[rows], known.argmax(axis=1)[rows]
    shares = weights / weights.sum()
    chance = np.dot(*(np.bincount(labels, shares, known.shape[1]) for labels in (guesses, answers)))
    agreement = shares @ (guesses == answers) - 0.5 * math.sqrt(shares @ shares)
    kappa = (agreement - chance) / max(1 - chance, 1e-9)
    return float(np.clip((kappa - 0.2) / 0.25, 0, 1))


def _with_model_error(learner: Learner, support: Floats, facts: Facts) -> Learner:
    """A model's "none fits" stands, unless it errs elsewhere and says that of ordinary rows."""
    best = np.where(learner.is_way_out, -np.inf, support).max(axis=1)
    says_none = learner.is_way_out[facts.evidence.argmax(axis=1)] & facts.is_asked
    if says_none.any() and not says_none.all():
        low, usual = np.quantile(best[~says_none], [0.25, 0.5])
        ordinary = min(float((best[says_none] > low).mean()) / 0.75, 1)
    else:
        usual, ordinary = np.median(support.max(axis=1)), 0.0
    learner = replace(learner, way_out_support=usual - CONSTANTS.way_out)
    facing = by_pages(len(facts), lambda page: learner.facing(support[page], facts.evidence[page]))
    facing *= learner.trust
    error = _model_error(facing, facts)
    doubt = CONSTANTS.false_way_out * ordinary * min(error / CONSTANTS.weak_error, 1) ** 2
    return replace(learner, model_error=error, way_out_support=learner.way_out_support - doubt)


def _model_error(support: Floats, facts: Facts) -> float:
    """Estimates the model's error rate from all of its rows, however the reviews were chosen."""
    rows = np.flatnonzero(facts.is_asked)
    answers, reviewed = facts.evidence.argmax(axis=1)[rows], facts.reviewed[rows]
    leads = support.max(axis=1)[rows] - support[rows, answers]
    disputes = int((leads > CONSTANTS.dispute).sum())
    # Less one standard error, so that a few disputes among a few rows count for nothing.
    excess = (disputes - math.sqrt(disputes)) / max(len(rows), 1) - CONSTANTS.usual_disputes
    suspected = CONSTANTS.least_error + CONSTANTS.errors_a_dispute * max(excess, 0)

    checked = int((reviewed >= 0).sum())
    errors = int(((reviewed >= 0) & (reviewed != answers)).sum())
    # Reviews may have sought out the errors, so the other rows count as right. But a run of
    # confirmations does show that the model is good.
    proven = errors / (len(rows) + 5)
    benefit = min(1, 10 * (errors + 1) / (checked + 1)) ** 2
    return min(max(suspected * benefit, proven * benefit), _RIVALS / (_RIVALS + 1))


def _temperature(learner: Learner, support: Floats, facts: Facts) -> float | None:
    rows = np.flatnonzero(facts.is_reviewed & facts.is_asked)
    own = facts.take(rows)
    logits, truth = learner.logits(support[rows], own.evidence, own.corrected()), own.reviewed
    confirmed = own.evidence.argmax(axis=1) == truth
    # Reviews of errors alone say nothing of how often an answer is right.
    if len(rows) < _FEWEST_TO_CALIBRATE or confirmed.mean() < _LEAST_CONFIRMED:
        return None

    def log_likelihood(temperature: float) -> float:
        logs = log_softmax(logits / temperature, axis=1)
        return float(logs[np.arange(len(rows)), truth].sum())

    return best_temperature(log_likelihood)


def best_temperature(log_likelihood: Callable[[float], float]) -> float:
    """Finds the likeliest, drawn towards 1."""

    def loss(logarithm: float) -> float:
        return 2 * logarithm**2 - log_likelihood(math.exp(logarithm))

    return math.exp(minimize_scalar(loss, bounds=(-1.5, 1.5), method="bounded").x)


def _relative(scores: Floats) -> Floats:
    return np.asarray(scores - scores.mean(axis=1, keepdims=True), np.float64)
