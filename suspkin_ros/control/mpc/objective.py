"""The interval and the weight of every row of the problem, set along the previous plan.

Weights are per unit of their row, where a metre from the line weighs 1. Speeds and accelerations
are in the direction of travel.
"""

from __future__ import annotations

import math
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import casadi as ca

from suspkin_ros.common.compiled import clip, traced
from suspkin_ros.control.mpc.problem import STAGES, Placement, Problem, Rows, Tuning
from suspkin_ros.planning.speed import creep_speed
from suspkin_ros.vehicle.envelope import Envelope
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.single_track import loaded_tyres, pack, parts

SPEED_TIME = 0.4  # s in which a speed error decays
OVERSPEED = 0.02  # m/s above the profile, so that the limit is not active while cruising
RETURN_TIME = 1.2  # s in which a body that is too near an edge must be back
RETURN_LENGTH = 3.0  # wheelbases, if those take longer
FADE_TIME = 1.5  # s in which two thirds of a new margin are brought in
FADE_SPEED = 2.0  # wheelbases a second, below which that takes a distance and not a time
SWERVE = 1.5  # times the planned lateral acceleration, to avoid an edge
NEAR_PEAK = 0.99  # of a tyre's peak force: above the speeds' share, or no error could be corrected
KEPT = 0.7  # of the grip, at most, that is kept for a bend which the plan does not make
INTRUSION_SCALE = 0.02  # wheelbases into the margin, from which the cost grows only linearly
OFFSET_SCALE = 0.1  # wheelbases from the line, likewise; squares would ask for violent returns
SLOW_STEERING = 8.0  # wheelbases/s^2 added to v^2 / L, so that steering has a cost at rest
TERMINAL = 2.0  # on the last stage's offset and drift, for the road beyond the horizon
FEEDFORWARD = 0.3  # s: the acceleration's weight over the speed's
SMOOTHING = 0.01  # s^2: the jerk's weight over the speed's, which keeps the problem regular
SWERVE_WEIGHT = 20.0  # per m/s^2: firmer than the corridor, since grip cannot be borrowed
YAW_WEIGHT = 2.0  # per m/s^2: mild, since a car must overshoot in yaw to build up its rear slip
SPEED_LIMIT_WEIGHT = 30.0  # per m/s
JERK_LIMIT_WEIGHT = 10.0  # per m/s^3; this and the next three commands are also clipped
ACCELERATION_LIMIT_WEIGHT = 100.0  # per m/s^2
STEER_RATE_LIMIT_WEIGHT = 300.0  # per rad/s and metre of wheelbase
LOCK_WEIGHT = 1500.0  # per rad and metre of wheelbase


class Span(NamedTuple):
    """The accelerations (m/s^2) that may be commanded in one stage."""

    low: Any
    high: Any


def objective(problem: Problem) -> tuple[ca.SX, ca.SX, ca.SX]:
    """Give the rows' lower ends, upper ends and weights, with one column for each stage."""
    spans = _spans(problem)
    speeds = _reference_speeds(problem, spans)
    stages = []
    for stage, corridor in enumerate(_corridors(problem)):
        rows = _lateral_rows(problem, stage, *corridor)
        rows |= _longitudinal_rows(problem, stage, speeds, spans[stage])
        table = ca.vertcat(*Rows(**rows))
        stages.append((table[:, 0], table[:, 1], table[:, 2] * math.sqrt(problem.durations[stage])))
    lows, highs, weights = (ca.horzcat(*columns) for columns in zip(*stages, strict=True))
    return lows, highs, weights


def overhang(placed: Placement, margin: Any) -> tuple[ca.SX, ca.SX]:
    """Give how far the body is past the left and the right edge, each moved in by `margin`."""
    left, right = placed.offset - placed.most, placed.least - placed.offset
    return ca.mmax(left) + margin, ca.mmax(right) + margin


def fade(problem: Problem) -> list[tuple[ca.SX, ca.SX]]:
    """Give the `relief` and the `phase` of `Tuning` at each stage's end.

    A wide margin that came into force at once would swerve the car, and swing its tail out. So it
    begins at the body's clearance, and grows as the car moves.
    """
    tuned, own = problem.tuned, problem.margin(0) - problem.tuned.uncertainty
    intrusion = ca.fmax(*overhang(problem.placements[0], problem.margin(0)))
    relief, phase, stages = clip(intrusion, 0, ca.fmin(tuned.relief, own)), tuned.phase, []
    for duration, state in zip(problem.durations, problem.states[1:], strict=True):
        moving = ca.fmin(ca.fabs(state.vx) / (FADE_SPEED * problem.car.wheelbase), 1)
        phase += duration / FADE_TIME * moving
        stages.append((relief * ca.exp(tuned.phase**2 - phase**2), phase))
    return stages


def _corridors(problem: Problem) -> list[tuple[ca.SX, ca.SX, ca.SX]]:
    """Give each stage's offset to aim for, and its body points' least and greatest offsets."""
    outside = overhang(problem.placements[0], problem.tuned.uncertainty)
    left, right = (ca.fmax(past, 0) for past in outside)
    corridors, driven = [], 0
    for stage, (placed, (relief, _)) in enumerate(
        zip(problem.placements, fade(problem), strict=True)
    ):
        margin, centre = problem.margin(stage) - relief, (placed.least + placed.most) / 2
        low, high = ca.fmin(placed.least + margin, centre), ca.fmax(placed.most - margin, centre)
        # A body that is already out is given time, or the steering would be violent.
        used = ca.fmin(
            problem.times[stage] / RETURN_TIME, driven / (RETURN_LENGTH * problem.car.wheelbase)
        )
        grace = ca.fmax(1 - used, 0)
        grace = grace**2 * (3 - 2 * grace)
        corridors.append((clip(0, low[0], high[0]), low - grace * right, high + grace * left))
        driven += problem.durations[stage] * ca.fabs(problem.states[stage + 1].vx)
    return corridors


