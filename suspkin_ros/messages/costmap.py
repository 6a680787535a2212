"""The obstacles in a `nav_msgs/OccupancyGrid` and its updates."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.messages.clock import nanoseconds
from suspkin_ros.messages.frames import frame_name
from suspkin_ros.messages.readers import read_pose

LETHAL = 100  # an obstacle's cost. Nav2 inflates it with costs from 1 to 99, and -1 is unknown
MAX_CELLS = 4000 * 4000  # a larger grid would hold up the steering for several steps


class Costmap:
    """The lethal cells of one grid."""

    def __init__(self, message: Any) -> None:
        info = message.info
        self.stamp = nanoseconds(message.header.stamp)
        self.frame = frame_name(message.header.frame_id)
        self._cell, self._origin = float(info.resolution), read_pose(info.origin)
        if math.isnan(self._origin.yaw):  # many publishers leave the orientation all zero
            self._origin = self._origin._replace(yaw=0.0)
        self._lethal = _lethal(message.data, info.width, info.height)
        if self._lethal.size and not (self._cell > 0 and math.isfinite(sum(self._origin))):
            raise SuspkinError("the costmap's resolution or origin is not valid")

    @property
    def radius(self) -> float:
        """The distance (m) from a cell's centre to its corners."""
        return self._cell / math.sqrt(2)

    def update(self, message: Any) -> None:
        """Take a `map_msgs/OccupancyGridUpdate`, unless the grid is newer than it."""
        if 0 < nanoseconds(message.header.stamp) < self.stamp:
            return
        patch, x, y = _lethal(message.data, message.width, message.height), message.x, message.y
        target = self._lethal[y : y + message.height, x : x + message.width]
        if min(x, y) < 0 or target.shape != patch.shape:
            raise SuspkinError("an update of the costmap lies outside its grid")
        target[:] = patch

    def outline(self) -> tuple[np.ndarray, np.ndarray]:
        """Give the centres of the lethal cells, but for those with lethal cells on all sides."""
        cells = self._lethal.copy()
        cells[1:-1, 1:-1] &= ~(
            cells[:-2, 1:-1] & cells[2:, 1:-1] & cells[1:-1, :-2] & cells[1:-1, 2:]
        )
        rows, columns = np.nonzero(cells)
        return self._origin.apply((columns + 0.5) * self._cell, (rows + 0.5) * self._cell)


def _lethal(data: Any, width: int, height: int) -> np.ndarray:
    if width * height > MAX_CELLS:
        raise SuspkinError(f"the costmap has more than {MAX_CELLS:,} cells")
    if len(data) != width * height:
        raise SuspkinError(f"the costmap has {len(data)} values for {width} by {height} cells")
    return np.asarray(data).reshape(height, width) >= LETHAL
