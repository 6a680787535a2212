"""Moving a line sideways within the road, by sequential quadratic programming.

Each round puts knots evenly along the line, and moves knot i by n_i to its left. To first order

    heading += n'        curvature += n'' + curvature^2 n        ds *= 1 - curvature n

Easing and racing bring their own costs. They share the limits of the road and of the steering.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.ndimage import minimum_filter1d

from suspkin_ros.planning.line import (
    INNER_ROOM,
    SAMPLES,
    Line,
    body_points,
    carry_speeds,
    make_line,
    tightest,
)
from suspkin_ros.track.banded import OWN, Program, Term, curvatures, derivative_rows, minimise
from suspkin_ros.track.corridor import SIDES
from suspkin_ros.track.curve import Curve
from suspkin_ros.track.edges import places_on, room_to_edge
from suspkin_ros.track.folds import Edge
from suspkin_ros.track.polyline import Polyline, around
from suspkin_ros.track.reference import ReferencePath
from suspkin_ros.vehicle.parameters import Vehicle

LOCK_USED = 0.85  # of the car's tightest curvature; the rest corrects errors
MOST_LOCK = 0.97  # of it, in a manoeuvre or a hairpin that has no room for a wider bend
TOO_TIGHT = 1.05  # of a limit of curvature, which a spline overshoots where an arc begins
SETTLED = 0.02  # wheelbases: a round that moves no knot further is the last
UNSOLVED_ROUNDS = 3  # in a row, after which more would only lead the line further astray
# Penalty weights, where a metre from the wanted line costs 1. Each gives way to the next.
LOCK_PENALTY, TRUST_PENALTY, END_PENALTY = 1e6, 1e8, 1e9


def usable_lock(car: Vehicle, path: ReferencePath) -> float:
    """Give the tightest curvature (1/m) that a line along a path may have."""
    exact = path.whole or all(path.edgeless)  # without edges, only the path is known to be free
    return (MOST_LOCK if exact else LOCK_USED) * tightest(car)


class Linearisation:
    """A line's knots, with rows that give each quantity's change for leftward moves of them."""

    def __init__(self, points: np.ndarray, along: np.ndarray, original: Polyline) -> None:
        """`along` (m) is a guess of the original line's arc length beside each knot."""
        self.points, self.closed = points, original.closed
        self.curvature, self.tangents, self.gaps = curvatures(points, self.closed)
        self.rate = (np.roll(self.curvature, -1) - self.curvature) / self.gaps  # 1/m^2
        self.offsets, found = original.cast(points, self.tangents, along)  # m left, to the original
        self.along = np.clip(found, along - self.gaps, along + self.gaps)
        second, self.rate_rows = derivative_rows(self.gaps, self.closed)
        self.move_rows = np.broadcast_to(OWN, second.shape)
        self.heading_rows = np.array([-0.5, 0.0, 0.5, 0.0]) / self.gaps[:, None]
        self.curvature_rows = second + self.move_rows * self.curvature[:, None] ** 2
        if not self.closed:
            self.along[[0, -1]] = original.arc_lengths[[0, -1]]
            self.heading_rows[[0, -1]] = np.array([[0, -1, 1, 0], [-1, 1, 0, 0]]) / self.gaps[0]
            self.curvature_rows[[0, -1]], self.rate[-1] = 0.0, 0.0

    def curvature_limits(self, most: float, scale: float, penalty: float) -> list[Term]:
        """Keep the curvature within `most` (1/m). `scale` makes its rows of order 1."""
        return [
            (side * scale * self.curvature_rows, scale * (most - side * self.curvature), penalty)
            for side in SIDES
        ]

    def spare(self, corners: np.ndarray, ahead: float, room: np.ndarray, side: float) -> np.ndarray:
        """Give what `room` (m) leaves beside a point of the body, for the car at each knot."""
        count, spacing = len(self.points), self.gaps[0]
        index = np.arange(count) + ahead / spacing

        def read(values: np.ndarray) -> np.ndarray:
            where = index % count if self.closed else index
            return np.interp(where, np.arange(count + self.closed), around(values, self.closed))

        for _ in range(2):
            index = index + ((corners - read(self.points)) / read(self.tangents)).real / spacing
        # Between two knots the line bulges from their chord.
        bulge = read(self.curvature) * spacing**2 * (index % 1) * (1 - index % 1) / 2
        return read(room) - side * (
            ((corners - read(self.points)) / read(self.tangents)).imag + bulge
        )


Round = Callable[[Linearisation], Program]


