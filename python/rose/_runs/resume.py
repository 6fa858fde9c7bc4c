"""Opens an output file and its journal, and works out where the last run stopped."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from rose._errors import InputError
from rose._files.inputs import Row
from rose._runs.journal import Journal


@dataclass(frozen=True)
class Destination:
    stream: BinaryIO
    journal: Journal | None = None
    """`None` for a pipe or a terminal, where a run cannot resume."""
    answered: frozenset[int] = frozenset()
    """The rows that the journal holds."""
    written: int = 0
    """How many of them are in the output already."""


@contextlib.contextmanager
def open_output(path: Path, rows: Sequence[Row], settings: dict[str, Any]) -> Iterator[Destination]:
    if path.exists() and not path.is_file():
        with path.open("ab") as stream:
            yield Destination(stream)
        return
    progress, existed = f"{os.path.abspath(path)}.progress", path.exists()
    if existed and path.stat().st_size and not os.path.exists(progress):
        raise _not_ours(path, f"is not empty, and has no {path.name}.progress to resume from")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    with contextlib.closing(Journal(progress)) as journal:
        fingerprints = journal.fingerprints() if existed else {}
        if fingerprints:
            _require_same(path, journal.settings(), settings, fingerprints, rows)
        else:  # a new run, or the user deleted the output to start again
            journal.restart(settings)
        with path.open("a+b") as stream:
            written = _keep_whole_lines(path, stream, journal, fingerprints)
            yield Destination(stream, journal, frozenset(fingerprints), written)


def _require_same(
    path: Path,
    old: dict[str, Any],
    new: dict[str, Any],
    fingerprints: dict[int, str],
    rows: Sequence[Row],
) -> None:
    changed = [name for name in old | new if old.get(name) != new.get(name)]
    if changes := [f"{name} was {old.get(name)!r} and is {new.get(name)!r}" for name in changed]:
        raise _not_ours(path, f"was begun with settings that have changed: {'; '.join(changes)}")
    for number, fingerprint in sorted(fingerprints.items()):
        if number >= len(rows):
            raise _not_ours(path, f"answers more than {len(rows)} rows, so the input has changed")
        if rows[number].fingerprint() != fingerprint:
            raise _not_ours(
                path, f"is for an input that has changed since, at {rows[number].place}"
            )


def _keep_whole_lines(path: Path, stream: BinaryIO, journal: Journal, known: dict[int, str]) -> int:
    """Cut off a line that was only half written, and count the rest."""
    stream.seek(0)
    count = size = 0
    for line in stream:
        expected = journal.line(count).encode() if count in known else b""
        # After a power cut, the unwritten end of a file can read as zeros.
        if line != expected and not (expected and expected.startswith(line.rstrip(b"\0"))):
            raise _not_ours(path, f"has been changed at line {count + 1} since rose wrote it")
        if line == expected:
            count, size = count + 1, size + len(line)
    stream.truncate(size)
    stream.seek(size)
    return count


def _not_ours(path: Path, cause: str) -> InputError:
    return InputError(f"{path} {cause}; choose another --output, or delete this one to start again")
