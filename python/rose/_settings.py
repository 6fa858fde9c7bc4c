"""Declares a setting once, as a field of the class that uses it.

Its keyword, its flag, its key in a config file and its line in the manual follow from that.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

Owner = TypeVar("Owner")

Group = Literal["everyday", "the task", "cost and trust", "the method", "sampling", "reading"]
Kind = Literal["text", "texts", "count", "number", "switch", "json", "file", "function"]


@dataclass(frozen=True)
class Setting:
    help: str
    group: Group
    kind: Kind
    """What its flag takes."""
    check: Callable[[str, Any], Any]
    """Gets the setting's name and a user's value, and gives the value to use or raises."""
    metavar: str | None = None
    read: Callable[[str], Any] | None = None
    """Reads the value from the file that a flag or a config key names."""
    name: str | None = None
    """The keyword, where that is not the name of its field."""

    def field(self, default: object = None) -> Any:
        return dataclasses.field(default=default, hash=False, metadata={"setting": self})


def declared_by(*classes: Any) -> dict[str, Setting]:
    return {name: setting for owner in classes for name, setting, _ in _declarations(owner)}


def values_of(owner: Any) -> dict[str, Any]:
    return {name: getattr(owner, field) for name, _, field in _declarations(owner)}


def built(owner: type[Owner], given: Mapping[str, Any], **others: Any) -> Owner:
    """Makes an `owner` with those of the `given` settings that it declares."""
    own = {field: given.get(name) for name, _, field in _declarations(owner)}
    return owner(**{field: value for field, value in own.items() if value is not None}, **others)


class ChecksSettings:
    """Checks the settings of a frozen dataclass as it is made."""

    def __post_init__(self) -> None:
        for name, setting, field in _declarations(self):
            if (value := getattr(self, field)) is not None:
                object.__setattr__(self, field, setting.check(name, value))


def _declarations(owner: Any) -> list[tuple[str, Setting, str]]:
    """Gives each setting's keyword, its declaration and the name of its field."""
    return [
        (setting.name or field.name, setting, field.name)
        for field in dataclasses.fields(owner)
        if (setting := field.metadata.get("setting"))
    ]
