"""What the controller answers: a command, the trajectory behind it, and a status."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

NO_PATH = "there is no reference path"  # the reason of a `Plan` that has none to follow


class Status(IntEnum):
    """What the controller is doing. The numbers go out on `tightened_trajectory`."""

    DRIVING = 0
    """Following the path, with the margin in force."""
    DEGRADED = 1
    """Driving, but the margin is not assured: `Plan.reason` says why."""
    FAULT = 2
    """Braking along the last good plan: `Plan.reason` says why."""
    ARRIVED = 3
    """At rest at the end of an open path."""
    HOLDING = 4
    """At rest at a zero-speed point of the reference, until a new reference lifts it."""
    BLOCKED = 5
    """Stopping, or at rest, before a corridor too narrow for the car and its margin."""


class Trajectory(NamedTuple):
    """Arrays with one entry a point. Commands hold until the next point; the first apply now."""

    time: np.ndarray  # s after the first commands take effect
    x: np.ndarray  # m, rear axle
    y: np.ndarray  # m
    yaw: np.ndarray  # rad
    speed: np.ndarray  # m/s, command; negative in reverse
    acceleration: np.ndarray  # m/s^2, command
    steer: np.ndarray  # rad, command
    curvature: np.ndarray  # 1/m, of the planned motion
    margin_left: np.ndarray  # m
    margin_right: np.ndarray  # m


class Telemetry(NamedTuple):
    """What the controller saw and had learnt at one step. What it could not know is NaN."""

    lateral_error: float = math.nan  # m: the rear axle, to the car's left of the line
    heading_error: float = math.nan  # rad, to the left
    clearance: float = math.nan  # m from the body to the nearer edge, as the plan begins
    state_age: float = math.nan  # s from the measurement to the command
    plan_error: float = math.nan  # m: the latest of the errors that size `mact_online`
    steer_offset: float = math.nan  # rad
    heading_bias: float = math.nan  # rad that the measured yaw reads too far left
    side_force: float = math.nan  # m/s^2 to the left, from crossfall and wind
    slope_force: float = math.nan  # m/s^2 forward, from gradient and drag
    stiffness_front: float = math.nan  # N/rad
    stiffness_rear: float = math.nan  # N/rad
    friction: float = math.nan  # of the worse axle: the file's, unless the car has shown less
    speed_lead: float = math.nan  # s: the lag of a drive that takes a speed
    steer_delay: float = math.nan  # s: the steering's dead time
    steer_time_constant: float = math.nan  # s: its first-order lag
    max_steer_rate: float = math.nan  # rad/s: its greatest rate


@dataclass(frozen=True, slots=True)
class Plan:
    """The result of one controller step."""

    steer: float  # rad: the command to apply now
    acceleration: float  # m/s^2: the signed rate of `vx`
    speed: float  # m/s: what gives that acceleration on a drive that takes only a speed
    status: Status
    reason: str  # empty while the status is DRIVING
    trajectory: Trajectory
    telemetry: Telemetry = Telemetry()
    findings: tuple[str, ...] = ()  # where the car or a sensor is not as told, and what to mend
