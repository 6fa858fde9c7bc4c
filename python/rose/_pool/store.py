"""A pool's tables, in the SQL that SQLite and PostgreSQL share. The index is rebuilt from them."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import numpy as np

from rose._errors import PoolError
from rose._identity import key_of
from rose._json import encoded
from rose._pool.changes import with_answer
from rose._pool.connection import Connection, Value
from rose._pool.experience import (
    VERIFIED_RANK,
    Entry,
    Experience,
    Probe,
    Recipe,
    RowKey,
    Sheet,
    experience_from_json,
)
from rose._pool.owners import OPERATOR, UNKNOWN, is_caller
from rose._tasks.kinds import kind_of

PROBES_KEPT = 40
_BATCH = 1024
_PAGE = 96  # rows in a statement, which an older SQLite limits to 999 values
# A reader that is further behind than this rebuilds its index.
_REMOVALS_KEPT = 256
_PLACE = ("owner", "task", "held")
_DECODER = msgspec.json.Decoder(Experience)
_OF_QUESTION = "id >= ? AND id <= ?"
# A row that changes takes a new position, and keeps its first one as its arrival.
_ARRIVAL = "coalesce(arrival, position)"


class Vectors(NamedTuple):
    """Some rows of the `vectors` table, column by column."""

    positions: tuple[int, ...]
    answer_types: tuple[str, ...]
    ranks: tuple[float, ...]
    complexities: tuple[float, ...]
    embeddings: tuple[bytes, ...]
    owners: tuple[str, ...]
    tasks: tuple[str, ...]
    helds: tuple[str | None, ...]
    labels: tuple[str | None, ...]
    arrivals: tuple[int, ...]


class Store(Connection):
    """Writers take turns and positions are never reused, so a reader that has seen one position
    has seen all below it.
    """

    # Reading rows.

    def count(self) -> int:
        """Counts the rows that are not held."""
        held = "(SELECT count(*) FROM @vectors WHERE held IS NOT NULL)"
        return int(self.execute(f"SELECT count(*) - {held} FROM @experiences")[0][0])

    def is_empty(self) -> bool:
        """Held rows count."""
        return not self.execute("SELECT 1 FROM @vectors LIMIT 1")

    def has_rows(self, task: str) -> bool:
        return bool(self.execute("SELECT 1 FROM @vectors WHERE task = ? LIMIT 1", task))

    def verified_counts(self) -> list[tuple[str, Any, str | None, int]]:
        """Counts the verified rows by task, answer type and label."""
        query = """SELECT task, answer_type, label, count(*) FROM @vectors WHERE rank = ?
            GROUP BY task, answer_type, label"""
        return self.execute(query, VERIFIED_RANK)

    def entry(self, question_id: str, owner: str, task: str) -> Entry | None:
        found = self._entries("id = ?", _slot(question_id, owner, task))
        return found[0][1] if found else None

    def entries_at(self, keys: Sequence[RowKey]) -> list[Entry | None]:
        slots = [_slot(key.question.id, key.owner, key.task) for key in keys]
        return list(map(self._in_slots(slots).get, slots))

    def positions_at(self, keys: Sequence[RowKey]) -> list[int]:
        """Gives 0 for a row that is not stored."""
        return self._positions([_slot(key.question.id, key.owner, key.task) for key in keys])

    def positions_after(self, position: int, task: str) -> dict[str, int]:
        """Gives those of the operator's rows that were added or changed since, by question."""
        found = self.execute("SELECT id, position FROM @experiences WHERE position > ?", position)
        suffix = _suffix("", task)
        return {slot.removesuffix(suffix): own for slot, own in found if slot.endswith(suffix)}

    def entries_of_question(self, question_id: str) -> list[Entry]:
        """Gives the rows of every owner and task."""
        found = self._entries(_OF_QUESTION, *_slots_between(question_id))
        return [entry for _, entry in found if entry.experience.id == question_id]

    def positions_of_question(self, question_id: str) -> list[int]:
        query = f"SELECT position FROM @experiences WHERE {_OF_QUESTION}"
        return [position for (position,) in self.execute(query, *_slots_between(question_id))]

    def entries_of_task(self, task: str) -> list[tuple[int, Entry]]:
        return self._entries("task = ? ORDER BY position", task)

    def experiences_at(self, positions: Sequence[int]) -> dict[int, Experience]:
        """Gives those that are still there."""
        pages = (self._rows(f"position IN {_marks(page)}", page) for page in _pages(positions))
        return {position: row for page in pages for position, row, _ in page}

    def placed_entries(self) -> Iterator[tuple[int, Entry]]:
        """Yields every row with its position, oldest first, a page at a time."""
        last = 0
        while page := self._entries("position > ? ORDER BY position LIMIT ?", last, _PAGE):
            yield from page
            last = page[-1][0]

    def entries(self) -> Iterator[Entry]:
        return (entry for _, entry in self.placed_entries())

    def first_middle_and_last(self) -> list[Entry]:
        first, last = (f"(SELECT {end}(position) FROM @vectors)" for end in ("min", "max"))
        middle = f"(SELECT min(position) FROM @vectors WHERE position >= ({first} + {last}) / 2)"
        return [entry for _, entry in self._entries(f"position IN ({first}, {middle}, {last})")]

    def shown_to(self, experience_id: str) -> list[Experience]:
        found = self._entries("fields LIKE ? ORDER BY position", f"%{experience_id}%")
        return [entry.experience for _, entry in found if experience_id in entry.experience.shown]

    # Writing rows.

    def put(self, entries: Sequence[Entry], replaces: bool = False) -> int:
        """Joins each to its question's row, and counts those where more than evidence changed."""
        slots = [_slot_of(entry.experience) for entry in entries]
        stored, changed, count = self._in_slots(slots), dict[str, Entry](), 0
        for slot, new in zip(slots, entries, strict=True):
            old = changed.get(slot) or stored.get(slot)
            joined = with_answer(old, new, replaces) if old else new
            count += old is None or joined.experience != old.experience
            if old is None or vars(joined.experience) != vars(old.experience):
                changed.pop(slot, None)  # so that it takes the last place
                changed[slot] = joined
        self.overwrite(*changed.values())
        return count

    def overwrite(self, *entries: Entry) -> None:
        """Each must be of another row."""
        slots = [_slot_of(entry.experience) for entry in entries]
        arrivals = self._remove_slots(slots)
        texts = (_text_of(entry.experience) for entry in entries)
        self._insert("@experiences (id, fields)", list(zip(slots, texts, strict=True)))
        vectors = []
        for slot, position, entry in zip(slots, self._positions(slots), entries, strict=True):
            row, data = entry.experience, entry.embedding.astype("<f4").tobytes()
            label = row.answer if kind_of(row.answer_type).has_fixed_answers else None
            place = row.owner, row.task, row.held, label, arrivals.get(slot)
            vectors.append((position, row.answer_type, entry.rank, row.complexity, data, *place))
        self._insert("@vectors", vectors)

    def remove_row(self, row: Experience) -> None:
        self._remove_slots([_slot_of(row)])

    def remove(self, *positions: int) -> None:
        last = self.last_removal()
        for page in _pages(positions):
            self.execute(f"DELETE FROM @experiences WHERE position IN {_marks(page)}", *page)
            self.execute(f"DELETE FROM @vectors WHERE position IN {_marks(page)}", *page)
        self._insert("@removals", list(enumerate(positions, last + 1))[-_REMOVALS_KEPT:])
        forgotten = last + len(positions) - _REMOVALS_KEPT
        self.execute("DELETE FROM @removals WHERE number <= ?", forgotten)

    def remove_owner(self, owner: str) -> int:
        positions = self.execute("SELECT position FROM @vectors WHERE owner = ?", owner)
        self.remove(*(position for (position,) in positions))
        self.execute("DELETE FROM @probes WHERE owner = ?", owner)
        return len(positions)

    def adopt(self) -> int:
        ((count,),) = self.execute("SELECT count(*) FROM @vectors WHERE owner = ?", UNKNOWN)
        self.execute("UPDATE @vectors SET owner = ? WHERE owner = ?", OPERATOR, UNKNOWN)
        self.outdate_indexes()
        return int(count)

    # Vectors, for the index of each process.

    def recipe(self) -> tuple[Recipe, int] | None:
        """Says how the vectors were made, and their length. The first experience decides both."""
        found = self.execute("SELECT name, prefix, long_text, dimensions FROM @embedder")
        return (Recipe(*found[0][:3]), found[0][3]) if found else None

    def set_recipe(self, recipe: Recipe, dimensions: int) -> None:
        self.execute("DELETE FROM @embedder")
        values = (recipe.embedder, dimensions, recipe.prefix, recipe.long_text, "{}")
        self._insert("@embedder", [values])

    def last_position(self) -> int:
        return int(self.execute("SELECT coalesce(max(position), 0) FROM @vectors")[0][0])

    def vectors_after(self, position: int, only_verified: bool = False) -> Iterator[Vectors]:
        kind = f"AND rank = {VERIFIED_RANK}" if only_verified else ""
        query = f"""SELECT position, answer_type, rank, complexity, embedding, owner, task, held,
            label, {_ARRIVAL} FROM @vectors WHERE position > ? {kind} ORDER BY position LIMIT ?"""
        while rows := self.execute(query, position, _BATCH):
            yield Vectors(*zip(*rows, strict=True))
            if len(rows) < _BATCH:
                return
            position = rows[-1][0]

    def set_vector(self, position: int, vector: Any) -> None:
        """Must be followed by `outdate_indexes`."""
        data = vector.astype("<f4").tobytes()
        self.execute("UPDATE @vectors SET embedding = ? WHERE position = ?", data, position)

    def last_removal(self) -> int:
        return int(self.execute("SELECT coalesce(max(number), 0) FROM @removals")[0][0])

    def removals_after(self, number: int) -> list[tuple[int, int]]:
        query = "SELECT number, position FROM @removals WHERE number > ? ORDER BY number"
        return self.execute(query, number)

    def outdate_indexes(self) -> None:
        """A gap in the removals makes every reader build its index anew."""
        self.execute("INSERT INTO @removals VALUES (?, 0)", self.last_removal() + 2)

    # Tasks.

    def task_ids(self) -> list[str]:
        """Names every task that has a row."""
        return [task for (task,) in self.execute("SELECT DISTINCT task FROM @vectors")]

    def remove_empty_tasks(self) -> None:
        """A task's labels and instructions may be a caller's text, so they go with its last row."""
        self.execute("DELETE FROM @tasks WHERE id NOT IN (SELECT task FROM @vectors)")
        self.execute("DELETE FROM @sheets WHERE task NOT IN (SELECT id FROM @tasks)")

    # Sheets.

    def sheets(self, task: str) -> list[Sheet]:
        """Gives the one that was written last at the end."""
        query = (
            "SELECT name, origin, counts, unanswered FROM @sheets WHERE task = ? ORDER BY number"
        )
        found = self.execute(query, task)
        return [Sheet(name, task, *map(json.loads, fields)) for name, *fields in found]

    def set_sheet(self, sheet: Sheet) -> None:
        ((number,),) = self.execute("SELECT coalesce(max(number), 0) + 1 FROM @sheets")
        self.execute("DELETE FROM @sheets WHERE name = ?", sheet.name)
        fields = map(json.dumps, (sheet.origin, sheet.unanswered, sheet.counts))
        self._insert("@sheets", [(sheet.name, sheet.task, number, self.last_position(), *fields)])

    def position_of_last_sheet(self, task: str) -> int:
        """Gives the pool's last position at the time when the task's latest sheet was written."""
        query = "SELECT coalesce(max(position), 0) FROM @sheets WHERE task = ?"
        return int(self.execute(query, task)[0][0])

    # The guard's probes.

    def probes(self, model: str) -> list[Probe]:
        """Gives the latest, oldest first."""
        query = "SELECT owner, id, gap, hides FROM @probes WHERE model = ? ORDER BY number"
        rows = self.execute(query, model)
        return [Probe(model, owner, key, gap, bool(hides)) for owner, key, gap, hides in rows]

    def add_probe(self, probe: Probe) -> None:
        """A question counts once, so that a resumed run may add it again."""
        if any((old.owner, old.id) == (probe.owner, probe.id) for old in self.probes(probe.model)):
            return
        ((number,),) = self.execute("SELECT coalesce(max(number), 0) + 1 FROM @probes")
        values = (number, probe.model, probe.owner, probe.id, probe.gap, int(probe.hides))
        self._insert("@probes", [values])
        self.execute(
            """DELETE FROM @probes WHERE model = ? AND number NOT IN
            (SELECT number FROM @probes WHERE model = ? ORDER BY number DESC LIMIT ?)""",
            *(probe.model, probe.model, PROBES_KEPT),
        )

    def _insert(self, table: str, rows: Sequence[tuple[object, ...]]) -> None:
        for page in _pages(rows):
            marks = ", ".join([_marks(page[0])] * len(page))
            self.execute(f"INSERT INTO {table} VALUES {marks}", *chain.from_iterable(page))

    def _by_id(self, query: str, slots: Sequence[str]) -> list[Any]:
        pages = (self.execute(f"{query} WHERE id IN {_marks(own)}", *own) for own in _pages(slots))
        return list(chain.from_iterable(pages))

    def _positions(self, slots: Sequence[str]) -> list[int]:
        found = dict(self._by_id("SELECT id, position FROM @experiences", slots))
        return [found.get(slot, 0) for slot in slots]

    def _in_slots(self, slots: Sequence[str]) -> dict[str, Entry]:
        pages = (self._entries(f"id IN {_marks(page)}", *page) for page in _pages(slots))
        return {_slot_of(entry.experience): entry for page in pages for _, entry in page}

    def _remove_slots(self, slots: Sequence[str]) -> dict[str, int]:
        """Gives the arrival of each row that was there."""
        query = f"SELECT id, position, {_ARRIVAL} FROM @experiences JOIN @vectors USING (position)"
        if rows := self._by_id(query, slots):
            self.remove(*(position for _, position, _ in rows))
        return {slot: arrival for slot, _, arrival in rows}

    def _entries(self, condition: str, *values: object) -> list[tuple[int, Entry]]:
        return [
            (position, Entry(row, rank, np.frombuffer(embedding, "<f4")))
            for position, row, (rank, embedding) in self._rows(
                condition, values, "rank", "embedding"
            )
        ]

    def _rows(
        self, condition: str, values: Sequence[object], *more: str
    ) -> list[tuple[int, Experience, list[Any]]]:
        query = f"""SELECT position, fields, {", ".join((*_PLACE, *more))}
            FROM @experiences JOIN @vectors USING (position) WHERE {condition}"""
        try:
            return [
                (position, _parsed(fields, owner=owner, task=task, held=held), others)
                for position, fields, owner, task, held, *others in self.execute(query, *values)
            ]
        except (KeyError, TypeError, ValueError) as error:
            raise PoolError(f"the pool {self.name} is damaged: {error}") from error


