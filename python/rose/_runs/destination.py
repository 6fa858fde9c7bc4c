"""Opens an output file and its journal, and works out where the last run stopped."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from rose._errors import InputError
from rose._files.inputs import Row
from rose._runs.journal import Journal
from rose._runs.released import PROGRESS_1


@dataclass
class Destination:
    journal: Journal
    path: Path | None = None
    """The file that can be resumed. A pipe or a terminal cannot."""
    stream: BinaryIO | None = None
    begun: dict[str, Any] | None = None
    """What an earlier attempt at this run recorded of itself."""

    def answered(self, rows: Sequence[Row]) -> set[str]:
        """The keys of the rows that the journal holds, unless one of those has changed."""
        keys = self.journal.keys()
        for number, key in sorted((int(key.split()[0]), key) for key in keys):
            if number >= len(rows):
                raise self.refusal(f"answers more than {len(rows)} rows, so the input has changed")
            if key_of_row(number, rows[number]) != key:
                raise self.refusal(
                    f"is for an input that has changed since, at {rows[number].place}"
                )
        return set(keys)

    @contextlib.contextmanager
    def writing(self, keys: Sequence[str]) -> Iterator[int]:
        """Cuts off a line that was only half written, and counts the rest."""
        if self.path is None:
            yield 0
            return
        with self.path.open("a+b") as self.stream:
            self.stream.seek(0)
            count = size = 0
            for line in self.stream:
                expected = ((count < len(keys) and self.journal.line(keys[count])) or "").encode()
                # After a power cut, the unwritten end of a file can read as zeros.
                if line != expected and not (expected and expected.startswith(line.rstrip(b"\0"))):
                    raise self.refusal(f"has been changed at line {count + 1} since rose wrote it")
                if line == expected:
                    count, size = count + 1, size + len(line)
            self.stream.truncate(size)
            self.stream.seek(size)
            yield count

    def write(self, line: str) -> None:
        if self.stream:
            self.stream.write(line.encode())
            self.stream.flush()

    def refusal(self, cause: str) -> InputError:
        return _refusal(self.path, cause)


def key_of_row(number: int, row: Row) -> str:
    return f"{number} {row.fingerprint()}"


@contextlib.contextmanager
def open_destination(output: str | os.PathLike[str] | None) -> Iterator[Destination]:
    """Holds the journal's lock, so two runs never write one output. `-` is standard output."""
    path = None if output is None else Path(output)
    with contextlib.ExitStack() as stack:

        def journal_at(file: str | None) -> Journal:
            return stack.enter_context(
                contextlib.closing(Journal(file, PROGRESS_1, exclusive=True))
            )

        if path is None or str(path) == "-":
            yield Destination(journal_at(None), stream=sys.stdout.buffer if path else None)
            return
        if path.exists() and not path.is_file():
            yield Destination(journal_at(None), stream=stack.enter_context(path.open("ab")))
            return
        progress, existed = f"{os.path.abspath(path)}.progress", path.exists()
        if existed and path.stat().st_size and not os.path.exists(progress):
            raise _refusal(path, f"is not empty, and has no {path.name}.progress to resume from")
        if not path.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        journal = journal_at(progress)
        if not (existed and journal.keys()):  # new, or the user deleted the output to start again
            journal.clear()
        yield Destination(journal, path, begun=journal.get("notes", "begun"))


def _refusal(path: Path | None, cause: str) -> InputError:
    return InputError(f"{path} {cause}; choose another output, or delete this one to start again")
