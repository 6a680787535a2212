"""The way round obstacles: on which side each is passed, and a smooth offset from the line.

A search through the gaps between the points chooses the sides, as near to the present route as
there is room. One quadratic program then gives the offset d by arc length:

    minimise the integral of  L^4 d''^2 + 2 L^2 d'^2 + d^2

with the body inside the corridor and the curvature inside the lock. The offset starts at the car,
and returns to the line without overshoot over a few times the length L, which grows with speed.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import minimum_filter1d

from suspkin_ros.planning.line import SAMPLES, WALL_GAP, Demands, body_points, swept, tightest
from suspkin_ros.planning.sections import Section, abreast, short_of_centre
from suspkin_ros.track.banded import OWN, Program, Term, minimise
from suspkin_ros.track.corridor import SIDES, Corridor, known
from suspkin_ros.vehicle.parameters import Vehicle

STRIDE = SAMPLES // 2  # rows from one knot to the next
STRAY = 5.0  # car widths beside the line that are watched and used, on a side without an edge
STEEPEST = 0.5  # m across the line in a metre along it, that the search expects of the car
SPARE = 0.3  # of the car's width, kept from a point beyond the usual margin if there is room
SWERVE = 0.2  # of the lateral limit, with which an unhurried detour moves the car by its own width
CRAMPED = 30.0  # weight on a lack of spare room, where an offset from the line weighs 1
HARD = 1e6  # weight on the limits that must hold

Gap = tuple[float, float, float]  # the least and the greatest offset (m), and a cost


class Pose(NamedTuple):
    """The rear axle, relative to the route that it has been following."""

    row: float  # among the sections; fractional
    offset: float  # m to the left
    course: float  # rad to the left
    speed: float  # m/s, unsigned


def usable(line: Section, car: Vehicle) -> float:
    """Give the furthest (m) from a line that the body may go."""
    rooms = np.array([line.left, line.right])
    return float(rooms.max(initial=STRAY * car.width, where=known(rooms)))


class Detour:
    """One attempt to get past the points. Row 0 of every array is abreast of the rear axle."""

    def __init__(
        self, line: Section, route: Section, spacing: float, car: Vehicle, direction: int
    ) -> None:
        """`route` is the `line` with the present detour, if there is one."""
        self._reach = reach = usable(line, car)
        self._bounded = known(np.maximum(line.left, line.right).max())
        self._line = line._replace(
            left=short_of_centre(line.left.clip(max=reach), line.curvature),
            right=short_of_centre(line.right.clip(max=reach), -line.curvature),
        )
        self._route, self._spacing, self._car = route, spacing, car
        self._body = np.array(body_points(car, direction))
        self.present = (route.y - line.y) * line.cos - (route.x - line.x) * line.sin  # m of offset

    def search(self, points: np.ndarray, needed: np.ndarray, pose: Pose, demands: Demands) -> int:
        """Choose each point's side, and give the row up to which there is a way.

        `needed` (m) is what the body keeps from a point, at each row that is watched.
        """
        line, count, half = self._line, len(needed), self._car.width / 2
        self._spare = SPARE * self._car.width + demands.margin
        reach = 2 * self._reach + needed[-1]
        places, offsets = abreast(line.cut(0, count), self._spacing, points, reach)
        away = needed[places.astype(int)]
        ahead = away == needed[-1]  # the car has already chosen its side of the others
        gaps = self._gaps(places[ahead], offsets[ahead], needed, pose, demands)
        start = min(max(self.present[0] + pose.offset, half - line.right[0]), line.left[0] - half)
        middles = _cheapest_way(gaps, start, STEEPEST * STRIDE * self._spacing)
        way = count if len(middles) == len(gaps) else (len(middles) - 1) * STRIDE
        left = offsets > np.take(middles, np.rint(places / STRIDE).astype(int), mode="clip")
        self._room, passed = Corridor(line.left.copy(), line.right.copy(), line.speed), places < way
        offsets -= np.where(left, away, -away)
        self._room.narrow(places[passed], offsets[passed], left[passed])
        return way

    def _gaps(
        self,
        places: np.ndarray,
        offsets: np.ndarray,
        needed: np.ndarray,
        pose: Pose,
        demands: Demands,
    ) -> list[list[Gap]]:
        """Give each knot's intervals of offsets at which the body fits, and the car can get to."""
        line, knots, away = self._line, np.arange(0, len(needed), STRIDE), needed[-1]
        # A point blocks the knots to each side of it. Where no edge is known, a way could lead
        # through a wall whose points are sparse, so there it blocks them for the body's length.
        body = self._body / self._spacing / STRIDE * (not self._bounded)
        behind = np.arange(round(body.min()), max(round(body.max()), 1) + 1)
        blocked = STRIDE * (np.ceil(places / STRIDE).astype(int) - behind[:, None])
        rows, offsets = blocked.clip(0, knots[-1]), np.broadcast_to(offsets, blocked.shape)
        left, right = line.left + away, -line.right - away  # the edges, as if they were points
        inside = (offsets < left[rows]) & (offsets > right[rows]) & (rows == blocked)
        rows = np.concatenate([rows[inside], knots, knots])
        offsets = np.concatenate([offsets[inside], left[knots], right[knots]])
        order = np.lexsort((offsets, rows))
        rows, offsets = rows[order], offsets[order]
        same, rows = rows[1:] == rows[:-1], rows[1:]
        to_left, to_right = swept(self._car, line.curvature[rows])
        low, high = offsets[:-1] + to_right + away, offsets[1:] - to_left - away

        course, spare = self.present[rows] + pose.offset, np.minimum(self._spare, (high - low) / 2)
        costs = abs(course.clip(low + spare, high - spare) - course)
        costs += CRAMPED * (self._spare - spare) ** 2 / self._spare
        to_left, to_right = self._swerve(pose, demands)[:, rows]
        low, high = np.maximum(low, course - to_right), np.minimum(high, course + to_left)
        fits = same & (low <= high)
        gaps: list[list[Gap]] = [[] for _ in knots]
        for row, gap in zip(rows[fits], np.c_[low, high, costs][fits].tolist(), strict=True):
            gaps[row // STRIDE].append(gap)
        return gaps

    def _swerve(self, pose: Pose, demands: Demands) -> np.ndarray:
        """Give how far (m) the car can get to the left and right of its route, at each row.

        It has the grip that the route leaves it, while it slows with a quarter of its brakes.
        """
        spacing, curvature = self._spacing, self._route.curvature
        squares = pose.speed**2 - demands.deceleration / 2 * spacing * np.arange(len(curvature))
        most = demands.lateral / np.maximum(squares, demands.lateral / tightest(self._car))
        extra = np.maximum(most - np.outer(SIDES, curvature), 0)
        return extra.cumsum(axis=1).cumsum(axis=1) * spacing**2 / 2 + abs(pose.offset) + WALL_GAP

    def offsets(self, pose: Pose, speed: float, demands: Demands) -> CubicSpline:
        """After `search`, give the offset (m) by row, for a car that may reach `speed` (m/s)."""
        line, car, spacing, route = self._line, self._car, self._spacing, self._route
        knots, gap = np.arange(0, len(line.x), STRIDE), STRIDE * spacing
        bend, slowest = line.curvature[knots], demands.lateral / max(speed, 1e-3) ** 2
        squares = demands.lateral / np.maximum(line.nearby_curvature[knots], slowest)
        length = np.sqrt(squares * car.width / (SWERVE * demands.lateral) + car.wheelbase**2)
        move = np.broadcast_to(OWN, (len(knots), 4))
        slope = np.tile(np.array([-0.5, 0.0, 0.5, 0.0]) / gap, (len(knots), 1))
        second = np.tile(np.array([1.0, -2.0, 1.0, 0.0]) / gap**2, (len(knots), 1))
        slope[[0, -1]], second[[0, -1]] = np.array([[0, -1.5, 2, -0.5], [-1, 1, 0, 0]]) / gap, 0.0
        held, first = np.zeros((2, len(knots)))
        held[[0, -1]], first[0] = HARD * (1 + (length[0] / gap) ** 2), 1.0
        turn = np.angle(complex(route.cos[0], route.sin[0]) / complex(line.cos[0], line.sin[0]))
        course = min(max(pose.course + turn, -1.0), 1.0)
        costs: list[Term] = [
            (move, first * (self.present[0] + pose.offset), 1 + held),
            (slope, first * math.tan(course), 2 * length**2 + held * gap**2),
            (second, 0.0, length**4),
        ]
        limits: list[Term] = []
        turning, lock = second + move * bend[:, None] ** 2, np.maximum(tightest(car), abs(bend))
        size = max(2 * round(car.nose / 4 / spacing) + 1, STRIDE)  # between the body's points
        for side, room in zip(SIDES, self._room[:2], strict=True):
            room = minimum_filter1d(room, size, mode="nearest") - car.width / 2
            for ahead in self._body:
                most = room.take(knots + round(ahead / spacing), mode="clip")
                rows, most = side * (move + ahead * slope), most + side * bend * ahead**2 / 2
                limits += [(rows, most, HARD), (rows, most - self._spare, CRAMPED * length / gap)]
            limits.append((side * gap**2 * turning, gap**2 * (lock - side * bend), 100 * HARD))
        return CubicSpline(knots, minimise(Program(costs, limits))[0])


def _cheapest_way(gaps: list[list[Gap]], start: float, step: float) -> list[float]:
    """Give an offset in one gap of each knot, for as far as gaps lie within `step` of the last."""
    # A way is its cost, the interval of offsets that it reaches, and its middles so far.
    ways = [(0.0, start, start, [start])]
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
    return min(ways)[3]
