"""Grades the records, and works out all that a report says. It needs no model."""

from __future__ import annotations

import itertools
import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from rose._evaluation import curves, paper
from rose._evaluation.by_label import by_label
from rose._evaluation.curves import Graded, share
from rose._evaluation.datasets import Dataset
from rose._evaluation.plan import NO_MODEL, Plan, Record, Stream, Variant, first_gold
from rose._models.base import Usage
from rose._prices import Prices
from rose._runs.journal import Journal
from rose._runs.output import newer_field
from rose._statistics import paired, wilson
from rose._tasks.grading import Gold
from rose._tasks.kinds import task_from

FORMAT_VERSION = 1
_MISTAKES_SHOWN = 3


@dataclass(frozen=True)
class _GradedVariant:
    label: str
    orders: list[list[Graded]]
    planned: int
    sample_prompt: str

    def scores(self) -> dict[int, float]:
        """Maps each question to the share of the orders in which it was answered rightly."""
        marks = defaultdict(list)
        for answer in self.answers():
            marks[answer.place].append(answer.is_right)
        return {place: fmean(right) for place, right in marks.items()}

    def answers(self) -> list[Graded]:
        return [answer for order in self.orders for answer in order]


def build_report(
    plan: Plan, journal: Journal, target_accuracy: float, prices: Prices | None = None
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Returns the report, and a row for each question with its gold, answers and grades."""
    results, grades = [], []
    for dataset in plan.datasets:
        variants = _graded_variants(plan, dataset, journal)
        classifiers = {v.label: variants.get(v.label) for v in plan.variants if v.model == NO_MODEL}
        for planned in plan.variants:
            if planned.dataset != dataset.name or not (variant := variants.get(planned.label)):
                continue
            method, baseline = planned.settings["method"], variants.get(planned.baseline or "")
            results.append(
                {"dataset": dataset.name, "model": planned.model, "method": method}
                | {"label": variant.label}
                | _accuracy(variant)
                | {"against_baseline": baseline and _compared(variant, baseline)}
                | {"against_classifiers": _against_classifiers(variant, classifiers, planned)}
                | {"feedback": planned.feedback}
                | _evidence(variant, dataset, target_accuracy)
                | _spending(variant, prices)
                | _by_label(variant, dataset, planned)
                | {"after_reviews": _after_reviews(plan, dataset, planned, journal)}
                | {"paper": paper.reported(dataset.name, method)}
                | {"settings": planned.settings, "parts": planned.parts}
                | {"sample_prompt": variant.sample_prompt}
            )
        grades += _grade_rows(dataset, variants.values())
    about = {"format_version": FORMAT_VERSION, "model": ", ".join(plan.setup.models)}
    about |= {"models": plan.setup.models, "embedder": plan.setup.embedder, "pool": plan.setup.pool}
    return about | {"target_accuracy": target_accuracy, "results": results}, grades


def _graded_variants(plan: Plan, dataset: Dataset, journal: Journal) -> dict[str, _GradedVariant]:
    """Returns the variants that have at least one record, by label."""
    variants = {}
    for label, group in itertools.groupby(plan.streams(dataset), lambda s: s.variant.label):
        streams = list(group)
        graded = [(_graded(stream, dataset, journal), stream) for stream in streams]
        if orders := [answers for answers, _ in graded if answers]:
            answers, stream = next(pair for pair in graded if pair[0])
            last = stream.keys[max((answer.step for answer in answers if answer.paths), default=0)]
            prompt = json.loads(journal.line(last) or "")["prompt"]
            variants[label] = _GradedVariant(
                label, orders, sum(len(s.keys) for s in streams), prompt
            )
    return variants


def _graded(stream: Stream, dataset: Dataset, journal: Journal) -> list[Graded]:
    def grade(place: int, record: Record, answer: str | None) -> bool:
        question, gold = dataset.questions[place], dataset.golds[place]
        return answer is not None and task.is_right(answer, record["answer_type"], gold, question)

    graded, task = [], task_from(stream.variant.settings)
    known: dict[tuple[str, str], bool] = {}
    for step, record in enumerate(stream.records(journal)):
        place, right = stream.places[step], grade(stream.places[step], record, record["answer"])
        # Fixed examples, and those of a starting pool, have no gold answer here.
        shown = [(d["id"], d["answer"]) for d in record["demonstrations"]]
        wrong = [not known[demonstration] for demonstration in shown if demonstration in known]
        known[record["experience_id"], record["answer"]] = right
        right_paths = sum(n for a, n in record["votes"].items() if grade(place, record, a))
        paths = len(record.pop("paths"))
        del record["prompt"]  # with the paths, most of a record
        graded.append(Graded(step, place, right, paths, right_paths, wrong, record))
    return graded


def _grade_rows(dataset: Dataset, variants: Iterable[_GradedVariant]) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = [
        {"set": dataset.name, "question": question.line, "gold": _gold_text(gold)}
        for question, gold in zip(dataset.questions, dataset.golds, strict=True)
    ]
    for variant in variants:
        for order, answers in enumerate(variant.orders, 1):
            name = f"{variant.label}, order {order}" if order > 1 else variant.label
            for answer in answers:
                rows[answer.place][f"{name}: answer"] = answer.record["answer"]
                rows[answer.place][f"{name}: right"] = answer.is_right
    return rows


def _gold_text(gold: Gold) -> str:
    return " | ".join(gold) if isinstance(gold, list) else gold


def _compared(variant: _GradedVariant, baseline: _GradedVariant) -> dict[str, Any] | None:
    ours, theirs = variant.scores(), baseline.scores()
    differences = [score - theirs[place] for place, score in ours.items() if place in theirs]
    return {"baseline": baseline.label, **paired(differences)} if differences else None


def _against_classifiers(
    variant: _GradedVariant, classifiers: dict[str, _GradedVariant | None], planned: Variant
) -> list[dict[str, Any]]:
    """Compares a method that shows examples with the classifiers that had any to learn from."""
    if planned.model == NO_MODEL or not (planned.parts and planned.settings.get("k")):
        return []
    others = [other for other in classifiers.values() if other and any(other.scores().values())]
    return list(filter(None, (_compared(variant, other) for other in others)))


def _by_label(variant: _GradedVariant, dataset: Dataset, planned: Variant) -> dict[str, Any]:
    task, pairs = task_from(planned.settings), []
    if task.label_set is None:
        return {"by_label": [], "micro_f1": None, "macro_f1": None}
    for graded in variant.orders[0]:
        answer = graded.record["answer"]
        gold = answer if graded.is_right else first_gold(dataset.golds[graded.place])
        pairs.append((task.labels_in(gold), task.labels_in(answer) if answer else ()))
    return by_label(task.label_set.names, pairs)


def _after_reviews(
    plan: Plan, dataset: Dataset, planned: Variant, journal: Journal
) -> list[dict[str, Any]]:
    stream = next(stream for stream in plan.streams(dataset) if stream.variant == planned)
    count, task = plan.setup.details.get("reviews"), task_from(planned.settings)
    rows = []
    for order, labels in (journal.get("notes", stream.key_of_reviews(count)) or {}).items():
        pairs = zip(dataset.questions, dataset.golds, strict=True)
        right = [task.is_right(labels.get(q.id, ""), "label", gold, q) for q, gold in pairs]
        accuracy = {"accuracy": fmean(right), "interval": wilson(sum(right), len(right))}
        rows.append({"order": order, "reviews": count} | accuracy)
    return rows


def _spending(variant: _GradedVariant, prices: Prices | None) -> dict[str, Any]:
    answers = variant.answers()
    usage = sum((Usage(**answer.record["usage"]) for answer in answers), Usage())
    skipped = [a.is_right for a in answers if newer_field(a.record, "source") == "memory"]
    from_memory = {"share": len(skipped) / len(answers), "accuracy": share(skipped)}
    return {
        "prompt_tokens": usage.prompt_tokens / len(answers),
        "completion_tokens": usage.completion_tokens / len(answers),
        "cached_tokens": usage.cached_tokens / len(answers),
        "tokens_estimated": usage.estimated,
        "cost": prices and prices.cost(usage) / len(answers),
        "failed": sum(bool(newer_field(answer.record, "error")) for answer in answers),
        "from_memory": from_memory | {"interval": wilson(sum(skipped), len(skipped))}
        if skipped
        else None,
    }


def _accuracy(variant: _GradedVariant) -> dict[str, Any]:
    scores = variant.scores().values()
    by_order = [fmean(answer.is_right for answer in order) for order in variant.orders]
    return {
        "questions": len(scores),
        "accuracy": fmean(scores),
        "interval": wilson(sum(scores), len(scores)),
        "finished": len(variant.answers()) == variant.planned,
        "orders": by_order,
        "orders_deviation": stdev(by_order) if len(by_order) > 1 else None,
    }


def _evidence(variant: _GradedVariant, dataset: Dataset, target_accuracy: float) -> dict[str, Any]:
    answers, first_order = variant.answers(), variant.orders[0]
    paths, sampled = sum(a.paths for a in answers), [a for a in answers if a.paths]
    mistakes = sorted(
        (answer for answer in first_order if not answer.is_right),
        key=lambda answer: -answer.record["confidence"],
    )
    return {
        "paths": paths / len(answers),
        # By question, since a vote that stops early spends most of its paths on the hard ones.
        "paths_right": share([answer.right_paths / answer.paths for answer in sampled]),
        "paths_cut_off": sum(a.record["cut_off"] for a in answers) / paths if paths else None,
        "paths_unreadable": sum(a.record["unreadable"] for a in answers) / paths if paths else None,
        "abstained": fmean(answer.record["abstained"] for answer in answers),
        "wrong_demonstrations": share([wrong for a in answers for wrong in a.wrong_shown]),
        "along_stream": curves.along_stream(answers),
        "by_uncertainty": curves.by_uncertainty(answers),
        "by_coverage": curves.by_coverage(answers),
        "threshold": curves.recommend(first_order, target_accuracy),
        "surest_mistakes": [
            {
                "question": dataset.questions[answer.place].line,
                "gold": _gold_text(dataset.golds[answer.place]),
            }
            | {name: answer.record[name] for name in ("answer", "confidence", "rationale")}
            for answer in mistakes[:_MISTAKES_SHOWN]
        ],
    }
