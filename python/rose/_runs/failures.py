"""A question that fails is a row of its own. Many in a row mean that something else is wrong."""

from __future__ import annotations

from dataclasses import replace

from rose._errors import ModelError, QuestionError
from rose._files.inputs import Row
from rose._models.base import Usage
from rose._reasoning.result import unsampled
from rose._runs.output import output_line

MOST_IN_A_ROW = 10


class Failures:
    def __init__(self) -> None:
        self._in_a_row = 0

    def succeeded(self) -> None:
        self._in_a_row = 0

    def line_for(self, row: Row, error: QuestionError, evidence: bool) -> str:
        self._in_a_row += 1
        if self._in_a_row >= MOST_IN_A_ROW:
            raise ModelError(
                f"{MOST_IN_A_ROW} questions in a row failed, the last with: {error}"
            ) from error
        return failed_line(row, str(error), evidence, Usage(*error.paid))


def failed_line(row: Row, error: str, evidence: bool, paid: Usage | None = None) -> str:
    result = unsampled(row.question, None, row.question.known_type or "text")
    result = replace(result, confidence=0.0, source="model", usage=paid or Usage())
    return output_line(row, result, evidence, error)
