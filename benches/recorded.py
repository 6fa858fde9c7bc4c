"""Votes that real models gave: our own AddSub run, which is kept compressed, and public ones."""

from __future__ import annotations

import contextlib
import json
import lzma
import sqlite3
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from rose import extract_answer
from rose._evaluation.grading import is_right
from rose._evaluation.plan import Plan
from rose._evaluation.records import FILE_NAME, Records
from rose._files.atomic import replacing
from rose._pool.experience import count_steps

ARCHIVE = Path(__file__).parent / "records" / "addsub.sql.xz"
FOLDER = ARCHIVE.with_name("addsub")
SETTINGS = {"paths": 10, "seed": 0}


@dataclass(frozen=True)
class Vote:
    question: str
    answers: list[str | None]
    right: set[str]
    lines: int


def unpack() -> None:
    """Adds to what the folder has, so that neither loses a record."""
    FOLDER.mkdir(exist_ok=True)
    Records(FOLDER / FILE_NAME).close()
    if ARCHIVE.exists():
        with contextlib.closing(sqlite3.connect(FOLDER / FILE_NAME, timeout=60)) as connection:
            connection.executescript(lzma.decompress(ARCHIVE.read_bytes()).decode())


def pack() -> None:
    """Without the embeddings, which are large and quick to make again."""
    with contextlib.closing(sqlite3.connect(FOLDER / FILE_NAME, timeout=60)) as connection:
        rows = [
            f"INSERT OR IGNORE INTO {table} VALUES ({key}, {value});"
            for table in ("plan", "records", "samples")
            for key, value in connection.execute(f"SELECT quote(key), quote(value) FROM {table}")
        ]
    with replacing(ARCHIVE) as stream:
        stream.write(lzma.compress("\n".join(["BEGIN;", *rows, "COMMIT;"]).encode()))


@contextlib.contextmanager
def own_run(*variants: dict[str, Any]) -> Iterator[tuple[Plan, Records]]:
    """The questions that all of `variants` have answered. The first is the baseline."""
    unpack()
    with contextlib.closing(Records(FOLDER / FILE_NAME)) as records:
        plan = replace(
            Plan.from_json(records.get("plan", "last")),
            variants=[SETTINGS | variant for variant in variants],
            baseline=variants[0]["method"],
        )
        (dataset,) = plan.datasets
        done = min(records.count_finished(stream.keys) for stream in plan.streams(dataset))
        yield replace(plan, datasets=[dataset.part(0, None, done)]), records


def own_votes(method: str) -> list[Vote]:
    votes = []
    with own_run({"method": method}) as (plan, records):
        (dataset,) = plan.datasets
        finished = records.finished(plan.streams(dataset)[0].keys)
        for question, gold, record in zip(dataset.questions, dataset.golds, finished, strict=True):
            answers = [*Counter(record["votes"]).elements(), *[None] * record["unreadable"]]
            right = {a for a in record["votes"] if is_right(a, "number", gold, question)}
            votes.append(Vote(question.text, answers, right, round(record["complexity"])))
    return votes


def public_votes(file: Path) -> list[Vote]:
    votes = []
    for record in map(json.loads, file.read_text(encoding="utf-8").splitlines()):
        kind = record["answer_type"].replace("date", "text")
        answers = [extract_answer(path, kind) for path in record["paths"]]
        gold = extract_answer(f"The answer is {record['gold']}.", kind) or ""
        lines = round(fmean(map(count_steps, record["paths"])))
        votes.append(Vote(record["question"], answers, {gold}, lines))
    return votes
