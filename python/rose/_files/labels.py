"""A file of labels."""

from __future__ import annotations

import json
from pathlib import Path

from rose._answers.label import checked_labels
from rose._errors import InputError
from rose._files import records


def read_labels(file: str) -> list[str] | dict[str, str]:
    """A JSON list, a JSON object of names and descriptions, or one a line."""
    try:
        text = records.decode(Path(file).read_bytes(), file, None)
        if records.guess_format(text, file, lambda _: False) == "json":
            return checked_labels("labels", json.loads(text))
        return checked_labels("labels", [line.fields for line in records.lines(text)])
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: {error}") from None
