"""Finds the experience that a user's key stands for."""

from __future__ import annotations

import re

from rose._errors import NotFoundError, PoolError
from rose._pool.experience import Entry, Experience, Subject
from rose._pool.owners import OPERATOR, Asker, is_caller, owner_for
from rose._pool.store import Store, slot_of
from rose._question import checked_question

_ID = re.compile("[0-9a-f]{20}")


def entry_for(store: Store, key: str | Experience, user: str | None, task: str = "") -> Entry:
    """An id or a text means the row of `task` and of `user` or the operator, or the only one."""
    if isinstance(key, Experience):
        return entry_at(store, key.id, key.owner, key.task)
    owner = owner_for(user)
    for question_id in _ids(key):
        if entry := store.entry(slot_of(question_id, owner, task)):
            return entry
        found = store.entries_of_question(question_id)
        own = [entry for entry in found if entry.experience.owner == owner]
        found = own if own or user is not None else found
        if len(tasks := {entry.experience.task for entry in found}) > 1:
            raise PoolError(f"{len(tasks)} tasks have the question {key[:60]!r}: name the task")
        if len(found) > 1:
            raise PoolError(f"{len(found)} callers asked {key[:60]!r}: name the user")
        if found:
            return found[0]
    raise _not_found(store, key)


def entry_at(store: Store, question_id: str, owner: str, task: str) -> Entry:
    if _ID.fullmatch(question_id) and (entry := store.entry(slot_of(question_id, owner, task))):
        return entry
    raise _not_found(store, question_id)


def subject_for(store: Store, key: str, user: str | None, task: str) -> Subject:
    """Only within `task`. A text that the pool lacks is a new question, but an id is an error."""
    try:
        found = entry_for(store, key, user, task).experience
        is_by_id = found.id == key.strip()
        if found.task == task and (is_by_id or user is not None or not is_caller(found.owner)):
            return Subject(found.asked, found.owner, task)
    except PoolError:
        if _ID.fullmatch(key.strip()):
            raise
    if _ID.fullmatch(key.strip()):
        raise _not_found(store, key)
    return Subject(checked_question(key), owner_for(user), task)


def known_for(store: Store, question_id: str, asker: Asker) -> list[Experience]:
    """What is stored of this very question: the asker's own row, then the operator's."""
    owners = dict.fromkeys([asker.owner] * asker.may_store + [OPERATOR])
    entries = (store.entry(slot_of(question_id, owner, asker.task)) for owner in owners)
    return [entry.experience for entry in entries if entry]


def _ids(key: str) -> list[str]:
    question = checked_question(key)
    return [question.text] * bool(_ID.fullmatch(question.text)) + [question.id]


def _not_found(store: Store, key: str) -> NotFoundError:
    return NotFoundError(f"the pool {store.name} has no experience {key.strip()[:60]!r}")
