"""Measures what the memory adds to a stream of queries, on GeoQuery with the default model.

    python -m benches.geoquery DATA_DIR [--part develop] [--arm rose] [--report-only]

The model's replies are saved as they come, so the same command replays them and goes on. The folder
has sets/geoquery/, with geography.sqlite and questions.jsonl. Choose defaults on `develop` alone.
"""

from __future__ import annotations

import argparse
import json
import re
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import rose
from benches.experiment import EMBEDDER
from benches.page import DOCS, publish, table
from benches.replies import Replies
from rose._files.atomic import replacing
from rose._models.embedders import embedder_from
from rose._models.sources import model_from
from rose._statistics import paired, wilson
from rose._tasks.queries import QueryTask
from rose.parts import Buckets, Chain, Fixed, NearAndSure, NoExamples, StoreNothing

RECORDS = Path(__file__).parent / "records" / "geoquery"
PARTS = {"develop": slice(120), "report": slice(120, None)}
FIXED_EXAMPLES, PLOT_WINDOW, QUESTIONS_AT_ONCE = 3, 40, 6
GREEDY, NO_MEMORY = "one greedy call", "no memory"
PLOTTED = (GREEDY, NO_MEMORY, "auto", "every tenth reviewed")

Row = dict[str, Any]


@dataclass(frozen=True)
class Arm:
    settings: dict[str, Any] = field(default_factory=dict)
    review_every: int | None = None
    """A person corrects or confirms every so many answers, after they have been graded."""
    asks_again: bool = False
    """Whether the first half is answered anew, once the pool has all the questions."""


def arms_of(part: str, rows: Sequence[Row]) -> dict[str, Arm]:
    """The cheapest and most telling come first, in case time runs out."""
    auto = rose.METHODS["auto"]
    without_pool = replace(auto, store=StoreNothing())
    # They come from the other part, so that no question is shown its own answer.
    others = rows[PARTS["report" if part == "develop" else "develop"]][:FIXED_EXAMPLES]
    examples = [{"question": row["question"], "answer": row["sql"]} for row in others]
    arms = {
        GREEDY: Arm({"method": "zero-shot"}),
        "auto": Arm(),
        NO_MEMORY: Arm({"method": replace(without_pool, selector=NoExamples())}),
        "every tenth reviewed": Arm(review_every=10),
        "fixed examples": Arm(
            {"method": replace(without_pool, selector=Fixed()), "examples": examples}
        ),
        "rose": Arm({"method": "rose"}),
    }
    if part == "develop":
        arms |= {
            "buckets": Arm({"method": replace(auto, selector=Buckets(k=3))}),
            "1 example": Arm({"method": replace(auto, selector=NearAndSure(most=1))}),
            "6 examples": Arm({"method": replace(auto, selector=NearAndSure(most=6))}),
            "always vote": Arm({"method": replace(auto, reasoner=Chain(stop_at=0.9))}),
            "asked again": Arm(asks_again=True),
        }
    return arms


def as_a_person_writes(query: str, grader: QueryTask) -> str:
    """The set's queries give each table a long alias, which a model would copy at length."""
    tidy = re.sub(r"\b[A-Z_]+(?=alias)|(?<=\.)[A-Z_]+|\b[A-Z_]+(?= AS \w+alias)", _lower, query)
    tidy = re.sub(r"(?<=\() | (?=[),;])", "", tidy)
    plain = re.sub(r"\b\w+alias\d+\.| AS (?!derived)\w+alias\d+", "", tidy)
    return (plain if grader.run(plain) == grader.run(query) else tidy).replace("alias", "")


def _lower(found: re.Match[str]) -> str:
    return found[0].lower()


