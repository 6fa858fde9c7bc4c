"""The labelling runs on Banking77 and CLINC150. Each resumes, and saves its report's figures."""

from __future__ import annotations

import csv
import json
import random
from pathlib import Path
from typing import Any

import rose

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Fewer examples and paths than the defaults, so that all the runs fit an hour on two cores.
SETTINGS: dict[str, Any] = {"k": 3, "paths": 5}
FILES = {"Banking77": "banking77/train.csv", "CLINC150": "clinc150/val.csv"}
GUESSING, SEEDED = "a guessing model", "3,000 verified"
RUNS: dict[str, dict[str, Any]] = {
    "every answer corrected": {"feedback": 1.0},
    "a tenth corrected": {"feedback": 0.1},
    "no feedback": {"feedback": 0.0},
    GUESSING: {"feedback": 1.0},
    SEEDED: {"feedback": 0.0, "skip_at": 0.95},
}
_DEVELOPED_ON, _REPORTED, _SEEDED = 1500, 1000, 3000


def split(data: Path, name: str) -> tuple[list[dict[str, str]], ...]:
    """The messages that the method was developed on, those that are reported, and the rest."""
    with (data / "sets" / FILES[name]).open(encoding="utf-8", newline="") as file:
        rows = [{"question": text, "answer": label} for text, label in list(csv.reader(file))[1:]]
    random.Random(1).shuffle(rows)
    end = _DEVELOPED_ON + _REPORTED
    return rows[:_DEVELOPED_ON], rows[_DEVELOPED_ON:end], rows[end:]


def task_of(data: Path, name: str) -> dict[str, Any]:
    labels = sorted({row["answer"] for part in split(data, name) for row in part})
    if name == "Banking77":
        return {"instructions": "Route this message from a bank's customer.", "labels": labels}
    instructions = "Name the intent of this request to a voice assistant."
    return {"instructions": instructions, "labels": labels, "none_label": "oos"}


def measure(data: Path, name: str, run: str, work: Path, threads: int | None = None) -> None:
    _, reported, rest = split(data, name)
    task, settings, pool = task_of(data, name), RUNS[run], None
    if run == SEEDED:
        with rose.Rose(str, pool=(pool := work / f"{name}.rose"), **task) as seeder:
            if not len(seeder.pool):
                seeder.pool.seed(rest[:_SEEDED])

    def guess(prompt: str) -> str:
        return str(random.Random(prompt).choice(task["labels"]))

    results = rose.evaluate(
        {name: reported},
        model=guess if run == GUESSING else rose.LocalModel(MODEL, threads=threads, lazy=True),
        pool=pool,
        output=work / (f"{name}-seeded" if pool else name),
        **task | SETTINGS | settings,
    )
    (work / f"{name}, {run}.json").write_text(json.dumps(results))
