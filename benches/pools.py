"""Pools and queries to select from: embeddings of real questions, clusters and noise."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import rose
from benches.page import ROOT
from rose import _core
from rose._files.columns import Layout
from rose._files.inputs import read_rows
from rose._models.embedders import DEFAULT_EMBEDDER

DIM = 768
QUERIES = 512
_COPY_COSINE = 0.89  # 0.94 with the original
_DUPLICATE_NOISE = 0.1  # 0.995 with the original
_BLOCK = 20_000

Vectors = NDArray[np.float32]
Draw = Callable[[np.random.Generator, int], Vectors]
"""Makes that many vectors."""


@dataclass(frozen=True)
class Case:
    vectors: Vectors
    uncertainty: NDArray[np.float64]
    complexity: NDArray[np.float64]
    queries: Vectors
    """Every third one has a near-duplicate in the pool."""

    def index(self, kernel: str | None = None) -> rose.Index:
        index = rose.Index(DIM)
        index._core = _core.Index(DIM, kernel)
        index.add(self.vectors, self.uncertainty, self.complexity)
        return index


def noise(rng: np.random.Generator, count: int) -> Vectors:
    return _unit(rng.standard_normal((count, DIM), np.float32))


def around(centres: Vectors, cosine: float) -> Draw:
    """Two vectors around one centre have about that cosine."""
    spread = (1 / cosine - 1) ** 0.5
    return lambda rng, count: _perturbed(rng, rng.choice(centres, count), spread)


def build_case(rows: int, draw: Draw = noise) -> Case:
    rng = np.random.default_rng(rows)
    return _filled(rng, rows, draw(rng, 0), draw(rng, QUERIES), draw)


def real_case(rows: int, embeddings: Vectors) -> Case:
    """The queries are held out. A pool with more rows than are left also has perturbed copies."""
    rng = np.random.default_rng(rows)
    queries, originals = np.split(rng.permutation(embeddings), [QUERIES])
    return _filled(rng, rows, originals[:rows], queries, around(originals, _COPY_COSINE))


def _filled(
    rng: np.random.Generator, rows: int, first: Vectors, queries: Vectors, draw: Draw
) -> Case:
    vectors = np.empty((rows, DIM), np.float32)
    vectors[: len(first)] = first
    for start in range(len(first), rows, _BLOCK):
        block = vectors[start : start + _BLOCK]
        block[:] = draw(rng, len(block))
    queries[::3] = _perturbed(rng, rng.choice(vectors, len(queries[::3])), _DUPLICATE_NOISE)
    return Case(vectors, *_merits(rng, rows), queries)


def embed_questions(file: Path) -> Vectors:
    """Embeds the distinct questions of a file, once."""
    texts = {row.question.line for row in read_rows(file.read_bytes(), str(file), Layout())}
    if len(texts) < 2 * QUERIES:
        raise SystemExit(f"{file} holds {len(texts)} questions, and {2 * QUERIES} are needed")
    ordered = sorted(texts)
    digest = hashlib.sha256(json.dumps(ordered).encode()).hexdigest()[:12]
    cache = ROOT / ".tools" / f"embeddings-{digest}.npy"
    if not cache.exists():
        from sentence_transformers import SentenceTransformer

        cache.parent.mkdir(exist_ok=True)
        model = SentenceTransformer(DEFAULT_EMBEDDER)
        np.save(cache, model.encode(ordered, show_progress_bar=True))
    return np.load(cache)


def _merits(rng: np.random.Generator, rows: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Simulated votes of 20 paths, of which about 40% are unanimous."""
    right = np.where(rng.random(rows) < 0.35, 1.0, rng.beta(2, 1, rows))
    chances = np.column_stack([right, np.outer(1 - right, [0.4, 0.25, 0.15, 0.1, 0.1])])
    counts = rng.multinomial(20, chances)
    shares = np.sort(counts, axis=1) / 20
    uncertainty = np.abs((shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=1))
    winners = counts.max(axis=1)
    return uncertainty, 1 + rng.poisson(rng.gamma(4, 1, rows) * winners) / winners


def _perturbed(rng: np.random.Generator, vectors: Vectors, spread: float) -> Vectors:
    return _unit(vectors + spread * noise(rng, len(vectors)))


def _unit(vectors: Vectors) -> Vectors:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
