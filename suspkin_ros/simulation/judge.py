"""Where a drive lay on its road, which may be replaced on the way."""

from __future__ import annotations

import math
from array import array

import numpy as np

from suspkin_ros.track.road import Road
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.state import VehicleState

HUGGING = 0.01  # car widths: a reference hugs an edge if a body on it comes this near
MIN_COSINE = 0.9  # between the car and the reference, which at a cusp may point any way


class Judge:
    """Measures each pose against the road that was in force at its time."""

    def __init__(self, vehicle: Vehicle, road: Road) -> None:
        self._vehicle, self.road, self._first_road = vehicle, road, road
        self._tracker = road.progress()
        self._poses = array("d")  # rows of x, y and yaw
        self._earlier = array("d")  # rows of left and right clearance, on the earlier roads
        self._progress = 0.0  # m
        self._origin: float | None = None  # m: the arc length at which the progress is zero
        self._continuous = False  # whether the way onto a new road counts as progress

    def set_road(self, road: Road, continuous: bool) -> None:
        """Judge the poses so far, and take `road` for those to come.

        Unless `continuous`, the drive starts anew there, as after a gap in a recording.
        """
        self._earlier.extend(self._on_this_road().T.ravel())
        self.road, self._tracker = road, road.progress()
        self._origin, self._continuous = None, continuous and bool(self._poses)

    def add(self, state: VehicleState) -> float:
        """Take the next pose; give the distance along the road since the first (m)."""
        along = self._tracker.update(state.x, state.y)
        if self._origin is None:
            if self._continuous:  # a leap of the pose counts as one second of driving at most
                way = math.dist((state.x, state.y), self._poses[-3:-1])
                self._progress += min(way, abs(state.vx))
            self._origin = along - self._progress
        self._poses.extend((state.x, state.y, state.yaw))
        self._progress = along - self._origin
        return self._progress

    def along(self, progress: float) -> float:
        """Give the distance (m) from the start of the path, or of the drive if the road changed."""
        if self._earlier:
            return float(progress)
        along = float(progress + (self._origin or 0.0))
        return along % self.road.length if self.road.closed else along

    def clearances(self) -> np.ndarray:
        """Give the body's distance to the left and to the right edge (m), as two rows."""
        return np.hstack([np.reshape(self._earlier, (-1, 2)).T, self._on_this_road()])

    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        """Give the edges as points (n, 2). If the road changed, give them beside each pose."""
        if self.road is self._first_road:
            return self.road.edges()
        x, y, yaw = np.reshape(self._poses, (-1, 3)).T
        left, right = self.clearances() + self._vehicle.width / 2
        points, normals = np.c_[x, y], np.c_[-np.sin(yaw), np.cos(yaw)]
        return points + left[:, None] * normals, points - right[:, None] * normals

    def hugged(self, progress: np.ndarray) -> np.ndarray:
        """Tell, as two rows, where a body on the reference would touch the left and right edge.

        If the road changed or the drive started anew, no place counts.
        """
        if self._earlier:
            return np.zeros((2, len(progress)), bool)
        line, along = self.road.centre, progress + (self._origin or 0.0)
        points, tangents = line.at(along), line.tangents[line.segment(along) % len(line.lengths)]
        cosines = (tangents / np.exp(1j * np.array(self._poses[2::3]))).real
        tangents = np.where(cosines < 0, -tangents, tangents)  # in reverse
        room = self.road.clearances(self._vehicle, points.real, points.imag, np.angle(tangents))
        return (np.array(room) < HUGGING * self._vehicle.width) & (np.abs(cosines) > MIN_COSINE)

    def _on_this_road(self) -> np.ndarray:
        x, y, yaw = np.reshape(self._poses[len(self._earlier) // 2 * 3 :], (-1, 3)).T
        return np.array(self.road.clearances(self._vehicle, x, y, yaw))
