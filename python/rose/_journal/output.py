"""The plain row that stands for a result, wherever rose writes one."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from rose._deciding.result import Result
from rose._files.inputs import Row
from rose._files.records import json_line
from rose._journal.results import RowResult
from rose._tasks.values import value_as_json

FORMAT_VERSION = 1
_ALWAYS = (
    *("answer", "confidence", "votes", "answer_type", "rationale", "uncertainty", "complexity"),
    *("unreadable", "dropped", "cut_off", "abstained", "rejected", "experience_id", "source"),
)
_OF_ANY_USAGE = ("prompt_tokens", "completion_tokens", "estimated", "requests")
_ONLY_IF_ANY = (
    "field_confidence",
    "copies",
    "model_answer",
    "probabilities",
    "verified",
    "disputed",
    "promise",
)


class Names(dict[str, str]):
    """Names rose's columns. Where the user has one of that name, rose's gets a prefix."""

    def __init__(self, users: Iterable[str]) -> None:
        self._taken = set(map(str.lower, users))

    def __missing__(self, ours: str) -> str:
        self[ours] = self[f"rose_{ours}"] if ours in self._taken else ours
        return self[ours]


def fields_of(result: Result | RowResult) -> dict[str, Any]:
    """Gives a result as JSON can hold it, without its prompt and its paths."""
    fields = {name: getattr(result, name) for name in (*_ALWAYS, *_ONLY_IF_ANY)}
    fields["votes"] = dict(result.votes)
    if result.value is not None:
        fields["value"] = value_as_json(result.value)
    fields["demonstrations"] = [
        {"id": shown.id, "question": shown.question, "answer": shown.answer}
        for shown in result.demonstrations
    ]
    usage = vars(result.usage).items()
    fields["usage"] = {name: count for name, count in usage if count or name in _OF_ANY_USAGE}
    return fields


def output_record(row: Row, result: RowResult, names: Names, with_prompt: bool) -> dict[str, Any]:
    """Joins a result's fields to the columns of its input row."""
    ours: dict[str, Any] = {} if row.id is None else {"id": row.id}
    ours["question"] = result.question
    if row.question.choices:
        ours["choices"] = list(row.question.choices)
    record = {names[name]: value for name, value in ours.items()} | row.others
    for name, value in fields_of(result).items():
        if value or name not in _ONLY_IF_ANY:
            record[names[name]] = value
    if result.error:
        record[names["error"]] = result.error
    if row.is_cut:
        record[names["cut"]] = True
    if with_prompt:
        record |= {names["prompt"]: result.prompt, names["paths"]: list(result.paths)}
    record[names["format_version"]] = FORMAT_VERSION
    return record


def output_line(row: Row, result: Result, with_prompt: bool) -> str:
    return json_line(output_record(row, RowResult.of(result), Names(row.others), with_prompt))
