"""The settings in a table of points: a name, then a number, and perhaps its unit."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator

from suspkin_ros.common.decimals import is_number, to_number
from suspkin_ros.common.tables import cell_at, column_name
from suspkin_ros.common.units import LENGTH_WORDS, SUFFIXES
from suspkin_ros.kinematics.importers.corners import label_of
from suspkin_ros.kinematics.importers.source import Entry, Label, plain_name

_WITH_UNIT = re.compile(r"(.*\d)(\D+)")


def is_unit(text: str) -> bool:
    """Tell whether a text names a unit of length or of angle."""
    return column_name(text) in LENGTH_WORDS.keys() | SUFFIXES["rad"].keys()


def amount(cell: str) -> tuple[float, str] | None:
    """Give the number in a cell such as `-1.5` or `228 mm`, and its unit if it has one."""
    parts = _WITH_UNIT.fullmatch(cell)
    text, unit = parts.groups() if parts and is_unit(parts[2]) else (cell, "")
    return (to_number(text), unit) if is_number(text) else None


def settings_in(cells: list[str], place: str, label_at: Callable[[int], Label]) -> Iterator[Entry]:
    """Give each number of a row that has a name before it. `label_at` gives a column's corner."""
    amounts, name, unit = [*map(amount, cells), None, None], "", ""
    for column, (cell, found) in enumerate(zip(cells, amounts, strict=False)):
        if cell and not found:
            name, unit = (name, cell) if is_unit(cell) else (cell, "")
        elif found and name and math.isfinite(found[0]):
            # Text just after the numbers qualifies them, unless it names the next setting.
            end = amounts.index(None, column)
            after = "" if amounts[end + 1] else cell_at(cells, end)
            words = plain_name(f"{name} {found[1] or unit or after}")
            yield Entry(words, found[:1], place, label_of(words.split("_")).over(label_at(column)))
