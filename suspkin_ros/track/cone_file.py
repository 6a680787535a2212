"""Formula Student cone maps: tables of colour, x and y, and the YAML of FSSIM and PacSim."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from suspkin_ros.common.columns import Column, Headings
from suspkin_ros.common.decimals import is_number
from suspkin_ros.common.documents import YAML_SUFFIXES, load_yaml, number
from suspkin_ros.common.errors import SuspkinError, unknown
from suspkin_ros.common.files import FileName, write_csv
from suspkin_ros.common.notes import note
from suspkin_ros.common.tables import (
    COMMENT,
    COMMENTED_NUMBERS,
    Table,
    cell_at,
    column_name,
    join_units,
)
from suspkin_ros.track.cleaning import MAX_COORDINATE

MAX_CONES = 5000
MAX_LINES = 2 * MAX_CONES
COLOUR_HEADINGS = ("colour", "color", "tag", "type", "class", "label", "side")
NAMES = {
    "blue": ("blue", "b", "left"),
    "yellow": ("yellow", "y", "right"),
    "big_orange": ("big_orange", "orange_big", "large_orange", "orange_large", "bigorange"),
    "orange": ("orange", "o", "small_orange", "orange_small"),
    "unknown": ("unknown",),
    # These are marks, not cones.
    "timing": ("timing", "timekeeping", "time_keeping", "tk_device"),
    "car_start": ("car_start", "start", "starting_pose_cg", "starting_pose_front_wing"),
    "invisible": ("invisible", "midpoint", "earth_to_track"),
}
KINDS = {name: kind for kind, names in NAMES.items() for name in names}
_LISTS = {"": ("",)} | {kind: [name for name in NAMES[kind] if len(name) > 1] for kind in NAMES}
_AXES = {  # of all cones, or of one kind: `x`, `blue_x`, `x_left`
    f"{kind}_{axis}".lstrip("_"): [*(name + axis for name in names), *(axis + n for n in names)]
    for kind, names in _LISTS.items()
    for axis in "xy"
}
HEADINGS = Headings(dict.fromkeys(_AXES, "m"), _AXES, ("cone", "cones", "pos", "position"))

Cones = dict[str, np.ndarray]  # the positions (complex, m) of each kind in `NAMES`


class _Columns(NamedTuple):
    """Where a row holds one cone."""

    colour: int | str  # a column, or the kind that the headings name, as in `blue_x`
    x: Column
    y: Column


def is_cone_map(file: FileName) -> bool:
    """Tell whether a file holds cones, and not hardpoints or a path."""
    if _is_yaml(file):
        return True
    with suppress(SuspkinError):
        table = _find_table(file)
        if any(isinstance(columns.colour, str) for columns in _header_columns(table.names, file)):
            return "blue" in "".join(table.names)
        rows = islice(table.lines(MAX_LINES, table.skip - 1), MAX_CONES)
        texts = {cell for _, cells in rows if any(map(is_number, cells)) for cell in cells}
        words = {_bare(text) for text in texts if not is_number(text)}
        sides = {"blue", "yellow"} <= set(map(KINDS.get, words)) and "z" not in table.names
        return sides or bool(words & {"blue", "yellow"})
    return False


def read_cones(file: FileName) -> Cones:
    """Read a cone map."""
    cones: dict[str, list[complex]] = {kind: [] for kind in NAMES}
    found = _from_yaml(load_yaml(file), str(file), "") if _is_yaml(file) else _from_table(file)
    for count, (kind, point, place) in enumerate(found):
        if not abs(point.real) + abs(point.imag) < MAX_COORDINATE:
            raise SuspkinError(f"{place}: x and y must be finite numbers")
        if count >= MAX_CONES:
            raise SuspkinError(f"{file}: more than the limit of {MAX_CONES} cones")
        cones[kind].append(point)
    if not (cones["blue"] or cones["yellow"]):
        raise SuspkinError(
            f"{file}: found no blue or yellow cones"
            + "; YAML is read as a cone map, with lists such as cones_left" * _is_yaml(file)
        )
    return {kind: np.array(points, complex) for kind, points in cones.items()}


def write_cones(file: FileName, cones: Cones) -> None:
    """Write a cone map as a table."""
    rows = ([kind, point.real, point.imag] for kind in cones for point in cones[kind].tolist())
    write_csv(file, ["colour", "x", "y"], rows, digits=12)


def _is_yaml(file: FileName) -> bool:
    return Path(file).suffix.lower() in YAML_SUFFIXES


def _bare(cell: str) -> str:
    """Give a heading's or a colour's words, without `cone`."""
    return "_".join(word for word in column_name(cell).split("_") if word not in ("cone", "cones"))


def _kind(cell: object) -> str | None:
    return KINDS.get(_bare(str(cell)))


def _checked_kind(colour: object, place: str) -> str:
    if (kind := _kind(colour)) is None:
        raise SuspkinError(f"{place}: {unknown('colour', str(colour).strip(), NAMES)}")
    return kind


def _from_yaml(node: Any, place: str, kind: str) -> Iterator[tuple[str, complex, str]]:
    """Find the points at any depth. A point's own colour counts, or else that of a key above it."""
    if isinstance(node, dict):
        node = {column_name(str(key)): value for key, value in node.items()}
        point = [node["x"], node["y"]] if {"x", "y"} <= node.keys() else node.get("position")
        if point is not None:
            for colour in (node[key] for key in COLOUR_HEADINGS if key in node):
                own = _checked_kind(colour, place)
                kind = kind if own == "unknown" and kind else own
            yield from _from_yaml(point, place, kind)
        else:
            for key, value in node.items():
                if isinstance(value, list | dict):
                    yield from _from_yaml(value, f"{place}: {key}", _kind(key) or kind)
    elif isinstance(node, list) and any(isinstance(item, list | dict) for item in node):
        for index, item in enumerate(node, 1):
            yield from _from_yaml(item, f"{place}, item {index}" if kind else place, kind)
    elif node and not kind:
        note(f"{place}: left out, since nothing names a colour of cone for it")
    elif node:
        if not isinstance(node, list) or len(node) not in (2, 3):
            raise SuspkinError(f"{place}: expected [x, y] or [x, y, z]")
        yield kind, complex(*(number(value, f"{place}: x or y") for value in node[:2])), place


