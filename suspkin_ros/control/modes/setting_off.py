"""The mode that turns the wheels at rest, before the car sets off."""

from __future__ import annotations

import math

from suspkin_ros.control.estimation.estimate import Estimate
from suspkin_ros.control.modes.base import Proposal, Situation
from suspkin_ros.control.modes.stopping import held
from suspkin_ros.control.plan import Status
from suspkin_ros.control.planner import Planner
from suspkin_ros.planning.progress import AT_STOP, Progress
from suspkin_ros.vehicle.parameters import Vehicle

TOLERANCE = 0.02  # rad that the steering can make up as the car gathers speed
PATIENCE = 2.0  # s after which steering that is too heavy to turn at rest is waited for no longer


def turn_wheels(planner: Planner, situation: Situation) -> Proposal:
    """Hold the brakes, and steer for the curve just ahead."""
    estimate, progress, _ = situation
    assert progress is not None
    trajectory = held(planner, estimate, _first_steer(planner.car, estimate, progress), gently=True)
    return Proposal(trajectory, Status.DRIVING, "")


def wheels_turned(car: Vehicle, estimate: Estimate, progress: Progress) -> bool:
    """Tell whether the steering has got there, or has been commanded to for long enough."""
    commanded = estimate.steer_commands.mean(estimate.time - PATIENCE, estimate.time)
    wanted = _first_steer(car, estimate, progress)
    return min(abs(estimate.state.steer - wanted), abs(commanded - wanted)) < TOLERANCE


def _first_steer(car: Vehicle, estimate: Estimate, progress: Progress) -> float:
    sections, learnt = progress.sections, estimate.parameters
    ahead = max(progress.index, sections.first) + sections.rows(AT_STOP * car.wheelbase)
    angle = progress.direction * math.atan(car.wheelbase * sections.at(ahead).curvature)
    return min(max((angle - learnt.offset) / learnt.steer_gain, -car.max_steer), car.max_steer)