def _lateral_rows(
    problem: Problem, stage: int, target: ca.SX, low: ca.SX, high: ca.SX
) -> dict[str, ca.SX]:
    car, tuned, wheelbase = problem.car, problem.tuned, problem.car.wheelbase
    offset, vx = problem.placements[stage].offset, problem.states[stage + 1].vx
    softened = _softened(offset - clip(offset, low, high), INTRUSION_SCALE * wheelbase)
    axle, tail, middle, nose = ca.vertsplit(ca.horzcat(low, high, tuned.corridor * softened))
    lateral = tuned.lateral * _softened(offset[0] - target, OFFSET_SCALE * wheelbase)
    # A car that is too fast for its limits may still corner as hard as its tyres allow.
    front_slip, yaw_rate = _stability_limits(
        problem, vx, SWERVE * ca.fmax(tuned.lateral_limit, problem.demand(stage))
    )
    final = TERMINAL if stage == STAGES - 1 else 1.0
    return {
        "offset": _aim(target, final * lateral),
        "drift": _aim(0, final * tuned.heading),
        # At speed this weighs lateral jerk, so that one tuning holds from rest upward.
        "steer_rate": _aim(0, tuned.steer_rate * (vx**2 / wheelbase + SLOW_STEERING * wheelbase)),
        "axle": axle,
        "tail": tail,
        "middle": middle,
        "nose": nose,
        "front_slip": front_slip,
        "yaw_rate": yaw_rate,
        "steer_rate_range": _within(problem.actuator.rate, STEER_RATE_LIMIT_WEIGHT * wheelbase),
        "steer_range": _within(car.max_steer, LOCK_WEIGHT * wheelbase),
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
    return _within(slip, SWERVE_WEIGHT * lateral / slip), _within(lateral / pace, YAW_WEIGHT * pace)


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
        "jerk": _aim(0, SMOOTHING * tuned.speed),
        "speed_range": ca.horzcat(least, speed + OVERSPEED, SPEED_LIMIT_WEIGHT),
        "jerk_range": _within(tuned.jerk, JERK_LIMIT_WEIGHT),
        "acceleration_range": ca.horzcat(*span, ACCELERATION_LIMIT_WEIGHT),
    }


def _spans(problem: Problem) -> list[Span]:
    """Give each stage's accelerations, by the cornering of the previous plan."""
    car, spans = problem.car, []
    span = traced(partial(_span, car), 1, 1, 1, len(Tuning._fields))
    for stage, (before, after) in enumerate(pairwise(problem.states)):
        slide = after.vy - before.vy + car.cg_to_rear_axle * (after.yaw_rate - before.yaw_rate)
        lateral = after.vx * (before.yaw_rate + after.yaw_rate) / 2
        lateral += slide / problem.intervals[stage]
        curvature = problem.section(stage).curvature
        spans.append(Span(*parts(span(after.vx, lateral, curvature, pack(problem.tuned)))))
    return spans


def _span(car: Vehicle, speed: ca.SX, lateral: ca.SX, curvature: ca.SX, tuning: ca.SX) -> ca.SX:
    """Give what the motor, the brakes and the grip that cornering leaves allow."""
    tuned = Tuning(*parts(tuning))
    envelope = Envelope(car, speed, (tuned.front_friction, tuned.rear_friction))
    # A car that runs wide corners less, but must not brake the more for that.
    asked = ca.fmin(speed**2 * ca.fabs(curvature), KEPT * envelope.lateral)
    lateral = ca.fmax(ca.fabs(lateral), asked)
    braking = ca.fmax(envelope.braking(lateral), tuned.least_braking * envelope.lateral)
    braking = ca.fmin(ca.fmin(braking, envelope.stable_braking()), tuned.braking)
    motor = tuned.drive_gain * envelope.motor()
    return pack(Span(-braking, ca.fmin(envelope.traction(lateral), motor)))


def _reference_speeds(problem: Problem, spans: list[Span]) -> list[ca.SX]:
    """Give speeds that join the profile from the present speed, within each stage's span."""
    profile, pull, durations = list(problem.profile), problem.pull, problem.intervals
    for stage in reversed(range(STAGES)):  # a plan that corners harder than its line brakes sooner
        shed = ca.fmax(-durations[stage] * (pull + spans[stage].low), 0)
        profile[stage] = ca.fmin(profile[stage], profile[stage + 1] + shed)
    speeds = [problem.settled(problem.states[0])]
    error, left = speeds[0] - profile[0], 1.0
    for stage, span in enumerate(spans, 1):
        left *= ca.exp(-durations[stage - 1] / SPEED_TIME)
        wanted = ca.fmin(
            profile[stage] + left * ca.fmax(error, 0),
            ca.fmax(profile[stage], profile[0]) + left * error,
        )
        wanted = ca.fmin(wanted, ca.fmax(profile[stage], speeds[0]))  # if too fast, never faster
        wanted = ca.if_else(profile[0] > 0, ca.fmax(wanted, 0), 0)
        reach = (speeds[-1] + durations[stage - 1] * (pull + end) for end in span)
        speeds.append(clip(wanted, *reach))
    return speeds


def _aim(value: Any, weight: Any) -> ca.SX:
    return ca.horzcat(value, value, weight)


def _within(limit: Any, weight: Any) -> ca.SX:
    return ca.horzcat(-limit, limit, weight)


def _softened(error: ca.SX, scale: float) -> ca.SX:
    """Give the factor on a weight that makes its cost linear far from the goal (pseudo-Huber)."""
    return 1 / ca.sqrt(ca.sqrt(1 + (error / scale) ** 2))
