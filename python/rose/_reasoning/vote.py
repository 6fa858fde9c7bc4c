"""Counts the answers of a question's paths."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from rose._index import entropy
from rose._pool.experience import count_steps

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


def count(ballots: Sequence[Ballot], stopped_early: bool = False) -> Vote:
    # `most_common` is stable, so a tie goes to the answer seen first.
    votes = dict(Counter(b.answer for b in ballots if b.answer is not None).most_common())
    answer, winning_votes = next(iter(votes.items()), (None, 0))
    unreadable = len(ballots) - sum(votes.values())
    counts = [*votes.values(), *[1] * unreadable]
    finished = supporting(ballots, answer)
    is_short = stopped_early or len(ballots) < _FULL_VOTE
    return Vote(
        answer=answer,
        votes=votes,
        confidence=winning_votes / len(ballots),
        uncertainty=entropy(counts),
        rank=entropy([*counts, 1] if is_short else counts),
        unreadable=unreadable,
        rationale=max(finished, key=count_steps, default=None),
        complexity=fmean(map(count_steps, finished)) if finished else 0.0,
    )


def supporting(ballots: Sequence[Ballot], answer: str | None) -> list[str]:
    """A path that was cut off is left out: it is often a loop, and would win on length."""
    return [b.text for b in ballots if answer is not None and b.answer == answer and not b.cut_off]
