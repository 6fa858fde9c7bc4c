"""An answer that is one of the user's labels."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

from rose._answers.extract import AnswerType, extract_answer
from rose._answers.label import Labels, loosely
from rose._index import entropy
from rose._models.base import Completion, estimate_tokens
from rose._pool.experience import Experience
from rose._question import Question
from rose._reasoning.forms.free import Form, Frame, Occasion
from rose._reasoning.memory.opinion import Opinion
from rose._reasoning.result import Result, unsampled
from rose._reasoning.vote import Vote, supporting

_MOST_TOKENS_LISTED = 1500
_SHORTLIST, _SHORTEST_SHORTLIST = 32, 4
_NOTHING_FITS = re.compile(r"(?:none|others?|unknown|oos|out of scope|no match)\b")


@dataclass(frozen=True, kw_only=True)
class LabelForm(Form):
    labels: Labels
    none_label: str | None
    skip_at: float | None
    answer_type: ClassVar = "label"
    # A labelled example takes a tenth of the tokens of a worked one. An unverified one has no
    # reasoning to learn from, only a label to copy.
    settings: ClassVar = {"most": 5, "only_verified": True}

    def known_answer(self, question: Question, known: Experience) -> str | None:
        return self.labels.named(known.answer)

    def frame(self, occasion: Occasion) -> Frame:
        return _LabelFrame(self, occasion)

    @cached_property
    def is_too_large(self) -> bool:
        return len(self.labels.names) > _SHORTLIST and self._tokens > _MOST_TOKENS_LISTED

    @property
    def tokens_listed(self) -> int:
        """An estimate."""
        share = _SHORTLIST / len(self.labels.names) if self.is_too_large else 1
        return round(self._tokens * share)

    @cached_property
    def _tokens(self) -> int:
        return sum(estimate_tokens(self.labels.line(name)) + 1 for name in self.labels.names)

    @cached_property
    def always_listed(self) -> set[str]:
        """No embedding says that nothing fits."""
        names = self.labels.names
        return {n for n in names if n == self.none_label or _NOTHING_FITS.match(loosely(n))}


class _LabelFrame(Frame):
    form: LabelForm
    follow_up_tokens = 128

    def __init__(self, form: LabelForm, occasion: Occasion) -> None:
        super().__init__(form, occasion)
        self._labels, self._listed = form.labels, form.labels.names
        self._room = _SHORTLIST if form.is_too_large else None
        self._opinion = Opinion(occasion.pool, occasion.candidates, form.labels, occasion.barred)
        self.candidates = self._opinion.candidates

    def from_memory(self) -> Result | None:
        if self.form.skip_at is None or self.occasion.history:
            return None
        if (found := self._opinion.decides(self.form.skip_at)) is None:
            return None
        label, accuracy = found
        result = unsampled(self.question, label, "label")
        return replace(result, confidence=accuracy, uncertainty=entropy([accuracy, 1 - accuracy]))

    def shown(self, selected: Sequence[Experience]) -> Sequence[Experience]:
        named = ((row, self._labels.named(row.answer)) for row in selected)
        return [replace(row, answer=label) for row, label in named if label]

    def rules(self, shown: Sequence[Experience]) -> str:
        if self._room is not None:
            likeliest = self._opinion.likeliest(self.question.line, self._room)
            kept = {*likeliest, *self.form.always_listed, *(row.answer for row in shown)}
            self._listed = tuple(name for name in self._labels.names if name in kept)
        task = "Reply with exactly one of these labels, and nothing else."
        if self.form.explains:
            task = 'Reason briefly, and end with "The answer is" and exactly one of these labels.'
        if self.form.none_label:
            task += f" If none of the others fits, the label is {self.form.none_label}."
        return "\n".join([task, *map(self._labels.line, self._listed)])

    def shorten(self, has_examples: bool) -> bool:
        if self._room is None and len(self._listed) > _SHORTLIST:
            self._room = _SHORTLIST
            return True
        if has_examples or (room := self._room or len(self._listed)) <= _SHORTEST_SHORTLIST:
            return False
        self._room = room // 2
        return True

    def constraint(self) -> dict[str, Any]:
        allowed = tuple(name for name in self._listed if name not in self.occasion.barred)
        return {"one_of": allowed or self._listed}

    def type_of(self, paths: Sequence[str]) -> AnswerType:
        return "label"

    def read(self, path: Completion, answer_type: AnswerType) -> str | None:
        if path.cut_off:  # it may have been on its way to a longer label
            return None
        if self.form.extractor is not extract_answer:
            return self._labels.named(self.extracted(path.text, "label", self._labels.names) or "")
        read = self._labels.read
        return read(path.text) or read(self.form.wording.translated(path.text))

    def cue(self, answer_type: AnswerType) -> str:
        return "Therefore, the label is"

    def decided(self, vote: Vote) -> Vote:
        if (chances := self._opinion.weighed_with(vote.votes)) is None:
            return vote
        answer = self._labels.names[int(chances.argmax())]
        return replace(
            vote,
            answer=answer,
            chance=round(float(chances.max()), 3),
            uncertainty=entropy(chances),
            is_entropy=False,
            winning_paths=supporting(vote.ballots, answer),
        )
