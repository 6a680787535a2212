"""Both axles of a car, as the alignment node, the simulator and replay see them."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from suspkin_ros.common.documents import YAML_SUFFIXES
from suspkin_ros.common.files import FileName
from suspkin_ros.kinematics.suspension import Suspension
from suspkin_ros.kinematics.sweep import Alignment, Sweep

CORNERS = ("front_left", "front_right", "rear_left", "rear_right")
# Each corner's side, its opposite corner, and whether it is at the front.
_PLACES = {
    corner: (corner.partition("_")[2], CORNERS[index ^ 1], index < 2)
    for index, corner in enumerate(CORNERS)
}


def load_axle(file: FileName, steered: bool) -> Sweep:
    """Sweep a hardpoint file (.yaml, .yml) on its default grid, or read a sweep CSV."""
    if Path(file).suffix.lower() in YAML_SUFFIXES:
        return Suspension.load(file).sweep(racks=None if steered else 0.0)
    return Sweep.load(file)


def corner_alignments(
    front: Sweep | None, rear: Sweep | None, travels: Mapping[str, float], rack: float
) -> dict[str, Alignment]:
    """Look up each corner that has a travel (m) and a sweep, in the order of CORNERS.

    The rack (m, +y) steers the front axle. A twist beam is in parallel travel if only one of its
    wheels has a travel.
    """
    alignments = {}
    for corner, (side, opposite, at_front) in _PLACES.items():
        sweep = front if at_front else rear
        if sweep is not None and corner in travels:
            alignments[corner] = sweep.at(
                travels[corner], rack if at_front else 0.0, side, travels.get(opposite)
            )
    return alignments
