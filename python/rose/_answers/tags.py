"""Reads answers that are sets of labels. A set is stored as a sorted JSON list."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from rose._answers.label import Labels

_LONGEST_READ = 40_000
_JSON_TEXT = r'"(?:[^"\\\n]|\\.)*"'
_ITEM = rf"(?:{_JSON_TEXT}|-?[\d.]+)"
_LIST = re.compile(rf"\[\s*(?:{_ITEM}\s*(?:,\s*{_ITEM}\s*)*)?\]")
_SEPARATORS = ("\n", "|", ";", ",")


def canonical_tags(tags: Iterable[str]) -> str:
    return json.dumps(sorted(set(tags)), ensure_ascii=False)


def tags_in(answer: str) -> tuple[str, ...]:
    """Undoes `canonical_tags`."""
    return tuple(json.loads(answer))


def last_list(reply: str) -> list[str] | None:
    """Finds the last JSON list of texts or numbers in a reply."""
    found = _LIST.findall(reply[-_LONGEST_READ:])
    return _as_list(found[-1]) if found else None


def items_of(given: object, labels: Labels) -> list[object]:
    """Splits a person's answer: a collection, or a cell such as `["a", "b"]` or `a, b`."""
    given = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(given, (Mapping, bytes)):
        raise ValueError(f"the answer must be a list of labels, not {type(given).__name__}")
    if not isinstance(given, str):
        return list(given) if isinstance(given, Collection) else [given]
    if labels.named(given) is not None:  # a label may itself hold a comma
        return [given]
    if (listed := _as_list(given)) is not None:
        return list(listed)
    if not (text := given.strip().removeprefix("[").removesuffix("]")).strip():
        raise ValueError("the answer is blank: write [] where no label applies")
    separator = next((mark for mark in _SEPARATORS if mark in text), ",")
    return [item.strip() for item in text.split(separator) if item.strip()]


def typed_out(tags: Sequence[str]) -> str:
    """Spells tags as plainly as `items_of` can read them back."""
    is_plain = not any(mark in tag for tag in tags for mark in (*_SEPARATORS, "[", "]"))
    return ", ".join(tags) if is_plain else canonical_tags(tags)


def _as_list(text: str) -> list[str] | None:
    try:
        value = json.loads(text, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        return None
    is_flat = isinstance(value, list) and all(isinstance(item, str) for item in value)
    return value if is_flat else None
