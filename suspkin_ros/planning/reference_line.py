"""The line that the controller tracks: a path's curve, made drivable, with the room beside it."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, uniform_filter1d

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.planning.line import SAMPLES, Line, carry_speeds, make_line, tightest
from suspkin_ros.planning.shaping import Linearisation, Shaper, usable_lock
from suspkin_ros.track.banded import Program, Term
from suspkin_ros.track.corridor import SIDES, UNKNOWN
from suspkin_ros.track.edges import own_widths, places_on, road_edges, room_to_edge
from suspkin_ros.track.polyline import around
from suspkin_ros.track.reference import ReferencePath
from suspkin_ros.vehicle.parameters import Vehicle

MAX_SAMPLES = 2_000_000
EASED_CLEARANCE = 0.15  # of the car's width, between the body and the edges
CLEARANCE_PENALTY = 1e3  # the clearance gives way to the lock, but not to the steering's rate
TOO_TIGHT = 1.05  # of the usable lock: a line that was eased is not eased again
KINK_REACH = 0.4  # m at least, which is two knots of a path's curve; else half a wheelbase
KINK_RATIO, KINK_FLOOR = 4.0, 0.05  # a kink's curvature over that a reach away, and over the lock's
EASED_REACH = 3  # turning radii to each side of trouble, with one more to fade out
HOLD = 0.01  # far from trouble, straying costs the inverse of this
RATE_LENGTH = 0.8  # wheelbases over which curvature builds up
UNCHECKED = 3.0  # wheelbases by which the clearance is relaxed far from trouble
RATE_PENALTY = 1e2
KNOTS = 3  # that are moved, in a wheelbase
ROUNDS = 8


def reference_line(
    path: ReferencePath,
    vehicle: Vehicle,
    corridor_left: float = UNKNOWN,
    corridor_right: float = UNKNOWN,
    direction: int = 1,
) -> Line:
    """Give the line for the rear axle, sampled at a tenth of the wheelbase or less.

    It is the path's own curve, except near corners and bends that the car cannot steer.
    `path` is one leg, driven forward (1) or in reverse (-1). The corridor's sides are the car's,
    and the line's are those of the travel.
    """
    curve = path.curve
    corridor = (corridor_left, corridor_right) if direction > 0 else (corridor_right, corridor_left)
    if curve.knots[-1] > (limit := MAX_SAMPLES * vehicle.wheelbase / SAMPLES):
        raise SuspkinError(
            f"the path is {curve.knots[-1]:.0f} m long; the limit for this car is {limit:.0f} m"
        )
    parameters, spacing = curve.evenly(vehicle.wheelbase / SAMPLES)
    points, tangents = curve.at(parameters), curve.tangents(parameters)
    edges = None
    if path.manoeuvre or (path.bounds is None and all(edge is None for edge in path.edges)):
        room = own_widths(path, corridor, parameters)
    else:
        edges = road_edges(path, corridor)
        room = [
            room_to_edge(edge, side, points, tangents, places_on(edge.line, points, tangents))
            for side, edge in zip(SIDES, edges, strict=True)
        ]
    speeds = np.full(len(points), np.inf)
    if path.speed is not None:
        speeds = carry_speeds(around(path.speed, path.closed), curve.parameters, parameters)
    line = make_line(points, tangents, spacing, path.closed, room, speeds)
    lock = usable_lock(vehicle, path)
    if not (trouble := _undrivable(line, vehicle, lock)).any():
        return line
    shaper = Shaper(line, edges or road_edges(path, corridor), vehicle, lock, direction)
    return _eased(shaper, line, trouble, vehicle)


def _undrivable(line: Line, vehicle: Vehicle, lock: float) -> np.ndarray:
    """Mark where a line bends too tightly, or has a kink: a bend shorter than the car."""
    bend = np.abs(line.curvature)
    reach = min(round(max(vehicle.wheelbase / 2, KINK_REACH) / line.spacing), len(bend) - 1)
    padded = np.pad(bend, reach, "wrap" if line.closed else "edge")
    beside = np.maximum(padded[: len(bend)], padded[-len(bend) :])
    return (bend > KINK_RATIO * beside + KINK_FLOOR * tightest(vehicle)) | (bend > TOO_TIGHT * lock)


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
    start = points + near**2 * (_rounded(line, wheelbase / 2) - points)
    return shaper.reshape(start, wheelbase / KNOTS, (ease, ROUNDS))


def _rounded(line: Line, length: float) -> np.ndarray:
    """Give a line's points blurred over `length` (m), so that its corners can be linearised."""
    points = line.x + 1j * line.y
    width = min(length, line.length / 10) / line.spacing
    pad = int(4 * width) + 1
    mirrored = np.pad(points, pad, "reflect", reflect_type="odd")
    padded = np.pad(points, pad, "wrap") if line.closed else mirrored
    return gaussian_filter1d(padded, width)[pad:-pad]
