"""A question's time and extra memory with each selector, on a large pool."""

from __future__ import annotations

import tempfile
import time
import tracemalloc
from pathlib import Path
from statistics import median

import rose
from benches.footprint import STORED, embed, store
from benches.page import hardware, publish, table

_CASES: list[dict[str, object]] = [
    {"method": "rose"},
    {"method": "rose", "threshold": 0.6},
    {"method": "auto"},
    {"method": "nearest"},
    {"method": "random"},
    {"method": "rose-uncertainty"},
    {"method": "auto-cot"},
]


def run(_: Path) -> None:
    figures, rows = [], []
    for callers, cases in [(0, _CASES), (10_000, _CASES[:1])]:
        with tempfile.TemporaryDirectory() as folder:
            store(path := f"{folder}/pool.rose", callers)
            with rose.Rose(
                lambda _: "It is 1.", embedder=embed, pool=path, paths=1, learn=False
            ) as r:
                figures += [_measured(r.using(**case), "7" if callers else None) for case in cases]
    for case, (seconds, peak) in zip(
        [*_CASES, {"method": "rose", "callers": "10,000"}], figures, strict=True
    ):
        name = " ".join(f"`{v}`" if k == "method" else f"`{k}={v}`" for k, v in case.items())
        rows.append(
            [name, f"{1000 * seconds:.1f}", f"{seconds / figures[0][0]:.1f}×", f"{peak:.1f}"]
        )
    header = ["method", "ms a question", "of `rose`'s time", "arrays at the peak, MB"]
    about = f"Medians of 15 questions on {STORED:,} random vectors, with an instant model. "
    about += "With callers, half the rows are theirs, and one of them asks. "
    publish("performance.md", "selectors", table(header, rows), about + hardware())


def _measured(reasoner: rose.Rose, user: str | None) -> tuple[float, float]:
    seconds = []
    for number in range(15):
        start = time.perf_counter()
        reasoner.ask(f"Question {STORED + number}", user=user)
        seconds.append(time.perf_counter() - start)
    tracemalloc.start()
    reasoner.ask(f"Question {STORED}", user=user)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return median(seconds), peak / 1e6
