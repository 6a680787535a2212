"""The accelerations that each stage allows, and the speeds that the plan aims at within them.

All are in the direction of travel, and are worked out along the previous plan.
"""

from __future__ import annotations

from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import casadi as ca

from suspkin_ros.common.compiled import clip, traced
from suspkin_ros.control.mpc.problem import STAGES, Problem, Tuning
from suspkin_ros.vehicle.envelope import Envelope
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.single_track import pack, parts

SPEED_TIME = 0.4  # s in which a speed error decays
RESERVED = 0.7  # of the grip, at most, that stays reserved for a bend that the plan runs wide of


class Span(NamedTuple):
    """The accelerations (m/s^2) that may be commanded in one stage."""

    low: Any
    high: Any
    grip_to_spare: Any  # whether the motor sets `high`, and the tyres do not


def acceleration_spans(problem: Problem) -> list[Span]:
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
    asked = ca.fmin(speed**2 * ca.fabs(curvature), RESERVED * envelope.lateral)
    lateral = ca.fmax(ca.fabs(lateral), asked)
    braking = ca.fmax(envelope.braking(lateral), tuned.least_braking * envelope.lateral)
    braking = ca.fmin(ca.fmin(braking, envelope.stable_braking()), tuned.braking)
    # The tyres' limit binds the command itself, since more command cannot make up for wheelspin.
    traction, motor = envelope.traction(lateral), envelope.motor()
    return pack(Span(-braking, tuned.drive_gain * ca.fmin(traction, motor), traction > motor))


def reference_speeds(problem: Problem, spans: list[Span]) -> list[ca.SX]:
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
        # A car that is faster than its profile may speed up only with grip to spare, and then
        # only to the speed to which the profile rises.
        most = ca.if_else(span.grip_to_spare, ca.mmax(ca.vertcat(*profile[stage:])), profile[stage])
        wanted = ca.fmin(wanted, ca.fmax(most, speeds[0]))
        wanted = ca.if_else(profile[0] > 0, ca.fmax(wanted, 0), 0)
        reach = (speeds[-1] + durations[stage - 1] * (pull + end) for end in (span.low, span.high))
        speeds.append(clip(wanted, *reach))
    return speeds
