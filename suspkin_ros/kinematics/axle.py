"""Both axles of a car, as the alignment node, the simulator and replay see them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from suspkin_ros.common.documents import YAML_SUFFIXES
from suspkin_ros.common.files import FileName
from suspkin_ros.kinematics.suspension import Suspension
from suspkin_ros.kinematics.sweep import Alignment, Sweep

AXLES = ("front", "rear")
CORNERS = ("front_left", "front_right", "rear_left", "rear_right")
RACK_SAMPLES = 41  # to the lock; the steering angle is nearly linear between them


def load_axle(file: FileName, steered: bool) -> Sweep:
    """Sweep a hardpoint file (.yaml, .yml) on its default grid, or read a sweep CSV."""
    if Path(file).suffix.lower() in YAML_SUFFIXES:
        return Suspension.load(file).sweep(racks=None if steered else 0.0)
    return Sweep.load(file)


class Rack:
    """The rack's travel against the mean angle of the wheels, both at one `travel` (m).

    It ends where either wheel leaves the sweep, or the angle stops growing.
    """

    def __init__(self, sweep: Sweep, travel: float = 0.0) -> None:
        steers, racks = [0.0], [0.0]
        for rack in np.linspace(0.0, sweep.racks[-1], RACK_SAMPLES)[1:].tolist():
            left, right = sweep.at(travel, rack, "left"), sweep.at(travel, rack, "right")
            steer = (right.toe - left.toe) / 2
            if not (left.valid and right.valid and abs(steer) > steers[-1]):
                break
            steers.append(abs(steer))
            racks.append(math.copysign(rack, steer))
        self._steers = np.r_[np.negative(steers[:0:-1]), steers]
        self._racks = np.r_[np.negative(racks[:0:-1]), racks]

    def at(self, steer: float) -> float:
        """Give the rack's travel (m) at a steering angle (rad), held to the sweep's reach."""
        return float(np.interp(steer, self._steers, self._racks))

    def steer(self, rack: float) -> float:
        """Give the steering angle (rad) at a rack travel (m)."""
        sense = np.sign(self._racks[-1])
        return float(np.interp(sense * rack, sense * self._racks, self._steers))


def corner_alignments(
    front: Sweep | None, rear: Sweep | None, travels: Mapping[str, float], rack: float
) -> dict[str, Alignment]:
    """Look up each corner that has a travel (m) and a sweep, in the order of CORNERS.

    The rack (m, +y) steers the front axle. A twist beam is in parallel travel if only one of its
    wheels has a travel.
    """
    alignments = {}
    for sweep, own_rack, (left, right) in ((front, rack, CORNERS[:2]), (rear, 0.0, CORNERS[2:])):
        for corner, side, other in ((left, "left", right), (right, "right", left)):
            if sweep is not None and corner in travels:
                alignments[corner] = sweep.at(travels[corner], own_rack, side, travels.get(other))
    return alignments
