"""The mode that turns the wheels at rest, before the car sets off from a cusp."""

from __future__ import annotations

import math

from suspkin_ros.control.estimation.estimate import Estimate
from suspkin_ros.control.modes.base import Proposal, Situation
from suspkin_ros.control.modes.stopping import held
from suspkin_ros.control.plan import Status
from suspkin_ros.control.planner import Planner
from suspkin_ros.planning.progress import Progress
from suspkin_ros.vehicle.parameters import Vehicle

LOOKAHEAD = 0.2  # wheelbases along the next leg, where its curvature is read
SETTLING = 3.0  # time constants in which the steering covers 95 % of its way
PAUSE = 0.2  # s more, for the car to come to a full rest
TOLERANCE = 0.01  # rad


def turn_wheels(planner: Planner, situation: Situation) -> Proposal:
    """Hold the brakes, and steer for the next leg's first curve."""
    estimate, progress, _ = situation
    assert progress is not None
    trajectory = held(planner, estimate, _first_steer(planner.car, progress), gently=True)
    return Proposal(trajectory, Status.DRIVING, "")


def wheels_turned(car: Vehicle, estimate: Estimate, progress: Progress) -> bool:
    """Tell whether the steering has been commanded for long enough to have got there."""
    wait = car.steer_delay + SETTLING * car.steer_time_constant + PAUSE
    commanded = estimate.steering.mean(estimate.time - wait, estimate.time)
    return abs(commanded - _first_steer(car, progress)) < TOLERANCE


def _first_steer(car: Vehicle, progress: Progress) -> float:
    sections = progress.sections
    curvature = sections.at(sections.first + sections.rows(LOOKAHEAD * car.wheelbase)).curvature
    steer = progress.direction * math.atan(car.wheelbase * curvature) / car.steer_gain
    return min(max(steer, -car.max_steer), car.max_steer)
