"""Opens a run's output and its journal, and keeps the file in step with the results."""

from __future__ import annotations

import contextlib
import hashlib
import os
import sys
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from rose._errors import InputError
from rose._files.atomic import replacing
from rose._files.inputs import Row
from rose._files.records import json_line
from rose._files.sheets import WRITERS
from rose._journal.journal import Journal
from rose._journal.output import Names, output_record
from rose._journal.results import RowResult
from rose._runs.setup import Setup
from rose._runs.tables import columns_of

_LINES_AT_ONCE = 1024
_SECONDS_BETWEEN_SAVES = 5
_OURS = "output"
"""The note that gives the rows of each file that rose may have left, by its digest."""


class Output:
    """Shows the first rows, up to a gap. A file is never replaced by one with fewer rows.

    JSON Lines are added to for as long as no written row changes. A table is always written anew.
    """

    def __init__(
        self, journal: Journal, path: Path | None = None, stream: BinaryIO | None = None
    ) -> None:
        self.journal, self._stream = journal, stream
        self.path = path
        """The file that can be resumed. A pipe or a terminal cannot."""
        self.begun = Setup.last_in(journal)
        """What an earlier attempt at this run recorded of itself."""
        self.has_prompts = bool(self.begun and self.begun.details["evidence"])
        self._encode_table = WRITERS.get(path.suffix.lower()) if path else None
        self._ready = self._written = 0
        self._is_outdated, self._next_save = False, 0.0

    def answered(self, rows: Sequence[Row], their_keys: Sequence[str]) -> set[int]:
        """Gives the rows that the journal holds, unless one of those has changed."""
        keys = self.journal.keys()
        if strangers := keys.difference(their_keys):
            if (number := min(map(_number_in, strangers))) >= len(rows):
                raise self.refusal(f"answers more than {len(rows)} rows, so the input has changed")
            raise self.refusal(f"is for an input that has changed since, at {rows[number].place}")
        return {number for number, key in enumerate(their_keys) if key in keys}

    def earlier_results(self) -> dict[int, RowResult]:
        return {_number_in(key): result for key, result in self.journal.results().items()}

    @contextlib.contextmanager
    def showing(self, rows: Sequence[Row], results: Mapping[int, RowResult]) -> Iterator[None]:
        """Takes over the file as the last attempt left it. `results` may change meanwhile."""
        self._rows, self._results = rows, results
        self._names = Names({name for row in rows for name in row.others})
        if self.path and self._encode_table:
            self._written, self._is_outdated = self._rows_in(self.path), True
            is_limited = self.path.suffix.lower() in (".xlsx", ".parquet")
            if is_limited and self._written < len(rows):  # what it cannot hold is refused now
                self._table([RowResult("", "text", "")] * len(rows))
            self._save()
        elif self.path:
            self._take_over_lines(self.path)
        try:
            yield
        finally:
            self._save()
        if self.path and not self._encode_table:
            self._note_lines(self.path)

    def record(self, number: int) -> dict[str, Any]:
        row, result = self._rows[number], self._results[number]
        return output_record(row, result, self._names, self.has_prompts)

    def write(self) -> None:
        while self._ready in self._results:
            self._ready += 1
        if self._ready <= self._written:
            return
        if self._encode_table or self._is_outdated:
            self._is_outdated = True
            if time.monotonic() >= self._next_save:
                try:
                    self._save()
                except PermissionError:  # Windows refuses while Excel has the file open
                    self._next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES
            return
        # Counted first, so that lines which are cut off are not begun again.
        numbers, self._written = range(self._written, self._ready), self._ready
        if self.path:
            with self.path.open("ab", buffering=0) as stream:
                self._write_lines(numbers, stream)
        elif self._stream:
            self._write_lines(numbers, self._stream)

    def outdate(self, numbers: Collection[int]) -> None:
        """Must hear of a change before the journal does, which vouches for the lines until then."""
        first = min(numbers, default=len(self._rows))
        self._ready = min(self._ready, first)
        if self.path and first < self._written and not self._is_outdated:
            if not self._encode_table:
                self._note_lines(self.path)
            self._is_outdated = True

    def refusal(self, cause: str) -> InputError:
        return _refusal(self.path, cause)

    def _take_over_lines(self, path: Path) -> None:
        """Counts the lines, and cuts off one that was only half written."""
        with path.open("ab") as stream, path.open("rb") as lines:
            size = 0
            for number, line in enumerate(lines):
                expected = (
                    json_line(self.record(number)).encode() if number in self._results else b""
                )
                if line == expected:
                    self._written, size = number + 1, size + len(line)
                # After a power cut, the unwritten end of a file can read as zeros.
                elif not expected.startswith(line.rstrip(b"\0")):
                    self._written = self._rows_in(path, f" at line {number + 1}")
                    self._is_outdated = True
                    return
            stream.truncate(size)

    def _write_lines(self, numbers: range, stream: BinaryIO) -> None:
        for start in range(0, len(numbers), _LINES_AT_ONCE):
            page = map(self.record, numbers[start : start + _LINES_AT_ONCE])
            data = memoryview("".join(map(json_line, page)).encode())
            try:
                while data:
                    data = data[stream.write(data) :]
                stream.flush()
            except OSError as error:
                raise OSError(error.errno, error.strerror, stream.name) from error

    def _save(self) -> None:
        """Replaces an outdated file, once its successor has as many rows."""
        if not (self.path and self._is_outdated) or self._ready < self._written:
            return
        started = time.monotonic()
        held = self._rows_in(self.path)  # which refuses a file that was edited meanwhile
        with replacing(self.path) as stream:
            if self._encode_table:
                stream.write(data := self._table([self._results[n] for n in range(self._ready)]))
                # Both are noted, since the run may stop before or after the file is replaced.
                old = {_digest_of(self.path): held} if self.path.exists() else {}
                new = {hashlib.sha256(data).hexdigest(): self._ready}
                self.journal.put("notes", _OURS, old | new)
                self.journal.sync()
            else:
                self._write_lines(range(self._ready), stream)
        self._written, self._is_outdated = self._ready, False
        took = time.monotonic() - started
        self._next_save = time.monotonic() + max(_SECONDS_BETWEEN_SAVES, 20 * took)

    def _table(self, results: Sequence[RowResult]) -> bytes:
        assert self._encode_table
        return self._encode_table(columns_of(self._rows, results), self._rows[0].arrow_table)

    def _rows_in(self, path: Path, place: str = "") -> int:
        """Counts the rows of a file whose digest was noted, and refuses any other."""
        if not (path.exists() and path.stat().st_size):
            return 0
        count: int | None = (self.journal.get("notes", _OURS) or {}).get(_digest_of(path))
        if count is None:
            raise self.refusal(f"has been changed{place} since rose wrote it")
        return min(count, len(self._rows))

    def _note_lines(self, path: Path) -> None:
        if not self._is_outdated:
            self.journal.put("notes", _OURS, {_digest_of(path): self._written})


