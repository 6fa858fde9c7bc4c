"""Tells apart the models of one name that an evaluation has met."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rose._identity import key_of


class Origins:
    """An origin is a server's address, a digest of weights, or a repository's commit.

    The first that a name has needs no mark, so records from before origins were kept are its.
    """

    def __init__(self, recorded: Mapping[str, Mapping[str, str]], same_as_last: bool) -> None:
        self.marks = {name: dict(marks) for name, marks in recorded.items()}
        """By name, the mark of each origin. The one that was last in use comes last."""
        self._same_as_last, self._met = same_as_last, set[str]()

    def marked(self, identity: dict[str, Any], origin: str | None) -> dict[str, Any]:
        marks = self.marks.setdefault(name := key_of(identity), {})
        mark = next(reversed(marks.values()), "")
        if origin is not None:
            is_known_as_last = not marks or (self._same_as_last and name not in self._met)
            own = marks.pop(origin, origin)
            mark = marks[origin] = mark if is_known_as_last else own
        self._met.add(name)
        return identity | {"origin": mark} if mark else identity
