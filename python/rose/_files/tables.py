"""Reads CSV and TSV as spreadsheets save them."""

from __future__ import annotations

import contextlib
import csv
import io
import itertools
import re
import string
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rose._errors import InputError
from rose._files.records import Record

_DELIMITERS = ",;\t|"
# With one column, a comma is part of the question whether it is quoted or not.
_NO_DELIMITER = "\x1f"
_ROWS_ABOVE_HEADER = 20
_MOST_TITLE_ROWS = 6
_EXCEL_HINT = re.compile(r'"?sep=(.)"?(?=[\r\n])')


Rows = list[tuple[int, list[str]]]


class Header(NamedTuple):
    line: int
    names: list[str]
    delimiter: str
    rows_above: list[str]


def find_header(text: str, names_question: Callable[[str], bool]) -> Header | None:
    """The row that names the question's column, split by the delimiter that suits it best."""
    hint = _EXCEL_HINT.match(text)
    found = []
    for delimiter in hint[1] if hint else _DELIMITERS:
        rows = _rows(text[:1_000_000], delimiter, strict=False)
        above: list[str] = []
        with contextlib.suppress(InputError):
            for line, cells in itertools.islice(rows, _ROWS_ABOVE_HEADER):
                if any(map(names_question, cells)):
                    found.append(Header(line, [cell.strip() for cell in cells], delimiter, above))
                    if _width(cells) > 1:  # otherwise it may be a title, such as "Questions"
                        break
                above = [*above, " ".join(cells).strip()]
    return max(found, key=lambda h: (_width(h.names), -h.line), default=None)


def table_records(text: str, names_question: Callable[[str], bool]) -> Iterator[Record]:
    if not text.strip():
        return
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    header = find_header(text, names_question)
    if header is None:
        if _is_quiz(rows := _best_split(text)):
            yield from _numbered(rows, named=True)
            return
        line, cells = next(_rows(text, _NO_DELIMITER, strict=False), (1, [""]))
        raise InputError(
            f"line {line}: no header names a question column in {cells[0][:80]!r}: give its name "
            "with --question-column, or say --no-header, or read one question a line with --format "
            "text"
        )
    if len(header.rows_above) > _MOST_TITLE_ROWS or any("?" in row for row in header.rows_above):
        raise InputError(
            f"line {header.line}: this looks like the header, but the rows above it look like "
            "questions: move it to the top, or read one question a line with --format text"
        )
    if twice := [name for name, count in Counter(header.names).items() if name and count > 1]:
        raise InputError(f"line {header.line}: two columns are called {twice[0]!r}")
    for line, cells in _body(text, header):
        if _width(cells[len(header.names) :]):
            raise InputError(
                f"line {line}: it has {len(cells)} cells and the header has {len(header.names)}: "
                f"put quotes around any cell that holds {header.delimiter!r}"
            )
        pairs = enumerate(itertools.zip_longest(header.names, cells, fillvalue=""), 1)
        fields = {name or f"column {n}": cell for n, (name, cell) in pairs if name or cell.strip()}
        yield Record(f"line {line}", fields)


def headerless_records(text: str, named: bool) -> Iterator[Record]:
    """The columns are 1, 2, 3... If `named`, the first is the question."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    return _numbered(_best_split(text), named)


def _best_split(text: str) -> Rows:
    """By the delimiter that gives every row one width, and the greatest."""
    splits: list[Rows] = [[]]
    for delimiter in (_NO_DELIMITER, *_DELIMITERS):
        with contextlib.suppress(InputError):
            rows = list(_rows(text, delimiter))
            splits += [rows] * (len({len(cells) for _, cells in rows}) == 1)
    return max(splits, key=lambda rows: len(rows[0][1]) if rows else 0)


def _is_quiz(rows: Rows) -> bool:
    """As MMLU is published: a question, its options, and the right one's letter."""
    width = _width(rows[0][1]) if rows else 0
    letters = list(string.ascii_uppercase[: width - 2])
    return width >= 4 and all(cells[width - 1].strip() in letters for _, cells in rows)


def _numbered(rows: Rows, named: bool) -> Iterator[Record]:
    if not rows:
        raise InputError("its rows have no one number of cells, or a quote is out of place")
    names = [str(number) for number in range(1, len(rows[0][1]) + 1)]
    if named and _is_quiz(rows):
        width = _width(rows[0][1])
        names[:width] = ["question", *(f"option {n}" for n in range(1, width - 1)), "answer"]
    elif named:
        names[0] = "question"
    for line, cells in rows:
        yield Record(f"line {line}", dict(zip(names, cells, strict=True)))


def _body(text: str, header: Header) -> list[tuple[int, list[str]]]:
    delimiter = header.delimiter if len(header.names) > 1 else _NO_DELIMITER
    # Most tools write TSV with no quoting, where a cell's opening quote must not swallow rows.
    unquoted = list(_rows(text, delimiter, quoted=False)) if delimiter == "\t" else []
    is_regular = all(
        len(cells) == len(header.names) for line, cells in unquoted if line > header.line
    )
    try:
        rows = list(_rows(text, delimiter))
    except InputError:
        if not unquoted:
            raise
        rows = unquoted
    rows = unquoted if is_regular and len(unquoted) > len(rows) else rows
    return [
        (line, cells)
        for line, cells in rows
        if line > header.line and [cell.strip("\ufeff ") for cell in cells] != header.names
    ]


def _rows(
    text: str, delimiter: str, strict: bool = True, quoted: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the line that it starts on."""
    reader = csv.reader(
        io.StringIO(text, newline=None),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=strict,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    line = 1
    try:
        for cells in reader:
            if any(cell.strip().strip(_DELIMITERS) for cell in cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        cause = str(error).replace(repr(_NO_DELIMITER), "a line's end")
        raise InputError(f"line {line}: a quote is unclosed or out of place ({cause})") from None


def _width(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