def record(arm: Arm, rows: Sequence[Row], file: Path, replies: Replies, **resources: Any) -> None:
    """Asks every question from an empty pool. `file` keeps the most answers that any try got."""
    answers, earlier, grader = [], len(saved(file)), QueryTask(database=resources["database"])
    places = [*range(len(rows)), *range(len(rows) // 2 if arm.asks_again else 0)]

    def answer(place: int) -> Row:
        drawn = replies.drawn()  # since a result leaves out the paths of the guard's probe
        result, gold = job.ask(rows[place]["question"]), grader.run(rows[place]["sql"]).value
        return {
            "place": place,
            "answer": result.answer,
            "right": result.value is not None and set(result.value) == set(gold),
            "paths": sum(drawn),
            "tokens": result.usage.total_tokens,
            "examples": len(result.demonstrations),
        }

    with (
        rose.Rose(seed=0, **resources, **arm.settings) as job,
        ThreadPoolExecutor(QUESTIONS_AT_ONCE) as threads,
    ):
        in_turn = map if job.pipeline.settings.method.uses_pool else threads.map
        for last in in_turn(answer, places):
            answers.append(last)
            if len(answers) >= earlier:
                with replacing(file) as stream:
                    stream.write("".join(f"{json.dumps(own)}\n" for own in answers).encode())
            if arm.review_every and len(answers) % arm.review_every == 0:
                seen = rows[last["place"]]
                right = last["answer"] if last["right"] else as_a_person_writes(seen["sql"], grader)
                job.feedback(seen["question"], right)


def saved(file: Path) -> list[Row]:
    return list(map(json.loads, file.read_text().splitlines())) if file.exists() else []


def gain(ours: list[Row], theirs: list[Row]) -> str:
    """Compares two arms on the questions that both have answered."""
    differences = [own["right"] - other["right"] for own, other in zip(ours, theirs, strict=False)]
    if not differences:
        return ""
    found = paired(differences)
    low, high = found["interval"]
    return f"{100 * found['difference']:+.1f} ({100 * low:+.1f} to {100 * high:+.1f})"


def summary(arms: dict[str, list[Row]], start: int) -> str:
    """Takes the questions from `start` on."""
    lines = []
    for name, answers in arms.items():
        if own := answers[start:]:
            low, high = wilson(right := sum(answer["right"] for answer in own), len(own))
            accuracy = f"{right / len(own):.1%} ({100 * low:.1f} to {100 * high:.1f})"
            rivals = (arms.get(rival, []) if rival != name else [] for rival in (GREEDY, NO_MEMORY))
            gains = (gain(own, theirs[start:]) for theirs in rivals)
            paths = fmean(answer["paths"] for answer in own)
            lines.append([name, len(own), accuracy, *gains, f"{paths:.2f}"])
    header = ["Arm", "Questions", "Right", f"Over {GREEDY}", f"Over {NO_MEMORY}", "Paths"]
    return table(header, lines)


def plot(arms: dict[str, list[Row]], file: Path) -> None:
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    for name, answers in arms.items():
        window = min(PLOT_WINDOW, len(answers))
        right = np.convolve([100 * a["right"] for a in answers], np.ones(window) / window, "valid")
        axes.plot(range(window, len(answers) + 1), right, label=name)
    axes.set(xlabel="Questions asked", ylabel=f"Right, of the last {PLOT_WINDOW} (%)")
    axes.legend()
    figure.savefig(file, dpi=120)


def run(
    data: Path,
    parts: Sequence[str] = tuple(PARTS),
    only: Sequence[str] = (),
    records: Path = RECORDS,
    report_only: bool = False,
    model: Any = None,
    embedder: Any = EMBEDDER,
) -> dict[str, dict[str, list[Row]]]:
    """Gives each part's answers, by arm."""
    folder = data / "sets" / "geoquery"
    if not (rows := saved(folder / "questions.jsonl")):
        raise SystemExit(f"{folder} has no questions.jsonl")
    grader = QueryTask(database=folder / "geography.sqlite")
    for row in *rows[:FIXED_EXAMPLES], *rows[PARTS["report"]][:FIXED_EXAMPLES]:
        row["sql"] = as_a_person_writes(row["sql"], grader)
    model = model_from(model or rose.LocalModel(lazy=True))
    replies = Replies(model, records / "replies.jsonl.xz")
    resources = {"model": model, "embedder": embedder_from(embedder), "database": grader.database}
    found: dict[str, dict[str, list[Row]]] = {}
    for part in parts:
        (records / part).mkdir(parents=True, exist_ok=True)
        own, arms, answered = rows[PARTS[part]], arms_of(part, rows), found.setdefault(part, {})
        files = {name: records / part / f"{name.replace(' ', '-')}.jsonl" for name in arms}
        if not report_only:
            # The arms go side by side, as a local model decodes several paths for the price of one.
            with ThreadPoolExecutor(len(arms)) as threads:
                for begun in [
                    threads.submit(record, arms[name], own, files[name], replies, **resources)
                    for name in arms
                    if name in only or not only
                ]:
                    begun.result()
        replies.pack()
        for name, file in files.items():
            latest: dict[int, Row] = {}
            for answer in saved(file):  # a second answer stands, and both were paid for
                paid = latest.get(answer["place"], {}).get("paths", 0)
                latest[answer["place"]] = answer | {"paths": answer["paths"] + paid}
            if latest:
                answered[name] = list(latest.values())
        print(f"The {part} questions, with 95% intervals:\n\n{summary(answered, 0)}\n")
        print(f"Their second half:\n\n{summary(answered, len(own) // 2)}\n", flush=True)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", action="append", choices=PARTS, help="both by default")
    parser.add_argument("--arm", action="append", default=[], choices=arms_of("develop", []))
    parser.add_argument("--records", type=Path, default=RECORDS)
    parser.add_argument("--report-only", action="store_true")
    given = parser.parse_args()
    warnings.filterwarnings("ignore", "no path's code ran")
    found = run(given.data, given.part or tuple(PARTS), given.arm, given.records, given.report_only)
    if given.records == RECORDS and not given.part:
        publish("results.md", "geoquery, develop", summary(found["develop"], 0))
        arms = found["report"]
        rivals = (
            f"`auto` over {name}, on the first {len(own)}: {gain(arms['auto'], own)}."
            for name, own in arms.items()
            if name not in PLOTTED
        )
        plotted, half = {name: arms[name] for name in PLOTTED}, len(arms[GREEDY]) // 2
        later = f"From question {half + 1} on:", summary(plotted, half)
        publish("results.md", "geoquery", summary(arms, 0), " ".join(rivals), *later)
        plot(plotted, DOCS / "queries.png")


if __name__ == "__main__":
    main()
