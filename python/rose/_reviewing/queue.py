"""Lists the rows to review: those that would fix most, and among them a random audit."""

from __future__ import annotations

import math
import random
from dataclasses import replace
from functools import partial

import numpy as np

from rose._labelling.maths import choosing
from rose._pool.changes import with_label
from rose._pool.experience import Experience, Queued
from rose._pool.memory import Memory
from rose._pool.owners import is_caller
from rose._reviewing.standing import Follower, Standing
from rose._seeds import derive_seed

AUDIT_SHARE = 1 / 3
_LOOKED_AT = 50


def rows_to_review(follower: Follower, count: int, seed: int | None) -> list[Experience]:
    """Callers' rows come after the operator's, the least sure first."""
    memory, standing, rows = follower.memory, follower.standing(), list[Experience]()
    if standing:
        rows = [standing.current(n) for n in next_rows(memory, standing, count, seed)]
    if len(rows) < count:
        unverified = memory.unverified(follower.task_id)
        rows += [row for row in unverified if is_caller(row.owner)]
    # A reviewer who could tell the audit rows might judge them differently.
    return [replace(row, queued=None) for row in rows[:count]]


def next_rows(memory: Memory, standing: Standing, count: int, seed: int | None) -> list[int]:
    """Notes in the pool why each row is shown, and its label, so that any review can follow."""
    reviewed = int((standing.is_answer & ~standing.is_open).sum())
    turn = len(standing.drawn)
    rng = random.Random(None if seed is None else derive_seed(seed, "review", reviewed, turn))
    wanted = round(AUDIT_SHARE * (reviewed + count)) - len(standing.audited)
    wanted = min(max(wanted, 0), math.ceil(count / 2))
    waiting = [number for number in standing.drawn if not standing.rows[number].reviews]
    draws = _draws(standing, wanted - len(waiting), rng)
    audit = [*waiting, *draws][:wanted]

    is_free = standing.is_open.copy()
    is_free[[*waiting, *draws]] = False
    sheet, most = standing.sheet, _LOOKED_AT * count
    first = choosing.spread_out(standing.worth, sheet.near, is_free, count)
    others = np.argsort(-standing.worth, kind="stable")
    ranked = dict.fromkeys([*audit, *first.tolist(), *others[is_free[others]][:most], *waiting])
    chosen = choosing.without_copies(ranked, sheet.vectors, standing.beliefs.learner.reach, count)

    changes = {}
    for number in {*chosen, *draws}:
        current, queued = standing.current(number), draws.get(number, Queued())
        if number in draws or not current.queued or current.answer != standing.rows[number].answer:
            changes[current.key] = partial(_queued, current, queued)
    memory.amend(changes)
    return _mingled([n for n in chosen if n in audit], [n for n in chosen if n not in audit], rng)


def _draws(standing: Standing, count: int, rng: random.Random) -> dict[int, Queued]:
    drawn, rows = set(standing.drawn), standing.rows
    free = [number for number, row in enumerate(rows) if not (row.reviews or number in drawn)]
    last = max((row.queued.turn for row in rows if row.queued), default=0)
    sample = rng.sample(free, min(max(count, 0), len(free)))
    return {row: Queued(last + 1 + n, 1 / (len(free) - n)) for n, row in enumerate(sample)}


def _queued(current: Experience, queued: Queued, stored: Experience) -> Experience:
    """`stored` may have been reviewed or drawn since `current` was read."""
    if stored.reviews != current.reviews:
        return stored
    row = with_label(stored, current.answer, current.uncertainty)
    return row if row.queued and row.queued.turn else replace(row, queued=queued)


def _mingled(audit: list[int], others: list[int], rng: random.Random) -> list[int]:
    """Keeps the order within each."""
    sources = [iter(audit)] * len(audit) + [iter(others)] * len(others)
    rng.shuffle(sources)
    return list(map(next, sources))
