"""From a reader's points to a checked hardpoint file, with a note of every assumption."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from suspkin_ros.common.documents import FORMAT
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.kinematics.corner import Corner
from suspkin_ros.kinematics.hardpoints import (
    RADIUS_RANGE,
    UNIT_NAMES,
    UNITS,
    likely_units,
    point_names,
)
from suspkin_ros.kinematics.importers.names import identify
from suspkin_ros.kinematics.importers.source import Source, plain_name

SCALES = UNITS | {"cm": 0.01}
DIRECTIONS = {
    "forward": (1, 0, 0),
    "rear": (-1, 0, 0),
    "left": (0, 1, 0),
    "right": (0, -1, 0),
    "up": (0, 0, 1),
    "down": (0, 0, -1),
}
CAR_SPAN = (0.12, 1.5)  # m from the wheel centre to a typical point, for units to be assumed
RADIUS_PER_HALF_TRACK = 0.4
# Pairs of points, of which the first lies further forward (0) or up (2) than the second.
_ORDER = (
    (0, "lca.chassis_front", "lca.chassis_rear"),
    (0, "links.lower_fore.chassis", "links.lower_aft.chassis"),
    (0, "arm_pivot.chassis_outboard", "wheel.center"),
    (0, "arm.chassis", "wheel.center"),
    (2, "strut.top", "wheel.center"),
    (2, "uca.knuckle", "lca.knuckle"),
    (2, "links.upper_fore.knuckle", "links.lower_fore.knuckle"),
)

Points = dict[str, np.ndarray]


@dataclass(frozen=True)
class Imported:
    """A hardpoint document that loads, and what was assumed or left out on the way."""

    document: dict[str, Any]
    notes: list[str]

    def text(self) -> str:
        """Give the YAML file, with the notes as comments."""
        printable = ("".join(filter(str.isprintable, note)) for note in self.notes)
        comments = [f"# {line}\n" for note in printable for line in textwrap.wrap(note, 98)]
        return "".join(comments) + yaml.safe_dump(
            {"format": FORMAT, **self.document}, sort_keys=False, default_flow_style=None
        )


def assemble(
    source: Source,
    units: str | None,
    axes: str | None,
    names: Mapping[str, str],
    radius: float | None,
) -> Imported:
    """Name, scale and turn the points, and check that they make a suspension."""
    notes: list[str] = []
    try:
        present = source.left or source.right
        if not present:
            raise SuspkinError("it holds no points")
        kind, chosen = identify(present, names, source.names)
        points = {ours: np.array(present[theirs]) for ours, theirs in chosen.items()}
        units = units or source.units or _assume_units(points, notes)
        _check_units(points, units)
        points = {name: point * SCALES[units] for name, point in points.items()}
        points, axes = _orient(points, axes or source.axes, notes)
    except SuspkinError as error:
        raise SuspkinError(f"{source.file}: {error}") from error
    notes.insert(
        0,
        f"Read {Path(source.file).name} as {source.format}, in {units} with x, y, z pointing "
        f"{axes}. Its points make a {kind}.",
    )
    _place_rod(points, chosen, names, notes)
    wheel = {"static_radius": _millimetres(radius or _assume_radius(points, notes))} | source.angles
    if not source.angles:
        notes.append("Assumed: no static camber or toe; set wheel.camber_deg and wheel.toe_deg.")

    required, _ = point_names(kind)
    document = _document(kind, {name: points[name] for name in required}, wheel)
    Corner(document, source.file)
    try:
        Corner(whole := _document(kind, points, wheel), "springs and rocker")
        document = whole
    except SuspkinError as error:
        notes.append(f"Left out: {error}.")
    if spare := [name for name in present if name not in chosen.values()]:
        notes.append(f"Left out: {', '.join(spare)}.")
    if source.left and source.right:
        notes.append(_right_side(source, list(chosen.values()), axes))
    return Imported(document, notes + source.notes)


def _span(points: Points) -> float:
    return float(np.median([math.dist(item, points["wheel.center"]) for item in points.values()]))


def _check_units(points: Points, units: str) -> None:
    span = _span(points)
    likely = likely_units(span)
    if likely != units and not RADIUS_RANGE[0] <= span * SCALES[units] <= RADIUS_RANGE[1]:
        raise SuspkinError(
            f"the points lie about {span:.3g} {units} from the wheel centre, so they are probably "
            f"in {UNIT_NAMES[likely]}; give --units {likely}"
        )


def _assume_units(points: Points, notes: list[str]) -> str:
    span = _span(points)
    likely = likely_units(span)
    if likely == "in" or not CAR_SPAN[0] <= span * UNITS[likely] <= CAR_SPAN[1]:
        raise SuspkinError(
            f"the points lie about {span:.3g} from the wheel centre, which may be "
            f"{UNIT_NAMES[likely]}; say which with --units"
        )
    notes.append(f"Assumed: {UNIT_NAMES[likely]}, from the linkage's size; --units overrides it.")
    return likely


def _orient(points: Points, axes: str | None, notes: list[str]) -> tuple[Points, str]:
    """Turn the points into our axes, on the left side. Give the file's axes too."""
    pairs = [(axis, a, b) for axis, a, b in _ORDER if a in points and b in points]
    assumed = axes is None
    if axes is None:
        _, ahead, behind = pairs[0]
        axes = "forward,left,up" if points[ahead][0] > points[behind][0] else "rear,right,up"
        notes.append(f"Assumed: those axes, with {ahead} ahead of {behind}; --axes overrides it.")
    matrix = _axes_matrix(axes)
    if (matrix @ points["wheel.center"])[1] < 0:
        matrix[1] *= -1
        notes.append("The points are those of a right corner, and were mirrored to the left.")
    points = {name: matrix @ point for name, point in points.items()}
    doubts = [
        f"{a} is not {'above' if axis else 'ahead of'} {b}"
        for axis, a, b in pairs
        if points[a][axis] <= points[b][axis]
    ]
    doubts += [
        f"{name} is outboard of the wheel"
        for name, point in points.items()
        if point[1] > points["wheel.center"][1] * (1.0 if "chassis" in name else 1.15)
    ]
    if doubts and assumed:
        raise SuspkinError(f"with axes {axes}, {doubts[0]}; give the file's axes with --axes")
    if doubts:
        notes.append(f"Check the axes: {doubts[0]}.")
    return points, axes


