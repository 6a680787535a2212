"""The line that the controller tracks: a path's curve, made drivable, with the room beside it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, uniform_filter1d

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.planning.line import SAMPLES, Line, carry_speeds, make_line, swept, tightest
from suspkin_ros.planning.shaping import MOST_LOCK, Linearisation, Shaper, usable_lock
from suspkin_ros.track.banded import Program, Term, curvatures
from suspkin_ros.track.clearance import body_gaps
from suspkin_ros.track.corridor import SIDES
from suspkin_ros.track.edges import places_on, road_edges, room_along
from suspkin_ros.track.folds import Edge
from suspkin_ros.track.polyline import around
from suspkin_ros.track.reference import ReferencePath
from suspkin_ros.vehicle.parameters import Vehicle

MAX_SAMPLES = 2_000_000
EASED_CLEARANCE = 0.15  # of the car's width, between the body and the edges
CLEARANCE_PENALTY = 1e3  # the clearance gives way to the lock, but not to the steering's rate
TOO_TIGHT = 1.05  # of the usable lock: a line that was eased is not eased again
NEAR_LOCK = 0.8  # of the tightest curvature: in a gentler bend the MPC can still move aside
KINK_REACH = 0.4  # m at least, which is two knots of a path's curve; else half a wheelbase
KINK_RATIO, KINK_FLOOR = 4.0, 0.05  # a kink's curvature over that a reach away, and over the lock's
EASED_REACH = 3  # turning radii to each side of trouble, with one more to fade out
HOLD = 0.01  # far from trouble, straying costs the inverse of this
RATE_LENGTH = 0.8  # wheelbases over which curvature builds up
UNCHECKED = 3.0  # wheelbases by which the clearance is relaxed far from trouble
RATE_PENALTY = 1e2
KNOTS = 3  # that are moved, in a wheelbase
ROUNDS = 8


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
    return replace(eased, left=eased.left * ~stuck, right=eased.right * ~stuck)


def _stuck(line: Line, edges: list[Edge], vehicle: Vehicle, direction: int) -> np.ndarray:
    """Mark the bends near the lock in which the body is over an edge, with the way into them."""
    points, tangents = line.x + 1j * line.y, np.exp(1j * line.heading)
    mode, radius = "wrap" if line.closed else "nearest", 1 / tightest(vehicle)
    size = 2 * round(radius / line.spacing) + 1
    rows = np.flatnonzero(
        maximum_filter1d(abs(line.curvature), size, mode=mode) * radius > NEAR_LOCK
    )
    over = abs(line.curvature) * radius > TOO_TIGHT
    for side, edge in zip(SIDES, edges, strict=True):
        beside = places_on(edge.line, points, tangents)[rows]
        over[rows] |= (
            body_gaps(edge, side, beside, vehicle, points[rows], direction * tangents[rows]) < 0
        )
    return maximum_filter1d(over, size, mode=mode)


def _undrivable(line: Line, vehicle: Vehicle, lock: float) -> np.ndarray:
    """Mark where a line bends too tightly, or has a kink: a bend shorter than the car."""
    bend = np.abs(line.curvature)
    reach = min(round(max(vehicle.wheelbase / 2, KINK_REACH) / line.spacing), len(bend) - 1)
    padded = np.pad(bend, reach, "wrap" if line.closed else "edge")
    beside = np.maximum(padded[: len(bend)], padded[-len(bend) :])
    # The car must move inward by as much as its nose would swing over the outer edge.
    left, right = swept(vehicle, line.curvature)
    inward = np.maximum(np.where(line.curvature > 0, right - line.right, left - line.left), 0)
    tight = bend > TOO_TIGHT * lock * (1 - bend * inward)
    return tight | (bend > KINK_RATIO * beside + KINK_FLOOR * tightest(vehicle))


def _eased(shaper: Shaper, line: Line, trouble: np.ndarray, vehicle: Vehicle) -> Line:
    """Give the drivable line that strays least, and only within a few turning radii of trouble."""
    mode = "wrap" if line.closed else "nearest"
    wheelbase = vehicle.wheelbase
    reach = round(max(1 / tightest(vehicle), wheelbase) / line.spacing)
    near = maximum_filter1d(trouble * 1.0, 2 * EASED_REACH * reach + 1, mode=mode)
    near = np.clip(uniform_filter1d(near, 2 * reach + 1, mode=mode), 0, 1)

    def ease(knots: Linearisation) -> Program:
        share = np.interp(knots.along, shaper.arc_lengths, around(near, line.closed))
        costs: list[Term] = [
            (knots.move_rows, knots.offsets, 1 / (share**2 + HOLD)),
            (knots.curvature_rows, -knots.curvature, share**2 * wheelbase**4),
            (knots.rate_rows, -knots.rate, share * (RATE_LENGTH * wheelbase) ** 6),
        ]
        clearance = EASED_CLEARANCE * vehicle.width - UNCHECKED * wheelbase * (1 - share) ** 2
        limits = shaper.limits(knots, clearance, CLEARANCE_PENALTY)
        limits += knots.rate_limits(1 / wheelbase**2, wheelbase**3, RATE_PENALTY)
        return Program(costs, limits)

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
