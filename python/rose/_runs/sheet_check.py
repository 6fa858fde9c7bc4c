"""The cell in each row of a sheet that records what rose wrote, so that an edit can be found."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rose._files.cells import as_scalar
from rose._files.columns import key
from rose._identity import key_of

CHECK_COLUMN = "rose_check"

# A spreadsheet retypes only short texts, so a longer answer is known by its digest alone.
_LONGEST_COPY = 40
# It begins with a letter, so that no spreadsheet takes it for a number or a date.
_CHECK = re.compile(r"c([0-9a-f]{4})([0-9a-f]{8}):(.*)", re.S)


@dataclass(frozen=True)
class Check:
    columns_digest: str
    answer_digest: str
    answer_copy: str

    @classmethod
    def of(cls, input_cells: Mapping[str, Any], answer: str) -> Check:
        copy = answer if len(answer) <= _LONGEST_COPY else ""
        return cls(_digest_of_columns(input_cells), _digest_of_answer(answer), copy)

    @classmethod
    def parse(cls, cell: str) -> Check:
        if not (found := _CHECK.fullmatch(cell)):
            raise ValueError(f"its {CHECK_COLUMN} has been changed: restore it, or empty that cell")
        return cls(*found.groups())

    def __str__(self) -> str:
        return f"c{self.columns_digest}{self.answer_digest}:{self.answer_copy}"

    def fits_input(self, cells: Mapping[str, Any]) -> bool:
        """Says whether these fill just the columns that the input's row filled."""
        return _digest_of_columns(cells) == self.columns_digest

    def written_answer(self, *candidates: str) -> str | None:
        """Gives what rose wrote, if that is the copy or one of `candidates`."""
        answers = (self.answer_copy, *candidates)
        return next((a for a in answers if _digest_of_answer(a) == self.answer_digest), None)


def _digest_of_columns(cells: Mapping[str, Any]) -> str:
    values = {name: as_scalar(cell) for name, cell in cells.items()}
    return _digest_of_names(*(n for n, v in values.items() if v is not None and str(v).strip()))


@functools.lru_cache(4096)
def _digest_of_names(*names: str) -> str:
    return key_of(sorted(set(map(key, names))))[:4]


@functools.lru_cache(4096)
def _digest_of_answer(answer: str) -> str:
    return key_of(answer.split())[:8]
