"""Real-time iteration: one warm-started Gauss-Newton step on the condensed problem."""

from __future__ import annotations

import casadi as ca
import numpy as np

from suspkin_ros.control.mpc.objective import objective
from suspkin_ros.control.mpc.problem import COSTS, ROW, STAGES, Problem
from suspkin_ros.control.mpc.solvers.base import SolverError
from suspkin_ros.control.mpc.solvers.intervals import IntervalLeastSquares
from suspkin_ros.vehicle.single_track import State, pack, parts

STATES, ROWS = len(State._fields), len(ROW)
LATERAL = [name not in ("vx", "drive") for name in State._fields]
TOLERANCE = 0.02  # of a weighted row: a few millimetres of the corridor, for one step
COLUMNS = STATES + 7  # of a stage's Jacobians: a motion, three commands, and a constant


class RealTimeIteration:
    """Linearises the rows in the commands and solves the least-squares problem that results.

        dx_k+1 = A_k dx_k + B_k du_k + gap_k        gap_k = advance(x_k, u_k) - x_k+1

    makes every row linear in (du, 1). CasADi gives only each stage's small Jacobians. Chaining them
    is matrix products, which BLAS does several times faster than CasADi's interpreter.
    """

    def __init__(self, problem: Problem) -> None:
        self._commands = problem.commands.reshape(-1)
        self._motions = problem.motions[1:]
        self._trusted = problem.car.max_steer / 4  # rad a step; longer ones can diverge
        low, high, weights = objective(problem)
        values, jacobians = _stage_jacobians(problem, weights)
        low, high = weights * (low - values), weights * (high - values)
        self._linearise = problem.workspace.compile(
            {
                "target": ca.vec(low[:COSTS, :]),
                "low": ca.vec(low[COSTS:, :]),
                "high": ca.vec(high[COSTS:, :]),
                "entries": ca.vertcat(*jacobians.nonzeros()),
            }
        )
        *self._goals, self._entries = self._linearise.results.values()
        self._places = np.ravel_multi_index(jacobians.sparsity().get_triplet(), jacobians.shape)
        # A stage's rows and the next stage's motion depend on the same slopes, so one product
        # gives both. The first product has no rows, and the last no motion.
        blocks = np.zeros((STAGES + 1, ROWS + STATES, COLUMNS))
        self._flat = blocks.reshape(-1)[ROWS * COLUMNS :]

        # For each product, the slopes in (du, 1) of: the rows of the stage before, a motion, the
        # command before that stage's, its own, the next, and the constant.
        self._step = np.ones(2 * STAGES + 1)
        slopes = np.zeros((STAGES + 2, ROWS + COLUMNS, len(self._step)))
        slopes[:, -1, -1] = 1
        for stage, block in enumerate(slopes):
            block[ROWS + STATES : -1, :-1] = np.eye(6, 2 * STAGES, 2 * stage - 4)
        products = blocks, slopes[:-1, ROWS:], slopes[1:, : ROWS + STATES]
        self._chain = list(zip(*products, strict=True))
        self._moves = slopes[1:-1, ROWS : ROWS + STATES]
        self._scattered = np.split(slopes[2:, :ROWS], [COSTS], axis=1)
        self._rows = [rows.copy() for rows in self._scattered]
        costs, limits = (rows.reshape(-1, len(self._step)) for rows in self._rows)
        self._constants = costs[:, -1], limits[:, -1], limits[:, -1]
        target, lows, highs = self._goals
        self._least_squares = IntervalLeastSquares(
            costs[:, :-1], target, limits[:, :-1], (lows, highs), TOLERANCE
        )

    def reset(self) -> None:
        """Forget which constraints were active."""
        self._least_squares.reset()

    def solve(self) -> None:
        """Take one step."""
        self._linearise()
        self._flat[self._places] = self._entries
        for block, start, end in self._chain:
            block.dot(start, end)
        for scattered, rows in zip(self._scattered, self._rows, strict=True):
            rows[:] = scattered
        for goal, constant in zip(self._goals, self._constants, strict=True):
            goal -= constant
        step = self._least_squares.solve()
        if step is None:
            raise SolverError("the linearised problem is singular")
        self._step[:-1], self._step[-1] = step, 1
        moves = self._moves @ self._step
        # Only the lateral motion takes a shorter step: the speed need not wait for the steering.
        if (largest := abs(step[::2]).max()) > self._trusted:
            step[::2] *= self._trusted / largest
            moves[:, LATERAL] *= self._trusted / largest
        self._commands += step
        self._motions += moves


def _stage_jacobians(problem: Problem, weights: ca.SX) -> tuple[ca.SX, ca.SX]:
    """Give the rows' values, and stacked by stage the Jacobians of its motion and weighted rows.

    The columns are a motion and three successive commands: for the motion, those at the stage's
    start, and for the rows, those at its end. A last column holds the motion's gap.
    """
    state, before, command, after = (ca.SX.sym("free", size) for size in (STATES, 2, 2, 2))
    free, motion = ca.vertcat(state, before, command, after), State(*parts(state))
    values, jacobians = [], []
    for stage in range(STAGES):
        earlier, own = problem.before(stage), problem.command_symbols[:, stage]
        start, end = (pack(at) for at in problem.states[stage : stage + 2])
        moved = pack(problem.advance(stage, motion, after))
        # The present motion is given, so the first stage needs no slopes in it.
        by_motion = ca.jacobian(moved, state) if stage else ca.SX(STATES, STATES)
        transition = ca.horzcat(by_motion, ca.jacobian(moved, free[STATES:]), moved - end)
        jacobians.append(ca.substitute(transition, free, ca.vertcat(start, earlier, earlier, own)))
        rows = problem.rows(stage, motion, command, before)
        both = ca.horzcat(rows, ca.jacobian(rows, free), ca.SX(rows.size1(), 1))
        both = ca.substitute(both, free, ca.vertcat(end, earlier, own, own))
        values.append(both[:, 0])
        jacobians.append(ca.diag(weights[:, stage]) @ both[:, 1:])
    return ca.horzcat(*values), ca.vertcat(*jacobians)