def is_begun(output: str | os.PathLike[str] | None) -> bool:
    return bool(output and os.path.isfile(output) and os.path.exists(f"{output}.progress"))


def recorded_setup(output: str | os.PathLike[str] | None) -> Setup | None:
    with open_output(output if is_begun(output) else None) as earlier:
        return earlier.begun


@contextlib.contextmanager
def open_output(output: str | os.PathLike[str] | None) -> Iterator[Output]:
    """Holds the journal's lock, so two runs never write one output. `-` is standard output."""
    path = None if output is None else Path(output)
    with contextlib.ExitStack() as stack:

        def journal_at(file: str | None) -> Journal:
            return stack.enter_context(contextlib.closing(Journal(file, exclusive=True)))

        if path is None or str(path) == "-":
            yield Output(journal_at(None), stream=sys.stdout.buffer if path else None)
            return
        if path.exists() and not path.is_file():
            # With no buffer, so that closing does not fail again after a full disk.
            yield Output(journal_at(None), stream=stack.enter_context(path.open("ab", 0)))
            return
        progress, existed = f"{os.path.abspath(path)}.progress", path.exists()
        if existed and path.stat().st_size and not os.path.exists(progress):
            raise _refusal(path, f"is not empty, and has no {path.name}.progress to resume from")
        if not path.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        journal = journal_at(progress)
        if not (existed and journal.keys()):  # new, or the user deleted the output to start again
            journal.clear(but_note=_OURS)  # a run with no answer has still written its headers
        yield Output(journal, path)


def keys_of(rows: Sequence[Row]) -> list[str]:
    return [f"{number} {row.fingerprint()}" for number, row in enumerate(rows)]


def _number_in(key: str) -> int:
    return int(key.split()[0])


def _refusal(path: Path | None, cause: str) -> InputError:
    return InputError(f"{path} {cause}; choose another output, or delete this one to start again")


def _digest_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        while block := stream.read(2**20):
            digest.update(block)
    return digest.hexdigest()
