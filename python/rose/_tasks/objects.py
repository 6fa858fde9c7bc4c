"""A task whose answer is an object that fits the user's schema."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from rose._answers.extract import AnswerType
from rose._answers.objects import canonical_object, last_object
from rose._answers.schemas import checked_schema, validator_of
from rose._answers.wording import checked_words
from rose._files.records import read_json
from rose._identity import code_of, key_of
from rose._models.base import Completion
from rose._question import Question
from rose._settings import Setting
from rose._tasks.task import BareTask


@dataclass(frozen=True, kw_only=True)
class ObjectTask(BareTask):
    """Without a `schema`, as for the rows of a pool that did not record it, any object fits."""

    schema: Any = Setting(
        "A JSON Schema, or in Python a Pydantic model, that each answer must fit.",
        group="the task",
        kind="file",
        check=checked_schema,
        read=read_json,
    ).field()
    vote_on: list[str] | None = Setting(
        "The fields of the schema that paths must agree on: all of them by default.",
        group="the task",
        kind="texts",
        check=checked_words,
        metavar="FIELD",
    ).field()
    pydantic_model: Any = None

    defined_by: ClassVar = ("schema", "vote_on")
    answer_type: ClassVar = "object"
    examples_shown: ClassVar = 3
    follow_up_tokens: ClassVar = 512

    def __post_init__(self) -> None:
        if isinstance(self.schema, type):
            object.__setattr__(self, "pydantic_model", self.schema)
        super().__post_init__()
        if unknown := [name for name in self.vote_on or () if name not in self._fields]:
            raise ValueError(
                f"vote_on names {unknown[0]!r}, and the schema has only {self._fields}"
            )

    @cached_property
    def usual_id(self) -> str:
        return f"schema:{key_of(self.schema)[:8]}"

    def identity(self) -> dict[str, Any]:
        """A Pydantic model's validators decide which paths vote."""
        if (model := self.pydantic_model) is None:
            return super().identity()
        return super().identity() | {
            "schema": {"name": model.__name__, "code": key_of(code_of(model))}
        }

    def rules(self, shown: Collection[str]) -> str:
        rule = "Reply with one JSON object that fits this schema, and nothing else."
        if self.explains:
            rule = "Reason briefly, and end with one JSON object that fits this schema."
        return f"{rule}\n{self._schema_text}"

    def constraint(self, shown: Collection[str], barred: Collection[str]) -> dict[str, Any]:
        return {"schema": self._schema_text}

    def as_example(self, answer: str, answer_type: AnswerType) -> str | None:
        """Its fields stand as the schema lists them, which is how a model has to write them."""
        if answer_type != "object" or not self._fits(answer):
            return None
        fields = json.loads(answer)
        first = {name: fields[name] for name in self._fields if name in fields}
        return json.dumps(first | fields, ensure_ascii=False)

    def cue(self, question: Question, answer_type: AnswerType) -> str:
        return "Therefore, as one JSON object that fits the schema, the answer is"

    def read(self, path: Completion, question: Question, answer_type: AnswerType) -> str | None:
        answer = last_object(path.text)
        return answer if answer is not None and self._fits(answer) else None

    def parse(self, given: object, question: Question) -> tuple[AnswerType, str]:
        if not self._fits(answer := canonical_object(given)):
            raise ValueError(f"the answer does not fit the schema: {answer[:200]}")
        return "object", answer

    def recall(self, answer: str, answer_type: AnswerType, question: Question) -> str | None:
        return answer if answer_type == "object" and self._fits(answer) else None

    def details(self, answer: str, votes: Mapping[str, int], paths: int) -> dict[str, Any]:
        fields = json.loads(answer)
        shares = dict.fromkeys(fields, 1.0)
        if paths:
            counted = [(json.loads(tally), count) for tally, count in votes.items()]
            shares = {
                name: sum(count for other, count in counted if other.get(name) == value) / paths
                for name, value in json.loads(self._voted_part(answer)).items()
            }
        parsed = self.pydantic_model.model_validate_json(answer) if self.pydantic_model else fields
        return {"parsed": parsed, "field_confidence": shares}

    def are_same(self, one: str, other: str, answer_type: AnswerType) -> bool:
        return self._voted_part(one) == self._voted_part(other)

    def tallies(self, answers: Sequence[str | None], answer_type: AnswerType) -> list[str | None]:
        return [answer and self._voted_part(answer) for answer in answers]

    def leads_to(self, path: str, answer: str) -> bool:
        """It must lead to this very object, and not only to its voted fields."""
        return last_object(path) in (answer, None)

    def gold(self, given: object, question: Question) -> str:
        """A gold need not fit the schema, since it may hold only the voted fields."""
        return canonical_object(given)

    @cached_property
    def _schema_text(self) -> str:
        return json.dumps(self.schema or {}, ensure_ascii=False)

    @property
    def _fields(self) -> list[str]:
        return list((self.schema or {}).get("properties", {}))

    def _fits(self, answer: str) -> bool:
        try:
            if self.pydantic_model:
                self.pydantic_model.model_validate_json(answer)
            return bool(validator_of(self._schema_text).is_valid(json.loads(answer)))
        except (ValueError, RecursionError):
            return False

    def _voted_part(self, answer: str) -> str:
        if not self.vote_on or last_object(answer) is None:
            return answer
        fields = json.loads(answer)
        voted = {name: fields.get(name) for name in self.vote_on}
        return json.dumps(voted, ensure_ascii=False, sort_keys=True)
