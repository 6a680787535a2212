"""The mode that follows the line at the profile's speeds."""

from __future__ import annotations

import numpy as np

from suspkin_ros.control.estimation.estimate import AT_REST, Estimate
from suspkin_ros.control.estimation.plan_errors import LARGE_ERROR
from suspkin_ros.control.margins.base import Tightening
from suspkin_ros.control.modes.base import Fault, Proposal, Situation, committed, to_stop
from suspkin_ros.control.monitor import RETURNABLE, WARNING_TIME
from suspkin_ros.control.mpc.longitudinal import SPEED_TIME
from suspkin_ros.control.plan import Status
from suspkin_ros.control.planner import Planner, Task
from suspkin_ros.control.validity import degradation
from suspkin_ros.planning.profile import Conditions
from suspkin_ros.planning.progress import AT_STOP, Progress
from suspkin_ros.planning.speed import ACTUATOR_USED, creep_speed
from suspkin_ros.planning.stops import StopKind
from suspkin_ros.track.corridor import known

PROFILE_LIFE = 0.25  # s after which the speeds are worked out again, with what has been learnt
RETURNABLE_HEADING = 0.6  # rad off the line, from which a car can return at speed
SLOWING = 30.0  # per wheelbase or radian beyond what is returnable: a tenth leaves a sixteenth
REPORTED_EXCESS = 0.1  # beyond what is returnable, from which the slowing is reported


def track(planner: Planner, situation: Situation) -> Proposal | Fault:
    """Follow the line, slowly if the car has first to rejoin it."""
    (estimate, progress, _), car = situation, planner.car
    assert progress is not None and progress.stop is not None
    tightening = planner.margin.tighten(estimate)
    uncertainty = planner.uncertainty(estimate.position_sigma)
    speeds = _speeds(planner, estimate, progress, tightening, uncertainty)
    outside, here = planner.excursion, progress.sections.at(progress.index)
    if not known(min(here.left, here.right)):  # without edges, the car should be near its line
        outside = abs(progress.offset) - car.width
    excess = max(
        outside / car.wheelbase - RETURNABLE, abs(progress.heading_error) - RETURNABLE_HEADING
    )
    if excess > 0:
        creep = creep_speed(car)
        speeds = np.minimum(speeds, creep + max(speeds[0] - creep, 0) / (1 + SLOWING * excess) ** 2)
    rolling_back = progress.direction * estimate.state.vx < -AT_REST
    emergency = rolling_back or excess > REPORTED_EXCESS or _too_fast(planner, progress, estimate)
    solution = planner.solve(estimate, progress, Task(speeds, tightening, uncertainty, emergency))
    if planner.monitor.fault:
        return Fault(planner.monitor.fault)
    if solution.fit.shortfall > 0 and uncertainty > planner.settings.position_uncertainty:
        reason = f"the corridor is too narrow for a position error of {uncertainty:.2f} m"
        return Fault(reason, LARGE_ERROR * car.wheelbase, Status.BLOCKED)

    trajectory, speed = planner.accept(estimate, solution), abs(estimate.state.vx)
    warning = max(speed, creep_speed(car)) * (speed / planner.deceleration + WARNING_TIME)
    if progress.stop.kind is StopKind.NARROW and to_stop(estimate, progress) < warning:
        return Proposal(trajectory, Status.BLOCKED, progress.stop.reason)
    if not (reason := degradation(planner, estimate, solution)):
        if progress.profile.narrow(progress.index):
            reason = "the corridor is narrow: slowed until the margin fits"
        elif excess > REPORTED_EXCESS:
            reason = "slowed to rejoin the path"
        elif rolling_back:
            reason = "the car is rolling back"
        elif emergency:
            reason = "braking hard for a stop or a bend that came too late"
    return Proposal(trajectory, Status.DEGRADED if reason else Status.DRIVING, reason)


def _speeds(
    planner: Planner, estimate: Estimate, progress: Progress, margin: Tightening, uncertainty: float
) -> np.ndarray:
    """Give the profile's speeds along the horizon."""
    assert progress.stop is not None
    settings, profile, vx = planner.settings, progress.profile, estimate.state.vx
    index = progress.index + committed(estimate, progress) / progress.sections.spacing
    stale = not profile.time <= estimate.time < profile.time + PROFILE_LIFE
    if stale or progress.searched or not profile.covers(index):
        front, rear = estimate.friction
        friction = settings.grip_usage * front, settings.grip_usage * rear
        limits = settings.limits(planner.car)
        braking, driving = estimate.gains
        limits = limits._replace(
            friction=friction,
            acceleration=driving * limits.acceleration,
            steer_rate=ACTUATOR_USED * estimate.steering.rate,
        )
        conditions = Conditions(
            brakes=braking * planner.car.max_deceleration,
            sure_brakes=braking * (1 - estimate.brake_sigma) * planner.car.max_deceleration,
            jerk=planner.jerk,
            floor=margin.floor + uncertainty,
            gain=margin.gain,
            pull=progress.direction * estimate.parameters.slope,
        )
        span = planner.mpc.times[-1] + PROFILE_LIFE
        profile.update(index, progress.stop.row, progress.direction * vx, span, limits, conditions)
        profile.time = estimate.time
    times = planner.mpc.times
    speeds = profile.ahead(index, progress.stop.row, times)
    if abs(vx) < speeds[0] / 2:  # the car needs time to join these speeds, and so meets them later
        times = times + (1 - abs(vx) / speeds[0]) * SPEED_TIME * np.expm1(-times / SPEED_TIME)
        speeds = profile.ahead(index, progress.stop.row, times)
    # Told to stop, a drive that takes a speed coasts on for its lag.
    lag, left = estimate.speed_leads[0], to_stop(estimate, progress)
    if left < speeds.max() * (times[-1] + lag):
        left = left - np.cumsum(np.diff(times, prepend=0) * speeds)
        speeds = np.minimum(speeds, np.maximum(left, 0) / lag)
    return speeds


def _too_fast(planner: Planner, progress: Progress, estimate: Estimate) -> bool:
    """Tell whether service braking would overrun the stop, or the grip in a bend."""
    if not planner.settings.max_speed:  # told to stop, wherever that may be
        return False
    vx, pull = estimate.state.vx, progress.direction * estimate.parameters.slope
    service = min(planner.deceleration, estimate.gains[0] * planner.car.max_deceleration - pull)
    room = max(to_stop(estimate, progress), 0.0) + AT_STOP * planner.car.wheelbase / 2
    speed = max(progress.direction * vx, 0.0)
    return speed**2 / (2 * room) > service or progress.profile.needed > service
