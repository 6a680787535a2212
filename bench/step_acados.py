"""Time a whole `Controller.step` with `rti` and with acados's SQP-RTI on the same problem.

It needs a C compiler, and its own Python 3.12 environment, since this acados bundles a CasADi:

    python3.12 -m venv ../acados
    ../acados/bin/pip install comma-deps-acados cython scipy pyyaml matplotlib tqdm
    ../acados/bin/python bench/step_acados.py [TRACK.csv]
"""

from __future__ import annotations

import contextlib
import ctypes
import io
import os
import subprocess
import sys
import tempfile
from functools import partial
from time import perf_counter
from typing import Any

import acados
import numpy as np
from acados.acados_template import AcadosOcp, AcadosOcpSolver
from shooting import COMMAND_COSTS, LIMITS, SOFT, STATE_COSTS, STATES, Node, node_values
from step import apart, beside_rti, chosen_path, spread

from suspkin_ros import Controller
from suspkin_ros.control.mpc.problem import STAGES, Problem
from suspkin_ros.control.mpc.solvers.base import SolverError

CANDIDATES = [  # QP solver, stages after condensing, HPIPM's mode
    ("PARTIAL_CONDENSING_HPIPM", 16, "SPEED"),
    ("PARTIAL_CONDENSING_HPIPM", 4, "SPEED"),
    ("PARTIAL_CONDENSING_HPIPM", 4, "SPEED_ABS"),
    ("PARTIAL_CONDENSING_HPIPM", 2, "SPEED"),
    ("FULL_CONDENSING_HPIPM", 1, "SPEED"),
]


def describe(problem: Problem, name: str) -> AcadosOcp:
    """State the problem for acados. The steering's rate and lock are hard limits there."""
    car, node = problem.car, Node(problem)
    rows = node.rows
    ocp = AcadosOcp()
    model, cost, limits = ocp.model, ocp.cost, ocp.constraints
    model.name, model.x, model.u, model.p = name, node.state, node.command, node.given
    model.disc_dyn_expr = node.following
    model.cost_y_expr, model.cost_y_expr_e = rows[STATE_COSTS + COMMAND_COSTS], rows[STATE_COSTS]
    model.con_h_expr, model.con_h_expr_e = rows[LIMITS], rows[SOFT]
    ocp.dims.N, ocp.parameter_values = STAGES, np.ones(model.p.numel())
    cost.cost_type = cost.cost_type_e = "NONLINEAR_LS"
    cost.W, cost.yref, cost.W_e, cost.yref_e = np.eye(5), np.zeros(5), np.eye(3), np.zeros(3)
    cost.Zl = cost.Zu = np.ones(len(LIMITS) - 1)
    cost.zl = cost.zu = np.zeros(len(LIMITS) - 1)
    cost.Zl_e = cost.Zu_e = np.ones(len(SOFT))
    cost.zl_e = cost.zu_e = np.zeros(len(SOFT))
    limits.idxsh, limits.idxsh_e = np.arange(len(LIMITS) - 1), np.arange(len(SOFT))
    limits.lh, limits.uh = np.zeros(len(LIMITS)), np.ones(len(LIMITS))
    limits.lh_e, limits.uh_e = np.zeros(len(SOFT)), np.ones(len(SOFT))
    limits.idxbu, limits.x0 = np.arange(1), np.zeros(STATES + 2)
    limits.lbu, limits.ubu = np.array([-car.max_steer]), np.array([car.max_steer])
    options = ocp.solver_options
    options.tf, options.integrator_type = float(STAGES), "DISCRETE"  # costs are scaled by tf / N
    options.nlp_solver_type, options.hessian_approx = "SQP_RTI", "GAUSS_NEWTON"
    options.qp_solver_warm_start, options.qp_tol = 1, 1e-4
    options.ext_fun_compile_flags = "-O3 -march=native"
    ocp.acados_include_path, ocp.acados_lib_path = acados.INCLUDE_DIR, acados.LIB_DIR
    return ocp


