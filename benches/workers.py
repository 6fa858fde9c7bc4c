"""What a second Ray worker adds to labelling, with a PostgreSQL pool and an instant model."""

from __future__ import annotations

import os
import time
from pathlib import Path

import ray

import rose
from benches.page import hardware, publish, table
from benches.sheet import Sheet
from rose.integrations.ray import answer_dataset
from support.postgres import Server

_ROWS = 32_768


def run(data: Path) -> None:
    sheet = Sheet.read(data)
    sheet.precomputed()
    # Each worker has one core, as it would on a cluster.
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}
    ray.init("local", num_cpus=4, include_dashboard=False, log_to_driver=False)
    try:
        _seconds(data, sheet, 2, rows=256)  # Ray starts its own processes
        one, two = (_seconds(data, sheet, workers) for workers in (1, 2))
    finally:
        ray.shutdown()
    rows = [[n, f"{_ROWS / s:,.0f}", f"{one / s:.2f}×"] for n, s in enumerate((one, two), 1)]
    header = ["workers", "rows a second", "against one"]
    publish("performance.md", "workers", table(header, rows), hardware("ray"))


def _seconds(data: Path, sheet: Sheet, workers: int, rows: int = _ROWS) -> float:
    dataset = ray.data.from_items([{"question": sheet.text(n)} for n in range(rows)])
    with Server() as server:
        url = server.new_database()

        def make_rose() -> rose.Rose:
            own = Sheet.read(data)
            labels = sorted(set(own.labels))
            return rose.Rose(own.reply, pool=url, embedder=own.precomputed(), labels=labels)

        start = time.perf_counter()
        answer_dataset(dataset, make_rose, workers=workers, max_calls=0.3).materialize()
        return time.perf_counter() - start
