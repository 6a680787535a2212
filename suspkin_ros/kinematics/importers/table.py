"""A table of name, x, y, z: from CAD, a spreadsheet or Adams Car's hardpoint table."""

from __future__ import annotations

import math
import re

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import FileName
from suspkin_ros.common.tables import Table
from suspkin_ros.kinematics.importers.source import MAX_POINTS, UNIT_WORDS, Source

_COORDINATE = re.compile(r"(?:loc_|location_|pos_)?([xyz])(?:_value|_coordinate)?(?:_([a-z]+))?")
_NAME_WORDS = ("name", "hardpoint", "point", "label", "description")


def read_table(file: FileName) -> Source:
    """Read the points, and their unit if the header gives it, as in `X (mm)`."""
    table = Table.find(file, lambda names: len(_coordinates(names)) == 3, "name, x, y, z")
    found = _coordinates(table.names)
    columns = [found[axis][0] for axis in "xyz"]
    units = {UNIT_WORDS.get(unit, unit) for _, unit in found.values()}
    if len(units) > 1 or not units <= {"", *UNIT_WORDS}:
        raise SuspkinError(f"{file}: x, y and z must share one unit: m, mm, cm or in")
    others = [index for index in range(len(table.names)) if index not in columns]
    if not others:
        raise SuspkinError(f"{file}: it has no column of point names")
    named = (i for word in _NAME_WORDS for i in others if word in table.names[i].split("_"))
    name_column = next(named, others[0])
    source = Source(file, "a table of points", units.pop() or None)
    for line, cells in table.rows(MAX_POINTS):
        position = [table.number(cells[column], line, column) for column in columns]
        name, place = cells[name_column].strip(), f"{file}, line {line}"
        if all(map(math.isnan, position)):
            continue  # a heading between groups of points
        if not name or not all(map(math.isfinite, position)):
            raise SuspkinError(f"{place}: a point needs a name and three finite coordinates")
        row = dict(zip(table.names, cells, strict=False))
        source.add(name, position, place, row.get("symmetry", row.get("side", "")))
    return source


def _coordinates(names: list[str]) -> dict[str, tuple[int, str]]:
    """Give the first column of each of x, y and z, with the unit in its heading."""
    matches = [(index, _COORDINATE.fullmatch(name)) for index, name in enumerate(names)]
    return {match[1]: (index, match[2] or "") for index, match in reversed(matches) if match}
