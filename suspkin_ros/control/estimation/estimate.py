"""What the rest of the controller is told of the car."""

from __future__ import annotations

from typing import NamedTuple

from suspkin_ros.control.estimation.history import History
from suspkin_ros.vehicle.single_track import Parameters, State


class Estimate(NamedTuple):
    """The car at the moment at which the next command takes effect."""

    time: float  # s
    state: State
    parameters: Parameters
    steering: History  # the commands given so far
    acceleration: float  # m/s^2: the latest command
    gear: int  # 1 or -1
    speed_leads: tuple[float, float]  # s by which a speed command leads, to brake and to drive
    friction: tuple[float, float]  # of each axle: what the car has shown, up to the file's
    age: float  # s since the last measurement
    nose_sigma: float  # m across the car, that the heading's uncertainty makes at the nose
    position_sigma: float  # m, as the odometry reports it
    lost: bool  # the state could not be carried forward to `time`