def _axes_matrix(axes: str) -> np.ndarray:
    words = re.findall(r"[^\s,]+", axes.lower())
    matrix = np.array([DIRECTIONS.get(word, (0, 0, 0)) for word in words], dtype=float).T
    if matrix.shape != (3, 3) or not np.linalg.det(matrix):
        raise SuspkinError(
            "--axes must say where the file's x, y and z point, as in rear,right,up: one each of "
            f"forward or rear, left or right, up or down; not {axes!r}"
        )
    return matrix


def _place_rod(
    points: Points, chosen: dict[str, str], names: Mapping[str, str], notes: list[str]
) -> None:
    """Note the part that a rod or damper is taken to sit on, where its name does not say."""
    for name in ("rod.lca", "spring_damper.lca"):
        theirs = chosen.get(name, "")
        if theirs in ("prod_outer", "strut_lwr_mount", "lwr_strut_mount") and theirs not in map(
            plain_name, names
        ):
            block, point = name.partition(".")[0], points.pop(name)
            arm = min(("lca", "uca"), key=lambda arm: math.dist(points[f"{arm}.knuckle"], point))
            points[f"{block}.{arm}"] = point
            notes.append(
                f"Assumed: {theirs} is on the {arm}; --map {theirs}={block}.knuckle moves it."
            )


def _assume_radius(points: Points, notes: list[str]) -> float:
    _, half_track, height = points["wheel.center"]
    radius, reason = round(RADIUS_PER_HALF_TRACK * half_track, 3), "a guess from the track"
    if 0.6 * radius < height < 1.6 * radius:
        radius, reason = height, "the wheel centre's height"
    notes.append(
        f"Assumed: a tyre radius of {1e3 * radius:.0f} mm, {reason}. Scrub, trail, roll centre "
        "and compliance depend on it: give --wheel-radius-mm."
    )
    return radius


def _right_side(source: Source, used: list[str], axes: str) -> str:
    mirror = 1 - 2 * abs(_axes_matrix(axes)[1])
    differing = [
        name
        for name in dict.fromkeys(used)
        if name in source.right and not np.allclose(mirror * source.right[name], source.left[name])
    ]
    return "Left out: the right side" + (
        f", which is not the mirror of the left at {', '.join(differing)}." if differing else "."
    )


def _document(kind: str, points: Points, wheel: dict[str, float]) -> dict[str, Any]:
    document: dict[str, Any] = {"type": kind, "units": "mm"}
    for name, point in points.items():
        *path, key = name.split(".")
        block = document
        for step in path:
            block = block.setdefault(step, {})
        block[key] = [_millimetres(value) for value in point]
    document["wheel"] |= wheel
    return document


def _millimetres(metres: float) -> float:
    return round(1e3 * float(metres), 6) + 0.0
