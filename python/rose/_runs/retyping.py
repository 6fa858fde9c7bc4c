"""Tells a cell that a spreadsheet has only retyped from one that a person has edited."""

from __future__ import annotations

import re
from collections import Counter
from decimal import Decimal

_NUMBER = re.compile(r"([-+]?)[$€£]?(\d[\d,]*(?:\.\d*)?|\.\d+)(e[-+]?\d{1,3})?(%?)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE_PART = re.compile(rf"\d{{1,4}}(?!\d)|(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}(?![a-z])")
_DATE_OR_TIME = re.compile(rf"(?:(?:{_DATE_PART.pattern})[-/.:, ]{{0,2}}){{2,6}}(?:[ap]m)?")
# A spreadsheet shows a number in 11 characters, and keeps 15 of its digits.
_WIDEST_NUMBER, _PRECISION = 11, Decimal("1e-14")


def is_retyped(written: str, cell: str) -> bool:
    """Says whether a spreadsheet makes `cell` of `written`, or raises if nobody could tell."""
    written, cell = written.lower(), cell.lower()
    if written in ("true", "false"):
        return cell == written
    if _values(written) & _values(cell):
        return True
    if len(written) > _WIDEST_NUMBER and _is_rounded(written, cell):
        return True
    if _is_date_or_time(written) and _is_date_or_time(cell):
        return _is_same_date(written, cell)
    return False


def _values(text: str) -> set[Decimal]:
    """Gives the numbers that a text can be, since a comma may group digits or be the point."""
    if not (found := _NUMBER.fullmatch(text)):
        return set()
    sign, digits, exponent, percent = found.groups("")
    readings = []
    if re.fullmatch(r"[^,]*(?:,\d{3})*(?:\.\d*)?", digits):
        readings.append(digits.replace(",", ""))
    if re.fullmatch(r"\d+,\d+", digits):
        readings.append(digits.replace(",", "."))
    values = {Decimal(sign + reading + exponent) for reading in readings}
    return {value / 100 for value in values} if percent else values


def _is_rounded(written: str, cell: str) -> bool:
    if "e" not in cell and len(cell) < _WIDEST_NUMBER:
        return False
    for rounded in _values(cell):
        last_place = Decimal(10) ** int(rounded.as_tuple().exponent)
        for exact in _values(written):
            if abs(exact - rounded) < max(last_place, abs(exact) * _PRECISION):
                return True
    return False


def _is_date_or_time(text: str) -> bool:
    return bool(_DATE_OR_TIME.fullmatch(text)) and not _NUMBER.fullmatch(text)


def _is_same_date(written: str, cell: str) -> bool:
    """A spreadsheet may reorder a date's parts, drop the century, and add a year or seconds."""
    before, after = _date_parts(written), _date_parts(cell)
    if _date_format(written) == _date_format(cell):
        return all(new in (old, old % 100) for old, new in zip(before, after, strict=True))
    if Counter(part % 100 for part in before) <= Counter(part % 100 for part in after):
        return True
    raise ValueError(
        f"rose wrote {written!r}, and a spreadsheet may have made {cell!r} of that or of an edit: "
        "give the answer as text in a column `correction`"
    )


def _date_format(text: str) -> str:
    return _DATE_PART.sub(lambda part: "number" if part[0].isdigit() else "month", text)


def _date_parts(text: str) -> list[int]:
    parts = _DATE_PART.findall(text)
    return [int(p) if p.isdigit() else _MONTHS.index(p[:3]) + 1 for p in parts]
