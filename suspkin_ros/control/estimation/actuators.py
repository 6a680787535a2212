"""How the steering, the drive and the brakes answer their commands, as the filter learns it.

The steering is a dead time, and then a first-order lag within a rate limit. Below that limit a
prediction has no slope in it, so the filter takes its slopes from a smooth form. There a change c,
where the limit allows r, becomes c / (1 + (c / r)^4)^(1/4).

Drive and brakes share a lag, and each delivers a share of its command. So a shortfall that grows
with the command is theirs, and one that does not is the slope. The brakes act as dry friction.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import casadi as ca

from suspkin_ros.common.compiled import clip
from suspkin_ros.planning.speed import TINY
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.single_track import Parameters, State, lagged, move, pack

LEAST_LAG = 1e-3  # s: stands for an instant actuator, so that the lag can divide


class Actuators(NamedTuple):
    """What the filter learns of the actuators."""

    steer_delay: Any  # s
    steer_lag: Any  # s
    steer_slowness: Any  # s/rad: the inverse of the rate limit
    drive_lag: Any  # s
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
    steer: Any  # rad: the last command that has passed the dead time
    share: Any  # of the step, for which that command acts
    steer_before: Any  # rad by which the commands before it were greater, on average
    steer_slope: Any  # rad/s: the commands' derivative by the dead time
    effort: Any  # m/s^2: positive drives, and negative brakes
    gear: Any  # 1 or -1
    overridden: Any  # 1 if someone else sets the speed


# From an angle, a command and the time for which it is held, to the mean and the final angle.
Servo = Callable[[ca.SX, ca.SX, ca.SX, Actuators], tuple[ca.SX, ca.SX]]


def limited_servo(angle: ca.SX, command: ca.SX, time: ca.SX, own: Actuators) -> tuple[ca.SX, ca.SX]:
    """Follow the command with a lag, within the rate limit."""
    (mean, final), reach = lagged(angle, command, time, own.steer_lag), time / own.steer_slowness
    mean = clip(mean, angle - reach / 2, angle + reach / 2)
    return mean, clip(final, angle - reach, angle + reach)


def smooth_servo(angle: ca.SX, command: ca.SX, time: ca.SX, own: Actuators) -> tuple[ca.SX, ca.SX]:
    """Follow it in the same way, but come to the limit gradually.

    A lag far shorter than a step would have no slope, so a quarter step is added to it.
    """
    mean, final = lagged(angle, command, time, own.steer_lag + time / 4)
    share = (1 + ((final - angle) * own.steer_slowness / time) ** 4) ** -0.25
    return angle + share * (mean - angle), angle + share * (final - angle)


def predict(
    car: Vehicle,
    now: State,
    parameters: Parameters,
    actuators: Actuators,
    inputs: Inputs,
    servo: Servo,
) -> ca.SX:
    """Give the `State` after one step."""
    duration, gear, steer, mean_steer = inputs.duration, inputs.gear, now.steer, 0
    before = inputs.steer + inputs.steer_before, 1 - inputs.share
    for command, share in (before, (inputs.steer, inputs.share)):
        mean, steer = servo(steer, command, share * duration + TINY, actuators)
        mean_steer += share * mean

    gain = ca.if_else(inputs.effort > 0, actuators.drive_gain, actuators.brake_gain)
    effort, final = lagged(gear * now.drive, gain * inputs.effort, duration, actuators.drive_lag)
    drive, brake = gear * ca.fmax(effort, 0), ca.fmax(-effort, 0)
    unbraked = now.vx + duration * (drive + parameters.slope)
    driving = drive - brake * ca.sign(unbraked), gear * final
    moved = move(car, now, parameters, (mean_steer, steer), driving, duration, dynamic=True)
    resting = now._replace(vx=0, vy=0, yaw_rate=0, steer=steer, drive=moved.drive)
    return ca.if_else(ca.fabs(unbraked) < duration * brake, pack(resting), pack(moved))
