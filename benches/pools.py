"""Pools and queries to select from: real embeddings of real questions, and random vectors."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import rose
from benches.page import ROOT
from rose._files.columns import Layout
from rose._files.inputs import read_rows
from rose._models.embedders import DEFAULT_EMBEDDER

DIM = 768
QUERIES = 512
_COPY_NOISE, _DUPLICATE_NOISE = 0.35, 0.1  # cosines of about 0.94 and 0.995 with the original
_BLOCK = 20_000

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Case:
    vectors: Vectors
    uncertainty: NDArray[np.float64]
    complexity: NDArray[np.float64]
    queries: Vectors
    """Every third one has a near-duplicate in the pool."""

    def index(self) -> rose.Index:
        index = rose.Index(DIM)
        index.add(self.vectors, self.uncertainty, self.complexity)
        return index


def build_case(rows: int, embeddings: Vectors | None = None) -> Case:
    rng = np.random.default_rng(rows)
    vectors = np.empty((rows, DIM), np.float32)
    if embeddings is None:
        queries = _unit(rng.standard_normal((QUERIES, DIM), np.float32))
        for block in np.array_split(vectors, -(-rows // _BLOCK)):
            block[:] = _unit(rng.standard_normal(block.shape, np.float32))
    else:
        queries, originals = np.split(rng.permutation(embeddings), [QUERIES])
        vectors[: len(originals)] = originals[:rows]
        for start in range(len(originals), rows, _BLOCK):
            block = vectors[start : start + _BLOCK]
            block[:] = _perturbed(rng, rng.choice(originals, len(block)), _COPY_NOISE)
    queries[::3] = _perturbed(rng, rng.choice(vectors, len(queries[::3])), _DUPLICATE_NOISE)
    return Case(vectors, *_merits(rng, rows), queries)


def embed_questions(sets: Path) -> Vectors:
    """Embeds the distinct questions of every file under `sets`, once."""
    texts: set[str] = set()
    for file in sorted(sets.glob("*/*.json*")):
        columns = ("Body", "Question") if file.name == "SVAMP.json" else ()
        rows = read_rows(file.read_bytes(), str(file), Layout(question_columns=columns))
        texts.update(row.question.line for row in rows)
    if len(texts) < 2 * QUERIES:
        raise SystemExit(f"{sets} holds {len(texts)} questions, and {2 * QUERIES} are needed")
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


def _perturbed(rng: np.random.Generator, vectors: Vectors, noise: float) -> Vectors:
    return _unit(vectors + noise * _unit(rng.standard_normal(vectors.shape, np.float32)))


def _unit(vectors: Vectors) -> Vectors:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
