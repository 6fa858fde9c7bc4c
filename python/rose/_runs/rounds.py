"""Chooses, round by round, which of a sheet's questions the model sees, and checks the rest."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from rose._deciding.checks import reaches
from rose._journal.journal import Journal
from rose._labelling.forecasts import Skipper, is_blind_spot
from rose._labelling.maths import choosing
from rose._labelling.maths.neighbours import Flags
from rose._pipeline.label_sheet import Reading
from rose._pool.embedding import Embedding
from rose._pool.experience import Evidence
from rose._seeds import shuffled
from rose._statistics import wilson

_ROUND_SHARE, _SMALLEST_ROUND, _RANDOM_PART = 0.1, 50, 0.2
# A check has room for between this few and this many misses, at the share that is promised.
_CHECKED_SHARE, _FEWEST_MISSES, _MOST_MISSES = 0.15, 4, 15


class Rounds:
    """Its audit is a random draw from the questions that the model is not to see."""

    def __init__(
        self, journal: Journal, count: int, seed: int | None, skip_at: float | None
    ) -> None:
        self._journal, self._count, self._seed, self._skip_at = journal, count, seed, skip_at

    @property
    def has_kept_promise(self) -> bool:
        agreements, target = self._audit().get("agreements", []), self._skip_at
        return bool(target and reaches(sum(agreements), len(agreements), target))

    def score(self, told: Mapping[int, Evidence]) -> None:
        if forecasts := self._audit().get("forecasts"):
            self._note(agreements=[told[n].answer == label for n, label in forecasts if n in told])

    def within_budget(self, reading: Reading, is_open: Flags, spent: int, most: int) -> list[int]:
        kind, count = choosing.next_round(spent, most, int(is_open.sum()))
        if kind == "audit":
            return self._audited(reading, self._drawn(is_open, count, spent))
        if count:
            self._note()
        if kind == "doubtful":
            return _most_doubtful(reading, is_open, count)
        order = np.array(shuffled(range(len(is_open)), self._seed, kind, spent), np.float64)
        return sorted(choosing.spread_out(order, reading.texts.near, is_open, count).tolist())

    def towards_skipping(
        self, reading: Reading, is_open: Flags, spent: int, embedding: Embedding
    ) -> list[int]:
        """Asks the questions that the memory cannot be trusted with, and then checks the others."""
        target, has_failed = self._skip_at or 1, "agreements" in self._audit()
        size = max(math.ceil(_ROUND_SHARE * self._count), _SMALLEST_ROUND)
        self._note()
        if not reading.texts.facts.is_asked.any() or target == 1:
            return self._drawn(is_open, size, spent)
        parts = reading.fit, reading.texts, reading.estimates
        skipper = None if has_failed else Skipper.of(reading.fit, target, ["agreement"])
        is_clear = is_open & (skipper.passes(*parts) if skipper else False)
        if (is_open & ~is_clear).sum() > size:
            drawn = self._drawn(is_open, int(_RANDOM_PART * size), spent)
            return sorted(
                {*drawn, *_most_doubtful(reading, is_open & ~is_clear, size - len(drawn))}
            )
        texts = reading.column("text")
        for number in np.flatnonzero(is_clear).tolist():
            is_clear[number] = not is_blind_spot(*parts, number, texts[number], embedding)
        fewest, most = _FEWEST_MISSES / (1 - target), _MOST_MISSES / (1 - target)
        count = round(min(max(_CHECKED_SHARE * int(is_clear.sum()), fewest), most))
        checked = self._drawn(is_clear, count, spent)
        return sorted(
            [*np.flatnonzero(is_open & ~is_clear).tolist(), *self._audited(reading, checked)]
        )

    def summary(self, unseen: int) -> list[str]:
        """Says what leaving out the model has probably cost, for the sheet as it is now."""
        if not unseen:
            return []
        if not (agreements := self._audit().get("agreements")):
            return [f"The model did not see {unseen:,} rows, and no check says how right they are."]
        share, (low, high) = np.mean(agreements), wilson(sum(agreements), len(agreements))
        return [
            f"The rows that the model did not see agree with it on {share:.0%} (95% interval "
            f"{low:.0%} to {high:.0%}), by {len(agreements)} drawn at random. So it would have "
            f"labelled about {(1 - share) * unseen:,.0f} of those {unseen:,} otherwise."
        ]

    def _drawn(self, is_open: Flags, count: int, spent: int) -> list[int]:
        return shuffled(np.flatnonzero(is_open).tolist(), self._seed, "audit", spent)[:count]

    def _audited(self, reading: Reading, questions: list[int]) -> list[int]:
        scheme, chances = reading.engine.scheme, reading.estimates.chances
        if questions:
            self._note(forecasts=[(n, scheme.answer(chances[n])) for n in questions])
        return questions

    def _audit(self) -> dict[str, Any]:
        """One that was drawn before rows were added says nothing of those."""
        audit = self._journal.get("notes", "audit") or {}
        return audit if audit.get("questions") == self._count else {}

    def _note(self, **audit: object) -> None:
        self._journal.put("notes", "audit", {"questions": self._count, **audit})


def _most_doubtful(reading: Reading, is_open: Flags, count: int) -> list[int]:
    doubt, near = reading.estimates.doubt, reading.texts.near
    return sorted(choosing.spread_out(doubt, near, is_open, count).tolist())
