"""Numbers in the cells of a table, which may have either decimal mark."""

from __future__ import annotations

import math
import re

from suspkin_ros.common.errors import SuspkinError

_MAY_BE_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,250 is 1.25 or 1250
_GROUPED = re.compile(r"[+-]?\d{1,3}([\s.,'\u2019]\d{3})+([.,]\d+)?")
_TWO_CELLS = re.compile(r"\d([;\t|]) ?-?\d")
_UNGROUP = "save it without thousands separators"


class Number(str):
    """A cell that a workbook stores as a number. Its digits are exact, and its point is decimal."""


class Percentage(Number):
    """Such a cell that the workbook shows in percent: it holds 0.45, and its reader sees 45 %."""


class Decimals:
    """Reads the numbers of one table, which must all have the same decimal mark.

    A mark with three digits after it could also separate thousands. It is taken as decimal once
    any other number shows that it is. Otherwise `finish` refuses the table.
    """

    def __init__(self, separator: str) -> None:
        self._separator = separator
        self._mark = ""  # the first that was seen
        self._ambiguity = ""  # the first number that could mean two things, until one settles it
        self._has_hundreds = False  # as 400 is, beside which 3.100 is likely to be 3100
        self.is_plain = False  # whether `float` is known to read them

    def read(self, cell: str, place: str) -> float:
        """Read one cell. An empty one gives NaN."""
        if isinstance(cell, Number):
            self._has_hundreds |= abs(float(cell)) >= 100
            return float(cell)
        if not (text := cell.strip().replace("\N{MINUS SIGN}", "-")):
            return math.nan
        place = f"{place}: {text[:50]!r}"
        if not is_number(text):
            hint = f"; {_UNGROUP}" if _GROUPED.fullmatch(text) else ""
            if other := _TWO_CELLS.search(text):
                hint = f"; the file has two separators, {self._separator!r} and {other[1]!r}"
            raise SuspkinError(f"{place} is not a number{hint}")
        value, mark = to_number(text), next((mark for mark in ",." if mark in text), "")
        if not mark:
            self._has_hundreds |= abs(value) >= 100
        elif self._mark not in ("", mark):
            raise SuspkinError(f"{place} is ambiguous: the file has both '.' and ','; {_UNGROUP}")
        elif not _MAY_BE_GROUPED.fullmatch(text) or (mark == "." and self._separator in ", "):
            self._ambiguity, self.is_plain = "", mark == "."
        elif not self._mark:
            self._ambiguity = f"{place} may be {value:g} or {1e3 * value:g}"
        self._mark = mark or self._mark
        return value

    def finish(self) -> None:
        """Refuse an ambiguous mark. Among tabs, a point is ambiguous only beside whole hundreds."""
        if self._ambiguity and (self._mark == "," or self._separator == ";" or self._has_hundreds):
            raise SuspkinError(f"{self._ambiguity}; {_UNGROUP}, or with a fourth decimal")


def to_number(text: str) -> float:
    """Read a number with either decimal mark."""
    return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))


def is_number(text: str) -> bool:
    """Tell whether a cell holds a number, with either decimal mark."""
    try:
        to_number(text)
    except ValueError:
        return False
    return True
