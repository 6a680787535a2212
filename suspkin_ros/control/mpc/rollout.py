"""The plan that a problem's commands make, and how it lies in the corridor."""

from __future__ import annotations

from typing import NamedTuple

import casadi as ca

from suspkin_ros.common.compiled import Compiled, clip
from suspkin_ros.control.mpc.bounds import past_edges, relaxations
from suspkin_ros.control.mpc.problem import STAGES, Problem
from suspkin_ros.control.plan import Trajectory
from suspkin_ros.planning.sections import LEAST_SCALE, Section
from suspkin_ros.planning.speed import creep_speed
from suspkin_ros.vehicle.single_track import State, pack

LONGEST_MOVE = 2.0  # wheelbases that a section moves in one pass: further, it could change branch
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
    car, placements = problem.car, problem.placements
    curvature = Section(*ca.horzsplit(problem.workspace.symbols["sections"].T)).curvature
    along, offset, least, most, _ = (
        ca.vertcat(*column) for column in zip(*placements, strict=True)
    )
    moves = along / ca.fmax(1 - curvature * offset, LEAST_SCALE)
    outside = ca.vertcat(*(ca.fmax(*past_edges(placed)) for placed in placements))
    states = ca.horzcat(*map(pack, problem.states))
    trajectory = ca.horzcat(*_trajectory(problem, State(*ca.horzsplit(states.T))))
    (relaxation, phase), first = relaxations(problem)[0], placements[0]
    margins, demands = (
        ca.horzcat(0, *map(one, range(STAGES))) for one in (problem.margin, problem.demand)
    )
    fit = Fit(
        *past_edges(first),
        off_road=ca.fmax(
            ca.mmin(first.offset - first.most - 2 * first.side),
            ca.mmin(first.least - first.offset - 2 * first.side),
        ),
        outside_ahead=ca.mmax(outside),
        shortfall=ca.mmax(least - most) + 2 * problem.tuned.uncertainty,
        relaxation=relaxation,
        phase=phase,
        checksum=ca.sum1(ca.sum2(trajectory)),
    )
    return problem.workspace.compile(
        {
            "trajectory": trajectory,
            "fit": pack(fit),
            "moves": clip(moves, -LONGEST_MOVE * car.wheelbase, LONGEST_MOVE * car.wheelbase),
            "prediction": ca.vertcat(margins, demands, states),
        }
    )


def _trajectory(problem: Problem, states: State) -> Trajectory:
    car, tuned = problem.car, problem.tuned
    # With dead time the stages end later than their commands are given.
    earlier = ca.tril(problem.workspace.symbols["to_commands"].T)
    steered = ca.tan(problem.learnt.wheel_angle(states.steer)) / car.wheelbase
    moving = ca.fabs(states.vx) > creep_speed(car)
    curvature = ca.if_else(moving, states.yaw_rate / states.vx, steered)
    margin = ca.vertcat(*map(problem.margin, range(STAGES)))[[0, *range(STAGES)]]
    steer, acceleration = ca.horzsplit(problem.command_symbols[:, HELD].T)

    acceleration, before = (
        wanted / ca.if_else(wanted > 0, tuned.drive_gain, tuned.brake_gain)
        for wanted in (acceleration, problem.before(0)[1])
    )
    reach = tuned.jerk * problem.durations[0]
    acceleration[0] = clip(acceleration[0], before - reach, before + reach)
    acceleration = clip(acceleration, -car.max_deceleration, car.max_acceleration)
    speed = tuned.direction * (earlier @ states.vx)
    lead = ca.if_else(acceleration > 0, tuned.driving_lead, tuned.braking_lead)
    return Trajectory(
        time=problem.times,
        x=earlier @ states.x,
        y=earlier @ states.y,
        yaw=earlier @ states.yaw,
        speed=tuned.direction
        * clip(speed + lead * acceleration, 0, ca.fmax(speed, tuned.top_speed)),
        acceleration=tuned.direction * acceleration,
        steer=clip(steer, -car.max_steer, car.max_steer),
        curvature=earlier @ curvature,
        margin_left=margin,
        margin_right=margin,
    )
