"""Whose an experience is, and who may be shown it."""

from __future__ import annotations

from dataclasses import dataclass

OPERATOR = "operator"
UNKNOWN = "unknown"
"""A row from before pools recorded owners. It may hold any caller's text."""
ANY_TASK = "\0"
_CALLER = "user:"
_LONGEST_NAME = 512


def owner_for(user: object) -> str:
    """`None` is the operator, and the empty text a caller with no name."""
    if user is None:
        return OPERATOR
    if not (isinstance(user, str) and len(user) <= _LONGEST_NAME and user.isprintable()):
        raise ValueError(f"user must be a printable text of up to {_LONGEST_NAME} characters")
    return _CALLER + user


def is_caller(owner: str) -> bool:
    return owner.startswith(_CALLER)


@dataclass(frozen=True)
class Asker:
    owner: str = OPERATOR
    shares: bool = False
    """Whether all callers are one team, who see each other's experiences."""
    task: str = ""

    @property
    def may_store(self) -> bool:
        """Callers with no name cannot be told apart, so nothing could be kept to one of them."""
        return self.shares or self.owner != _CALLER

    @property
    def sees_unknown(self) -> bool:
        return self.shares or not is_caller(self.owner)
