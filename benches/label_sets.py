"""The labelled sets, and a model's recorded answers to them."""

from __future__ import annotations

import csv
import json
import lzma
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benches.recorded import RECORDS

REPORTED = 600


@dataclass(frozen=True)
class LabelSet:
    name: str
    file: str
    instructions: str
    developed_on: int
    none_label: str | None = None

    def rows(self, data: Path) -> list[tuple[str, str]]:
        with (data / "sets" / self.file).open(encoding="utf-8", newline="") as file:
            return [(text, label) for text, label in list(csv.reader(file))[1:]]

    def task(self, data: Path) -> dict[str, Any]:
        labels = sorted({label for _, label in self.rows(data)})
        return {"instructions": self.instructions, "labels": labels, "none_label": self.none_label}

    def part(self, data: Path, part: str) -> list[tuple[str, str]]:
        """Gives the rows to `develop` on or to `report`. No published recording has any of them."""
        published = {row["text"] for name in _PUBLISHED for row in published_rows(data, name)}
        rows = [row for row in dict(self.rows(data)).items() if row[0] not in published]
        random.Random(self.name).shuffle(rows)
        if part == "develop":
            return rows[: self.developed_on]
        return rows[self.developed_on :][:REPORTED]

    def record_file(self, part: str) -> Path:
        return RECORDS / "labels" / f"{self.name}-{part}.jsonl.xz"

    def recorded(self, part: str) -> list[dict[str, Any]]:
        """Gives the default model's answers so far, in the order of `part`."""
        file = self.record_file(part)
        lines = lzma.decompress(file.read_bytes()).splitlines() if file.exists() else []
        return list(map(json.loads, lines))


BANKING = LabelSet(
    "Banking77", "banking77/train.csv", "Route this message from a bank's customer.", 400
)
CLINC = LabelSet(
    "CLINC150",
    "clinc150/val.csv",
    "Name the intent of this request to a voice assistant.",
    400,
    none_label="oos",
)
SIB = LabelSet("SIB-200", "sib200/english.csv", "Name the topic of this sentence.", 300)
VERSE = LabelSet(
    "verse", "poem-sentiment/data.csv", "Name the sentiment of this line of verse.", 0
)
SETS = (BANKING, CLINC, SIB, VERSE)
_PUBLISHED = ("banking77-develop.csv", "poem-sentiment-smollm3.jsonl")


def published_rows(data: Path, name: str) -> list[dict[str, Any]]:
    with (data / "recorded" / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file) if name.endswith(".csv") else map(json.loads, file))