def _pages(values: Sequence[Value]) -> Iterator[Sequence[Value]]:
    return (values[start : start + _PAGE] for start in range(0, len(values), _PAGE))


def _marks(values: Sequence[object]) -> str:
    return f"({', '.join('?' * len(values))})"


def _slot_of(row: Experience) -> str:
    return _slot(row.id, row.owner, row.task)


def _slot(question_id: str, owner: str, task: str) -> str:
    """Gives a row's unique key. A row of an unknown owner stands where the operator's would."""
    holder = owner if is_caller(owner) else ""
    return question_id + _suffix(holder, task)


@lru_cache(1024)
def _suffix(holder: str, task: str) -> str:
    return key_of(holder, task) if holder or task else ""


def _slots_between(question_id: str) -> tuple[str, str]:
    """Slots are hexadecimal, and begin with their question's id."""
    return question_id, question_id + "g"


def _text_of(row: Experience) -> str:
    return encoded({name: own for name, own in vars(row).items() if name not in _PLACE}).decode()


def _parsed(fields: str, **place: object) -> Experience:
    with contextlib.suppress(msgspec.DecodeError):
        row = _DECODER.decode(fields)
        # A row of an earlier format has only the traces of its evidence and its reviews.
        if row.evidence or row.reviews or not (row.votes or row.verified or row.wrong):
            vars(row).update(place)
            return row
    return experience_from_json(json.loads(fields) | place)
