"""Real-time iteration: one warm-started Gauss-Newton step on the condensed problem."""

from __future__ import annotations

import casadi as ca
import numpy as np

from suspkin_ros.control.model import Motion, pack, parts
from suspkin_ros.control.problem import COSTS, STAGES, Problem
from suspkin_ros.control.solvers.intervals import IntervalLeastSquares


class RealTimeIteration:
    """Linearises the rows in the commands and solves the least-squares problem that results."""

    def __init__(self, problem: Problem) -> None:
        self._commands = problem.commands.reshape(-1)
        low, high, weights = problem.goals()
        values, slopes = _linearise(problem, weights)

        def stacked(stages: list[ca.SX]) -> ca.SX:
            return ca.vertcat(*(s[:COSTS, :] for s in stages), *(s[COSTS:, :] for s in stages))

        matrix = stacked(slopes)
        self._linearise = problem.workspace.compile(
            {
                "entries": ca.vertcat(*matrix.nonzeros()),
                "low": stacked(ca.horzsplit(weights * (low - values))),
                "high": stacked(ca.horzsplit(weights * (high - values)))[COSTS * STAGES :],
            }
        )
        results = self._linearise.results
        self._places = np.ravel_multi_index(matrix.sparsity().get_triplet(), matrix.shape)
        dense = np.zeros(matrix.shape)
        self._flat, self._entries = dense.reshape(-1), results["entries"]
        split = COSTS * STAGES
        self._least_squares = IntervalLeastSquares(
            dense[:split],
            results["low"][:split],
            dense[split:],
            results["low"][split:],
            results["high"],
        )

    def reset(self) -> None:
        """Forget which constraints were active."""
        self._least_squares.reset()

    def solve(self) -> str:
        """Take one step."""
        self._linearise()
        self._flat[self._places] = self._entries
        step = self._least_squares.solve()
        if step is None:
            return "the linearised problem is singular"
        self._commands += step
        return ""


def _linearise(problem: Problem, weights: ca.SX) -> tuple[ca.SX, list[ca.SX]]:
    """Give the rows' values, and for each stage its weighted rows' slopes in all the commands.

    Chaining each stage's small Jacobians by hand takes several times fewer operations than
    differentiating the whole shot.
    """
    state, command, before = (ca.SX.sym("free", size) for size in (len(Motion._fields), 2, 2))
    free, motion = ca.vertcat(state, command, before), Motion(*parts(state))
    selectors = ca.vertsplit(ca.SX.eye(2 * STAGES), 2)
    sensitivity = ca.SX(len(Motion._fields), 2 * STAGES)
    values, slopes = [], []
    for stage, selector in enumerate(selectors):
        commands = ca.vertcat(problem.command_symbols[:, stage], problem.before(stage))
        selected = ca.vertcat(selector, selectors[stage - 1] if stage else ca.SX(2, 2 * STAGES))
        transition = ca.jacobian(pack(problem.advance(stage, motion, command)), free)
        start, end = (ca.vertcat(pack(m), commands) for m in problem.motions[stage : stage + 2])
        sensitivity = ca.substitute(transition, free, start) @ ca.vertcat(sensitivity, selected)
        rows = pack(problem.rows(stage, motion, command, before))
        both = ca.substitute(ca.horzcat(rows, ca.jacobian(rows, free)), free, end)
        values.append(both[:, 0])
        slopes.append(ca.diag(weights[:, stage]) @ both[:, 1:] @ ca.vertcat(sensitivity, selected))
    return ca.horzcat(*values), slopes
