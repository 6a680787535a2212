"""Time a whole `Controller.step` with `rti` and with CasADi's fatrop on the same problem.

python bench/step_fatrop.py [TRACK.csv]

fatrop gets the problem without slack variables, warm-started, and a loose tolerance. With a C
compiler, it is also timed with its functions compiled.
"""

from __future__ import annotations

import contextlib
import shutil
import tempfile
from functools import partial

import casadi as ca
import numpy as np
from shooting import COMMAND_COSTS, LIMITS, SOFT, STATE_COSTS, STATES, Node, node_values
from step import apart, beside_rti, chosen_path, spread

from suspkin_ros import Controller
from suspkin_ros.control.mpc.problem import ROW, STAGES, Problem

OPTIONS = {
    "structure_detection": "auto",
    "equality": [True] * (STAGES + 1) * (STATES + 2),
    "print_time": False,
    "fatrop": {"print_level": 0, "tol": 1e-3, "mu_init": 1e-4, "max_iter": 30},
}
COMPILED = {"jit": True, "compiler": "shell", "jit_options": {"flags": ["-O1", "-march=native"]}}


class Fatrop:
    """A solver for the controller."""

    def __init__(self, problem: Problem, compiled: bool) -> None:
        self._problem, node = problem, Node(problem)
        stage = ca.Function(
            "stage", [node.state, node.command, node.given], [node.following, node.rows]
        )
        values = dict(zip(("given", "widths"), node_values(problem, hard_rate=False), strict=True))
        self._prepare = problem.workspace.compile(values)
        given, widths = (ca.SX.sym(name, value.shape) for name, value in values.items())
        states, commands = ca.SX.sym("x", STATES + 2, STAGES + 1), ca.SX.sym("u", 2, STAGES)
        start, cost, gaps = ca.SX.sym("start", STATES + 2), 0, []
        for k in range(STAGES + 1):
            last = k == STAGES
            following, rows = stage(states[:, k], 0 if last else commands[:, k], given[:, k])
            limits = SOFT if last else [*LIMITS, ROW.steer_range]
            beyond = ca.fmin(rows[limits], 0) + ca.fmax(rows[limits] - widths[limits, k], 0)
            cost += ca.sumsqr(rows[STATE_COSTS + COMMAND_COSTS * (not last)]) + ca.sumsqr(beyond)
            gaps += [states[:, k + 1] - following] if not last else []
            gaps += [states[:, 0] - start] * (k == 0)
        unknowns = ca.veccat(ca.vertcat(states[:, :-1], commands), states[:, -1])
        nlp = {
            "x": unknowns,
            "p": ca.veccat(given, widths, start),
            "f": cost,
            "g": ca.vertcat(*gaps),
        }
        self._solver = ca.nlpsol("lane", "fatrop", nlp, OPTIONS | (COMPILED if compiled else {}))

    def reset(self) -> None:
        """Each solve starts from the problem's own plan."""

    def solve(self) -> None:
        problem = self._problem
        self._prepare()
        states = np.c_[problem.motions, np.vstack([problem.earlier[-2:], problem.commands])]
        guess = np.r_[np.c_[states[:-1], problem.commands].ravel(), states[-1]]
        given = np.concatenate([*map(np.ravel, self._prepare.results.values()), states[0]])
        found = self._solver(x0=guess, p=given, lbg=0, ubg=0)["x"].full().ravel()
        nodes = np.r_[found, 0, 0].reshape(STAGES + 1, -1)
        problem.motions[1:], problem.commands[:] = nodes[1:, :STATES], nodes[:-1, -2:]


def install(compiled: bool, controller: Controller) -> None:
    """Put fatrop in place of the controller's solver. All else in a step stays as it is."""
    mpc = controller._planner.mpc
    mpc.solver = Fatrop(mpc.problem, compiled)


def main() -> None:
    path = chosen_path()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for compiled in (False, True) if shutil.which("gcc") else (False,):
            (ours, own_times), (lap, times) = beside_rti(path, partial(install, compiled))
            print(f"fatrop{', compiled' * compiled}: {spread(times)}\n    rti: {spread(own_times)}")
            print(
                f"    {np.median(times) / np.median(own_times):.2f} times rti's; {apart(ours, lap)}"
            )


if __name__ == "__main__":
    main()
