"""Counts the answers of a question's paths."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from rose._answers.extract import AnswerType
from rose._index import entropy
from rose._models.base import Completion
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
    paths: Sequence[Completion]
    ballots: Sequence[Ballot]
    answer_type: AnswerType
    answer: str | None
    votes: dict[str, int]
    uncertainty: float
    complexity: float
    winning_paths: Sequence[str]
    """Those that may become the rationale."""
    stopped_early: bool = False
    is_entropy: bool = True
    """Whether `uncertainty` is the entropy of the ballots."""

    @property
    def confidence(self) -> float:
        return self.votes.get(self.answer or "", 0) / len(self.ballots)

    @property
    def unreadable(self) -> int:
        return len(self.ballots) - sum(self.votes.values())

    @property
    def rank(self) -> float:
        """The uncertainty that selection uses."""
        if self.is_entropy and (self.stopped_early or len(self.ballots) < _FULL_VOTE):
            return entropy([*self.votes.values(), *[1] * (self.unreadable + 1)])
        return self.uncertainty


def count(paths: Sequence[Completion], ballots: Sequence[Ballot], answer_type: AnswerType) -> Vote:
    # `most_common` is stable, so a tie goes to the answer seen first.
    votes = dict(Counter(b.answer for b in ballots if b.answer is not None).most_common())
    answer, unreadable = next(iter(votes), None), len(ballots) - sum(votes.values())
    finished = supporting(ballots, answer)
    return Vote(
        paths=tuple(paths),
        ballots=ballots,
        answer_type=answer_type,
        answer=answer,
        votes=votes,
        uncertainty=entropy([*votes.values(), *[1] * unreadable]),
        complexity=fmean(map(count_steps, finished)) if finished else 0.0,
        winning_paths=finished,
    )


def supporting(ballots: Sequence[Ballot], answer: str | None) -> list[str]:
    """A path that was cut off is left out: it is often a loop, and would win on length."""
    return [b.text for b in ballots if answer is not None and b.answer == answer and not b.cut_off]
