"""The controller's problem in the stage-wise form that other optimal control solvers take.

A node's state is the motion and the command before. It carries the motion's rows of the stage that
it ends, and the commands' rows of the stage that it begins. The peers are spared the steering's
dead time, which the bench's car does not have.
"""

from __future__ import annotations

import casadi as ca
import numpy as np

from suspkin_ros.common.columnwise import table
from suspkin_ros.control.mpc.objective import objective
from suspkin_ros.control.mpc.problem import ROW, STAGES, STATES, Problem, Tuning
from suspkin_ros.vehicle.single_track import pack

STATE_COSTS = [ROW.offset, ROW.drift, ROW.speed]
COMMAND_COSTS = [ROW.steer_rate, ROW.acceleration]
SOFT = list(range(ROW.axle, ROW.speed_range + 1))  # the limits on a motion
LIMITS = [*SOFT, ROW.jerk_range, ROW.acceleration_range, ROW.steer_rate_range]


class Node:
    """One node's symbols, and its `following` state and weighted `rows`, less their lower ends."""

    def __init__(self, problem: Problem) -> None:
        motion, before = ca.SX.sym("motion", STATES), ca.SX.sym("before", 2)
        self.state, self.command = ca.vertcat(motion, before), ca.SX.sym("command", 2)
        scale, shift = ca.SX.sym("scale", len(ROW)), ca.SX.sym("shift", len(ROW))
        *_, spacing, sections, parameters, _ = problem.rows.sx_in()
        duration, steer_lag, drive_lag = (ca.SX.sym("time") for _ in range(3))
        known = steer_lag, drive_lag, parameters
        self.given = ca.vertcat(*known, sections, scale, shift, duration, spacing)
        unused = Tuning(*[0] * len(Tuning._fields))
        tuning = pack(unused._replace(direction=1, steer_lag=steer_lag, drive_lag=drive_lag))
        moved = problem.step(motion, self.command, duration, parameters, tuning)
        self.following = ca.vertcat(moved, self.command)
        rows = problem.rows(motion, before, self.command, spacing, sections, parameters, tuning)
        self.rows = scale * rows - shift


def node_values(problem: Problem, hard_rate: bool) -> tuple[ca.MX, ca.MX]:
    """Give each node's `given`, and the width of each of its rows' intervals, as columns."""
    low, high, scale = (table(one, STAGES) for one in zip(*objective(problem), strict=True))
    if hard_rate:
        scale[ROW.steer_rate_range, :] = 1
    ended, own = [0, *range(STAGES)], [*range(STAGES), STAGES - 1]  # the stages of each node
    stages = np.array([ended if row in STATE_COSTS + SOFT else own for row in ROW])
    places = (len(ROW) * stages + np.c_[list(ROW)]).ravel("F").tolist()
    scale, shift, width = (
        one.nz[places].reshape(stages.shape) for one in (scale, scale * low, scale * (high - low))
    )
    scale[SOFT, 0], shift[SOFT, 0], width[SOFT, 0] = 0, -1, 2  # the present motion is given
    *_, spacing, sections, parameters, _ = problem.row_arguments
    known = ca.vertcat(problem.tuned.steer_lag, problem.tuned.drive_lag, parameters)
    times = np.array([problem.durations[own], spacing[0, own]])
    given = ca.repmat(known, 1, STAGES + 1), sections[:, ended], scale, shift, times
    return ca.vertcat(*given), width
