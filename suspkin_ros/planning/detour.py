"""The way round obstacles: on which side each is passed, and a smooth offset from the line.

A search through the gaps between the points chooses the sides, as near to the present route as
there is room. One quadratic program then gives the offset d by arc length:

    minimise the integral of  L^4 d''^2 + 2 L^2 d'^2 + d^2

with the body inside the corridor and the curvature inside the lock. The offset starts at the car,
and returns to the line without overshoot over a few times the length L.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import minimum_filter1d

from suspkin_ros.planning.line import body_points, swept, tightest
from suspkin_ros.planning.sections import Section
from suspkin_ros.track.banded import OWN, Program, Term, minimise
from suspkin_ros.track.corridor import SIDES, Corridor
from suspkin_ros.vehicle.parameters import Vehicle

STRIDE = 5  # rows from one knot to the next: half a wheelbase
STEEPEST = 0.5  # m across the line in a metre along it: a way that the car can still follow
CRAMPED = 30.0  # weight on spare room that is lacking, where a metre of offset weighs 1
HARD = 1e6  # weight on what must hold, where a metre of offset weighs 1


class Scene(NamedTuple):
    """What a detour is planned among. Row 0 is abreast of the rear axle."""

    line: Section  # in columns, with the room that a detour may use
    spacing: float  # m from row to row
    places: np.ndarray  # the points' fractional rows
    offsets: np.ndarray  # m: the points' distances to the left of the line
    needed: np.ndarray  # m between the body and a point, at each row
    bounded: bool  # whether both edges are known
    spare: float  # m more, that are kept if there is room
    swerve: np.ndarray  # m by which the car can be left and right of its route: two rows


def sides(
    scene: Scene, car: Vehicle, direction: int, start: float, route: np.ndarray
) -> tuple[np.ndarray, int]:
    """Tell which points are passed on the car's left, and the row up to which there is a way.

    `start` is the car's offset (m), and `route` the offsets that it has been following.
    """
    gaps, step = _gaps(scene, car, direction, route), STEEPEST * STRIDE * scene.spacing
    start = min(max(start, car.width / 2 - scene.line.right[0]), scene.line.left[0] - car.width / 2)
    # A way is its cost, the interval of offsets that it reaches, and its middles so far.
    ways: list[tuple[float, float, float, list[float]]] = [(0.0, start, start, [start])]
    for knot in gaps[1:]:
        longer = []
        for low, high, cost in knot:
            if joining := [way for way in ways if way[1] - step <= high and low <= way[2] + step]:
                before, least, most, middles = min(joining)
                least, most = max(least - step, low), min(most + step, high)
                longer.append((before + cost, least, most, [*middles, (least + most) / 2]))
        if not longer:
            break
        ways = longer
    middles = min(ways)[3]
    left = scene.offsets > np.take(middles, np.rint(scene.places / STRIDE).astype(int), mode="clip")
    return left, len(route) if len(middles) == len(gaps) else (len(middles) - 1) * STRIDE


def _gaps(
    scene: Scene, car: Vehicle, direction: int, route: np.ndarray
) -> list[list[tuple[float, float, float]]]:
    """Give each knot's intervals of offsets at which the body fits, each with its cost."""
    line, knots = scene.line, np.arange(0, len(route), STRIDE)
    # A point blocks the knots to each side of it. Where no edge is known, a way could lead through
    # a wall whose points are sparse, so there it blocks them for the body's whole length.
    reach = np.array(body_points(car, direction)) / scene.spacing / STRIDE * (not scene.bounded)
    own = np.ceil(scene.places / STRIDE).astype(int)
    beside = own - np.arange(round(reach.min()), max(round(reach.max()), 1) + 1)[:, None]
    ahead = scene.needed[scene.places.astype(int)] == scene.needed[-1]
    rows, needed = knots.take(beside, mode="clip"), scene.needed[-1]
    left, right = line.left + needed, -line.right - needed  # the edges, as if they were points
    inside = (scene.offsets < left[rows]) & (scene.offsets > right[rows]) & ahead
    inside &= rows == beside * STRIDE
    rows = np.concatenate([rows[inside], knots, knots])
    offsets = np.r_[np.broadcast_to(scene.offsets, inside.shape)[inside], left[knots], right[knots]]
    order = np.lexsort((offsets, rows))
    rows, offsets = rows[order], offsets[order]
    to_left, to_right = swept(car, line.curvature)
    low, high = offsets[:-1] + to_right[rows[1:]] + needed, offsets[1:] - to_left[rows[1:]] - needed
    same, rows = rows[1:] == rows[:-1], rows[1:]
    spare = np.minimum(scene.spare, (high - low) / 2)
    costs = abs(route[rows] - route[rows].clip(low + spare, high - spare))
    costs += CRAMPED * (scene.spare - spare) ** 2 / scene.spare
    low = np.maximum(low, (route - scene.swerve[1])[rows])
    high = np.minimum(high, (route + scene.swerve[0])[rows])
    fits = same & (low <= high)
    gaps: list[list[tuple[float, float, float]]] = [[] for _ in knots]
    for row, gap in zip(rows[fits].tolist(), np.c_[low, high, costs][fits].tolist(), strict=True):
        gaps[row // STRIDE].append(gap)
    return gaps


def smooth_offsets(
    line: Section,
    spacing: float,
    room: Corridor,
    spare: float,
    car: Vehicle,
    direction: int,
    start: tuple[float, float],
    lengths: np.ndarray,
) -> CubicSpline:
    """Give the offset (m) by row, from the car's offset and slope back to the line at the end.

    `room` is what the sides of the body may use, and `lengths` (m) is L at each row.
    """
    knots, gap = np.arange(0, len(lengths), STRIDE), STRIDE * spacing
    bend, length = line.curvature[knots], lengths[knots]
    move = np.broadcast_to(OWN, (len(knots), 4))
    slope = np.tile(np.array([-0.5, 0.0, 0.5, 0.0]) / gap, (len(knots), 1))
    second = np.tile(np.array([1.0, -2.0, 1.0, 0.0]) / gap**2, (len(knots), 1))
    slope[[0, -1]], second[[0, -1]] = np.array([[0, -1.5, 2, -0.5], [-1, 1, 0, 0]]) / gap, 0.0
    held, first = np.zeros((2, len(knots)))
    held[[0, -1]], first[0] = HARD * (1 + (length[0] / gap) ** 2), 1.0
    costs: list[Term] = [
        (move, first * start[0], 1 + held),
        (slope, first * start[1], (2 + held / length**2 * gap**2) * length**2),
        (second, 0.0, length**4),
    ]
    limits: list[Term] = []
    turning, lock = second + move * bend[:, None] ** 2, np.maximum(tightest(car), abs(bend))
    size = 2 * round(car.nose / 4 / spacing) + 1  # so that nothing slips between the body's points
    for side, space in zip(SIDES, room[:2], strict=True):
        space = minimum_filter1d(space, max(size, STRIDE), mode="nearest") - car.width / 2
        for ahead in body_points(car, direction):
            most = space.take(knots + round(ahead / spacing), mode="clip")
            most = np.minimum(most + side * bend * ahead**2 / 2, lengths.max() + car.nose * 10)
            rows = side * (move + ahead * slope)
            limits += [(rows, most, HARD), (rows, most - spare, CRAMPED * length / gap)]
        limits.append((side * gap**2 * turning, gap**2 * (lock - side * bend), 100 * HARD))
    return CubicSpline(knots, minimise(Program(costs, limits))[0])