def _find_table(file: FileName) -> Table:
    def starts_table(names: list[str]) -> bool:
        return bool(_header_columns(names, file) or _row_columns(names))

    return Table.find(file, starts_table, "colour, x and y")


def _from_table(file: FileName) -> Iterator[tuple[str, complex, str]]:
    """Read the rows. Each header, of which there may be several, says where their cones are."""
    table = _find_table(file)
    layout, width = _row_columns(table.names), len(table.names)
    if layout:
        table.names = []
    for line, cells in table.lines(MAX_LINES, table.skip - 1):
        place = table.place(line)
        if not any(map(is_number, cells)):
            names = join_units(table.names, cells) or list(map(column_name, cells))
            if header := _header_columns(names, place):
                layout, width, table.names = header, len(names), names
            if header or COMMENT.match(cells[0]) or sum(map(bool, names)) < 3:  # or a title
                continue
        if COMMENT.match(cells[0]):
            note(f"{place}: {COMMENTED_NUMBERS}")
            continue
        if any(map(str.strip, cells[width:])):
            raise SuspkinError(f"{place}: too many cells; do its numbers hold commas?")
        for colour, *axes in layout:
            if isinstance(colour, str) and not any(
                cell_at(cells, a.position).strip() for a in axes
            ):
                continue  # the shorter of two lists side by side
            x, y = (axis.scale * table.number(cells, line, axis.position) for axis in axes)
            kind = colour if isinstance(colour, str) else cell_at(cells, colour)
            yield _checked_kind(kind, place), complex(x, y), place
    table.decimals.finish()


def _header_columns(names: list[str], place: object) -> list[_Columns]:
    """Give the columns of `colour, x, y`, or else of each pair such as `blue_x, blue_y`."""
    named, bare = HEADINGS.named(names), list(map(_bare, names))
    if {"x", "y"} <= named:
        colours = [bare.index(heading) for heading in COLOUR_HEADINGS if heading in bare]
        pairs: dict[int | str, str] = dict.fromkeys(colours[:1], "")
    else:
        pairs = {kind: f"{kind}_" for kind in NAMES if {f"{kind}_x", f"{kind}_y"} <= named}
    found = HEADINGS.match(names, place) if pairs else {}
    return [_Columns(key, found[f"{start}x"], found[f"{start}y"]) for key, start in pairs.items()]


def _row_columns(names: list[str]) -> list[_Columns]:
    """Give the columns of a row that begins `colour, x, y` or `x, y, colour`."""
    for colour, x, y in ((0, 1, 2), (2, 0, 1)) if len(names) >= 3 else ():
        if names[x][:1].isdigit() and names[y][:1].isdigit() and _kind(names[colour]):
            return [_Columns(colour, Column(x, 1.0, ""), Column(y, 1.0, ""))]
    return []
