"""Auto-CoT's selector."""

from __future__ import annotations

import random
import re
import warnings
from dataclasses import dataclass

import numpy as np

from rose._pool.candidates import Candidates
from rose._pool.experience import Experience, count_steps
from rose._question import Question
from rose._reasoning.parts.settings import Checked

_AUTO_COT_SEED = 192
# More than any of the paper's sets holds. It bounds the time and the memory of a question.
_MOST_CLUSTERED = 2048


@dataclass(frozen=True)
class Clusters(Checked):
    """From each of `k` clusters, the experience nearest to its centre."""

    k: int = 8
    only_simple: bool = False
    """Auto-CoT's limits of 60 words and 5 lines."""

    def select(self, question: Question, pool: Candidates, rng: random.Random) -> list[Experience]:
        if (size := len(pool)) < self.k:
            return []
        from sklearn.cluster import KMeans

        count = min(size, max(_MOST_CLUSTERED, self.k))
        spread = np.arange(count) * size // count
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Number of distinct clusters")
            clusters = KMeans(self.k, n_init=1, random_state=_AUTO_COT_SEED)
            distances = clusters.fit_transform(pool.vectors(spread))
        picked = []
        for cluster in range(self.k):
            members = np.flatnonzero(clusters.labels_ == cluster)
            outwards = spread[members[np.argsort(distances[members, cluster], kind="stable")]]
            for experience in (found for number in outwards for found in pool.take(number)):
                if not self.only_simple or _is_simple(experience):
                    picked.append(experience)
                    break
        return picked


def _is_simple(experience: Experience) -> bool:
    rationale, words = experience.rationale.strip(), f"Q: {experience.line} A:".split()
    if len(words) > 60 or count_steps(rationale) > 5 or not rationale.endswith("."):
        return False
    close = " ".join([re.split(r"[.!?]\s+", rationale)[-1], *rationale.split()[-10:]])
    return experience.answer_type != "number" or experience.answer in close.replace(",", "")
