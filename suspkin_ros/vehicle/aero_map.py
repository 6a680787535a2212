"""Downforce and drag over a car's two ride heights, from a table of points in any arrangement.

Each area is a cubic polyharmonic spline through the points x_i, which is smooth and gives a plane
exactly. Beyond the lowest and the highest ride heights of the table, it keeps its value there:

    f(x) = a + b . x + sum w_i |x - x_i|^3        with  sum w_i = 0  and  sum w_i x_i = 0
"""

from __future__ import annotations

from dataclasses import dataclass

import casadi as ca
import numpy as np

from suspkin_ros.common.columns import Columns
from suspkin_ros.common.compiled import clip
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import FileName

COLUMNS = {
    **{"front_ride_height": "m", "rear_ride_height": "m"},
    **{"downforce_area": "m^2", "drag_area": "m^2", "front_downforce_share": ""},
}
MAX_ROWS = 400
MAX_RIDE_HEIGHT = 0.6  # m: an off-road car's, so more means millimetres
MAX_AREA = 20.0  # m^2, as for the vehicle file's keys: more means a force


@dataclass(frozen=True)
class AeroMap:
    """The areas at each point. With a single point, they do not depend on the ride heights."""

    heights: tuple[tuple[float, float], ...]  # m, front and rear
    areas: tuple[tuple[float, float, float], ...]  # m^2: drag, front and rear downforce

    @classmethod
    def constant(cls, downforce: float, drag: float, front_share: float) -> AeroMap:
        """Give the map of areas (m^2) that never change."""
        return cls(((0.0, 0.0),), ((drag, front_share * downforce, (1 - front_share) * downforce),))

    @classmethod
    def read(cls, file: FileName) -> AeroMap:
        """Read a table of COLUMNS."""
        columns = Columns(file, COLUMNS, COLUMNS, MAX_ROWS)
        if len(columns["drag_area"]) < 2:
            raise SuspkinError(f"{file}: a map needs two rows; for one, use the vehicle's keys")
        front, rear, downforce, drag, share = (columns[name] for name in COLUMNS)
        heights = list(zip(front.tolist(), rear.tolist(), strict=True))
        repeated = np.array([point in heights[:index] for index, point in enumerate(heights)])
        for wrong, cause in (
            (np.minimum(front, rear) < 0, "a ride height is negative"),
            (np.maximum(front, rear) > MAX_RIDE_HEIGHT, "for millimetres, end the headings in _mm"),
            (repeated, "these ride heights are given twice"),
            (np.maximum(abs(downforce), drag) > MAX_AREA, "give areas in m^2, and not forces"),
            (drag < 0, "drag_area is negative"),
            ((share < 0) | (share > 1), "front_downforce_share must be from 0 to 1"),
        ):
            columns.refuse(wrong, cause)
        areas = np.column_stack([drag, share * downforce, (1 - share) * downforce])
        return cls(tuple(heights), tuple(map(tuple, areas.tolist())))

    @property
    def acts(self) -> bool:
        """Whether the air gives any force."""
        return any(map(any, self.areas))

    @property
    def varies(self) -> bool:
        """Whether the ride heights matter."""
        return len(self.heights) > 1

    @property
    def downforce_area(self) -> float:
        """The mean over the points (m^2)."""
        return float(np.mean(self.areas, axis=0)[1:].sum())

    @property
    def limits(self) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and the highest ride heights (m), each front and rear."""
        return np.min(self.heights, axis=0), np.max(self.heights, axis=0)

    def at(self, heights: ca.SX) -> ca.SX:
        """Give the three areas (m^2) at the front and the rear ride height (m)."""
        if not self.varies:
            return ca.SX(ca.DM(self.areas[0]))
        low, high = self.limits
        size = np.where(high > low, high - low, 1.0)
        points = (np.array(self.heights) - low) / size
        plane = np.column_stack([np.ones(len(points)), points])
        cubes = np.linalg.norm(points[:, None] - points, axis=2) ** 3
        matrix = np.block([[cubes, plane], [plane.T, np.zeros((3, 3))]])
        weights = np.linalg.lstsq(matrix, np.r_[self.areas, np.zeros((3, 3))], rcond=None)[0]
        place = (clip(heights, ca.DM(low), ca.DM(high)) - low) / size
        squares = ca.sum2((ca.repmat(place.T, len(points), 1) - points) ** 2)
        return ca.DM(weights.T) @ ca.vertcat(squares**1.5, 1, place)
