"""The places along a line at which the car must come to rest."""

from __future__ import annotations

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from suspkin_ros.planning.room import STANDOFF, Room
from suspkin_ros.planning.sections import Sections
from suspkin_ros.planning.speed import creep_speed
from suspkin_ros.vehicle.parameters import Vehicle

LEAP = 2.0  # times the car's acceleration: speeds that rise faster do not describe a start
ZERO_SPEED = "the speed allowed here is zero"


class StopKind(Enum):
    """Why the car must come to rest."""

    NONE = auto()
    END = auto()
    ZERO_SPEED = auto()
    NARROW = auto()


class Stop(NamedTuple):
    """A place at which the car must come to rest."""

    row: float
    kind: StopKind
    reason: str


class Stops:
    """The line's end, its zero speeds, and the places that are too narrow."""

    def __init__(self, sections: Sections, room: Room, car: Vehicle, floor: float) -> None:
        """`floor` (m) is the margin without which the car may not drive."""
        spare = room.beside(np.arange(len(sections))) - floor
        self._sections, self._lacking = sections, -2 * room.least(spare)  # m of width
        self._widths = room.least(sections.columns.left + sections.columns.right)
        # The car stops short of a narrow place, and must not swerve for it on the way.
        sections.ignore(spare < 0, sections.rows(STANDOFF * car.wheelbase) // 2)
        stopping = (self._lacking > 0) | (sections.columns.speed == 0)
        if not sections.closed:
            stopping[sections.last :] = True
        rows, count = np.flatnonzero(stopping), len(sections)
        self._rows = np.r_[rows - count, rows, rows + count] if sections.closed else rows

    def after(self, index: float) -> Stop:
        """Give the first stop from an index on."""
        sections = self._sections
        if not len(self._rows):
            return Stop(math.inf, StopKind.NONE, "")
        row = int(self._rows.take(np.searchsorted(self._rows, index), mode="clip"))
        if not sections.closed and row >= sections.last:
            return Stop(sections.last, StopKind.END, "at the end of the path")
        width, lacking = self._widths[sections.row(row)], self._lacking[sections.row(row)]
        if width <= 0:
            return Stop(row, StopKind.NARROW, "a bend is too tight for the car, or the edges meet")
        if lacking > 0:
            needs = f"the car and its margin need {width + lacking:.2f} m"
            return Stop(row, StopKind.NARROW, f"the corridor is {width:.2f} m wide; {needs}")
        return Stop(row, StopKind.ZERO_SPEED, ZERO_SPEED)


def lift_start(sections: Sections, car: Vehicle, held: bool) -> None:
    """Lift the zero speeds that only say that the drive starts at rest.

    Those are an open path's first point and a loop's seam. But a rolling path may come to begin at
    the very point at which the car is `held`; then the speed after it leaps, and does not climb.
    """
    limit, first = sections.columns.speed, sections.first
    if sections.closed:
        reach = min(sections.rows(car.wheelbase), len(limit))
        seam = np.arange(-reach, reach)
        limit[seam] = np.maximum(limit[seam], min(limit[seam].max(), creep_speed(car)))
    elif not limit[first]:
        climb = limit[first + 1] ** 2 / (2 * sections.spacing)
        if not held or climb < LEAP * car.max_acceleration:
            limit[: first + 1] = limit[first + 1]
