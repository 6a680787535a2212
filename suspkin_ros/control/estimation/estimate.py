"""What the rest of the controller is told of the car."""

from __future__ import annotations

from typing import NamedTuple

from suspkin_ros.control.estimation.actuators import Steering
from suspkin_ros.control.estimation.history import History
from suspkin_ros.vehicle.single_track import Parameters, State

AT_REST = 0.1  # m/s: three times the noise of most speed sensors


class Estimate(NamedTuple):
    """The car at the moment at which the next command takes effect."""

    time: float  # s
    state: State
    parameters: Parameters
    steering: Steering
    steer_commands: History
    acceleration: float  # m/s^2: the latest command
    gear: int  # 1 or -1
    drive_lag: float  # s
    gains: tuple[float, float]  # the shares of their commands that brakes and drive deliver
    brake_sigma: float  # the standard deviation of the first of those
    speed_leads: tuple[float, float]  # s by which a speed command leads, to brake and to drive
    friction: tuple[float, float]  # of each axle, up to the file's
    age: float  # s since the last measurement
    nose_sigma: float  # m across the car, that the heading's uncertainty makes at the nose
    position_sigma: float  # m, as the odometry reports it
    measured_speed: float  # m/s
    stalled: bool  # the car stands although it is driven
    lost: bool  # the state could not be carried forward to `time`
    trouble: str  # a sensor or an actuator that has failed, in words; empty if none has
