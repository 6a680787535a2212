"""The recorded car's own line, as the reference of a replay that has no other."""

from __future__ import annotations

import cmath
import math
from array import array
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.planning.speed import creep_speed
from suspkin_ros.track.cleaning import MAX_COORDINATE
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.state import VehicleState

SPACING = 0.2  # wheelbases between a driven line's points: well above the pose's noise
LONGEST_GAP = 2.0  # s between poses that still belong to one stretch of driving
RUN_OUT_RESERVE = 2.0  # s of driving beyond the braking distance: more than a plan's horizon


def is_plausible(state: VehicleState) -> bool:
    """Tell whether a state's pose and speed are numbers of a size that a car's can be."""
    return abs(state.x) + abs(state.y) + abs(state.yaw) + abs(state.vx) < MAX_COORDINATE


def driven_lines(states: Iterable[VehicleState], vehicle: Vehicle) -> dict[int, np.ndarray]:
    """Give rows of x, y and signed speed along the drive, by the index of their first state.

    A new line starts at a change of gear, a turn on the spot, a leap, or a jump back in time.
    """
    lines: dict[int, tuple[array[float], int]] = {}  # each with its gear
    spacing, slowest = SPACING * vehicle.wheelbase, creep_speed(vehicle) / 2
    line, last, heading, gear, began = array("d"), None, 0j, 0, 0
    for index, state in enumerate(states):
        if not is_plausible(state):
            continue
        if last is not None:
            chord, gap = complex(state.x - last.x, state.y - last.y), state.time - last.time
            if abs(chord) < spacing:
                continue
            direction = 1 if (chord / cmath.rect(1, state.yaw)).real > 0 else -1
            reach = max(abs(state.vx), abs(last.vx)) * min(gap, LONGEST_GAP) + vehicle.wheelbase
            if gap <= 0 or abs(chord) > reach or direction == -gear or (chord * heading).real < 0:
                line, chord, direction, began = array("d"), 0j, 0, index
            heading, gear = chord.conjugate(), direction
        line.extend((state.x, state.y, max(abs(state.vx), slowest)))
        if len(line) == 2 * 3:  # two points make it a line
            lines[began] = line, gear
        last = state
    return {at: np.reshape(line, (-1, 3)) * (1, 1, gear) for at, (line, gear) in lines.items()}


def driven_reference(rows: np.ndarray, vehicle: Vehicle, settings: ControllerSettings) -> Any:
    """Give a driven line as a `reference_trajectory` in the odometry's frame.

    The line is the rear axle's, so any corridor is widened in bends by the swing of the nose.
    It runs on straight past its end, so that the end of the bag does not call for a stop.
    """
    step = rows[-1] - rows[-2]
    run_out = min(abs(rows[-1, 2]), settings.max_speed) * (
        settings.max_speed / vehicle.max_deceleration + RUN_OUT_RESERVE
    )
    steps = np.arange(1, run_out / np.hypot(*step[:2]))
    rows = np.r_[rows, rows[-1] + steps[:, None] * (*step[:2], 0)]
    chords = np.diff(rows[:, 0] + 1j * rows[:, 1])
    heading, along = np.unwrap(np.angle(chords)), np.cumsum(np.abs(chords))
    ahead, behind = (np.interp(along + way * vehicle.nose / 2, along, heading) for way in (1, -1))
    swing = np.clip(np.r_[0, ahead - behind] / 2, -1, 1) * math.copysign(vehicle.nose, rows[0, 2])
    reach = 2 * math.ceil(vehicle.nose / (SPACING * vehicle.wheelbase)) + 1
    sides = ("width_left", settings.corridor_left, -1), ("width_right", settings.corridor_right, 1)
    widths = {
        name: width + uniform_filter1d(maximum_filter1d(np.maximum(way * swing, 0), reach), reach)
        for name, width, way in sides
        if width is not None
    }
    start = SimpleNamespace(sec=0, nanosec=0)
    return SimpleNamespace(
        header=SimpleNamespace(stamp=start, frame_id=""),
        joint_names=["x", "y", "speed", *widths],
        points=[
            SimpleNamespace(positions=row, time_from_start=start)
            for row in np.column_stack([rows, *widths.values()])
        ],
    )
