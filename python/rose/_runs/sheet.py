"""An output that is a spreadsheet. It cannot be added to, so it is written anew each time."""

from __future__ import annotations

import contextlib
import hashlib
import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from rose._files.atomic import replacing
from rose._files.cells import Columns
from rose._files.inputs import Row
from rose._files.sheets import WRITERS
from rose._files.tables import heading_of
from rose._journal.output import newer_fields
from rose._runs.destination import Destination
from rose._runs.sheet_check import CHECK_COLUMN, Check
from rose._tasks.kinds import kind_of

_SECONDS_BETWEEN_SAVES = 5
_ANSWERED = ("answer", "confidence")
_ONLY_IF_ANY = ("runner_up", "verified", "abstained", "rejected", "cut", "error")
OUR_COLUMNS = (*_ANSWERED, "source", "model_answer", *_ONLY_IF_ANY, "experience_id", CHECK_COLUMN)


class Sheet(Destination):
    path: Path

    @contextlib.contextmanager
    def writing(self, keys: Sequence[str], rows: Sequence[Row]) -> Iterator[int]:
        self._rows, self._next_save = rows, 0.0
        count = self._saved_rows()
        if count < len(rows):
            self._encode([{}] * len(rows))  # what it cannot hold is refused now
        self._records = [kept(json.loads(self.journal.line(key) or "")) for key in keys[:count]]
        self._is_saved = count > 0
        self._save()
        try:
            yield count
        finally:
            self._save()
            self._records = []

    def write(self, lines: Iterator[str]) -> None:
        self._is_saved = False
        self._records += (kept(json.loads(line)) for line in lines)
        if time.monotonic() >= self._next_save:
            self._save()

    def rewind(self, keys: Sequence[str]) -> None:
        self._is_saved = False
        del self._records[len(keys) :]
        self._save()

    def _encode(self, records: Sequence[dict[str, Any]]) -> bytes:
        writer = WRITERS[self.path.suffix.lower()]
        return writer(columns_of(self._rows, records), self._rows[0].arrow_table)

    def _saved_rows(self) -> int:
        if not (self.path.exists() and (data := self.path.read_bytes())):
            return 0
        saved: dict[str, int] = self.journal.get("notes", "sheet") or {}
        if _digest(data) not in saved:
            raise self.refusal("has been changed since rose wrote it")
        return saved[_digest(data)]

    def _save(self) -> None:
        if self._is_saved:
            return
        started, count = time.monotonic(), self._saved_rows()
        data = self._encode(self._records)
        # Both are noted, since the run may stop before or after the file is replaced.
        old = {_digest(self.path.read_bytes()): count} if self.path.exists() else {}
        self.journal.put("notes", "sheet", old | {_digest(data): len(self._records)})
        with replacing(self.path) as stream:
            stream.write(data)
        self._is_saved = True
        took = time.monotonic() - started
        self._next_save = time.monotonic() + max(_SECONDS_BETWEEN_SAVES, 20 * took)


def kept(record: dict[str, Any]) -> dict[str, Any]:
    """Gives the few fields of a record that a table shows."""
    older = {name: record.get(name) for name in (*_ANSWERED, "abstained", "rejected")}
    names = ("source", "model_answer", "verified", "cut", "error")
    fields = newer_fields(record)
    newer = {name: fields.get(name) for name in names}
    if likeliest := fields.get("probabilities"):
        given = kind_of(record["answer_type"]).labels_in(record["answer"])
        newer["runner_up"] = next((label for label in likeliest if label not in given), None)
    # A label's text is shared, since a large sheet holds all of these at once.
    cells = {name: _shared(value) for name, value in (older | newer).items() if value is not None}
    return cells | {"experience_id": record.get("experience_id")}


def columns_of(rows: Sequence[Row], records: Sequence[dict[str, Any]]) -> Columns:
    """Where the input has one of our names, the same one gives way as in JSON Lines."""
    theirs = dict.fromkeys(name for row in rows for name in row.cells)
    columns: Columns = {}
    for name in theirs:
        shown = name
        while _is_ours(shown) or (shown != name and shown in theirs):
            shown = f"input_{shown}"
        columns[shown] = [row.cells.get(name) for row in rows[: len(records)]]
    checks = [
        str(Check.of({name: cells[n] for name, cells in columns.items()}, r.get("answer") or ""))
        for n, r in enumerate(records)
    ]
    return columns | answer_columns(columns, records) | {CHECK_COLUMN: checks}


def answer_columns(taken: Iterable[str], records: Sequence[dict[str, Any]]) -> Columns:
    only_if_any = [n for n in _ONLY_IF_ANY if any(r.get(n) for r in records)]
    if any(r.get("model_answer") and r["model_answer"] != r.get("answer") for r in records):
        only_if_any.insert(0, "model_answer")
    columns, theirs = Columns(), set(map(str.lower, taken))
    for name in (*_ANSWERED, "source", *only_if_any, "experience_id"):
        shown = name
        while shown in theirs:
            shown = f"rose_{shown}"
        columns[shown] = [record.get(name) for record in records]
    return columns


def _shared(value: Any) -> Any:
    return sys.intern(value) if type(value) is str else value


def _is_ours(name: str) -> bool:
    return heading_of(name).lower() in (*_ANSWERED, "experience_id", CHECK_COLUMN)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
