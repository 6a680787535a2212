"""The judge of a drive: the road's true edges, and the whole body's distance to them."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from suspkin_ros.track.clearance import body_gaps
from suspkin_ros.track.corridor import SIDES, known
from suspkin_ros.track.edges import (
    VOTES,
    fine_parameters,
    given_edges,
    places_on,
    road_edges,
)
from suspkin_ros.track.folds import Edge
from suspkin_ros.track.points import FINE_GAP
from suspkin_ros.track.polyline import Polyline, Tracker, arc_lengths_of, to_xy
from suspkin_ros.track.reference import Leg, ReferencePath
from suspkin_ros.vehicle.parameters import Vehicle

START_CLEARANCE = 0.15  # of the car's width, so that a start is no crossing
START_MOVES = 4  # toward that clearance: beside a slanting edge, each leaves a little to do
NEAR_CUSP = 1.0  # m, or half a leg: a car that turns back this near its end is on the next leg


class Road:
    """The surface that a path's widths, bounds or edges describe. It knows no controller."""

    def __init__(
        self,
        path: ReferencePath,
        corridor_left: float | None = None,
        corridor_right: float | None = None,
    ) -> None:
        path = path.with_corridor(corridor_left, corridor_right)
        self._legs = [_LegRoad(leg) for leg in path.legs]
        self._start, self._walls = complex(path.x[0], path.y[0]), path.walls
        self.closed = path.closed
        self.centre = Polyline(
            np.concatenate([leg.centre.points for leg in self._legs]), path.closed
        )
        self.length = self.centre.length  # m: one lap, or the whole of an open path
        # A manoeuvre may face any part of an edge that was given, whatever leg it is on.
        given = given_edges(path) if path.cusps else [None, None]
        self._given = [
            edge and _facing(edge, side, self.centre)
            for edge, side in zip(given, SIDES, strict=True)
        ]

    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        """Give the left and the right edge as points (n, 2); none on a side without one."""
        left, right = (
            to_xy(
                given.points if given else np.concatenate([leg.outline(side) for leg in self._legs])
            )
            for side, given in enumerate(self._given)
        )
        return left, right

    def progress(self) -> LegTracker:
        """Give a tracker whose `update(x, y)` is the distance from the path's start (m)."""
        return LegTracker([leg.centre for leg in self._legs])

    def start_pose(self, vehicle: Vehicle, arc_length: float = 0.0) -> tuple[float, float, float]:
        """Give the rear axle's x, y and yaw at a place on the path, moved clear of a near edge."""
        point = complex(self.centre.at(np.array(arc_length))) if arc_length else self._start
        for leg in self._legs:
            if self.closed or arc_length <= leg.centre.length or leg is self._legs[-1]:
                break
            arc_length -= leg.centre.length
        heading = leg.heading(arc_length)
        yaw = float(np.angle(heading))
        for _ in range(0 if any(self._given) else START_MOVES):
            (left,), (right,) = leg.clearances(vehicle, np.array([point]), np.array([heading]))
            wanted = min(START_CLEARANCE * vehicle.width, (left + right) / 2)
            point += 1j * heading * (max(wanted - right, 0) - max(wanted - left, 0))
        return float(point.real), float(point.imag), yaw

    def clearances(
        self, vehicle: Vehicle, x: ArrayLike, y: ArrayLike, yaw: ArrayLike
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give the body's distance to the left and right edge (m; negative is over the edge).

        The poses are those of the rear axle, in the order driven: that tells on which leg the car
        is, and on which branch where the road crosses itself. A pose that is not finite gives NaN,
        and so does a side without an edge.
        """
        headings = np.exp(1j * np.atleast_1d(np.asarray(yaw, float)))
        axles = np.atleast_1d(np.asarray(x, float) + 1j * np.asarray(y, float))
        result = np.full((2, len(axles)), np.nan)
        finite = np.flatnonzero(np.isfinite(axles) & np.isfinite(headings))
        axles, headings = axles[finite], headings[finite]
        legs = self._legs_of(axles, headings)
        for leg in np.unique(legs):
            on = legs == leg
            result[:, finite[on]] = self._legs[leg].clearances(vehicle, axles[on], headings[on])
        for row, edge, walls, side in zip(result, self._given, self._walls, SIDES, strict=True):
            if edge:
                gaps = body_gaps(Edge(edge, edge), side, None, vehicle, axles, headings)
                row[finite] = gaps if walls is None else np.minimum(gaps, row[finite])
        result[~known(result)] = np.nan
        return result[0], result[1]

    def _legs_of(self, axles: np.ndarray, headings: np.ndarray) -> np.ndarray:
        """Give the index of the leg on which each pose of a drive lies."""
        if len(self._legs) == 1 or len(axles) == 0:
            return np.zeros(len(axles), int)
        misfits = [leg.centre.match(axles[0], leg.direction * headings[0])[1] for leg in self._legs]
        first = int(np.argmax(misfits <= np.min(misfits) + FINE_GAP))
        tracker, legs = LegTracker([leg.centre for leg in self._legs[first:]]), []
        for axle in axles.tolist():
            tracker.update(axle.real, axle.imag)
            legs.append(first + tracker.leg)
        return np.array(legs)


class LegTracker:
    """Follows a car along a path's legs, one after the other."""

    def __init__(self, centres: list[Polyline]) -> None:
        self.leg = 0  # the index of the one that the car is on
        self._centres, self._tracker = centres, Tracker(centres[0])
        self._behind = 0.0  # m: the length of the legs before it
        self._furthest = -math.inf

    def update(self, x: float, y: float) -> float:
        """Give the distance from the path's start (m), which keeps growing over a loop's laps."""
        along, length = self._tracker.update(x, y), self._centres[self.leg].length
        self._furthest = max(self._furthest, along)
        arrived = self._furthest > max(length - NEAR_CUSP, length / 2)
        if arrived and along < self._furthest - FINE_GAP and self.leg + 1 < len(self._centres):
            self.leg, self._behind, self._furthest = self.leg + 1, self._behind + length, -math.inf
            self._tracker = Tracker(self._centres[self.leg])
            return self.update(x, y)
        return self._behind + along


class _LegRoad:
    """The road of one leg. Its methods speak of the car's heading, and the car's left and right."""

    def __init__(self, leg: Leg) -> None:
        self.direction, path = leg
        parameters = fine_parameters(path, 0.0)
        points, self._tangents = path.curve.at(parameters), path.curve.tangents(parameters)
        self.centre = Polyline(points, path.closed)
        self._along = arc_lengths_of(points)
        self._edges = road_edges(path)
        self._places = [places_on(edge.line, points, self._tangents) for edge in self._edges]

    def heading(self, arc_length: float) -> complex:
        within = arc_length % self.centre.length if self.centre.closed else arc_length
        tangent = complex(np.interp(within, self._along, self._tangents))
        return self.direction * tangent / abs(tangent)

    def outline(self, side: int) -> np.ndarray:
        """Give the points of the left (0) or right (1) edge, without its run-off."""
        _, edge, setbacks = self._edges[:: self.direction][side]
        if setbacks is not None and not known(setbacks).all():
            return edge.points[:0]
        return edge.points if edge.closed else edge.points[1:-1]

    def clearances(self, car: Vehicle, axles: np.ndarray, headings: np.ndarray) -> list[np.ndarray]:
        start = self.centre.match(axles[0], self.direction * headings[0])[0]
        middles = axles + headings * (car.nose - car.rear_overhang) / 2
        laps, along = np.divmod(self.centre.follow(middles, start), self.centre.length + 1e-9)
        gaps = []
        for edge, places, side in zip(self._edges, self._places, SIDES, strict=True):
            beside = (
                np.interp(along, self._along, places) + laps * edge.line.length * edge.line.closed
            )
            gaps.append(body_gaps(edge, side, beside, car, axles, headings))
        return gaps[:: self.direction]


def _facing(edge: Polyline, side: float, centre: Polyline) -> Polyline:
    """Give an edge in the direction that puts it on this `side` of most of a path."""
    points = centre.at(np.linspace(0, centre.length, VOTES))
    leftward = edge.survey(points, np.ones(VOTES, complex))[1]
    return edge if side * np.median(leftward) < 0 else edge.reversed()
