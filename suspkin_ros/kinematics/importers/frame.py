"""From a file's units and axes to ours, and what they are where the file does not say."""

from __future__ import annotations

import math
import re

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.units import LENGTHS
from suspkin_ros.kinematics.hardpoints import RADIUS_RANGE, UNIT_NAMES, likely_units

DIRECTIONS = {
    "forward": (1, 0, 0),
    "rear": (-1, 0, 0),
    "left": (0, 1, 0),
    "right": (0, -1, 0),
    "up": (0, 0, 1),
    "down": (0, 0, -1),
}
# Metres or millimetres are assumed if a typical point then lies this far (m) from the wheel centre.
CAR_SPAN = (0.12, 1.5)
CAR_HALF_TRACK = (0.45, 1.05)  # m. This range is narrow enough to tell inches from centimetres.
MAX_OUTBOARD = 1.15  # half tracks. A ball joint may lie inside the wheel, beyond its centre.
FORWARD, UP = 0, 2
# Pairs of points, of which the first lies further forward or up than the second.
_ORDER = (
    (FORWARD, "lca.chassis_front", "lca.chassis_rear"),
    (FORWARD, "uca.chassis_front", "uca.chassis_rear"),
    (FORWARD, "links.lower_fore.chassis", "links.lower_aft.chassis"),
    (FORWARD, "arm_pivot.chassis_outboard", "wheel.center"),
    (FORWARD, "arm.chassis", "wheel.center"),
    (UP, "strut.top", "wheel.center"),
    (UP, "uca.knuckle", "lca.knuckle"),
    (UP, "links.upper_fore.knuckle", "links.lower_fore.knuckle"),
)

Points = dict[str, np.ndarray]


def orient(points: Points, axes: str | None, notes: list[str]) -> tuple[Points, str]:
    """Turn the points into our axes, on the left side. Give the file's axes too."""
    for guess in [axes] if axes else _likely_axes(points):
        matrix = axes_matrix(guess)
        mirrored = (matrix @ points["wheel.center"])[1] < 0
        matrix[1] *= -1 if mirrored else 1
        turned = {name: matrix @ point for name, point in points.items()}
        if not (misplaced := _misplaced(turned)):
            break
    if misplaced and not axes:
        raise SuspkinError(f"with axes {guess}, {misplaced}; give the file's axes with --axes")
    if misplaced:
        notes.append(f"Check the axes: {misplaced}.")
    if not axes:
        notes.append("Assumed: those axes, from where the points lie; --axes overrides it.")
    if mirrored:
        notes.append("The points are those of a right corner, and were mirrored to the left.")
    return turned, guess


def axes_matrix(axes: str) -> np.ndarray:
    """Give the matrix that turns a point from axes such as `rear,right,up` into ours."""
    words = re.findall(r"[^\s,]+", axes.lower())
    matrix = np.array([DIRECTIONS.get(word, (0, 0, 0)) for word in words], dtype=float).T
    if matrix.shape != (3, 3) or not np.linalg.det(matrix):
        raise SuspkinError(
            "--axes must say where the file's x, y and z point, as in rear,right,up: one each of "
            f"forward or rear, left or right, up or down; not {axes!r}"
        )
    return matrix


def _likely_axes(points: Points) -> list[str]:
    """Give right-handed axes to try: those along which the pairs lie, then the usual ones."""
    spans = np.zeros((3, 3))
    for axis, first, second in _ORDER:
        if first in points and second in points:
            spans[axis] += points[first] - points[second]
    names = {vector: name for name, vector in DIRECTIONS.items()}
    up = _nearest_axis(spans[UP]) if spans[UP].any() else np.eye(3)[UP]
    forward = _nearest_axis(spans[FORWARD] * (up == 0))
    found = [names.get(axis, "") for axis in zip(forward, np.cross(up, forward), up, strict=True)]
    usual = "forward,left,up" if spans[FORWARD, 0] > 0 else "rear,right,up"
    return [",".join(found), usual] if all(found) else [usual]


def _nearest_axis(vector: np.ndarray) -> np.ndarray:
    return np.sign(vector) * (np.arange(3) == abs(vector).argmax())


def _misplaced(points: Points) -> str:
    """Say what is out of place for a left corner in our axes, if anything is."""
    for axis, first, second in _ORDER:
        if first in points and second in points and points[first][axis] <= points[second][axis]:
            return f"{first} is not {'above' if axis == UP else 'ahead of'} {second}"
    for name, point in points.items():
        if point[1] > points["wheel.center"][1] * (1.0 if "chassis" in name else MAX_OUTBOARD):
            return f"{name} is outboard of the wheel"
    return ""


def choose_units(points: Points, stated: str | None, notes: list[str]) -> str:
    """Check the stated unit of oriented points against their size, or else assume one."""
    centre = points["wheel.center"]
    span = float(np.median([math.dist(point, centre) for point in points.values()]))
    likely = likely_units(span)
    if stated:
        if likely != stated and not RADIUS_RANGE[0] <= span * LENGTHS[stated] <= RADIUS_RANGE[1]:
            raise SuspkinError(
                f"the points lie about {span:.3g} {stated} from the wheel centre, so they are "
                f"probably in {UNIT_NAMES[likely]}; give --units {likely}"
            )
        return stated
    size, (low, high), units = span, CAR_SPAN, [likely]
    if likely == "in":
        size, (low, high), units = centre[1], CAR_HALF_TRACK, ["in", "cm"]
    for unit in units:
        if low <= size * LENGTHS[unit] <= high:
            name = UNIT_NAMES[unit]
            notes.append(f"Assumed: {name}, from the linkage's size; --units overrides it.")
            return unit
    raise SuspkinError(
        f"the points lie about {span:.3g} from the wheel centre, which may be "
        f"{UNIT_NAMES[likely]}; say which with --units"
    )
