"""Grades the records, and works out all that a report says. It needs no model."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import asdict, dataclass
from statistics import fmean, stdev
from typing import Any

from rose._evaluation import curves, paper
from rose._evaluation.curves import Graded, share
from rose._evaluation.datasets import Dataset
from rose._evaluation.grading import is_right
from rose._evaluation.plan import Plan, Stream, as_baseline, labels
from rose._evaluation.records import Record, Records
from rose._evaluation.statistics import paired, wilson
from rose._reasoning.methods import METHODS
from rose._reasoning.settings import Settings

FORMAT_VERSION = 1
_MISTAKES_SHOWN = 3


@dataclass(frozen=True)
class _Variant:
    label: str
    orders: list[list[Graded]]
    planned: int

    def scores(self) -> dict[int, float]:
        """By question, the share of the orders in which it was answered rightly."""
        marks = defaultdict(list)
        for answer in self.answers():
            marks[answer.place].append(answer.is_right)
        return {place: fmean(right) for place, right in marks.items()}

    def answers(self) -> list[Graded]:
        return [answer for order in self.orders for answer in order]


def build_report(plan: Plan, records: Records, target_accuracy: float) -> dict[str, Any]:
    results = []
    for dataset in plan.datasets:
        variants = _variants(plan, dataset, records)
        for settings, variant in variants.items():
            baseline = _baseline(settings, plan.baseline, variants)
            results.append(
                {"dataset": dataset.name, "method": settings.method, "label": variant.label}
                | _accuracy(variant)
                | {"against_baseline": baseline and _compared(variant, baseline)}
                | _evidence(variant, dataset, target_accuracy)
                | {"paper": paper.reported(dataset.name, settings.method)}
                | {"settings": asdict(settings)}
            )
    about = {"format_version": FORMAT_VERSION, **plan.model, "embedder": plan.embedder}
    return about | {"target_accuracy": target_accuracy, "results": results}


def _variants(plan: Plan, dataset: Dataset, records: Records) -> dict[Settings, _Variant]:
    """Those that have at least one record."""
    variants, all_streams = {}, plan.streams(dataset)
    for settings, label in labels(plan.settings_for(dataset)).items():
        streams = [stream for stream in all_streams if stream.settings == settings]
        if orders := list(filter(None, (_graded(s, dataset, records) for s in streams))):
            variants[settings] = _Variant(label, orders, sum(len(s.keys) for s in streams))
    return variants


def _graded(stream: Stream, dataset: Dataset, records: Records) -> list[Graded]:
    def grade(place: int, record: Record, answer: str | None) -> bool:
        question, gold = dataset.questions[place], dataset.golds[place]
        return is_right(answer, record["answer_type"], gold, question)

    graded = []
    stored: dict[tuple[str, str], bool] = {}
    for step, record in enumerate(records.finished(stream.keys)):
        place, right = stream.places[step], grade(stream.places[step], record, record["answer"])
        shown = [(d["id"], d["answer"]) for d in record["demonstrations"]]
        is_from_pool = METHODS[stream.settings.method].uses_pool
        wrong = [not stored[demonstration] for demonstration in shown] if is_from_pool else []
        stored[record["experience_id"], record["answer"]] = right
        right_paths = sum(n for a, n in record["votes"].items() if grade(place, record, a))
        paths = len(record.pop("paths"))
        del record["prompt"], record["stored"]  # most of a record, and of no use here
        graded.append(Graded(step, place, right, paths, right_paths, wrong, record))
    return graded


def _baseline(
    settings: Settings, method: str, variants: dict[Settings, _Variant]
) -> _Variant | None:
    """The baseline with the same settings if it was run, or else its first variant."""
    twin = as_baseline(settings, method)
    if twin == settings or twin not in variants:
        twin = next((other for other in variants if other.method == method), settings)
    return None if twin == settings else variants[twin]


def _compared(variant: _Variant, baseline: _Variant) -> dict[str, Any] | None:
    ours, theirs = variant.scores(), baseline.scores()
    differences = [score - theirs[place] for place, score in ours.items() if place in theirs]
    return {"baseline": baseline.label, **paired(differences)} if differences else None


def _accuracy(variant: _Variant) -> dict[str, Any]:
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


def _evidence(variant: _Variant, dataset: Dataset, target_accuracy: float) -> dict[str, Any]:
    answers, first_order = variant.answers(), variant.orders[0]
    usages, paths = [a.record["usage"] for a in answers], sum(a.paths for a in answers)
    mistakes = sorted(
        (answer for answer in first_order if not answer.is_right),
        key=lambda answer: -answer.record["confidence"],
    )
    return {
        "prompt_tokens": fmean(usage["prompt_tokens"] for usage in usages),
        "completion_tokens": fmean(usage["completion_tokens"] for usage in usages),
        "tokens_estimated": any(usage["estimated"] for usage in usages),
        "paths": paths / len(answers),
        "paths_right": sum(answer.right_paths for answer in answers) / paths,
        "paths_cut_off": sum(answer.record["cut_off"] for answer in answers) / paths,
        "paths_unreadable": sum(answer.record["unreadable"] for answer in answers) / paths,
        "abstained": fmean(answer.record["abstained"] for answer in answers),
        "wrong_demonstrations": share([wrong for a in answers for wrong in a.wrong_shown]),
        "along_stream": curves.along_stream(answers),
        "by_uncertainty": curves.by_uncertainty(answers),
        "by_coverage": curves.by_coverage(answers),
        "threshold": curves.recommend(first_order, target_accuracy),
        "surest_mistakes": [
            {"question": dataset.questions[answer.place].line, "gold": dataset.golds[answer.place]}
            | {name: answer.record[name] for name in ("answer", "confidence", "rationale")}
            for answer in mistakes[:_MISTAKES_SHOWN]
        ],
    }
