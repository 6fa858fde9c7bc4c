"""Selection beside the reference, NumPy and faiss."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import faiss
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from benches.numpy_index import NumpyIndex
from benches.page import DOCS, hardware, publish, table
from benches.pools import DIM, Case, Vectors, around, build_case, embed_questions, noise, real_case
from rose import _core, reference

SIZES = (10_000, 100_000, 1_000_000)
_ROUNDS = 3
_SECONDS_A_ROUND, _OUR_SECONDS = 0.7, 3.5


@dataclass(frozen=True)
class Measurement:
    kind: str
    rows: int
    seconds: dict[str, list[float]]
    """For each contender, each call's."""
    rescored: float

    def gain(self, ours: str, peer: str, percentile: int = 50) -> float:
        return float(np.median(self.seconds[peer]) / np.percentile(self.seconds[ours], percentile))


def run(data: Path) -> None:
    kinds = kinds_of(data / "sets")
    for make in kinds.values():
        _check(make(1000))
    found = [measure(kind, make(rows)) for kind, make in kinds.items() for rows in SIZES]
    header = ["vectors", "rows", "median, ms", "median", "99th pct.", "AVX2, median"]
    header += ["AVX2, 99th pct.", "nearest", "64 at once", "rescored"]
    rows = table(header, map(_row, found))
    publish("performance.md", "selection", rows, hardware("numpy", "faiss-cpu"))
    _plot(found)


def kinds_of(sets: Path) -> dict[str, Callable[[int], Case]]:
    files = {"Banking77": "banking77/train.csv", "GSM8K": "gsm8k/test.jsonl"}
    centres = noise(np.random.default_rng(0), 1000)
    shapes = {"one cluster": (1, 0.9), "20 clusters": (20, 0.95), "near-duplicates": (1000, 0.999)}
    return {
        **{n: partial(real_case, embeddings=embed_questions(sets / f)) for n, f in files.items()},
        **{n: partial(build_case, draw=around(centres[:c], s)) for n, (c, s) in shapes.items()},
        "random": build_case,
    }


def measure(kind: str, case: Case) -> Measurement:
    index, in_numpy, flat = case.index(), NumpyIndex(case), faiss.IndexFlatIP(DIM)
    flat.add(case.vectors)
    ours = {"rose": index.select}
    if "avx2" in _core.kernels():
        ours["avx2"] = case.index("avx2").select
    others: dict[str, Callable[[Vectors], object]] = {
        "product": in_numpy.units.dot,
        "nearest": partial(index.nearest, k=8),
        "faiss": lambda query: flat.search(query[None], 8),
    }
    in_batches = {"batch": index.select, "NumPy batch": in_numpy.select_all}
    checked = case.queries[:12]
    for select in ours.values():  # a pool's first dense split makes its second bytes
        select(checked)
    if np.mean(in_numpy.select_all(checked) == index.select(checked)) < 0.95:
        raise AssertionError("NumPy and rose disagree, so they are not doing the same job")

    # Contenders take turns, so that a slow spell of the machine falls on them all.
    times: dict[str, list[float]] = {name: [] for name in (*ours, *others, *in_batches)}
    for queries in np.array_split(case.queries, _ROUNDS):
        for name, select in (ours | others).items():
            times[name] += _time(
                select, queries, _OUR_SECONDS if name in ours else _SECONDS_A_ROUND
            )
        for name, select in in_batches.items():
            times[name] += _time(select, queries[:128].reshape(2, 64, DIM), _SECONDS_A_ROUND)
    _, _, rescored = index._core.select(case.queries[:48], 8, 1.2, None)
    found = Measurement(kind, len(index), times, rescored / 48 / len(index))
    print(*_row(found), sep="  ", flush=True)
    return found


def _check(case: Case) -> None:
    twin, queries = reference.Index(DIM), case.queries[:12]
    twin.add(case.vectors, case.uncertainty, case.complexity)
    np.testing.assert_array_equal(twin.select(queries), case.index().select(queries))


def _time(select: Callable[[Vectors], object], queries: NDArray, limit: float) -> list[float]:
    time.sleep(0.3)  # the last contender's threads spin for a while
    select(queries[-1] if queries.ndim == 2 else queries[-1, :2])
    seconds: list[float] = []
    for query in queries:
        start = time.perf_counter()
        select(query)
        seconds.append(time.perf_counter() - start)
        if sum(seconds) > limit:
            break
    return seconds


def _row(one: Measurement) -> list[str]:
    return [
        one.kind,
        f"{one.rows:,}",
        f"{np.median(one.seconds['rose']) * 1e3:.3g}",
        *(
            f"{one.gain(kernel, 'product', percentile):.1f}×" if kernel in one.seconds else ""
            for kernel in ("rose", "avx2")
            for percentile in (50, 99)
        ),
        f"{one.gain('nearest', 'faiss'):.1f}×",
        f"{one.gain('batch', 'NumPy batch'):.1f}×",
        f"{100 * one.rescored:.2g}%",
    ]


def _plot(found: list[Measurement]) -> None:
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (title, at) in zip(panels, [("median", 50), ("99th percentile", 99)], strict=True):
        for kind in dict.fromkeys(one.kind for one in found):
            gains = [one.gain("rose", "product", at) for one in found if one.kind == kind]
            axes.semilogx(SIZES, gains, marker="o", label=kind)
        axes.axhline(1, color="black", linewidth=0.8)
        axes.set(title=f"{title} query", xlabel="rows in the pool", ylim=(0, None))
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("speed, against a bare NumPy product")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    figure.savefig(DOCS / "selection.png", dpi=110)
