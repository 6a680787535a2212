"""The plan that a problem's commands make, and how it lies in the corridor."""

from __future__ import annotations

from typing import NamedTuple

import casadi as ca

from suspkin_ros.common.columnwise import columns
from suspkin_ros.common.compiled import Compiled, clip
from suspkin_ros.control.mpc.bounds import past_edges, relaxations
from suspkin_ros.control.mpc.problem import STAGES, Problem
from suspkin_ros.control.plan import Trajectory
from suspkin_ros.planning.sections import LEAST_SCALE
from suspkin_ros.planning.speed import creep_speed
from suspkin_ros.vehicle.single_track import pack

HELD = [*range(STAGES), STAGES - 1]  # the last point repeats the last stage's commands


class Fit(NamedTuple):
    """How a plan lies in the corridor."""

    left: float  # m by which the body is past the left edge at the end of the first stage
    right: float  # m: the same of the right edge
    off_road: float  # m by which even the body's nearest part is past an edge then
    outside_ahead: float  # m past either edge, at the plan's worst
    shortfall: float  # m by which the corridor is too narrow for the car and its position's error
    relaxation: float  # this and the next are the next step's, for `Tuning`
    phase: float
    checksum: float  # finite if the whole plan is


def compile_rollout(problem: Problem) -> Compiled:
    """Give a function for the `trajectory`, its `fit`, and two more results.

    `moves` is each body point's way to its section. `prediction` has a row for the start and each
    stage's end: the margin, v^2 |kappa|, then the `State`.
    """
    placements = problem.placements
    moves = (
        placed.along / ca.fmax(1 - line.curvature * placed.offset, LEAST_SCALE)
        for placed, line in zip(placements, problem.lines, strict=True)
    )
    _, offset, least, most, side = (ca.horzcat(*one) for one in zip(*placements, strict=True))
    (left, right), beyond = past_edges(problem), (offset - most, least - offset)
    relaxation, phase = relaxations(problem, ca.fmax(left[0], right[0]))
    trajectory = ca.horzcat(*_trajectory(problem))
    fit = Fit(
        left=left[0],
        right=right[0],
        off_road=ca.fmax(*(ca.mmin(past[0, :] - 2 * side[0, :]) for past in beyond)),
        outside_ahead=ca.mmax(ca.fmax(left, right)),
        shortfall=ca.mmax(least - most) + 2 * problem.tuned.uncertainty,
        relaxation=relaxation[0],
        phase=phase[0],
        checksum=ca.sum1(ca.sum2(trajectory)),
    )
    margins = ca.horzcat(ca.DM(2, 1), ca.horzcat(problem.margin, problem.demand).T)
    return problem.workspace.compile(
        {
            "trajectory": trajectory,
            "fit": pack(fit),
            "moves": ca.vec(ca.horzcat(*moves).T),
            "prediction": ca.vertcat(margins, problem.workspace.symbols["motions"]),
        }
    )


def _trajectory(problem: Problem) -> Trajectory:
    car, tuned, states = problem.car, problem.tuned, problem.motion
    symbols = problem.workspace.symbols
    steered = ca.tan(problem.learnt.wheel_angle(states.steer)) / car.wheelbase
    moving = ca.fabs(states.vx) > creep_speed(car)
    curvature = ca.if_else(moving, states.yaw_rate / states.vx, steered)
    # With dead time the stages end later than their commands are given.
    later = ca.horzcat(states.x, states.y, states.yaw, states.vx, curvature)
    x, y, yaw, vx, curvature = columns(later.T @ symbols["to_commands"])
    margin = problem.margin[[0, *range(STAGES)]]
    steer, acceleration = columns(symbols["commands"][:, HELD])

    acceleration, before = (
        wanted / ca.if_else(wanted > 0, tuned.drive_gain, tuned.brake_gain)
        for wanted in (acceleration, symbols["earlier"][-1])
    )
    reach = tuned.jerk * problem.durations[0]
    acceleration[0] = clip(acceleration[0], before - reach, before + reach)
    acceleration = clip(acceleration, -car.max_deceleration, car.max_acceleration)
    speed = tuned.direction * vx
    lead = ca.if_else(acceleration > 0, tuned.driving_lead, tuned.braking_lead)
    return Trajectory(
        time=problem.times,
        x=x,
        y=y,
        yaw=yaw,
        speed=tuned.direction
        * clip(speed + lead * acceleration, 0, ca.fmax(speed, tuned.top_speed)),
        acceleration=tuned.direction * acceleration,
        steer=clip(steer, -car.max_steer, car.max_steer),
        curvature=curvature,
        margin_left=margin,
        margin_right=margin,
    )
