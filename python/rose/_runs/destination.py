"""An output in JSON Lines, and where the last run stopped in it."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from rose._errors import InputError
from rose._files.inputs import Row
from rose._journal.journal import Journal
from rose._runs.setup import Setup

_LINES_AT_ONCE = 1024


@dataclass
class Destination:
    journal: Journal
    path: Path | None = None
    """The file that can be resumed. A pipe or a terminal cannot."""
    stream: BinaryIO | None = None
    begun: Setup | None = None
    """What an earlier attempt at this run recorded of itself."""

    def answered(self, rows: Sequence[Row], their_keys: Sequence[str] = ()) -> set[str]:
        """Gives the keys of the rows that the journal holds, unless one of those has changed."""
        keys = self.journal.keys()
        for number, key in sorted((int(key.split()[0]), key) for key in keys):
            if number >= len(rows):
                raise self.refusal(f"answers more than {len(rows)} rows, so the input has changed")
            if key != (their_keys[number] if their_keys else key_of_row(number, rows[number])):
                raise self.refusal(
                    f"is for an input that has changed since, at {rows[number].place}"
                )
        return set(keys)

    @contextlib.contextmanager
    def writing(self, keys: Sequence[str], rows: Sequence[Row]) -> Iterator[int]:
        """Cuts off a line that was only half written, and counts the rest."""
        if self.path is None:
            yield 0
            return
        # With no buffer, so that closing does not fail again after a full disk.
        with self.path.open("ab", buffering=0) as self.stream, self.path.open("rb") as lines:
            count = size = 0
            for line in lines:
                expected = ((count < len(keys) and self.journal.line(keys[count])) or "").encode()
                # After a power cut, the unwritten end of a file can read as zeros.
                if line != expected and not (expected and expected.startswith(line.rstrip(b"\0"))):
                    raise self.refusal(f"has been changed at line {count + 1} since rose wrote it")
                if line == expected:
                    count, size = count + 1, size + len(line)
            self.stream.truncate(size)
            yield count

    def write(self, lines: Iterator[str]) -> None:
        while self.stream and (page := "".join(itertools.islice(lines, _LINES_AT_ONCE))):
            data = memoryview(page.encode())
            try:
                while data:
                    data = data[self.stream.write(data) :]
                self.stream.flush()
            except OSError as error:
                raise OSError(error.errno, error.strerror, self.stream.name) from error

    def rewind(self, keys: Sequence[str]) -> None:
        """Keeps only the first lines, which are those of `keys`."""
        if self.path and self.stream:
            self.stream.truncate(sum(len((self.journal.line(key) or "").encode()) for key in keys))

    def refusal(self, cause: str) -> InputError:
        return refusal(self.path, cause)


def key_of_row(number: int, row: Row) -> str:
    return f"{number} {row.fingerprint()}"


def refusal(path: Path | None, cause: str) -> InputError:
    return InputError(f"{path} {cause}; choose another output, or delete this one to start again")
