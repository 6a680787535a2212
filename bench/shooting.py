"""The controller's problem in the stage-wise form that other optimal control solvers take.

A node's state is the motion and the command before. It carries the motion's rows of the stage that
it ends, and the commands' rows of the stage that it begins. The peers are spared the steering's
dead time, which the bench's car does not have.
"""

from __future__ import annotations

import casadi as ca

from suspkin_ros.control.mpc.objective import objective
from suspkin_ros.control.mpc.problem import POINTS, ROW, STAGES, Problem
from suspkin_ros.vehicle.single_track import State, advance, pack, parts

STATE_COSTS = [ROW.offset, ROW.drift, ROW.speed]
COMMAND_COSTS = [ROW.steer_rate, ROW.acceleration]
SOFT = list(range(ROW.axle, ROW.speed_range + 1))  # the limits on a motion
LIMITS = [*SOFT, ROW.jerk_range, ROW.acceleration_range, ROW.steer_rate_range]
RATES = [ROW.steer_rate, ROW.jerk_range, ROW.steer_rate_range]
STATES = len(State._fields)


class Node:
    """One node's symbols, and its `following` state and weighted `rows`, less their lower ends."""

    def __init__(self, problem: Problem) -> None:
        motion, before = ca.SX.sym("motion", STATES), ca.SX.sym("before", 2)
        self.state, self.command = ca.vertcat(motion, before), ca.SX.sym("command", 2)
        scale, shift = ca.SX.sym("scale", len(ROW)), ca.SX.sym("shift", len(ROW))
        duration, now = ca.SX.sym("duration"), State(*parts(motion))
        self.given = ca.veccat(_shared(problem, 0), scale, shift, duration)
        lags = problem.actuator.lag, problem.tuned.drive_lag
        held = *parts(self.command), duration
        moved = advance(problem.car, now, problem.learnt, *held, problem.dynamic, lags)
        self.following = ca.vertcat(pack(moved), self.command)
        rows = problem.rows(0, now, self.command, before)
        self.rows = scale * ca.substitute(rows, problem.tuned.direction, ca.SX(1)) - shift


def node_values(problem: Problem, hard_rate: bool) -> tuple[ca.SX, ca.SX]:
    """Give each node's `given`, and the width of each of its rows' intervals, as columns."""
    low, high, weight = objective(problem)
    durations, given, widths = problem.durations, [], []
    for node in range(STAGES + 1):
        ended, own = max(node - 1, 0), min(node, STAGES - 1)
        stage = [ended if row in STATE_COSTS + SOFT else own for row in ROW]
        scale, start, end = (
            ca.vertcat(*(goal[row, stage[row]] for row in ROW)) for goal in (weight, low, high)
        )
        if hard_rate:
            scale[ROW.steer_rate_range] = 1
        shift, width = scale * start, scale * (end - start)
        for row in RATES:
            scale[row] *= 2 * durations[0] / (durations[own] + durations[max(own - 1, 0)])
        if node == 0:  # the present motion is given
            scale[SOFT], shift[SOFT], width[SOFT] = 0, -1, 2
        given.append(ca.veccat(_shared(problem, ended), scale, shift, durations[own]))
        widths.append(width)
    return ca.horzcat(*given), ca.horzcat(*widths)


def _shared(problem: Problem, stage: int) -> ca.SX:
    symbols = problem.workspace.symbols
    sections = symbols["sections"][:, stage * POINTS : (stage + 1) * POINTS]
    return ca.veccat(sections, symbols["parameters"], problem.actuator.lag, problem.tuned.drive_lag)
