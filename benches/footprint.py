"""Memory, and the time to import rose and to open a pool. Each is taken in a new process."""

from __future__ import annotations

import multiprocessing
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np

import rose
from benches.page import hardware, publish, table
from benches.pools import DIM, build_case
from rose._pool.experience import Entry, Experience
from rose._pool.sqlite import SqliteStore

STORED = 100_000


def run(_: Path) -> None:
    rows = []
    for size, step in [(10_000, 1), (100_000, 1), (1_000_000, 100)]:
        peak = _apart(_peak_while_growing, size, step)
        name = f"Peak memory, growing to {size:,} rows {step} at a time"
        rows.append([name, f"{peak:.2f}× the float32 vectors"])
    with tempfile.TemporaryDirectory() as folder:
        store(path := f"{folder}/pool.rose")
        opening = median(_apart(_open, path) for _ in range(5))
        reading = median(_apart(_read, path) for _ in range(5))
    cost = f"{opening:.2f} s, {opening / reading:.1f}× the time to read its file"
    rows.append([f"Opening a stored pool of {STORED:,} (file cached)", cost])
    for statement in ("import rose", "from rose import Rose", "import numpy"):
        rows.append([f"`{statement}`", f"{median(_import(statement) for _ in range(9)):.3f} s"])
    publish("performance.md", "footprint", table(["", "measured"], rows), hardware("numpy"))


def _apart(work: Callable[..., float], *arguments: object) -> float:
    with multiprocessing.get_context("spawn").Pool(1) as process:
        return process.apply(work, arguments)


def _peak_while_growing(size: int, step: int) -> float:
    def resident(field: str) -> int:
        return 1024 * int(
            re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]
        )

    rng, merits, index = np.random.default_rng(0), np.zeros(step), rose.Index(DIM)
    query = rng.standard_normal(DIM)
    before = resident("VmRSS")
    for _ in range(size // step):
        index.add(rng.standard_normal((step, DIM), np.float32), merits, merits)
        if len(index) % (size // 10) == 0:
            index.select(query)
    return (resident("VmHWM") - before) / (size * DIM * 4)


def store(path: str) -> None:
    case, opened = build_case(STORED), SqliteStore(path)

    def fill() -> None:
        for row, vector in enumerate(case.vectors):
            texts = (f"Question {row} " * 15, None, "number", "A step.\n" * 100, "1", {"1": 20})
            rank, complexity = case.uncertainty[row], case.complexity[row]
            experience = Experience(str(row), *texts, rank, complexity, "none", ())
            opened.put(Entry(experience, rank, vector), "function:<lambda>")

    opened.write(fill)
    opened.close()


def _open(path: str) -> float:
    start = time.perf_counter()
    with rose.Rose(str, embedder=lambda texts: np.ones((1, DIM)), pool=path) as reasoner:
        seconds = time.perf_counter() - start
        if len(reasoner.ask("1?").demonstrations) != 8:
            raise AssertionError("the pool was not loaded")
    return seconds


def _read(path: str) -> float:
    start = time.perf_counter()
    Path(path).read_bytes()
    return time.perf_counter() - start


def _import(statement: str) -> float:
    code = f"from time import perf_counter as now; t = now(); {statement}; print(now() - t)"
    return float(subprocess.check_output([sys.executable, "-c", code]))
