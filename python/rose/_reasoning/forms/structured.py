"""An answer that is an object, and fits the user's schema."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

from rose._answers.extract import AnswerType
from rose._answers.objects import canonical_object, last_object
from rose._answers.schemas import validator_of
from rose._models.base import Completion
from rose._pool.experience import Experience
from rose._question import Question
from rose._reasoning.forms.free import Form, Frame, Occasion
from rose._reasoning.result import Result
from rose._reasoning.vote import Vote


@dataclass(frozen=True, kw_only=True)
class ObjectForm(Form):
    schema: dict[str, Any]
    vote_on: Sequence[str] | None
    model: Any = None
    """The Pydantic model that the schema came from."""
    answer_type: ClassVar = "object"
    settings: ClassVar = {"most": 3}

    def __post_init__(self) -> None:
        fields = self.schema.get("properties", {})
        if unknown := [name for name in self.vote_on or () if name not in fields]:
            raise ValueError(
                f"vote_on names {unknown[0]!r}, and the schema has only {list(fields)}"
            )

    def known_answer(self, question: Question, known: Experience) -> str | None:
        return known.answer if known.answer_type == "object" and self.fits(known.answer) else None

    def checked_answer(self, answer: object) -> object:
        if answer is not None and not self.fits(text := canonical_object(answer)):
            raise ValueError(f"the answer does not fit the schema: {text[:200]}")
        return answer

    def completed(self, result: Result) -> Result:
        if result.answer is None:
            return result
        fields = json.loads(result.answer)
        return replace(
            result,
            parsed=self.model.model_validate_json(result.answer) if self.model else fields,
            field_confidence=result.field_confidence or dict.fromkeys(fields, 1.0),
        )

    def frame(self, occasion: Occasion) -> Frame:
        return _ObjectFrame(self, occasion)

    def fits(self, answer: str) -> bool:
        try:
            if self.model:
                self.model.model_validate_json(answer)
            return bool(self._validator.is_valid(json.loads(answer)))
        except (ValueError, RecursionError):
            return False

    def in_order(self, answer: str) -> str:
        """With its fields as the schema lists them, which is how a model has to write them."""
        fields = json.loads(answer)
        first = {name: fields[name] for name in self.schema.get("properties", {}) if name in fields}
        return json.dumps(first | fields, ensure_ascii=False)

    @cached_property
    def _validator(self) -> Any:
        return validator_of(json.dumps(self.schema))


class _ObjectFrame(Frame):
    form: ObjectForm
    follow_up_tokens = 512

    def __init__(self, form: ObjectForm, occasion: Occasion) -> None:
        super().__init__(form, occasion)
        self._schema = json.dumps(form.schema, ensure_ascii=False)
        self._objects: dict[str, str] = {}
        """By what it was counted as, the first whole object."""

    def shown(self, selected: Sequence[Experience]) -> Sequence[Experience]:
        fitting = (row for row in selected if self.form.known_answer(self.question, row))
        return [replace(row, answer=self.form.in_order(row.answer)) for row in fitting]

    def rules(self, shown: Sequence[Experience]) -> str:
        task = "Reply with one JSON object that fits this schema, and nothing else."
        if self.form.explains:
            task = "Reason briefly, and end with one JSON object that fits this schema."
        return f"{task}\n{self._schema}"

    def constraint(self) -> dict[str, Any]:
        return {"schema": self._schema}

    def type_of(self, paths: Sequence[str]) -> AnswerType:
        return "object"

    def read(self, path: Completion, answer_type: AnswerType) -> str | None:
        whole = last_object(path.text)
        if whole is None or not self.form.fits(whole) or self._key(whole) in self._barred:
            return None
        self._objects.setdefault(key := self._key(whole), whole)
        return key

    def cue(self, answer_type: AnswerType) -> str:
        return "Therefore, as one JSON object that fits the schema, the answer is"

    def decided(self, vote: Vote) -> Vote:
        if vote.answer is None:
            return vote
        counted = [(json.loads(key), count) for key, count in vote.votes.items()]
        shares = {
            name: sum(n for other, n in counted if other.get(name) == value) / len(vote.ballots)
            for name, value in json.loads(vote.answer).items()
        }
        # The rationale must lead to this very object, and not only to its voted fields.
        whole = self._objects[vote.answer]
        paths = [path for path in vote.winning_paths if last_object(path) in (whole, None)]
        return replace(
            vote, answer=whole, chance=vote.confidence, winning_paths=paths, field_shares=shares
        )

    @cached_property
    def _barred(self) -> set[str]:
        return {self._key(answer) for answer in self.occasion.barred if last_object(answer)}

    def _key(self, whole: str) -> str:
        if not (names := self.form.vote_on):
            return whole
        fields = json.loads(whole)
        return json.dumps({n: fields.get(n) for n in names}, ensure_ascii=False, sort_keys=True)
