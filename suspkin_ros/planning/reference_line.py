"""The line that the controller tracks: a path's curve, made drivable, with the room beside it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, uniform_filter1d
from scipy.spatial import cKDTree

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.planning.line import SAMPLES, Line, carry_speeds, make_line, swept, tightest
from suspkin_ros.planning.shaping import (
    LOCK_USED,
    MOST_LOCK,
    TOO_TIGHT,
    Linearisation,
    Shaper,
    usable_lock,
)
from suspkin_ros.track.banded import Program, Term, curvatures
from suspkin_ros.track.clearance import body_gaps
from suspkin_ros.track.corridor import SIDES
from suspkin_ros.track.edges import places_on, road_edges, room_along
from suspkin_ros.track.folds import Edge
from suspkin_ros.track.points import KNOT_GAP
from suspkin_ros.track.polyline import around
from suspkin_ros.track.reference import ReferencePath
from suspkin_ros.vehicle.parameters import Vehicle

MAX_SAMPLES = 2_000_000
EASED_CLEARANCE = 0.15  # of the car's width, that an eased line leaves between the body and an edge
CLEARANCE_PENALTY = 100.0  # on what it lacks of that; more would make the line jog to gain little
KINK_RATIO, KINK_FLOOR = 4.0, 0.05  # a kink's curvature over that beside it, and over the lock's
EASED_REACH = 3  # turning radii to each side of a corner in which the line may move
HOLD = 0.01  # beyond them, a metre from the path costs the inverse of this
KNOTS, ROUNDS = 3, 8  # that the solver moves in each wheelbase, and how often at most


def reference_line(path: ReferencePath, vehicle: Vehicle, direction: int = 1) -> Line:
    """Give the line for the rear axle, sampled at a tenth of the wheelbase or less.

    It is the path's own curve, except near corners and bends that the car cannot steer. Where the
    body cannot get round one, the corridor is closed. `path` is one leg, driven forward (1) or in
    reverse (-1), and the line's sides are those of the travel.
    """
    curve = path.curve
    if curve.knots[-1] > (limit := MAX_SAMPLES * vehicle.wheelbase / SAMPLES):
        raise SuspkinError(
            f"the path is {curve.knots[-1]:.0f} m long; the limit for this car is {limit:.0f} m"
        )
    parameters, spacing = curve.evenly(vehicle.wheelbase / SAMPLES)
    points, tangents = curve.at(parameters), curve.tangents(parameters)
    speeds = np.full(len(points), np.inf)
    if path.speed is not None:
        speeds = carry_speeds(around(path.speed, path.closed), curve.parameters, parameters)
    line = make_line(points, tangents, spacing, path.closed, room_along(path, parameters), speeds)
    lock = usable_lock(vehicle, path)
    if not (trouble := _undrivable(line, vehicle, lock)).any():
        return line
    edges = road_edges(path)
    for usable in sorted({lock, MOST_LOCK * tightest(vehicle)}):
        eased = _eased(Shaper(line, edges, vehicle, usable, direction), line, trouble, vehicle)
        if not (stuck := _stuck(eased, edges, vehicle, direction)).any():
            return eased
    # If there is nothing else to ease, the car need not swing out for a bend that it cannot take.
    radius, places = 1 / tightest(vehicle), cKDTree(np.c_[eased.x, eased.y][stuck])
    if places.query(np.c_[line.x, line.y][trouble])[0].max() < 2 * radius:
        eased, stuck = line, trouble
    stuck = _within(stuck, vehicle.wheelbase, eased)
    return replace(eased, left=eased.left * ~stuck, right=eased.right * ~stuck)


def _within(marked: np.ndarray, distance: float, line: Line) -> np.ndarray:
    """Mark the samples of a line that lie within a distance (m) of a marked one."""
    size = 2 * round(distance / line.spacing) + 1
    return maximum_filter1d(marked, size, mode="wrap" if line.closed else "nearest")


def _stuck(line: Line, edges: list[Edge], vehicle: Vehicle, direction: int) -> np.ndarray:
    """Mark where the body is over an edge in a bend so tight that the car cannot move aside."""
    points, tangents = line.x + 1j * line.y, np.exp(1j * line.heading)
    lock = abs(line.curvature) / tightest(vehicle)  # the share of it that the line uses
    rows = np.flatnonzero(_within(lock > LOCK_USED / TOO_TIGHT, 1 / tightest(vehicle), line))
    over, poses = lock > TOO_TIGHT, (points[rows], direction * tangents[rows])
    for side, edge in zip(SIDES, edges, strict=True):
        beside = places_on(edge.line, points, tangents)[rows]
        over[rows] |= body_gaps(edge, side, beside, vehicle, *poses) < 0
    return over


def _undrivable(line: Line, vehicle: Vehicle, lock: float) -> np.ndarray:
    """Mark where a line bends too tightly, or has a kink: a bend shorter than the car."""
    bend = np.abs(line.curvature)
    reach = min(round(max(vehicle.wheelbase / 2, 2 * KNOT_GAP) / line.spacing), len(bend) - 1)
    padded = np.pad(bend, reach, "wrap" if line.closed else "edge")
    beside = np.maximum(padded[: len(bend)], padded[-len(bend) :])
    # The car must move inward by as much as its nose would swing over the outer edge.
    left, right = swept(vehicle, line.curvature)
    inward = np.maximum(np.where(line.curvature > 0, right - line.right, left - line.left), 0)
    tight = bend > TOO_TIGHT * lock * (1 - bend * inward)
    return tight | (bend > KINK_RATIO * beside + KINK_FLOOR * tightest(vehicle))


def _eased(shaper: Shaper, line: Line, trouble: np.ndarray, vehicle: Vehicle) -> Line:
    """Give the smooth, drivable line that strays least, within a few turning radii of trouble.

    `near` is 1 there. As it fades to 0, the line is held to the path's own place and shape.
    """
    mode = "wrap" if line.closed else "nearest"
    wheelbase = vehicle.wheelbase
    reach = round(max(1 / tightest(vehicle), wheelbase) / line.spacing)
    near = _within(trouble, EASED_REACH * reach * line.spacing, line) * 1.0
    near = np.clip(uniform_filter1d(near, 2 * reach + 1, mode=mode), 0, 1)

    def ease(knots: Linearisation) -> Program:
        share, rate = (
            np.interp(knots.along, shaper.arc_lengths, around(values, line.closed))
            for values in (near, np.gradient(line.curvature, line.spacing))
        )
        costs: list[Term] = [
            (knots.move_rows, knots.offsets, 1 / (share**2 + HOLD)),
            (knots.rate_rows, (1 - share) * rate - knots.rate, wheelbase**6),
        ]
        clearance = EASED_CLEARANCE * vehicle.width - wheelbase * (1 - share) ** 2
        return Program(costs, shaper.limits(knots, clearance, CLEARANCE_PENALTY))

    points = line.x + 1j * line.y
    # From a start that is still far too tight, the solver may make a loop of a corner.
    starts = (
        points + near**2 * (_rounded(line, blur) - points)
        for blur in (wheelbase / 2, reach * line.spacing)
    )
    start = min(starts, key=lambda one: abs(curvatures(one, line.closed)[0]).max())
    return shaper.reshape(start, wheelbase / KNOTS, ease, ROUNDS)


def _rounded(line: Line, length: float) -> np.ndarray:
    """Give a line's points blurred over `length` (m), so that its corners can be linearised."""
    points = line.x + 1j * line.y
    width = min(length, line.length / 4) / line.spacing
    pad = int(4 * width) + 1
    mirrored = np.pad(points, pad, "reflect", reflect_type="odd")
    padded = np.pad(points, pad, "wrap") if line.closed else mirrored
    return gaussian_filter1d(padded, width)[pad:-pad]
