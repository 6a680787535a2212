"""The path CSV: its columns and their units."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from suspkin_ros.common.columns import Headings, note_unread, stated_unit
from suspkin_ros.common.errors import SuspkinError, unknown
from suspkin_ros.common.files import FileName
from suspkin_ros.common.notes import note
from suspkin_ros.common.tables import Table, column_name

MAX_POINTS = 1_000_000
COLUMNS = {"x": "m", "y": "m", "width_left": "m", "width_right": "m", "speed": "m/s"}
CELL = "map_cell"  # m: a further column, which says that the edges are the walls of such a map
_WIDTHS = ("{}width", "wtr{}", "w{}", "d{}", "dist{}", "{}dist", "{}distance")
HEADINGS = Headings(
    COLUMNS | {CELL: "m"},
    {
        "x": ["easting"],
        "y": ["northing"],
        "width_left": [*(stem.format("left") for stem in _WIDTHS), "widthl", "wl"],
        "width_right": [*(stem.format("right") for stem in _WIDTHS), "widthr", "wr"],
        "speed": ["velocity", "vx", "v", "vel", "mps", "kph", "kmph", "kmh", "mph"],
    },
    qualifiers=(
        *("max", "maximum", "limit", "target", "ref", "reference", "desired", "longitudinal"),
        *("field", "pos", "pose", "position", "track", "lane"),
    ),
    loose=("v", "vel", "velocity"),
)
NAME_COLUMNS = "name them with --columns x,y,speed (`columns` in Python, path_columns in ROS)"
# Numbers that could be degrees are taken for them if the path would be shorter than any car (m), or
# small and with finer steps than any map or odometry has.
TINY_PATH, SMALL_PATH, TINY_STEP = 0.2, 2.0, 2e-3


def read_columns(
    file: FileName, names: str | Sequence[str] | None = None
) -> tuple[dict[str, np.ndarray], Callable[[int], str]]:
    """Give those of `COLUMNS` that a path file has, in SI, and a way to name a row's place.

    `names` stand for the file's header, or replace it.
    """
    table = _table(file, names)
    found = HEADINGS.match(table.names, file)
    if not {"x", "y"} <= found.keys():
        raise SuspkinError(f"{file}: no columns are named x and y; {NAME_COLUMNS}")
    lines, values = table.numbers([column.position for column in found.values()], MAX_POINTS)
    columns = {name: values[:, index] * found[name].scale for index, name in enumerate(found)}
    if not found["x"].unit:
        _refuse_degrees(file, columns["x"], columns["y"])
    blank = {name for name in found if np.isnan(columns[name]).all()} - {"x", "y"}
    widths = {"width_left", "width_right"}
    if widths <= found.keys() and len(forgotten := blank & widths) == 1:
        raise SuspkinError(f"{file}: column {forgotten.pop()} is empty; fill it in or remove it")
    read = {name: column for name, column in found.items() if name not in blank}
    note_unread(table, read)
    return {name: columns[name] for name in read}, lambda row: table.place(lines[row])


def _has_position(names: list[str]) -> bool:
    return {"x", "y"} <= HEADINGS.named(names) | {name.partition("_")[0] for name in names}


def _geographic(names: list[str]) -> bool:
    return any({"lat", "latitude"} & set(name.split("_")) for name in names)


def _table(file: FileName, names: str | Sequence[str] | None) -> Table:
    """Find the table, and give a name to each column that is to be read."""
    table = Table.find(
        file, lambda names: _has_position(names) or _geographic(names), "columns x and y", True
    ).with_units()
    is_autoware = "change_flag" in table.names
    if names:
        table = _renamed(table, names.split(",") if isinstance(names, str) else names)
    elif _geographic(table.names) and not _has_position(table.names):
        raise SuspkinError(f"{file}: project latitude and longitude to x and y in metres first")
    speed = HEADINGS.match(table.names, file).get("speed")
    if is_autoware and speed and not speed.unit:
        raise SuspkinError(
            f"{file}: under this header Autoware.AI writes speeds in km/h, and autoware_mini in "
            f"m/s; rename {table.names[speed.position]} to velocity_kmh or velocity_mps"
        )
    if any(table.names):
        return table
    if len(table.names) > 2:
        raise SuspkinError(
            f"{file}: {len(table.names)} columns and no header that names x and y; {NAME_COLUMNS}"
        )
    note(f"{file}: no header names x and y; took its two columns for them, in metres")
    return replace(table, names=["x", "y"])


def _renamed(table: Table, given: Sequence[str]) -> Table:
    names, count = [column_name(str(name)) for name in given], len(table.names)
    if len(names) > count:
        raise SuspkinError(f"{table.file}: {len(names)} columns are named, and it has {count}")
    for index, name in enumerate(names):
        if name and not (own := HEADINGS.match([name], table.file)):
            raise SuspkinError(f"{table.file}: {unknown('column', name, [*COLUMNS, '_'])}")
        for quantity, column in own.items() if name else ():
            # A unit that the file's heading states still holds.
            stated = stated_unit(table.names[index], COLUMNS.get(quantity, "m"))
            if stated and not column.unit:
                names[index] = f"{quantity}_{stated}"
    return replace(table, names=names + [f"column {i + 1}" for i in range(len(names), count)])


def _refuse_degrees(file: FileName, x: np.ndarray, y: np.ndarray) -> None:
    steps = np.hypot(np.diff(x), np.diff(y))
    if not (steps > 0).any() or not np.isfinite(steps).all():
        return
    latitude, longitude = sorted((np.abs(x).max(), np.abs(y).max()))
    size, step = np.hypot(np.ptp(x), np.ptp(y)), np.median(steps[steps > 0])
    small = size < TINY_PATH or (size < SMALL_PATH and step < TINY_STEP)
    if small and latitude <= 90 and longitude <= 360:
        raise SuspkinError(
            f"{file}: x and y span only {size:.2g}, and look like latitude and longitude; "
            "project them to metres first, or head them x_m and y_m if they are"
        )
