"""Selection beside the reference, NumPy and faiss."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import faiss
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from benches.numpy_index import NumpyIndex
from benches.page import DOCS, hardware, publish, table
from benches.pools import DIM, Case, Vectors, build_case, embed_questions
from rose import reference

SIZES = (1_000, 10_000, 100_000, 1_000_000)
PEERS = ("NumPy selection", "NumPy product", "faiss top-8")
_ROUNDS = 3
_SECONDS_A_ROUND = 1.0


@dataclass(frozen=True)
class Measurement:
    kind: str
    rows: int
    medians: dict[str, float]
    """Seconds a query, for each contender."""
    p99: float
    batch_gain: float
    """Of means, since a batch holds slow queries as well as quick ones."""
    rescored: float


def run(data: Path) -> None:
    kinds = {"mpnet": embed_questions(data / "sets"), "random": None}
    found = [measure(kind, build_case(rows, kinds[kind])) for kind in kinds for rows in SIZES]
    bandwidth = _read_bandwidth()
    header = ["vectors", "rows", "rose, ms", "99th pct., ms", *PEERS, "`reference`", "64 at once"]
    publish(
        "performance.md",
        "selection",
        table([*header, "rescored", "bandwidth"], [_row(one, bandwidth) for one in found]),
        f"{hardware('numpy', 'faiss-cpu')} All cores together read memory at "
        f"{bandwidth / 1e9:.0f} GB/s. There are {len(kinds['mpnet']):,} real embeddings.",
    )
    _plot(found)


def measure(kind: str, case: Case) -> Measurement:
    index, in_numpy, flat = case.index(), NumpyIndex(case), faiss.IndexFlatIP(DIM)
    flat.add(case.vectors)
    contenders: dict[str, Callable[[Vectors], object]] = {
        "rose": index.select,
        "NumPy selection": in_numpy.select,
        "NumPy product": in_numpy.units.dot,
        "faiss top-8": lambda query: flat.search(query[None], 8),
    }
    checked = case.queries[:12]
    if np.mean([in_numpy.select(query) for query in checked] == index.select(checked)) < 0.95:
        raise AssertionError("NumPy and rose disagree, so they are not doing the same job")
    if len(index) == SIZES[0]:
        twin = reference.Index(DIM)
        twin.add(case.vectors, case.uncertainty, case.complexity)
        np.testing.assert_array_equal(twin.select(checked), index.select(checked))
        contenders["reference"] = twin.select

    # Contenders take turns, so that a slow spell of the machine falls on them all.
    times: dict[str, list[float]] = {name: [] for name in [*contenders, "batch"]}
    for queries in np.array_split(case.queries, _ROUNDS):
        for name, select in contenders.items():
            times[name] += _time(select, queries, np.inf if name == "rose" else _SECONDS_A_ROUND)
        batches = case.queries.reshape(-1, 64, DIM)
        times["batch"] += [t / 64 for t in _time(index.select, batches, _SECONDS_A_ROUND)]
    _, _, rescored = index._core.select(case.queries, 8, 1.2, None)
    return Measurement(
        kind,
        len(index),
        {name: float(np.median(seconds)) for name, seconds in times.items()},
        float(np.percentile(times["rose"], 99)),
        float(np.mean(times["rose"]) / np.mean(times["batch"])),
        rescored / len(case.queries) / len(index),
    )


def _time(select: Callable[[Vectors], object], queries: NDArray, limit: float) -> list[float]:
    time.sleep(0.3)  # the last contender's threads spin for a while
    select(queries[-1])
    seconds: list[float] = []
    for query in queries:
        start = time.perf_counter()
        select(query)
        seconds.append(time.perf_counter() - start)
        if sum(seconds) > limit:
            break
    return seconds


def _read_bandwidth() -> float:
    """Bytes a second, in the best of several passes of every core over 2 GB."""
    memory, cores = np.ones(2**29, np.float32), os.cpu_count() or 1
    with ThreadPoolExecutor(cores) as threads:
        parts = np.array_split(memory, cores)
        passes = _time(lambda _: list(threads.map(np.max, parts)), np.arange(10), np.inf)
    return memory.nbytes / min(passes)


def _row(one: Measurement, bandwidth: float) -> list[str]:
    ours, twin = one.medians["rose"], one.medians.get("reference")
    return [
        one.kind,
        f"{one.rows:,}",
        f"{ours * 1e3:.3g}",
        f"{one.p99 * 1e3:.3g}",
        *(f"{one.medians[peer] / ours:.1f}×" for peer in PEERS),
        f"{twin / ours:,.0f}×" if twin else "",
        f"{one.batch_gain:.1f}×",
        f"{100 * one.rescored:.2g}%",
        f"{one.rows * DIM / ours / bandwidth:.0%}" if one.rows >= 100_000 else "in cache",
    ]


def _plot(found: list[Measurement]) -> None:
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, kind in zip(panels, ("mpnet", "random"), strict=True):
        for name in ("rose", *PEERS):
            milliseconds = [one.medians[name] * 1e3 for one in found if one.kind == kind]
            axes.loglog(SIZES, milliseconds, marker="o", label=name)
        axes.set(title=f"{kind} vectors, {DIM} dimensions, k = 8", xlabel="rows in the pool")
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("median ms a query")
    panels[0].legend()
    figure.savefig(DOCS / "selection.png", dpi=110)
