"""The interval and the weight of every row of the problem, set along the previous plan.

Weights are per unit of their row, where a metre from the line weighs 1. Speeds and accelerations
are in the direction of travel.
"""

from __future__ import annotations

import math
from typing import Any

import casadi as ca

from suspkin_ros.common.compiled import clip
from suspkin_ros.control.mpc.bounds import Bounds, bounds
from suspkin_ros.control.mpc.longitudinal import Span, acceleration_spans, reference_speeds
from suspkin_ros.control.mpc.problem import Problem, Rows
from suspkin_ros.planning.speed import creep_speed
from suspkin_ros.vehicle.envelope import Envelope
from suspkin_ros.vehicle.single_track import loaded_tyres

SWERVE = 1.5  # times the planned lateral acceleration, which the plan may use to avoid an edge
NEAR_PEAK = 0.99  # of a tyre's peak force: above the speeds' share, or no error could be corrected
LINEAR_BEYOND = 0.1  # wheelbases of error; a cost that stayed quadratic would ask for a swerve
KINEMATIC_YIELD = 5.0  # times sooner for a kinematic plan in its margin, or the car would weave
SLOW_STEERING = 8.0  # wheelbases/s^2 added to v^2 / L, so that steering has a cost at rest
FEEDFORWARD = 0.3  # s: the acceleration's weight over the speed's
OVERSPEED = 0.02  # m/s above the profile, so that the limit is not active while cruising
SLIP_WEIGHT = 20.0  # per m/s^2: firmer than the corridor, since grip cannot be borrowed
MILD_WEIGHT = 2.0  # per m/s^2 of yawing, and per m/s^3 of jerk: limits that a plan may overshoot
LIMIT_WEIGHT = 10.0  # per m/s and per m/s^2; firmer limits cost the solver more iterations
STEERING_LIMIT_WEIGHT = 300.0  # per rad or rad/s, and metre of wheelbase: these limits are hard


def objective(problem: Problem) -> tuple[ca.SX, ca.SX, ca.SX]:
    """Give the rows' lower ends, upper ends and weights, with one column for each stage."""
    spans = acceleration_spans(problem)
    speeds = reference_speeds(problem, spans)
    stages = []
    for stage, bound in enumerate(bounds(problem)):
        rows = _lateral_rows(problem, stage, bound)
        rows |= _longitudinal_rows(problem, stage, speeds, spans[stage])
        table = ca.vertcat(*Rows(**rows))
        stages.append((table[:, 0], table[:, 1], table[:, 2] * math.sqrt(problem.durations[stage])))
    lows, highs, weights = (ca.horzcat(*columns) for columns in zip(*stages, strict=True))
    return lows, highs, weights


def _lateral_rows(problem: Problem, stage: int, bound: Bounds) -> dict[str, ca.SX]:
    car, tuned, wheelbase = problem.car, problem.tuned, problem.car.wheelbase
    offset, vx = problem.placements[stage].offset, problem.states[stage + 1].vx
    target, low, high = bound
    intrusion = (offset - clip(offset, low, high)) / wheelbase
    firmness = tuned.corridor * _softened(intrusion * (1 if problem.dynamic else KINEMATIC_YIELD))
    axle, tail, middle, nose = ca.vertsplit(ca.horzcat(low, high, firmness))
    # A car that is too fast for its limits may still corner as hard as its tyres allow.
    lateral = SWERVE * ca.fmax(tuned.lateral_limit, problem.demand(stage))
    front_slip, yaw_rate = _stability_limits(problem, vx, lateral)
    return {
        "offset": _aim(target, tuned.lateral * _softened((offset[0] - target) / wheelbase)),
        "drift": _aim(0, tuned.heading),
        # At speed this weighs lateral jerk, so that one tuning holds from rest upward.
        "steer_rate": _aim(0, tuned.steer_rate * (vx**2 / wheelbase + SLOW_STEERING * wheelbase)),
        "axle": axle,
        "tail": tail,
        "middle": middle,
        "nose": nose,
        "front_slip": front_slip,
        "yaw_rate": yaw_rate,
        "steer_rate_range": _within(problem.actuator.rate, STEERING_LIMIT_WEIGHT * wheelbase),
        "steer_range": _within(car.max_steer, STEERING_LIMIT_WEIGHT * wheelbase),
    }


def _stability_limits(problem: Problem, speed: ca.SX, lateral: ca.SX) -> tuple[ca.SX, ca.SX]:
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
    # A kinematic plan has no slip. Its yaw rate is its steering, which understeer needs more of.
    turning = _within(lateral / pace, MILD_WEIGHT * pace * problem.dynamic)
    return _within(slip, SLIP_WEIGHT * lateral / slip), turning


def _longitudinal_rows(
    problem: Problem, stage: int, speeds: list[ca.SX], span: Span
) -> dict[str, ca.SX]:
    tuned, speed = problem.tuned, speeds[stage + 1]
    rise = (speed - speeds[stage]) / problem.intervals[stage]
    # Without a least speed, a car outside the corridor would do best to stand still.
    least = ca.fmin(speed, creep_speed(problem.car))
    return {
        "speed": _aim(speed, tuned.speed),
        "acceleration": _aim(rise - problem.pull, FEEDFORWARD * tuned.speed),
        "speed_range": ca.horzcat(least, speed + OVERSPEED, LIMIT_WEIGHT),
        "jerk_range": _within(tuned.jerk, MILD_WEIGHT),
        "acceleration_range": ca.horzcat(span.low, span.high, LIMIT_WEIGHT),
    }


def _aim(value: Any, weight: Any) -> ca.SX:
    return ca.horzcat(value, value, weight)


def _within(limit: Any, weight: Any) -> ca.SX:
    return ca.horzcat(-limit, limit, weight)


def _softened(error: ca.SX) -> ca.SX:
    """Give the factor on a weight that makes the cost of an error, in wheelbases, pseudo-Huber."""
    return 1 / ca.sqrt(ca.sqrt(1 + (error / LINEAR_BEYOND) ** 2))
