"""The reference solver: IPOPT to convergence, warm-started in variables and multipliers."""

from __future__ import annotations

import casadi as ca
import numpy as np

from suspkin_ros.common.columnwise import table
from suspkin_ros.control.mpc.objective import objective
from suspkin_ros.control.mpc.problem import COSTS, ROW, STAGES, Problem
from suspkin_ros.control.mpc.solvers.base import SolverError

SOFT = slice(COSTS, ROW.steer_rate_range)  # the rows that get a slack variable
LIMITED = slice(COSTS, ROW.steer_rate_range + 1)  # those, and the steering's rate
COMMANDS = [ROW.steer_range, ROW.acceleration_range]  # bounds on the variables themselves
OPTIONS = {
    "expand": True,
    "print_time": False,
    "calc_lam_p": False,
    "show_eval_warnings": False,
    "ipopt.print_level": 0,
    "ipopt.sb": "yes",
    "ipopt.tol": 1e-8,
    "ipopt.max_iter": 200,
    "ipopt.mu_init": 1e-5,
    "ipopt.warm_start_init_point": "yes",
    "ipopt.warm_start_bound_push": 1e-6,
    "ipopt.warm_start_slack_bound_push": 1e-6,
    "ipopt.warm_start_mult_bound_push": 1e-6,
}


class Ipopt:
    """Each soft row gets a slack variable. The actuators' limits are hard, and need none."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        low, high, weights = (table(one, STAGES) for one in zip(*objective(problem), strict=True))
        self._objective = problem.workspace.compile({"low": low, "high": high, "weights": weights})
        commands = problem.workspace.symbols["commands"]
        rows = problem.rows(problem.shot, *problem.row_arguments[1:])
        target, weight = ca.MX.sym("target", COSTS, STAGES), ca.MX.sym("weight", rows.shape)
        slack = ca.MX.sym("slack", SOFT.stop - SOFT.start, STAGES)
        cost = ca.sumsqr(weight[:COSTS, :] * (rows[:COSTS, :] - target)) + ca.sumsqr(slack)
        soft = rows[SOFT, :] - slack / weight[SOFT, :]
        self._given = [name for name in problem.workspace.symbols if name != "commands"]
        given = [problem.workspace.symbols[name] for name in self._given]
        programme = {
            "x": ca.veccat(commands, slack),
            "p": ca.veccat(*given, target, weight),
            "f": cost,
            "g": ca.vec(ca.vertcat(soft, rows[ROW.steer_rate_range, :])),
        }
        self._solver = ca.nlpsol("mpc", "ipopt", programme, OPTIONS)
        self._slacks = slack.numel()
        self.reset()

    def reset(self) -> None:
        """Forget the slacks and the multipliers."""
        self._slack = np.zeros(self._slacks)
        self._multipliers: dict[str, ca.DM] = {}

    def solve(self) -> None:
        """Solve to convergence."""
        self._objective()
        low, high, weights = self._objective.results.values()
        commands, arrays = self._problem.commands, self._problem.workspace.arrays
        given = [*(arrays[name] for name in self._given), low[:, :COSTS], weights]
        free = np.full(self._slacks, np.inf)
        solution = self._solver(
            x0=np.r_[commands.ravel(), self._slack],
            p=np.concatenate([values.ravel() for values in given]),
            lbx=np.r_[low[:, COMMANDS].ravel(), -free],
            ubx=np.r_[high[:, COMMANDS].ravel(), free],
            lbg=low[:, LIMITED].ravel(),
            ubg=high[:, LIMITED].ravel(),
            **self._multipliers,
        )
        statistics = self._solver.stats()
        if not statistics["success"]:
            raise SolverError(f"IPOPT ended with {statistics['return_status']}")
        values = solution["x"].full().ravel()
        commands[:], self._slack = values[: commands.size].reshape(-1, 2), values[commands.size :]
        self._problem.simulate()
        self._multipliers = {"lam_x0": solution["lam_x"], "lam_g0": solution["lam_g"]}
