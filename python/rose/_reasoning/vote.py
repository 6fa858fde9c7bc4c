"""Counts the answers of a question's paths."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from rose._index import entropy

# One path is always unanimous, so a shorter vote than this ranks as if one more had dissented.
_FULL_VOTE = 5


@dataclass(frozen=True)
class Ballot:
    text: str
    answer: str | None
    cut_off: bool


@dataclass(frozen=True)
class Vote:
    answer: str | None
    votes: dict[str, int]
    confidence: float
    uncertainty: float
    rank: float
    unreadable: int
    rationale: str | None
    """`None` when no finished path gave the answer."""
    complexity: float


def count(ballots: Sequence[Ballot]) -> Vote:
    # `most_common` is stable, so a tie goes to the answer seen first.
    votes = dict(Counter(b.answer for b in ballots if b.answer is not None).most_common())
    answer, winning_votes = next(iter(votes.items()), (None, 0))
    unreadable = len(ballots) - sum(votes.values())
    counts = [*votes.values(), *[1] * unreadable]
    # A path that was cut off is often a repetition loop, and would win on length.
    finished = [b.text for b in ballots if votes and b.answer == answer and not b.cut_off]
    return Vote(
        answer=answer,
        votes=votes,
        confidence=winning_votes / len(ballots),
        uncertainty=entropy(counts),
        rank=entropy(counts if len(ballots) >= _FULL_VOTE else [*counts, 1]),
        unreadable=unreadable,
        rationale=max(finished, key=_steps, default=None),
        complexity=fmean(map(_steps, finished)) if finished else 0.0,
    )


def _steps(path: str) -> int:
    return sum(bool(line.strip()) for line in path.splitlines())
