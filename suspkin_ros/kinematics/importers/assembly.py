"""From another tool's file to a checked hardpoint file, with a note of every assumption."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from suspkin_ros.common.documents import document_text
from suspkin_ros.common.errors import SuspkinError, listed, naming
from suspkin_ros.common.files import FileName, commented, open_text
from suspkin_ros.common.tables import words_of
from suspkin_ros.common.units import LENGTHS
from suspkin_ros.common.workbooks import is_workbook
from suspkin_ros.kinematics.axle import AXLES
from suspkin_ros.kinematics.corner import Corner
from suspkin_ros.kinematics.hardpoints import UNIT_NAMES, document_of, point_names
from suspkin_ros.kinematics.importers.adams import read_adams
from suspkin_ros.kinematics.importers.chrono import read_chrono
from suspkin_ros.kinematics.importers.corners import CornerData, choose_corner, label_of
from suspkin_ros.kinematics.importers.frame import Points, axes_matrix, choose_units, orient
from suspkin_ros.kinematics.importers.names import identify, meanings_of
from suspkin_ros.kinematics.importers.source import Source, plain_name
from suspkin_ros.kinematics.importers.table import read_table
from suspkin_ros.kinematics.importers.wheel import WheelSettings, find_angles, find_radius
from suspkin_ros.kinematics.topologies import TOPOLOGIES

# Optional points that work only together. A group that does not work is left out.
GROUPS = {
    "the springs and rocker": ("spring_damper", "spring", "rod", "rocker"),
    "the damper and rocker": ("spring_damper", "rod", "rocker"),
    "the anti-roll bar": ("bar", "drop_link"),
}
MAX_MEGABYTES = 5.0
MAX_LEFT_OUT = 60  # names in one note
ROCKER_AXIS_LENGTH = 0.05  # m from the pivot to an assumed axis point; any length would do


@dataclass(frozen=True)
class Imported:
    """A hardpoint document that loads, and what was assumed or left out on the way."""

    document: dict[str, Any]
    notes: list[str]

    def text(self) -> str:
        """Give the YAML file, with the notes as comments."""
        return commented(self.notes, "#") + document_text(self.document)


def import_hardpoints(
    file: FileName,
    units: str | None = None,
    axes: str | None = None,
    names: Mapping[str, str] | None = None,
    radius: float | None = None,
    axle: str | None = None,
    output: FileName = "",
) -> Imported:
    """Name, scale and turn one corner's points, and check that they make a suspension.

    `units` and `axes` override what the format implies, `names` maps the file's point names to
    ours, and `radius` is the tyre's (m). `axle` is front or rear; unset, the file or the name of
    the `output` may tell which.
    """
    source, names = _read(file), names or {}
    notes: list[str] = []
    hint = _axle_in(output) or _axle_in(file)
    corner = choose_corner(source, axle, hint, set(map(plain_name, names)), notes)
    settings = WheelSettings(corner.settings)
    present = _with_wheel_centre(corner.points, settings, notes)
    with naming(file):
        kind, chosen = identify(present, names, source.names)
        points = {ours: present[theirs] for ours, theirs in chosen.items()}
        points, axes = orient(points, axes or source.axes, notes)
        units = choose_units(points, units or source.units, notes)
    points = {name: point * LENGTHS[units] for name, point in points.items()}
    _place_moving_ends(kind, points, chosen, notes)
    _complete_rocker(points, notes)
    radius = radius or find_radius(points, settings, units, notes)
    wheel = {"static_radius": round(1e3 * float(radius), 6)}
    wheel |= source.angles or find_angles(points, settings, notes)
    document = _working_document(kind, points, wheel, file, notes)
    if Corner(document, file).linkage.steerable:
        document |= _steering(corner.axle, bool(axle), chosen, notes)

    spare = [name for name in present if name not in chosen.values()] + settings.unused()
    if spare:
        notes.append(f"Left out: {listed(spare, MAX_LEFT_OUT)}.")
    if corner.opposite:
        notes.append(_other_side(corner, list(chosen.values()), axes))
    opening = (
        f"Read {Path(file).name} as {source.format}, in {UNIT_NAMES[units]} "
        f"with x, y, z pointing {axes}. Its points make a {kind}."
    )
    return Imported(document, [opening, *notes, *source.notes])


def _read(file: FileName) -> Source:
    """Read a file, whose format is told by its content."""
    if not is_workbook(file):
        with open_text(file, MAX_MEGABYTES) as stream:
            text = stream.read()
        if "[HARDPOINT]" in text.upper():
            return read_adams(file, text)
        if text.lstrip().startswith(("{", "/")) and '":' in text.replace(" ", ""):
            return read_chrono(file, text)
    return read_table(file)


def _axle_in(file: FileName) -> str:
    return label_of(set(words_of(Path(file).stem)) & set(AXLES)).axle


def _with_wheel_centre(points: Points, settings: WheelSettings, notes: list[str]) -> Points:
    """Add the wheel centre to points that lack it, if the settings give it."""
    if any("wheel.center" in meanings_of(name) for name in points):
        return points
    if (centre := settings.centre(sum(point[1] for point in points.values()))) is None:
        return points
    notes.append("Assumed: the half track is the contact patch's, and the ground is at z = 0.")
    return points | {"wheel_center": centre}


def _place_moving_ends(kind: str, points: Points, chosen: dict[str, str], notes: list[str]) -> None:
    """Find the part that carries a rod, damper, spring or drop link whose name does not say."""
    topology = TOPOLOGIES[kind]
    ends = {
        arm: point
        for arm in topology.ARMS
        for name, point in points.items()
        if name.endswith(f"{arm}.knuckle")
    }
    for name in [name for name in points if name.endswith(".moving")]:
        block, point = name.partition(".")[0], points.pop(name)
        distances = {arm: math.dist(end, point) for arm, end in ends.items()}
        if block == "drop_link" and "rocker.pivot" in points:
            distances["rocker"] = math.dist(points["rocker.pivot"], point)
        elif block != "rod" and "rocker.pivot" in points:
            distances["rocker"] = (
                0.0  # a rocker is there to drive the springs, however far they are
            )
        part = min(distances, key=distances.__getitem__, default=topology.CARRIER_NAME)
        if "strut.top" in points:
            part = topology.CARRIER_NAME
        points[f"{block}.{part}"] = point
        if ends:
            theirs, other = chosen[name], "lca" if part == "knuckle" else "knuckle"
            notes.append(
                f"Assumed: {theirs} is on the {part}; --map {theirs}={block}.{other} moves it."
            )


def _complete_rocker(points: Points, notes: list[str]) -> None:
    """Let a rocker whose axis is not given turn in the plane of its three points."""
    needed = ("rocker.pivot", "rod.rocker", "spring_damper.rocker")
    if "rocker.axis_point" not in points and all(name in points for name in needed):
        pivot, rod, damper = (points[name] for name in needed)
        if (normal := np.cross(rod - pivot, damper - pivot)).any():
            points["rocker.axis_point"] = pivot + ROCKER_AXIS_LENGTH * normal / math.hypot(*normal)
            notes.append("Assumed: the rocker turns in the plane of its pivot, rod and damper.")


def _working_document(
    kind: str, points: Points, wheel: dict[str, float], file: FileName, notes: list[str]
) -> dict[str, Any]:
    """Give the document of the required points, and of each group of others that works."""
    kept = {name: points[name] for name in point_names(kind)[0]}
    Corner(document_of(kind, kept, wheel), file)
    tried: list[set[str]] = []
    for title, blocks in GROUPS.items():
        group = {name: point for name, point in points.items() if name.split(".")[0] in blocks}
        if group.keys() <= kept.keys() or group.keys() in tried:
            continue
        tried.append(set(group))
        try:
            Corner(document_of(kind, kept | group, wheel), title)
            kept |= group
        except SuspkinError as error:
            notes.append(f"Left out: {error}.")
    return document_of(kind, kept, wheel)


def _steering(axle: str, told: bool, chosen: dict[str, str], notes: list[str]) -> dict[str, Any]:
    """Hold a rear axle's toe link still. Say which axle was assumed, unless the user `told` it."""
    if not axle and any("toe" in name for name in chosen.values()):
        axle = "rear"
    if axle == "rear":
        hint = "; remove rack_range to steer it" if told else "; --axle front steers it"
        notes.append(f"Taken as a rear axle, whose toe link does not steer{hint}.")
        return {"rack_range": [0, 0]}
    if not told:
        notes.append("Taken as a front axle, which steers; --axle rear holds its toe link still.")
    return {}


def _other_side(corner: CornerData, used: list[str], axes: str) -> str:
    mirror = 1 - 2 * abs(axes_matrix(axes)[1])
    differing = [
        name
        for name in dict.fromkeys(used)
        if name in corner.opposite and name in corner.points
        if not np.allclose(mirror * corner.opposite[name], corner.points[name])
    ]
    return "Left out: the other side" + (
        f", which is not the mirror of this one at {', '.join(differing)}." if differing else "."
    )
