"""Reads and writes Excel workbooks."""

from __future__ import annotations

import datetime
import io
import json
import re
import warnings
from typing import Any
from xml.etree import ElementTree

from rose._errors import InputError, require_extra
from rose._files.cells import Cell, Columns, as_scalar
from rose._files.tables import ROWS_SEARCHED_FOR_HEADER, IsHeader, Line, find_header, heading_of

_LONGEST_CELL, _MOST_ROWS, _WIDEST_COLUMN = 32_767, 1_048_575, 60
# The format spells what XML cannot hold as _x000D_, and openpyxl leaves that to its caller.
_NEEDS_ESCAPE = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# Any other code is a user's own text, whose escape openpyxl has already taken off.
_ESCAPE = re.compile("_x((?i:00[01][0-9A-F]|005F|D[89A-F][0-9A-F]{2}|FFF[EF]))_")
_FORMAT_LITERAL = re.compile(r'"[^"]*"|[\\_*].')
# Only what a number gives back unchanged, so no zip code or long id loses a digit.
_PLAIN_NUMBER = re.compile(r"0|-?[1-9]\d{0,8}|-?(?:0|[1-9]\d{0,8})\.\d{0,5}[1-9]")


def is_workbook(data: bytes, name: str) -> bool:
    return name.lower().endswith(".xlsx") or data.startswith(b"PK\3\4")


def sheet_lines(data: bytes, sheet: str | None, is_header: IsHeader) -> list[Line]:
    """Reads the named sheet, or the only one with a header. A formula gives its saved value."""
    require_extra("files", "Reading a workbook", "openpyxl", alternative="save the sheet as CSV")
    import openpyxl

    try:
        with warnings.catch_warnings():  # about styles and other parts that are not read
            warnings.simplefilter("ignore")
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = {page.title: _lines(page, is_header) for page in book.worksheets}
    except Exception as error:  # it passes on the errors of zipfile and of its XML parser
        raise InputError(
            f"it is no readable XLSX workbook ({error}): save the sheet as CSV"
        ) from None
    filled = [name for name, lines in sheets.items() if lines]
    with_header = [name for name in filled if _has_header(sheets[name], is_header)]
    found = [sheet] if sheet else with_header or filled
    if len(found) > 1 or (sheet and sheet not in sheets):
        raise InputError(f"choose one of its sheets ({', '.join(filled)}) with --sheet")
    return sheets[found[0]] if found else []


def workbook_bytes(columns: Columns, original: Any) -> bytes:
    """Texts that came from an `original` Arrow table are known not to be numbers."""
    require_extra("files", "Writing a workbook", "openpyxl", alternative="write a CSV file")
    import openpyxl
    from openpyxl.utils import get_column_letter

    book, data = openpyxl.Workbook(write_only=True), io.BytesIO()
    page, table = book.create_sheet("answers"), []
    for position, (name, values) in enumerate(columns.items(), 1):
        if original is None and name != "answer":  # a label stays a text
            values = _numbers_restored(values)
        cells = list(map(_as_cell, [heading_of(name), *values]))
        longest = max(len(_escaped(cell.text)) for cell in cells)
        if longest > _LONGEST_CELL:
            raise InputError(
                f"a workbook's cell holds {_LONGEST_CELL:,} characters: write CSV instead"
            )
        if len(values) > _MOST_ROWS:
            raise InputError(f"a workbook holds {_MOST_ROWS:,} rows: write CSV instead")
        # In too narrow a column, a date or a long number shows as ###.
        page.column_dimensions[get_column_letter(position)].width = min(longest + 6, _WIDEST_COLUMN)
        table.append(cells)
    for row in zip(*table, strict=True):
        page.append([_written(cell, page) for cell in row])
    book.save(data)
    return data.getvalue()


def _has_header(lines: list[Line], is_header: IsHeader) -> bool:
    header = find_header(lines, is_header)
    # One word on a line of its own is as likely a heading in some notes, unless it is the first.
    return header is not None and (header.width > 1 or header is lines[0])


def _lines(page: Any, is_header: IsHeader) -> list[Line]:
    merges, formulas = _merges_and_unsaved_formulas(page)
    page.reset_dimensions()  # some programs record them wrongly, which would hide rows
    lines = []
    for number, row in enumerate(page.iter_rows(), 1):
        cells = [_read(cell, formulas) for cell in row]
        if any(cell and (cell.text.strip() or cell.is_unsaved_formula) for cell in cells):
            lines.append(Line(number, cells))
    width = max((len(line.cells) for line in lines), default=0)
    for line in lines:
        line.cells.extend([""] * (width - len(line.cells)))
    return _with_header_joined(lines, merges, is_header)


