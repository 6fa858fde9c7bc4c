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
from numpy.typing import NDArray

import rose
from benches.page import hardware, publish, table
from benches.pools import DIM, build_case
from rose._pool.experience import Entry, Experience
from rose._pool.pool import memory_of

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


def embed(texts: list[str]) -> list[NDArray[np.float64]]:
    return [np.random.default_rng(int(text.split()[1])).standard_normal(DIM) for text in texts]


def store(path: str, callers: int = 0) -> None:
    """Every other row is a caller's, if there are any."""
    case = build_case(STORED)

    def entry(row: int) -> Entry:
        texts = (f"Question {row} " * 15, None, "number", "A step.\n" * 100, "1", {"1": 20})
        rank, complexity = case.uncertainty[row], case.complexity[row]
        owner = f"user:{row // 2 % callers}" if callers and row % 2 else "operator"
        experience = Experience(f"{row:020x}", *texts, rank, complexity, "none", (), owner=owner)
        return Entry(experience, rank, embed([experience.question])[0])

    with rose.Pool(path, embedder=embed) as pool:
        memory_of(pool).add(list(map(entry, range(STORED))))


def _open(path: str) -> float:
    start = time.perf_counter()
    with rose.Rose(str, embedder=embed, pool=path, method="rose") as reasoner:
        seconds = time.perf_counter() - start
        if len(reasoner.ask("Question 0").demonstrations) != 8:
            raise AssertionError("the pool was not loaded")
    return seconds


def _read(path: str) -> float:
    start = time.perf_counter()
    Path(path).read_bytes()
    return time.perf_counter() - start


def _import(statement: str) -> float:
    code = f"from time import perf_counter as now; t = now(); {statement}; print(now() - t)"
    return float(subprocess.check_output([sys.executable, "-c", code]))
