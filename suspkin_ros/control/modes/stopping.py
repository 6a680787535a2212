"""The modes that bring the car to rest, and keep it there."""

from __future__ import annotations

import math

from suspkin_ros.control.estimation.estimate import Estimate
from suspkin_ros.control.fallback import braking_along, standing
from suspkin_ros.control.modes.base import Proposal, Situation
from suspkin_ros.control.plan import Status, Trajectory
from suspkin_ros.control.planner import Planner, Task
from suspkin_ros.planning.progress import AT_STOP, Progress
from suspkin_ros.planning.stops import StopKind

STOP_STATUS = {
    StopKind.END: Status.ARRIVED,
    StopKind.ZERO_SPEED: Status.HOLDING,
    StopKind.NARROW: Status.BLOCKED,
}


def brake(planner: Planner, situation: Situation) -> Proposal:
    """Brake as hard as the car allows, while the MPC keeps the lane."""
    estimate, progress, fault = situation
    assert progress is not None and fault is not None
    uncertainty = planner.settings.position_uncertainty + fault.widening
    task = Task(0.0, planner.margin.tighten(estimate), uncertainty, emergency=True)
    solution = planner.solve(estimate, progress, task)
    return Proposal(planner.accept(estimate, solution), fault.status, fault.reason)


def stand(planner: Planner, situation: Situation) -> Proposal:
    """Hold the brakes and the wheel, for a fault or at a stop of the path."""
    estimate, progress, fault = situation
    trajectory = held(planner, estimate, estimate.steer_commands.latest, gently=not fault)
    if fault:
        return Proposal(trajectory, fault.status, fault.reason)
    assert progress is not None and progress.stop is not None
    if progress.stop.kind is StopKind.END and _missed(planner, progress):
        distance = math.hypot(progress.past_stop, progress.offset)
        return Proposal(trajectory, Status.FAULT, f"the car stopped {distance:.2f} m from its goal")
    return Proposal(trajectory, STOP_STATUS[progress.stop.kind], progress.stop.reason)


def held(planner: Planner, estimate: Estimate, steer: float, gently: bool) -> Trajectory:
    """Give a plan at rest, with full brakes. If `gently`, they come on within the jerk limit."""
    planner.restart()
    planner.last = None
    holding = planner.car.max_deceleration
    if gently:
        rising = -estimate.gear * estimate.acceleration + planner.jerk * planner.settings.period
        needed = abs(estimate.parameters.slope) / estimate.gains[0]
        holding = min(max(rising, needed), holding)
    return standing(estimate.state[:3], steer, estimate.gear * holding, planner.mpc.times[-1])


def fall_back(planner: Planner, situation: Situation) -> Proposal:
    """Brake with the last good plan's steering, or with the wheel held if there is none."""
    estimate, progress, fault = situation
    assert fault is not None
    if progress is not None:
        progress.lose()
    if planner.last is None:
        trajectory = held(planner, estimate, estimate.steer_commands.latest, gently=False)
    else:
        planner.restart()
        (time, last), hardest = planner.last, planner.car.max_deceleration
        trajectory = braking_along(last, estimate.time - time, hardest, estimate.gear)
    return Proposal(trajectory, Status.FAULT, fault.reason)


def _missed(planner: Planner, progress: Progress) -> bool:
    """Tell whether the car is away from the line's end, by more than an edge keeps it off."""
    tolerance = planner.settings.goal_tolerance
    if tolerance is None:
        tolerance = AT_STOP * planner.car.wheelbase
    aside = min(abs(progress.offset), max(planner.room[int(progress.offset > 0)], 0.0))
    return math.hypot(progress.past_stop, aside) > tolerance