def _merges_and_unsaved_formulas(page: Any) -> tuple[list[Any], dict[str, str]]:
    """Reads the sheet's XML, since openpyxl tells of neither while it streams the saved values."""
    from openpyxl.worksheet.cell_range import CellRange

    merges, formulas = [], {}
    with page._get_source() as xml:
        for _, element in ElementTree.iterparse(xml):
            tag = element.tag.rpartition("}")[2]
            if tag == "mergeCell":
                merges.append(CellRange(element.get("ref")))
            elif tag == "c" and (formula := element.findtext("{*}f")) is not None:
                saved = element.findtext("{*}v")
                if not saved and (saved is None or element.get("t") != "str"):
                    formulas[element.get("r", "")] = f"={formula}"
            elif tag == "row":
                element.clear()
    return merges, formulas


def _with_header_joined(lines: list[Line], merges: list[Any], is_header: IsHeader) -> list[Line]:
    """Makes one row of a header whose merged cells span two, as "customer" above "name"."""
    for position, upper in enumerate(lines[:-1][:ROWS_SEARCHED_FOR_HEADER]):
        lower, groups, spans_both = lines[position + 1], upper.texts, False
        for merge in merges:
            if merge.min_row == upper.number == lower.number - 1:
                first, end = merge.min_col - 1, min(merge.max_col, len(groups))
                groups[first:end] = groups[first : first + 1] * (end - first)
                if merge.max_row > merge.min_row or any(lower.texts[first + 1 : end]):
                    spans_both = True
        if spans_both and upper.width > 1:
            pairs = list(zip(groups, lower.texts, strict=True))
            joined = [f"{group} {name}".strip() for group, name in pairs]
            lowest = [name or group for group, name in pairs]
            for names in (joined, lowest):
                if is_header(names):
                    return [*lines[:position], Line(upper.number, names), *lines[position + 2 :]]
        if upper.width > 1 and is_header(upper.texts):
            break
    return lines


def _read(cell: Any, unsaved_formulas: dict[str, str]) -> Any:
    value = cell.value
    if value is None:
        formula = unsaved_formulas.get(getattr(cell, "coordinate", "-"))
        return Cell("", formula, is_unsaved_formula=True) if formula else ""
    if isinstance(value, str):
        value = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), value)
        value = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins pairs
    text = _as_shown(value, cell.number_format)
    return Cell(text, value, cell.number_format, is_error=cell.data_type == "e")


def _as_shown(value: Any, number_format: str) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    if type(value) not in (int, float):
        return re.sub(r"\r\n?", "\n", str(value))
    if "%" in _FORMAT_LITERAL.sub("", number_format):
        return f"{100 * value:.15g}%"
    # A float's last digits are noise, unless it is a whole number that it holds exactly.
    is_whole = isinstance(value, int) or (value.is_integer() and abs(value) < 2**53)
    if not is_whole:
        return f"{value:.15g}"
    mask, digits = re.sub(r'[\\"]', "", number_format), str(int(value))
    if re.fullmatch("00[-0 ]*0|00", mask) and value >= 0 and len(digits) <= mask.count("0"):
        return mask.replace("0", "{}").format(*digits.zfill(mask.count("0")))  # as a zip code
    return digits


def _numbers_restored(values: list[Any]) -> list[Any]:
    """CSV is read as text, so this gives a column of numbers back."""
    filled = [value for value in values if as_scalar(value) not in (None, "")]
    if not all(isinstance(value, str) and _PLAIN_NUMBER.fullmatch(value) for value in filled):
        return values
    return [json.loads(value) if as_scalar(value) else None for value in values]


def _as_cell(value: Any) -> Cell:
    if isinstance(value, Cell):
        return value
    scalar = as_scalar(value)
    # A workbook has no time zones, and no dates before 1900.
    is_date = scalar and isinstance(value, datetime.date) and value.year >= 1900
    if is_date and getattr(value, "tzinfo", None) is None:
        has_time = isinstance(value, datetime.datetime)
        return Cell(scalar, value, "yyyy-mm-dd hh:mm:ss" if has_time else "yyyy-mm-dd")
    return Cell(str(scalar), None if scalar == "" else scalar)


def _written(cell: Cell, page: Any) -> Any:
    from openpyxl.cell import WriteOnlyCell

    if isinstance(cell.value, str):
        made = WriteOnlyCell(page, _escaped(cell.value))
        made.data_type = "e" if cell.is_error else "s"  # or "=A1" would be a formula
    elif type(cell.value) in (int, float):
        made = WriteOnlyCell(page, repr(cell.value))  # openpyxl would round it to 16 digits
        made.data_type = "n"
    else:
        made = WriteOnlyCell(page, cell.value)
    made.number_format = cell.number_format
    return made


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