def build(ocp: AcadosOcp) -> Any:
    """Give a solver behind acados's Cython interface, the quicker of its two for Python."""
    folder, description = ocp.model.name, f"{ocp.model.name}.json"
    AcadosOcpSolver.generate(ocp, description)
    source = f"{acados.TEMPLATE_DIR}/acados_ocp_solver_pyx.pyx"
    cython = [sys.executable, "-m", "cython", "-I.", "-I", acados.TEMPLATE_DIR, source]
    # This wheel's Makefile looks for the Cython source in the wrong folder.
    for command in (
        ["make", "ocp_shared_lib"],
        [*cython, "-o", "acados_ocp_solver_pyx.c"],
        ["make", "--old-file=ocp_cython_c", "ocp_cython"],
    ):
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return AcadosOcpSolver.create_cython_solver(description)


class Acados:
    """A solver for the controller. It adds the time spent in acados's Python to `interface`."""

    def __init__(
        self, problem: Problem, interface: list[float], qp_solver: str, stages: int, mode: str
    ) -> None:
        self._problem, self._interface = problem, interface
        ocp = describe(problem, f"lane_{stages}_{mode.lower()}")
        options = ocp.solver_options
        options.qp_solver, options.qp_solver_cond_N, options.hpipm_mode = qp_solver, stages, mode
        ocp.code_export_directory = os.path.abspath(ocp.model.name)
        with contextlib.redirect_stdout(io.StringIO()):
            self._solver = build(ocp)

        given, widths = node_values(problem, hard_rate=True)
        self._prepare = problem.workspace.compile(
            {"given": given, "uppers": widths[LIMITS, :] + 1e-6}
        )
        self._cold = True

    def reset(self) -> None:
        self._cold = True

    def solve(self) -> None:
        problem, solver = self._problem, self._solver
        self._prepare()
        started = perf_counter()
        start = np.r_[problem.motions[0], problem.earlier[-2:]]
        for node, (values, upper) in enumerate(zip(*self._prepare.results.values(), strict=True)):
            solver.set(node, "p", values)
            solver.constraints_set(node, "uh", upper if node < STAGES else upper[: len(SOFT)])
            if self._cold:
                solver.set(node, "x", np.r_[problem.motions[node], problem.earlier[-2:]])
        solver.set(0, "lbx", start)
        solver.set(0, "ubx", start)
        status, self._cold = solver.solve(), False
        ends = np.array([solver.get(node + 1, "x") for node in range(STAGES)])
        problem.motions[1:], problem.commands[:] = ends[:, :STATES], ends[:, STATES:]
        inner = float(np.ravel(solver.get_stats("time_tot"))[0])
        self._interface.append(1e3 * (perf_counter() - started - inner))
        if status:
            raise SolverError(f"acados gave status {status}")


def install(
    candidate: tuple[str, int, str], interface: list[float], controller: Controller
) -> None:
    """Put acados in place of the controller's solver. All else in a step stays as it is."""
    mpc = controller._planner.mpc
    mpc.solver = Acados(mpc.problem, interface, *candidate)


def main() -> None:
    for library in ("blasfeo", "hpipm", "qpOASES_e", "acados"):
        ctypes.CDLL(f"{acados.LIB_DIR}/lib{library}.so", ctypes.RTLD_GLOBAL)
    os.environ.update(ACADOS_SOURCE_DIR=acados.DIR, TERA_PATH=acados.TERA_PATH)
    os.environ["ACADOS_PYTHON_INTERFACE_PATH"] = acados.TEMPLATE_DIR
    path = chosen_path()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        sys.path.insert(0, folder)
        for candidate in CANDIDATES:
            interface: list[float] = []
            prepare = partial(install, candidate, interface)
            (ours, own_times), (lap, times) = beside_rti(path, prepare)
            median = np.median(own_times)
            bare = np.median(times) - np.median(interface)
            print(f"{' '.join(map(str, candidate))}: {spread(times)}")
            print(f"    rti: {spread(own_times)}")
            print(f"    {np.median(times) / median:.2f} times rti's; {apart(ours, lap)}")
            print(f"    with a free Python interface {bare:.3f} ms, {bare / median:.2f} times")


if __name__ == "__main__":
    main()
