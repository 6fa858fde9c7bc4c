"""Finds the experience that a user's key stands for."""

from __future__ import annotations

import re

from rose._errors import NotFoundError, PoolError
from rose._pool.experience import Entry, Experience
from rose._pool.owners import OPERATOR, Asker, owner_for
from rose._pool.store import Store, slot_of
from rose._question import checked_question

_ID = re.compile("[0-9a-f]{20}")


def entry_for(store: Store, key: str | Experience, user: str | None) -> Entry:
    """With no `user`, an id or a text means the operator's row, or else the only one."""
    is_exact = isinstance(key, Experience) or user is not None
    owner, task = (key.owner, key.task) if isinstance(key, Experience) else (owner_for(user), "")
    question = checked_question(key.id if isinstance(key, Experience) else key)
    for question_id in [question.text] * bool(_ID.fullmatch(question.text)) + [question.id]:
        if entry := store.entry(slot_of(question_id, owner, task)):
            return entry
        found = [] if is_exact else store.entries_of_question(question_id)
        if len(found) > 1:
            raise PoolError(f"{len(found)} callers asked {question.text[:60]!r}: name the user")
        if found:
            return found[0]
    raise NotFoundError(f"the pool {store.name} has no experience {question.text[:60]!r}")


def verified_for(store: Store, question_id: str, asker: Asker) -> Experience | None:
    """The asker's own, or else the one that is shown to all."""
    for owner in dict.fromkeys([asker.owner] * asker.may_store + [OPERATOR]):
        entry = store.entry(slot_of(question_id, owner))
        if entry and entry.experience.verified and not entry.experience.held:
            return entry.experience
    return None
