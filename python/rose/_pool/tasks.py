"""Which of a pool's tasks a set of labels is. The wording may change, and labels may be added."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterable
from dataclasses import dataclass

from rose._answers.label import loosely
from rose._identity import key_of
from rose._pool.store import Store

_UNNAMED = "labels:"


@dataclass(frozen=True)
class Task:
    id: str = ""
    """Its name. An unnamed task with labels is given an id by its pool."""
    labels: tuple[str, ...] = ()
    is_declared: bool = True
    """If not, `labels` are only those that some seeded rows had."""


def tasks_in(store: Store) -> tuple[Task, ...]:
    """Those that have labels."""
    query = "SELECT id, labels, declared FROM @tasks ORDER BY id"
    return _parsed(tuple(store.execute(query))) if store.version > 3 else ()


def recorded(store: Store, task_id: str) -> Task:
    return next((task for task in tasks_in(store) if task.id == task_id), Task(task_id))


def record(store: Store, task: Task) -> None:
    old = recorded(store, task.id)
    if task.labels and not task.is_declared:
        task = Task(task.id, tuple(dict.fromkeys(old.labels + task.labels)), False)
    if task.labels and task != old and (task.is_declared or not (old.labels and old.is_declared)):
        store.execute("DELETE FROM @tasks WHERE id = ?", task.id)
        values = task.id, json.dumps(task.labels), int(task.is_declared)
        store.execute("INSERT INTO @tasks VALUES (?, ?, ?)", *values)


@functools.lru_cache(64)
def identified(task: Task, known: tuple[Task, ...]) -> Task:
    """With its id in a pool that has the `known` tasks.

    Two unnamed sets are one task if they share more than half of the smaller. Rows that were
    seeded with no set named belong to the first set that has any of their labels.
    """
    if not task.labels or (task.id and not task.id.startswith(_UNNAMED)):
        return task
    ours, matches = _spellings(task.labels), []
    for other in (other for other in known if other.id.startswith(_UNNAMED)):
        shared = len(ours & (theirs := _spellings(other.labels)))
        if other.is_declared and task.is_declared:
            is_same = 2 * shared > min(len(ours), len(theirs))
        else:
            is_same = shared > 0 or not (other.is_declared or task.is_declared)
        matches += [(shared / len(ours | theirs), other.id)] * is_same
    own = task.id or _UNNAMED + key_of(sorted(ours))[:8]
    return Task(max(matches)[1] if matches else own, task.labels, task.is_declared)


def checked_name(name: str, value: object) -> str:
    if not (isinstance(value, str) and 0 < len(value) <= 200 and value.isprintable()):
        raise ValueError(f"{name} must be a printable text of 1 to 200 characters")
    return value


def _spellings(labels: Iterable[str]) -> set[str]:
    return set(map(loosely, labels))


@functools.lru_cache(16)
def _parsed(rows: tuple[tuple[str, str, int], ...]) -> tuple[Task, ...]:
    return tuple(Task(name, tuple(json.loads(labels)), bool(flag)) for name, labels, flag in rows)
