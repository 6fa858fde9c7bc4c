"""What a user's verdict makes of a row. It takes no model and no rationale."""

from __future__ import annotations

from dataclasses import dataclass, replace

from rose._answers.comparing import are_same
from rose._answers.label import Labels
from rose._pool.examples import USER, canonical_answer, verified
from rose._pool.experience import Experience, Subject


@dataclass(frozen=True)
class Verdict:
    subject: Subject
    answer: object = None
    """The right one."""
    correct: bool | None = None
    given: Experience | None = None
    """The answer that is judged, where that may not be the stored one."""

    def __post_init__(self) -> None:
        if not isinstance(self.correct, (bool, type(None))):
            raise ValueError(f"correct must be True or False, not {self.correct!r}")
        if self.answer is None and self.correct is None:
            raise ValueError("give the right answer, or correct=True or False")

    def applied_to(self, stored: Experience | None, labels: Labels | None) -> Experience:
        judged = self.given or stored
        if self.answer is not None:
            return self._right(self.answer, judged, stored, labels)
        if judged is None:
            raise ValueError("there is no answer to judge: give the right one")
        if self.correct:
            return self._right(judged.answer, judged, stored, labels)
        row = stored if stored and stored.answer != judged.answer else judged
        wrong = _joined(stored.wrong if stored else (), judged.answer)
        if row.answer in wrong:
            row = replace(row, held="wrong", verified=False)
        return replace(row, wrong=wrong)

    def _right(
        self,
        answer: object,
        judged: Experience | None,
        stored: Experience | None,
        labels: Labels | None,
    ) -> Experience:
        """The model's votes stay, as the record of how it did."""
        question, wrong = self.subject.question, stored.wrong if stored else ()
        question = replace(question, answer_type="label") if labels else question
        if judged and not labels and _says_the_same(answer, judged):
            row = replace(judged, verified=True, uncertainty=0.0, held=None)
        else:
            row = verified(question, answer, None, USER, labels)
        for earlier in filter(None, [stored, judged]):
            row = replace(row, votes=earlier.votes or row.votes)
            if earlier.answer == row.answer and (earlier.rationale or not row.rationale):
                kept = ("rationale", "complexity", "model", "shown")
                row = replace(row, **{name: getattr(earlier, name) for name in kept})
        wrong = tuple(
            a for a in (_joined(wrong, judged.answer) if judged else wrong) if a != row.answer
        )
        return replace(row, owner=self.subject.owner, task=self.subject.task, wrong=wrong)


def _says_the_same(answer: object, judged: Experience) -> bool:
    try:
        kind, canonical = canonical_answer(judged.asked, answer)
    except ValueError:
        return answer == judged.answer
    return answer == judged.answer or are_same(canonical, judged.answer, kind)


def _joined(wrong: tuple[str, ...], answer: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*wrong, answer]))
