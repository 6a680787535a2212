"""How much of the corridor the body leaves for a margin."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from suspkin_ros.planning.line import swept
from suspkin_ros.planning.sections import Sections
from suspkin_ros.vehicle.parameters import Vehicle

STANDOFF = 0.2  # wheelbases that the car keeps from a place too narrow for it


class Room:
    """For the rear axle at consecutive rows, the worst that the body meets ahead of it."""

    def __init__(self, sections: Sections, car: Vehicle, direction: int) -> None:
        self._sections, self._car = sections, car
        leading = car.nose if direction > 0 else car.rear_overhang
        self._ahead = sections.rows(leading + STANDOFF * car.wheelbase) | 1
        self._body = sections.rows(car.nose + car.rear_overhang)

    def spare(self, rows: np.ndarray) -> np.ndarray:
        """Give the room (m) for a margin on each side, with the body in the middle."""
        return self.least(self.beside(self._onward(rows)))[: len(rows)]

    def bend(self, rows: np.ndarray) -> np.ndarray:
        """Give the curvature (1/m, unsigned) that sets the margin."""
        return -self.least(-self._sections.block(self._onward(rows)).nearby_curvature)[: len(rows)]

    def beside(self, rows: np.ndarray) -> np.ndarray:
        """Give the room (m) for a margin on each side, at the rows themselves."""
        body = self._body
        line = self._sections.block(np.arange(rows[0] - body, rows[-1] + body + 1))
        left, right = swept(self._car, uniform_filter1d(line.curvature, 2 * body + 1))
        return (line.left + line.right - left - right)[body:-body] / 2

    def least(self, values: np.ndarray) -> np.ndarray:
        """Give the least of the values from each row on, as far as the body and its standoff."""
        size, mode = self._ahead, self._sections.filter_mode
        return minimum_filter1d(values, size, mode=mode, origin=-(size // 2))

    def _onward(self, rows: np.ndarray) -> np.ndarray:
        return np.arange(rows[0], rows[-1] + self._ahead)
