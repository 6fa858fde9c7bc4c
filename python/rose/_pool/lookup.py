"""Finds the experience that a user's key stands for."""

from __future__ import annotations

import re

from rose._errors import NotFoundError, PoolError
from rose._pool.experience import Entry, Experience, RowKey
from rose._pool.owners import is_caller, owner_for
from rose._pool.store import Store
from rose._question import checked_question

_ID = re.compile("[0-9a-f]{20}")


def entry_for(store: Store, key: str | Experience, user: str | None, task: str | None) -> Entry:
    """Finds `user`'s or the operator's row, or else the only one, in `task` or in any task."""
    if isinstance(key, Experience):
        return entry_at(store, key.id, key.owner, key.task)
    owner = owner_for(user)
    for question_id in _ids(key):
        found = store.entries_of_question(question_id)
        found = [entry for entry in found if task in (None, entry.experience.task)]
        own = [entry for entry in found if _is_owned_by(entry.experience, owner)]
        found = own if own or user is not None else found
        found = [entry for entry in found if entry.experience.task == ""] or found
        if len(tasks := {entry.experience.task for entry in found}) > 1:
            ids = ", ".join(map(repr, sorted(tasks)))
            raise PoolError(f"the tasks {ids} have the question {key[:60]!r}: name the task")
        if len(found) > 1:
            raise PoolError(f"{len(found)} callers asked {key[:60]!r}: name the user")
        if found:
            return found[0]
    raise _not_found(store, key)


def entry_at(store: Store, question_id: str, owner: str, task: str) -> Entry:
    if _ID.fullmatch(question_id) and (entry := store.entry(question_id, owner, task)):
        return entry
    raise _not_found(store, question_id)


def key_for(store: Store, key: str, user: str | None, task: str) -> RowKey:
    """Names a row of `task`. An unknown text is a new question, but an unknown id is an error."""
    question = checked_question(key)
    if _ID.fullmatch(question.text):
        return entry_for(store, key, user, task).experience.key
    stored = store.entry(question.id, owner_for(user), task)
    return stored.experience.key if stored else RowKey(question, owner_for(user), task)


def _is_owned_by(row: Experience, owner: str) -> bool:
    """A row of an unknown owner counts as the operator's."""
    return row.owner == owner or not (is_caller(row.owner) or is_caller(owner))


def _ids(key: str) -> list[str]:
    question = checked_question(key)
    return [question.text, question.id] if _ID.fullmatch(question.text) else [question.id]


def _not_found(store: Store, key: str) -> NotFoundError:
    return NotFoundError(f"the pool {store.name} has no experience {key.strip()[:60]!r}")
