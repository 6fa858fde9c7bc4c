"""Grades each variant's records, and compares one variant with another."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from msgspec import structs

from rose._evaluation.datasets import Dataset
from rose._evaluation.plan import Plan, Stream, Variant
from rose._journal.journal import Journal
from rose._journal.results import RowResult
from rose._statistics import paired
from rose._tasks.kinds import task_from
from rose._tasks.task import Task


@dataclass(frozen=True)
class Graded:
    step: int
    """Gives the answer's place in the stream."""
    place: int
    """Gives the question's place in the set."""
    is_right: bool
    paths: int
    right_paths: int
    wrong_shown: list[bool]
    result: RowResult


@dataclass(frozen=True)
class GradedVariant:
    planned: Variant
    dataset: Dataset
    orders: list[list[Graded]]
    warm_ups: list[list[Graded]]
    is_finished: bool
    sample_prompt: str
    reviews: int | None
    after_reviews: dict[str, list[bool]]
    """For each order of review, whether it left each question with the right label."""

    def answers(self) -> list[Graded]:
        return [answer for order in self.orders for answer in order]

    def scores(self) -> dict[int, float]:
        """Maps each question to the share of the orders in which it was answered rightly."""
        return _means(self.answers(), lambda answer: answer.is_right)

    def path_scores(self) -> dict[int, float]:
        """Maps each question that the model was asked to the share of its paths that are right."""
        sampled = [answer for answer in self.answers() if answer.paths]
        return _means(sampled, lambda answer: answer.right_paths / answer.paths)


GradedSet = dict[str, GradedVariant]
"""Holds the variants that have at least one scored record on a set, by label."""


def graded_sets(plan: Plan, journal: Journal) -> list[GradedSet]:
    sets, reviews = [GradedSet() for _ in plan.datasets], plan.setup.details.get("reviews")
    for variants, dataset in zip(sets, plan.datasets, strict=True):
        for planned, streams in itertools.groupby(plan.streams(dataset), lambda s: s.variant):
            task = task_from(planned.settings | {"execute": plan.execute})
            graded = [(stream, _graded(stream, task, dataset, journal)) for stream in streams]
            if not (scored := [(s, own) for s, own in graded if len(own) > s.unscored]):
                continue
            first, answers = scored[0]
            last_asked = max((answer.step for answer in answers if answer.paths), default=0)
            sample = journal.result(first.keys[last_asked])
            pairs = list(zip(dataset.questions, dataset.golds, strict=True))
            reviewed = journal.get("notes", first.key_of_reviews(reviews)) or {}
            variants[planned.label] = GradedVariant(
                planned,
                dataset,
                orders=[own[stream.unscored :] for stream, own in scored],
                warm_ups=[own[: stream.unscored] for stream, own in scored],
                is_finished=all(len(own) == len(stream.keys) for stream, own in graded),
                sample_prompt=sample.prompt if sample else "",
                reviews=reviews,
                after_reviews={
                    order: [task.is_right(labels.get(q.id, ""), "label", g, q) for q, g in pairs]
                    for order, labels in reviewed.items()
                },
            )
    return sets


def compared(pairs: Sequence[tuple[GradedVariant, GradedVariant | None]]) -> dict[str, Any] | None:
    """Pairs each variant with its rival question by question, and pools the pairs."""
    answers, paths, rivals = list[float](), list[float](), list[str]()
    for variant, rival in pairs:
        if rival:
            answers += _differences(variant.scores(), rival.scores())
            paths += _differences(variant.path_scores(), rival.path_scores())
            rivals.append(rival.planned.label)
    if not answers:
        return None
    return {"baseline": rivals[0], **paired(answers), "paths": paired(paths) if paths else None}


def _differences(ours: dict[int, float], theirs: dict[int, float]) -> list[float]:
    return [score - theirs[place] for place, score in ours.items() if place in theirs]


def _means(answers: Sequence[Graded], mark: Callable[[Graded], float]) -> dict[int, float]:
    marks = defaultdict(list)
    for answer in answers:
        marks[answer.place].append(mark(answer))
    return {place: fmean(own) for place, own in marks.items()}


def _graded(stream: Stream, task: Task, dataset: Dataset, journal: Journal) -> list[Graded]:
    def grade(place: int, result: RowResult, answer: str | None) -> bool:
        question, gold = dataset.questions[place], dataset.golds[place]
        if result.answer_type == "code" and not task.answer_type:
            raise ValueError("these answers are graded by running them: give execute again")
        return answer is not None and task.is_right(answer, result.answer_type, gold, question)

    graded = []
    known: dict[tuple[str, str | None], bool] = {}
    for step, result in enumerate(stream.results(journal)):
        place, right = stream.places[step], grade(stream.places[step], result, result.answer)
        # Fixed examples, and those of a starting pool, have no gold answer here.
        shown = [(d.id, d.answer) for d in result.demonstrations]
        wrong = [not known[demonstration] for demonstration in shown if demonstration in known]
        known[result.experience_id, result.answer] = right
        right_paths = sum(n for a, n in result.votes.items() if grade(place, result, a))
        brief = structs.replace(result, prompt="", paths=())  # those are most of a result
        graded.append(Graded(step, place, right, len(result.paths), right_paths, wrong, brief))
    return graded
