"""How the steering, the drive and the brakes answer their commands, as the filter learns it.

The steering is a dead time, and then a first-order lag within a rate limit. The limit acts as a
lag that grows with the way left to go, which keeps the model smooth:

    d' = (u(t - delay) - d) / T        T^4 = lag^4 + ((u - d) / rate)^4

Drive and brakes each deliver a share of their command. So a shortfall that grows with the command
is learnt as theirs, and one that does not as the slope. The brakes act as dry friction.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import casadi as ca

from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.single_track import Parameters, State, advance, pack

LEAST_LAG = 1e-3  # s: stands for instant steering, so that the lag can divide


class Actuators(NamedTuple):
    """What the filter learns of the actuators."""

    steer_delay: Any  # s
    steer_lag: Any  # s
    steer_slowness: Any  # s/rad: the inverse of the rate limit
    drive_gain: Any  # delivered over commanded
    brake_gain: Any


class Steering(NamedTuple):
    """The steering that is planned with."""

    delay: Any  # s
    lag: Any  # s
    rate: Any  # rad/s

    @classmethod
    def of(cls, car: Vehicle) -> Steering:
        """Give what the vehicle file states."""
        return cls(car.steer_delay, max(car.steer_time_constant, LEAST_LAG), car.max_steer_rate)


class Inputs(NamedTuple):
    """The commands that act during one step of the filter."""

    duration: Any  # s
    steer: Any  # rad: the mean command that has passed the dead time
    steer_slope: Any  # rad/s: its derivative by the dead time
    effort: Any  # m/s^2: positive drives, and negative brakes
    gear: Any  # 1 or -1


def predict(
    car: Vehicle, now: State, parameters: Parameters, actuators: Actuators, inputs: Inputs
) -> ca.SX:
    """Give the `State` after one step."""
    limited = (inputs.steer - now.steer) * actuators.steer_slowness
    lag = ca.sqrt(ca.sqrt(actuators.steer_lag**4 + limited**4))
    drive = inputs.gear * actuators.drive_gain * ca.fmax(inputs.effort, 0)
    brake = actuators.brake_gain * ca.fmax(-inputs.effort, 0)
    unbraked = now.vx + inputs.duration * (drive + parameters.slope)
    stopped = ca.fabs(unbraked) < inputs.duration * brake
    acceleration = drive - brake * ca.if_else(stopped, inputs.gear, ca.sign(unbraked))
    moved = advance(car, now, parameters, inputs.steer, acceleration, inputs.duration, True, lag)
    resting = now._replace(vx=0, vy=0, yaw_rate=0, steer=moved.steer, drive=moved.drive)
    return ca.if_else(stopped, pack(resting), pack(moved))
