"""What a driving mode is given, and what it gives."""

from __future__ import annotations

from typing import NamedTuple

from suspkin_ros.control.estimation.estimate import Estimate
from suspkin_ros.control.plan import Status, Trajectory
from suspkin_ros.planning.progress import Progress


class Fault(NamedTuple):
    """A reason not to follow the path."""

    reason: str
    widening: float = 0.0  # m added to the margin while the car brakes
    status: Status = Status.FAULT
    can_steer: bool = True  # whether the MPC may still keep the lane


class Situation(NamedTuple):
    """What is known at one step."""

    estimate: Estimate
    progress: Progress | None
    fault: Fault | None


def committed(estimate: Estimate, progress: Progress) -> float:
    """Give the distance (m) that a lagging drivetrain has already committed the car to."""
    return estimate.drive_lag * progress.direction * estimate.state.vx


def to_stop(estimate: Estimate, progress: Progress) -> float:
    """Give the distance (m) from there to the next stop."""
    return -progress.past_stop - committed(estimate, progress)


class Proposal(NamedTuple):
    """A mode's plan, before the actuators' limits."""

    trajectory: Trajectory
    status: Status
    reason: str
