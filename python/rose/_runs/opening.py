"""Opens an output and its journal."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from rose._errors import InputError
from rose._files.sheets import WRITERS
from rose._journal.journal import Journal
from rose._runs.destination import Destination, refusal
from rose._runs.setup import Setup
from rose._runs.sheet import Sheet


def is_begun(output: str | os.PathLike[str] | None) -> bool:
    return bool(output and os.path.isfile(output) and os.path.exists(f"{output}.progress"))


def recorded_setup(output: str | os.PathLike[str] | None) -> Setup | None:
    if not is_begun(output):
        return None
    with open_destination(output) as destination:
        return destination.begun


@contextlib.contextmanager
def open_destination(output: str | os.PathLike[str] | None) -> Iterator[Destination]:
    """Holds the journal's lock, so two runs never write one output. `-` is standard output."""
    path = None if output is None else Path(output)
    with contextlib.ExitStack() as stack:

        def journal_at(file: str | None) -> Journal:
            return stack.enter_context(contextlib.closing(Journal(file, exclusive=True)))

        if path is None or str(path) == "-":
            yield Destination(journal_at(None), stream=sys.stdout.buffer if path else None)
            return
        if path.exists() and not path.is_file():
            yield Destination(journal_at(None), stream=stack.enter_context(path.open("ab", 0)))
            return
        progress, existed = f"{os.path.abspath(path)}.progress", path.exists()
        if existed and path.stat().st_size and not os.path.exists(progress):
            raise refusal(path, f"is not empty, and has no {path.name}.progress to resume from")
        if not path.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        journal = journal_at(progress)
        if not (existed and journal.keys()):  # new, or the user deleted the output to start again
            headers = journal.get("notes", "sheet")  # all that a run with no answer has written
            journal.clear()
            journal.put("notes", "sheet", headers)
        begun = Setup.last_in(journal)
        began_as_lines = journal.keys() and journal.get("notes", "sheet") is None
        is_sheet = path.suffix.lower() in WRITERS and not began_as_lines
        yield (Sheet if is_sheet else Destination)(journal, path, begun=begun)
