"""The ways to pick demonstrations from a pool, besides RoSE's own, which the index does."""

from __future__ import annotations

import random
import re
import warnings

import numpy as np
from numpy.typing import NDArray

from rose._index import partition
from rose._pool.experience import VERIFIED_RANK, Experience, count_steps
from rose._pool.indexed import Candidates
from rose._pool.mirror import unit
from rose._question import with_choices
from rose._reasoning.methods import METHODS
from rose._reasoning.settings import Settings

_AUTO_COT_SEED = 192


def from_buckets(
    candidates: Candidates, query: NDArray[np.float32], settings: Settings, rng: random.Random
) -> list[Experience]:
    """RoSE's selection with one of its rules changed, for the ablations."""
    method, ranks, complexities = (
        METHODS[settings.method],
        candidates.ranks,
        candidates.complexities,
    )
    picked = []
    for rows in partition(candidates.vectors.astype(np.float64) @ unit(query), settings.k):
        least = ranks[rows].min()
        if least == VERIFIED_RANK:
            rows = rows[ranks[rows] == least]
        elif method.filtered:
            limit = settings.lam * least if settings.threshold is None else settings.threshold
            rows = rows[ranks[rows] <= max(limit, least)]
        sign = 1 if method.pick == "lowest" else -1
        ordered = sorted(rows.tolist(), key=lambda r: (sign * complexities[r], ranks[r], r))
        place = {"middle": len(ordered) // 2, "random": int(rng.random() * len(ordered))}
        picked.append(candidates.experience(ordered[place.get(method.pick, 0)]))
    return picked


def from_clusters(candidates: Candidates, settings: Settings) -> list[Experience]:
    """Auto-CoT: from each of `k` clusters, the fit experience nearest to its centre."""
    if len(candidates.vectors) < settings.k:
        return []
    from sklearn.cluster import KMeans

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Number of distinct clusters")
        clusters = KMeans(settings.k, n_init=1, random_state=_AUTO_COT_SEED)
        distances = clusters.fit_transform(candidates.vectors)
    picked = []
    for cluster in range(settings.k):
        members = np.flatnonzero(clusters.labels_ == cluster)
        outwards = members[np.argsort(distances[members, cluster], kind="stable")]
        for experience in map(candidates.experience, outwards):
            if not METHODS[settings.method].filtered or _is_simple(experience):
                picked.append(experience)
                break
    return picked


def _is_simple(experience: Experience) -> bool:
    rationale = experience.rationale.strip()
    words = f"Q: {with_choices(experience.question, experience.choices)} A:".split()
    if len(words) > 60 or count_steps(rationale) > 5 or not rationale.endswith("."):
        return False
    close = " ".join([re.split(r"[.!?]\s+", rationale)[-1], *rationale.split()[-10:]])
    return experience.answer_type != "number" or experience.answer in close.replace(",", "")
