"""The problem and its solver, carried along a line from one step to the next."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.interpolate import make_interp_spline

from suspkin_ros.control.estimation.actuators import LEAST_LAG
from suspkin_ros.control.estimation.estimate import Estimate
from suspkin_ros.control.mpc.problem import DELAY_STEPS, POINTS, STAGES, Problem, Tuning
from suspkin_ros.control.mpc.rollout import Fit, compile_rollout
from suspkin_ros.control.mpc.solvers import SOLVERS
from suspkin_ros.control.mpc.solvers.base import SolverError
from suspkin_ros.control.plan import Trajectory
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.planning.line import body_points
from suspkin_ros.planning.progress import Progress
from suspkin_ros.planning.sections import Section
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.single_track import State

COLD_PASSES = 5  # solves that bring a first guess to convergence
PREVIEW = 1.0  # s that the horizon sees beyond the steering's return from its lock
LONGEST_HORIZON = 6.0  # s: longer stages would no longer resolve a bend


class Solution(NamedTuple):
    """A plan, and how it lies in the corridor."""

    trajectory: Trajectory
    fit: Fit
    prediction: np.ndarray  # at `Mpc.times`: the margin, v^2 |kappa| and the `State`


class Mpc:
    """Gives a `Solution` in one call, warm-started from the last."""

    def __init__(self, car: Vehicle, settings: ControllerSettings, dynamic: bool) -> None:
        unwinding = car.max_steer / car.max_steer_rate + car.steer_time_constant
        horizon = settings.horizon or min(PREVIEW + unwinding, LONGEST_HORIZON)
        self.problem = problem = Problem(car, settings.period, horizon, dynamic)
        self.solver = SOLVERS[settings.solver](problem)
        self._rollout = compile_rollout(problem)
        middles = problem.times[:-1] + problem.durations / 2
        self._shift = _resampling(middles, np.minimum(middles + settings.period, middles[-1]))
        self.retime(car.steer_delay)
        self._ahead = np.zeros(STAGES * POINTS)  # m from the car to each body point's section
        self._warm = False

    def reset(self) -> None:
        """Start the next solve from the line's curvature, not from the last solution."""
        self._warm = False
        self.solver.reset()

    def solve(
        self, estimate: Estimate, progress: Progress, speeds: np.ndarray | float, tuning: Tuning
    ) -> Solution:
        """Plan from the estimate, for speeds (m/s) at `times`, or raise `SolverError`."""
        problem = self.problem
        problem.parameters[:] = estimate.parameters
        problem.speeds[:], problem.tuning[:] = speeds, tuning
        pending = estimate.steer_commands.pending(estimate.time, tuning.steer_delay, DELAY_STEPS)
        effort = tuning.direction * estimate.acceleration
        problem.earlier[:] = *pending, effort * estimate.gains[int(effort > 0)]
        warm, self._warm = self._warm, False
        if warm:
            self._carry_on(estimate.state)
        else:
            self._guess(progress, estimate.state)
        if progress.searched or not warm:  # the last sections say nothing of these
            self._read(progress)
            self._roll_out(progress)
        for _ in range(1 if warm else COLD_PASSES):
            self._read(progress)
            self.solver.solve()
            fit = self._roll_out(progress)
        self._warm = True
        results = self._rollout.results
        return Solution(Trajectory._make(results["trajectory"].copy()), fit, results["prediction"])

    def axle_sections(self) -> Section:
        """Give the sections beside the rear axle at each stage's end, as columns."""
        return Section(*self.problem.sections[::POINTS].T)

    def retime(self, delay: float) -> None:
        """Set `times`, from now to the start and to each stage's end, for a dead time (s)."""
        problem, self.delay = self.problem, max(delay, LEAST_LAG)
        self.times = problem.times + self.delay * (problem.times > 0)
        self._motion_shift = _resampling(self.times, self.times + problem.durations[0])
        problem.to_commands[:] = _resampling(self.times, problem.times)

    def _read(self, progress: Progress) -> None:
        self._rows = (self._ahead * (1 / progress.sections.spacing) + progress.index).round()
        progress.sections.read(self._rows.astype(np.intp), self.problem.sections)

    def _roll_out(self, progress: Progress) -> Fit:
        """Lay the plan in the corridor, and move each body point's section abreast of it."""
        sections, rollout = progress.sections, self._rollout
        rollout()
        fit = Fit(*rollout.results["fit"].tolist())
        if not np.isfinite(fit.checksum):
            raise SolverError("the solution is not finite")
        rows = self._rows if sections.closed else self._rows.clip(0, len(sections) - 1)
        self._ahead = (rows - progress.index) * sections.spacing + rollout.results["moves"]
        return fit

    def _carry_on(self, state: State) -> None:
        """Move the last plan on by a period, to begin where the car is."""
        commands, motions = self.problem.commands, self.problem.motions
        commands[:], motions[:] = self._shift @ commands, self._motion_shift @ motions
        motions[:, :2] += state[:2] - motions[0, :2]
        motions[0] = state

    def _guess(self, progress: Progress, state: State) -> None:
        problem, car, direction = self.problem, self.problem.car, progress.direction
        travelled = max(direction * state.vx, 0.0) * self.times[1:]
        self._ahead = (travelled[:, None] + body_points(car, direction)).ravel()
        self._read(progress)
        steer = direction * np.arctan(car.wheelbase * self.axle_sections().curvature)
        steer /= car.steer_gain
        problem.commands[:] = np.c_[steer.clip(-car.max_steer, car.max_steer), np.zeros(STAGES)]
        problem.motions[0] = state
        problem.simulate()


def _resampling(times: np.ndarray, later: np.ndarray) -> np.ndarray:
    """Give the matrix that interpolates values at `times` linearly, also beyond the last."""
    return make_interp_spline(times, np.eye(len(times)), k=1)(later)
