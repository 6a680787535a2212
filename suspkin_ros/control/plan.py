"""What the controller answers: a command, the trajectory behind it, and a status."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np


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

    time: np.ndarray  # s after the state's time
    x: np.ndarray  # m, rear axle
    y: np.ndarray  # m
    yaw: np.ndarray  # rad
    speed: np.ndarray  # m/s, command
    acceleration: np.ndarray  # m/s^2, command
    steer: np.ndarray  # rad, command
    curvature: np.ndarray  # 1/m, of the planned motion
    margin_left: np.ndarray  # m
    margin_right: np.ndarray  # m


@dataclass(frozen=True, slots=True)
class Plan:
    """The result of one controller step."""

    steer: float  # rad: the command to apply now
    acceleration: float  # m/s^2
    speed: float  # m/s: the speed to aim for, for drives that take only a speed
    status: Status
    reason: str  # empty while the status is DRIVING
    trajectory: Trajectory
