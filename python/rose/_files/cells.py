"""Keeps a text from becoming a formula in a spreadsheet program."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

_FORMULA = re.compile(r"'*(?:\s*[=+@＝＋＠－-](?![\d.]+\Z)|[\t\r])")


def csv_text(table: Iterable[Sequence[Any]], delimiter: str = ",") -> str:
    """With the mark by which Excel knows UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter)
    writer.writerows([f"'{c}" if _FORMULA.match(str(c)) else c for c in cells] for cells in table)
    return "\ufeff" + text.getvalue()


def unguarded(cell: str) -> str:
    """A cell as it was before `csv_text` wrote it."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
