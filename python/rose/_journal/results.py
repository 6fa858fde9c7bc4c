"""What a journal keeps of a row's result. Every output is rendered from it."""

from __future__ import annotations

import itertools
import json
from collections.abc import Mapping
from operator import attrgetter
from types import MappingProxyType
from typing import Any, NamedTuple

from msgspec import DecodeError, Struct
from msgspec.json import decode
from msgspec.structs import fields as fields_in
from msgspec.structs import replace

from rose._answers.extract import AnswerType
from rose._deciding.result import Result
from rose._files.inputs import Row
from rose._models.base import Usage
from rose._pool.experience import Evidence, evidence_from_json
from rose._tasks.kinds import kind_of
from rose._tasks.values import value_as_json

# The long tail of a large set of labels would be most of a result.
MOST_PROBABILITIES = 10
_EMPTY: Mapping[str, Any] = MappingProxyType({})
_OF_THE_CALL = (
    *("votes", "complexity", "unreadable", "dropped", "cut_off", "demonstrations", "usage"),
    *("prompt", "paths"),
)


class Shown(NamedTuple):
    """An example that was in the prompt."""

    id: str
    question: str
    answer: str


class RowResult(Struct, frozen=True, omit_defaults=True, gc=False):
    """Has the fields of a `Result` that outlast the process, and what a run adds to them.

    A field at its default is not stored, so one more field needs no new format.
    """

    question: str
    answer_type: AnswerType
    experience_id: str
    answer: str | None = None
    confidence: float = 0.0
    votes: Mapping[str, int] = _EMPTY
    rationale: str | None = None
    uncertainty: float = 0.0
    complexity: float = 0.0
    unreadable: int = 0
    dropped: int = 0
    cut_off: int = 0
    abstained: bool = False
    rejected: bool = False
    source: str = "model"
    field_confidence: Mapping[str, float] = _EMPTY
    value: Any = None
    copies: int = 0
    model_answer: str | None = None
    verified: bool = False
    disputed: bool = False
    calibrated: bool = False
    promise: str | None = None
    probabilities: Mapping[str, float] = _EMPTY
    usage: Usage = Usage()
    demonstrations: tuple[Shown, ...] = ()
    prompt: str = ""
    paths: tuple[str, ...] = ()
    evidence: Evidence | None = None
    """What the model said of a label. With `learn=False` no pool has it."""
    error: str | None = None
    may_pass: bool | None = None
    """Whether a failed question could succeed later, or `None` if it cannot be asked at all."""
    columns: Mapping[str, Any] = _EMPTY
    """The input's id and other columns, which review shows beside the question."""

    @classmethod
    def of(cls, result: Result, keeps_prompt: bool = True) -> RowResult:
        said = zip(_USUAL.items(), _copied_from(result), strict=True)
        fields = {name: value for (name, usual), value in said if value != usual}
        if shown := result.demonstrations:
            fields["demonstrations"] = tuple(Shown(e.id, e.question, e.answer) for e in shown)
        if result.value is not None:
            fields["value"] = value_as_json(result.value)
        if result.answer_type == "label" and len(result.probabilities) > MOST_PROBABILITIES:
            likeliest = itertools.islice(result.probabilities.items(), MOST_PROBABILITIES)
            fields["probabilities"] = dict(likeliest)
        if not kind_of(result.answer_type).has_fixed_answers:
            fields["evidence"] = None  # it would only repeat the votes and the rationale
        if not keeps_prompt:
            fields["prompt"], fields["paths"] = "", ()
        return cls(**fields)

    def beside(self, row: Row) -> RowResult:
        columns = row.others if row.id is None else {"id": row.id} | row.others
        return replace(self, columns=columns) if columns else self

    @property
    def was_asked(self) -> bool:
        return self.source != "memory"

    def relabelled(self, new: RowResult) -> RowResult:
        """Takes the answer of `new`, and keeps what was paid for."""
        kept = dict(zip(_OF_THE_CALL, _of_the_call(self), strict=True))
        if self.was_asked:
            kept["copies"] = self.copies
            kept["source"] = new.source if new.was_asked else self.source
        if self.answer == new.answer:
            kept["rationale"] = self.rationale
        return replace(new, evidence=new.evidence or self.evidence, **kept)


def results_in(json_list: bytes) -> list[RowResult]:
    try:
        return decode(json_list, type=list[RowResult])
    except DecodeError:  # a lone surrogate, or a value not of its type, such as half a token
        return list(map(_unchecked, json.loads(json_list)))


def _unchecked(fields: dict[str, Any]) -> RowResult:
    fields["usage"] = Usage(**fields.get("usage", {}))
    fields["demonstrations"] = tuple(map(Shown._make, fields.get("demonstrations", ())))
    fields["paths"] = tuple(fields.get("paths", ()))
    if said := fields.get("evidence"):
        fields["evidence"] = evidence_from_json(said)
    return RowResult(**fields)


_COPIED = Result.__annotations__.keys() - {"value"}
_USUAL = {own.name: own.default for own in fields_in(RowResult) if own.name in _COPIED}
_copied_from, _of_the_call = attrgetter(*_USUAL), attrgetter(*_OF_THE_CALL)