class Shaper:
    """Reshapes one line between two edges, for a car that drives it forward or in reverse."""

    def __init__(
        self, line: Line, edges: list[Edge], car: Vehicle, lock: float, direction: int
    ) -> None:
        """`lock` is the tightest curvature (1/m) that the line may have."""
        self._line, self._edges, self._car, self._lock = line, edges, car, lock
        self._body = body_points(car, direction)
        # The trust region (m) within which a knot may move, and the last round's longest move.
        self.trusted = self.moved = car.wheelbase
        points = around(line.x + 1j * line.y, line.closed)
        tangents = around(np.exp(1j * line.heading), line.closed)
        self._original = Polyline(line.x + 1j * line.y, line.closed)
        self.arc_lengths = self._original.arc_lengths
        self._places = [places_on(edge.line, points, tangents) for edge in edges]

    def reshape(self, start: np.ndarray, spacing: float, pose: Round, rounds: int) -> Line:
        """Move knots `spacing` (m) apart until they settle, in at most so many rounds.

        `start` has a point for each of the line's. If the solver cannot finish, the line is that
        of its last round, and has a note.
        """
        closed, points, along = self._line.closed, start, self.arc_lengths[: len(start)]
        trouble, unsolved = f"stopped at its cap of {rounds} rounds", 0
        for _ in range(rounds):
            points, _, along, _ = self._even(points, along, spacing)
            count = len(points) - closed
            knots = Linearisation(points[:count], along[:count], self._original)
            points, along = knots.points, knots.along
            program = pose(knots)
            try:
                costs = program.costs + self._end_costs(knots)
                unknowns, solved = minimise(program._replace(costs=costs))
            except np.linalg.LinAlgError as error:
                trouble = f"stopped early: {error}"
                break
            moves = unknowns[:count]
            moves[[0, -1]] *= closed
            points = points + 1j * knots.tangents * moves
            self.moved = float(np.abs(moves).max())
            if solved and self.moved < SETTLED * self._car.wheelbase:
                return self._finished(points, along)
            if (unsolved := 0 if solved else unsolved + 1) == UNSOLVED_ROUNDS:
                trouble = f"reached its cap of iterations in {unsolved} rounds running"
                break
        return replace(self._finished(points, along), notes=(f"the line's solver {trouble}",))

    def limits(
        self,
        knots: Linearisation,
        clearance: np.ndarray,
        penalty: float,
        sideslip: np.ndarray | float = 0.0,
    ) -> list[Term]:
        """Keep the body `clearance` (m) inside the road, the bends steerable and the moves short.

        `sideslip` (rad) turns the body to the left of the line.
        """
        car, limits = self._car, list[Term]()
        mode = "wrap" if knots.closed else "nearest"
        facing = knots.tangents * np.exp(1j * sideslip)
        rooms = self._room(knots.points, knots.tangents, knots.along)
        for side, room in zip(SIDES, rooms, strict=True):
            inward = np.maximum(side * knots.curvature, 1e-9)
            room = np.minimum(minimum_filter1d(room, 3, mode=mode), INNER_ROOM / inward) - clearance
            for ahead in self._body:
                corners = knots.points + facing * complex(ahead, side * car.width / 2)
                rows = side * (knots.move_rows + ahead * knots.heading_rows)
                limits.append((rows, knots.spare(corners, ahead, room, side), penalty))
            limits.append((side * knots.move_rows, self.trusted, TRUST_PENALTY))
        return limits + knots.curvature_limits(self._lock, car.wheelbase**2, LOCK_PENALTY)

    def _end_costs(self, knots: Linearisation) -> list[Term]:
        """Hold an open line's ends, and their headings too, unless no car could steer there."""
        line, count = self._line, len(knots.points)
        pins, turns, holds = np.zeros((3, count))
        rows = np.zeros_like(knots.heading_rows)
        if not line.closed:
            pins[[0, -1]] = END_PENALTY
            # One-sided differences of second order; the last knot's is in the row before it.
            rows[[0, -2]] = np.array([[0, -1.5, 2, -0.5], [0.5, -2, 1.5, 0]])
            errors = np.angle(np.exp(1j * line.heading[[0, -1]]) / knots.tangents[[0, -1]])
            turns[[0, -2]] = errors * knots.gaps[0]
            bends = np.abs(line.curvature) / tightest(self._car)
            radius = round(1 / tightest(self._car) / line.spacing) + 1
            steerable = np.array([bends[:radius].max(), bends[-radius:].max()]) < TOO_TIGHT
            holds[[0, -2]] = END_PENALTY * steerable
        return [(knots.move_rows, 0.0, pins), (rows, turns, holds)]

    def _finished(self, points: np.ndarray, along: np.ndarray) -> Line:
        """Sample the line through the knots finely, with its room and the original's speeds."""
        closed = self._line.closed
        points, tangents, along, spacing = self._even(points, along, self._car.wheelbase / SAMPLES)
        speeds = np.full(len(points), np.inf)
        if np.isfinite(self._line.speed_limit).any():
            speeds, beside = around(self._line.speed_limit, closed), self.arc_lengths
            if closed:  # the new line may start a little before or after the old
                beside = np.concatenate([beside[:-1] + lap * beside[-1] for lap in (-1, 0, 1)])
                speeds = np.tile(speeds[:-1], 3)
                near = (beside >= along[0] - spacing) & (beside <= along[-1] + spacing)
                beside, speeds = beside[near], speeds[near]
            speeds = carry_speeds(speeds, beside, along)
        room = self._room(points, tangents, along)
        return make_line(points, tangents, spacing, closed, room, speeds)

    def _even(
        self, points: np.ndarray, along: np.ndarray, max_spacing: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        curve = Curve(points, self._line.closed)
        parameters, spacing = curve.evenly(max_spacing)
        along = np.append(along, along[0] + self.arc_lengths[-1]) if curve.closed else along
        along = np.interp(parameters, curve.knots, np.maximum.accumulate(along))
        return curve.at(parameters), curve.tangents(parameters), along, spacing

    def _room(
        self, points: np.ndarray, tangents: np.ndarray, along: np.ndarray
    ) -> list[np.ndarray]:
        within = along % self.arc_lengths[-1] if self._line.closed else along
        return [
            room_to_edge(edge, side, points, tangents, np.interp(within, self.arc_lengths, places))
            for side, edge, places in zip(SIDES, self._edges, self._places, strict=True)
        ]
