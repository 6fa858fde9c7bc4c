"""Reads a question's choices, in the ways that files write them."""

from __future__ import annotations

import ast
import json
import re
from typing import Any

from rose._answers.choice import LETTERS
from rose._question import MAX_CHARACTERS, UnaskableError

_LABEL = re.compile(r"(?:^|(?<=[\s,;|]))\(?([A-Za-z])(?:\)|[.:](?=\s))\s*")


def parse_choices(value: Any) -> Any:
    """Returns a list without labels if the shape is known. `checked_question` judges the rest."""
    if isinstance(value, str):
        if len(value) > 2 * MAX_CHARACTERS:  # parsing a cell takes many times its size
            raise UnaskableError(
                f"the choices are too long: the limit is {MAX_CHARACTERS:,} characters"
            )
        value = _split(value.strip())
    if isinstance(value, dict):
        value = value["text"] if "text" in value else list(value.values())
    if not isinstance(value, list):
        return value
    texts = [item.get("text") if isinstance(item, dict) else item for item in value]
    labels = [label for text in texts if (label := _LABEL.match(str(text)))]
    if len(labels) == len(texts) and _are_in_order(labels):
        return [label.string[label.end() :] for label in labels]
    return texts


def choices_from(cells: list[Any]) -> Any:
    """Reads one cell with all the choices, or a cell for each."""
    if len(cells) == 1:
        return parse_choices(cells[0])
    while cells and cells[-1] in (None, ""):
        cells = cells[:-1]
    return cells


def labels_of(value: Any) -> tuple[str, ...]:
    """Returns the labels that a row gives its own choices, as ARC's rows do."""
    if isinstance(value, dict):
        value = value.get("label", []) if "text" in value else list(value)
    elif isinstance(value, list):
        value = [item.get("label") for item in value if isinstance(item, dict)]
    return tuple(map(str, value)) if isinstance(value, list) else ()


def _split(cell: str) -> Any:
    if not cell:
        return None
    if cell[0] in "[{":
        # pandas writes a list as Python does, and an array likewise but with no commas.
        with_commas = re.sub(r"""(?<=['"])\s+(?=['"])""", ", ", cell)
        for parse, text in ((json.loads, cell), (ast.literal_eval, with_commas)):
            try:
                return parse(text)
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    labels = list(_LABEL.finditer(cell))
    if len(labels) > 1 and labels[0].start() == 0 and _are_in_order(labels):
        return [text.strip().rstrip(",;| ") for text in _LABEL.split(cell)[2::2]]
    for separator in "\n|;":
        if separator in cell:
            return [text for text in cell.split(separator) if text.strip()]
    raise ValueError(
        f"cannot tell the choices in {cell[:60]!r} apart: separate them with | or write a JSON list"
    )


def _are_in_order(labels: list[re.Match[str]]) -> bool:
    return tuple(label[1].upper() for label in labels) == LETTERS[: len(labels)]
