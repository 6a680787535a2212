"""The interval and the weight of every row of the problem, set along the previous plan.

Weights are per unit of their row, where a metre from the line weighs 1. Speeds and accelerations
are in the direction of travel.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import casadi as ca
import numpy as np

from suspkin_ros.common.compiled import clip
from suspkin_ros.control.mpc.bounds import bounds
from suspkin_ros.control.mpc.longitudinal import SPEED_TIME, acceleration_span, reference_speeds
from suspkin_ros.control.mpc.problem import STAGES, Problem, Rows
from suspkin_ros.planning.speed import creep_speed
from suspkin_ros.vehicle.envelope import Envelope
from suspkin_ros.vehicle.single_track import loaded_tyres

SWERVE = 1.5  # times the planned lateral acceleration, which the plan may use to avoid an edge
NEAR_PEAK = 0.99  # of a tyre's peak force: above the speeds' share, or no error could be corrected
LINEAR_BEYOND = 0.1  # wheelbases of error; a cost that stayed quadratic would ask for a swerve
SLOW_STEERING = 8.0  # wheelbases/s^2 added to v^2 / L, so that steering has a cost at rest
OVERSPEED = 0.02  # m/s above the profile, so that the limit is not active while cruising
LIMIT_WEIGHT = 10.0  # per m/s, m/s^2 or m/s^3 past a limit; more costs the solver iterations
STEERING_LIMIT_WEIGHT = 300.0  # per rad or rad/s, and metre of wheelbase: these limits are hard


class Goal(NamedTuple):
    """What one row should be."""

    low: Any
    high: Any
    weight: Any


def objective(problem: Problem) -> Rows:
    """Give each row's `Goal`. A longer stage weighs more."""
    goals = Rows(**_lateral_goals(problem), **_longitudinal_goals(problem))
    return Rows(*(Goal(low, high, np.sqrt(problem.durations) * one) for low, high, one in goals))


def _lateral_goals(problem: Problem) -> dict[str, Goal]:
    car, tuned, wheelbase, vx = problem.car, problem.tuned, problem.car.wheelbase, problem.end.vx
    target, limits = bounds(problem)
    offsets = [placed.offset for placed in problem.placements]
    axle, tail, middle, nose = (
        Goal(*ends, tuned.corridor * _huber(offset - clip(offset, *ends), tuned.corridor_reach))
        for offset, ends in zip(offsets, limits, strict=True)
    )
    astray = (offsets[0] - target) / wheelbase
    # A car that is too fast for its limits may still corner as hard as its tyres allow.
    lateral = SWERVE * ca.fmax(tuned.lateral_limit, problem.demand)
    front_slip, yaw_rate = _stability_limits(problem, vx, lateral)
    return {
        "offset": _aim(target, tuned.lateral * _huber(astray, LINEAR_BEYOND)),
        "drift": _aim(0, tuned.heading),
        # At speed this weighs lateral jerk, so that one tuning holds from rest upward.
        "steer_rate": _aim(0, tuned.steer_rate * (vx**2 / wheelbase + SLOW_STEERING * wheelbase)),
        "axle": axle,
        "tail": tail,
        "middle": middle,
        "nose": nose,
        "front_slip": front_slip,
        "yaw_rate": yaw_rate,
        "steer_rate_range": _within(tuned.max_steer_rate, STEERING_LIMIT_WEIGHT * wheelbase),
        "steer_range": _within(car.max_steer, STEERING_LIMIT_WEIGHT * wheelbase),
    }


def _stability_limits(problem: Problem, speed: ca.MX, lateral: ca.MX) -> tuple[Goal, Goal]:
    """Give the rows of the front slip angle and the yaw rate of a steady lateral acceleration.

    More front slip gives no more force. More yaw rate builds up rear slip, toward a spin. That slip
    is not limited itself: steering reaches it so late that a plan would jab at opposite lock.
    """
    car, friction = problem.car, problem.tuned.friction
    lateral = ca.fmin(lateral, NEAR_PEAK * Envelope(car, speed, (friction, friction)).lateral)
    front, _ = loaded_tyres(car, problem.learnt, speed, 0.0)
    per_slip, peak = (car.mass / car.axle_masses[0] * one for one in front)
    slip = peak / per_slip * ca.atanh(ca.fmin(lateral / peak, NEAR_PEAK))
    pace = ca.fmax(ca.fabs(speed), creep_speed(car))
    turning = _within(lateral / pace, problem.tuned.turning * pace)
    return _within(slip, LIMIT_WEIGHT * lateral / slip), turning


def _longitudinal_goals(problem: Problem) -> dict[str, Goal]:
    tuned, span = problem.tuned, acceleration_span(problem)
    speeds = reference_speeds(problem, span)
    speed, rise = speeds[1:], ca.diff(speeds) / problem.intervals
    # Without a least speed, a car outside the corridor would do best to stand still.
    least = ca.fmin(speed, creep_speed(problem.car))
    # The first acceleration holds through the dead time, so the second may differ more from it.
    longer = tuned.steer_delay / problem.durations[:2].sum() * np.eye(STAGES, 1, -1)
    return {
        "speed": _aim(speed, tuned.speed),
        "acceleration": _aim(rise - problem.pull, SPEED_TIME * tuned.speed),
        "speed_range": Goal(least, speed + OVERSPEED, LIMIT_WEIGHT),
        "jerk_range": _within(tuned.jerk * (1 + longer), LIMIT_WEIGHT),
        "acceleration_range": Goal(span.low, span.high, LIMIT_WEIGHT),
    }


def _aim(value: Any, weight: Any) -> Goal:
    return Goal(value, value, weight)


def _within(limit: Any, weight: Any) -> Goal:
    return Goal(-limit, limit, weight)


def _huber(error: ca.MX, reach: Any) -> ca.MX:
    """Give the pseudo-Huber factor on a weight, which turns the cost linear beyond `reach`."""
    return 1 / ca.sqrt(ca.sqrt(1 + (error / reach) ** 2))
