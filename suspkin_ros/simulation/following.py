"""The four-wheel car following a given speed and steering angle, with no steering lag."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from suspkin_ros.common.columns import Columns
from suspkin_ros.common.files import FileName
from suspkin_ros.common.notes import note
from suspkin_ros.simulation.plants.base import Inputs, TyreOptions
from suspkin_ros.simulation.plants.four_wheel import OVERTURNED, FourWheelPlant
from suspkin_ros.vehicle.four_wheel.car import SPEED_RANGE
from suspkin_ros.vehicle.parameters import GRAVITY, Vehicle

COLUMNS = {"time": "s", "speed": "m/s", "steer": "rad"}
SYNONYMS = {"time": ("t",), "speed": ("v", "vx", "velocity"), "steer": ("steer_angle",)}
MAX_ROWS, MAX_DURATION = 200_000, 1800.0  # rows, and s
SPEED_POLE = 2.0  # 1/s: the double pole of the speed's loop, well below the body's pitch
NOTED_SPEED_ERROR = 0.5  # m/s: more than the loop's own error, so the motor or the grip ran out


def read_inputs(file: FileName, vehicle: Vehicle) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give a table's times, speeds and steering angles."""
    columns = Columns(file, COLUMNS, COLUMNS, MAX_ROWS, SYNONYMS)
    times, speeds, steers = (columns[name] for name in COLUMNS)
    columns.refuse(np.diff(times, prepend=-np.inf) <= 0, "time must rise from row to row")
    columns.refuse(times > times[0] + MAX_DURATION, f"it passes the limit of {MAX_DURATION:g} s")
    top = SPEED_RANGE[1]
    columns.refuse((speeds < 0) | (speeds > top), f"speed must be from 0 to {top:g} m/s")
    columns.refuse(
        abs(steers) > vehicle.max_steer,
        f"steer is beyond max_steer, {vehicle.max_steer:g} rad; for degrees, head it steer_deg",
    )
    return times, speeds, steers


def follow(
    vehicle: Vehicle, times: np.ndarray, speeds: np.ndarray, steers: np.ndarray
) -> list[dict[str, float]]:
    """Give the readings at each time, from straight running. The inputs are linear in between.

    The traction is the wanted acceleration, with a proportional and an integral term on the speed.
    """
    plant = FourWheelPlant(vehicle, TyreOptions(True, (1.0, 1.0)), float(speeds[0]))
    rows = [{"time": float(times[0]), **plant.readings()}]
    integral, grip = 0.0, vehicle.friction * GRAVITY  # m/s^2: the integral term, and its bound
    for start, end in pairwise(np.column_stack([times, speeds, steers])):
        count = math.ceil((end[0] - start[0]) / plant.max_step - 1e-6) or 1
        duration, speed_change, _ = (end - start) / count
        for (_, speed, steer), after in pairwise(np.linspace(start, end, count + 1).tolist()):
            error = speed - plant.velocity().vx
            integral = min(max(integral + SPEED_POLE**2 * error * duration, -grip), grip)
            traction = speed_change / duration + 2 * SPEED_POLE * error + integral
            plant.step(duration, Inputs((steer, after[2]), traction, direction=1))
        rows.append({"time": float(end[0]), **plant.readings()})
        if abs(plant.roll) > OVERTURNED:
            note(f"the car overturns at {end[0]:g} s, where the table ends")
            return rows
    errors = abs(np.array([row["speed"] for row in rows]) - speeds)
    if errors.max() > NOTED_SPEED_ERROR:
        when = times[np.argmax(errors > NOTED_SPEED_ERROR)]
        note(f"from {when:g} s the car cannot hold the speed, by up to {errors.max():.1f} m/s")
    return rows
