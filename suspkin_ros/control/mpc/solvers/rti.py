"""Real-time iteration: one warm-started Gauss-Newton step on the condensed problem."""

from __future__ import annotations

import casadi as ca
import numpy as np

from suspkin_ros.common.columnwise import linearised, table
from suspkin_ros.control.mpc.objective import objective
from suspkin_ros.control.mpc.problem import COSTS, ROW, STAGES, STATES, Problem
from suspkin_ros.control.mpc.solvers.base import SolverError
from suspkin_ros.control.mpc.solvers.intervals import IntervalLeastSquares
from suspkin_ros.vehicle.single_track import State

ROWS = len(ROW)
LATERAL = [name not in ("vx", "drive") for name in State._fields]
TOLERANCE = 0.06  # of a weighted row: the driven line stays within millimetres of the exact one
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
        goals, entries = _stage_jacobians(problem)
        self._linearise = problem.workspace.compile(
            {
                "target": ca.vec(table((low for low, _ in goals[:COSTS]), STAGES)),
                "low": ca.vec(table((low for low, _ in goals[COSTS:]), STAGES)),
                "high": ca.vec(table((high for _, high in goals[COSTS:]), STAGES)),
                "entries": table(entries.values(), STAGES).T,
                "start_slope": problem.start_slope,
            }
        )
        *self._goals, self._entries, self._start_slope = self._linearise.results.values()
        stages = (ROWS + STATES) * np.arange(STAGES)
        self._places = np.array([(stages + row) * COLUMNS + column for row, column in entries])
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
        self._first_slopes = slopes[0, ROWS : ROWS + STATES, 1]  # in the first acceleration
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
        self._flat[self._places], self._first_slopes[:] = self._entries, self._start_slope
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


def _stage_jacobians(
    problem: Problem,
) -> tuple[list[tuple[ca.MX, ca.MX]], dict[tuple[int, int], ca.MX]]:
    """Give each weighted row's interval about its value, and the entries of a stage's Jacobian.

    Its rows are the motion's, and then the weighted `Rows`. Its columns are a motion and three
    successive commands: for the motion, those at the stage's start, and for the rows, those at its
    end. A last column holds the motion's gap.
    """
    moved, slopes = linearised(problem.step, 2, *problem.step_arguments)
    earlier = 2 * problem.commands.shape[1]  # columns that the two earlier commands take
    entries = {(row, at + earlier * (at >= STATES)): one for (row, at), one in slopes.items()}
    entries |= {(row, COLUMNS - 1): moved[row] - end for row, end in enumerate(problem.end)}
    goals = objective(problem)
    values, slopes = linearised(problem.rows, 3, *problem.row_arguments)
    entries |= {(STATES + row, at): goals[row].weight * one for (row, at), one in slopes.items()}
    intervals = [
        (weight * (low - value), weight * (high - value))
        for (low, high, weight), value in zip(goals, values, strict=True)
    ]
    return intervals, entries
