"""The accelerations that each stage allows, and the speeds that the plan aims at within them.

All are in the direction of travel, and are worked out along the previous plan.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import casadi as ca

from suspkin_ros.common.compiled import clip, traced
from suspkin_ros.control.mpc.problem import STAGES, Problem, settled_speed
from suspkin_ros.vehicle.envelope import Envelope
from suspkin_ros.vehicle.single_track import parts

SPEED_TIME = 0.4  # s in which a speed error decays
RESERVED = 0.7  # of the grip, at most, that stays reserved for a bend that the plan runs wide of


class Span(NamedTuple):
    """The accelerations (m/s^2) that may be commanded."""

    low: Any
    high: Any
    grip_to_spare: Any  # whether the motor sets `high`, and the tyres do not


def acceleration_span(problem: Problem) -> Span:
    """Give what the motor and the brakes allow, with the grip that cornering leaves."""
    car, tuned, motion, speed = problem.car, problem.tuned, problem.motion, problem.end.vx
    sliding = motion.vy + car.cg_to_rear_axle * motion.yaw_rate  # m/s, at the centre of gravity
    lateral = speed * (motion.yaw_rate[:-1] + problem.end.yaw_rate) / 2
    lateral += ca.diff(sliding) / problem.intervals
    envelope = Envelope(car, speed, (tuned.front_friction, tuned.rear_friction))
    # A car that runs wide corners less, but must not brake the more for that.
    asked = ca.fmin(speed**2 * ca.fabs(problem.lines[0].curvature), RESERVED * envelope.lateral)
    lateral = ca.fmax(ca.fabs(lateral), asked)
    braking = ca.fmax(envelope.braking(lateral), tuned.least_braking * envelope.lateral)
    braking = ca.fmin(ca.fmin(braking, envelope.stable_braking()), tuned.braking)
    # The tyres' limit binds the command itself, since more command cannot make up for wheelspin.
    traction, motor = envelope.traction(lateral), envelope.motor()
    return Span(-braking, tuned.drive_gain * ca.fmin(traction, motor), traction > motor)


def reference_speeds(problem: Problem, span: Span) -> ca.MX:
    """Give speeds that join the profile from the present speed, within each stage's span."""
    now = settled_speed(problem.motion, problem.learnt, problem.tuned)[0]
    changes = (problem.intervals * (problem.pull + end) for end in (span.low, span.high))
    decays = ca.exp(-problem.intervals / SPEED_TIME)
    joined = traced(_joined, 1, STAGES + 1, *[STAGES] * 4)
    return joined(now, problem.profile, *changes, span.grip_to_spare, decays)


def _joined(now: ca.SX, given: ca.SX, *stages: ca.SX) -> ca.SX:
    """`stages` are the least and greatest change of speed, `grip_to_spare` and an error's decay."""
    profile, (least, greatest, spare, decays) = parts(given), map(parts, stages)
    highest = profile[:]  # from each stage on
    for stage in reversed(range(STAGES)):  # a plan that corners harder than its line brakes sooner
        profile[stage] = ca.fmin(profile[stage], profile[stage + 1] - ca.fmin(least[stage], 0))
        highest[stage] = ca.fmax(profile[stage], highest[stage + 1])
    speeds, error = [now], now - profile[0]
    for stage, aim in enumerate(profile[1:]):
        error *= decays[stage]
        wanted = ca.fmin(aim + ca.fmax(error, 0), ca.fmax(aim, profile[0]) + error)
        # A car that is faster than its profile may speed up only with grip to spare, and then
        # only to the speed to which the profile rises.
        wanted = ca.fmin(wanted, ca.fmax(ca.if_else(spare[stage], highest[stage + 1], aim), now))
        wanted = ca.if_else(profile[0] > 0, ca.fmax(wanted, 0), 0)
        speeds.append(clip(wanted, speeds[-1] + least[stage], speeds[-1] + greatest[stage]))
    return ca.vertcat(*speeds)
