"""The margin and the MPC, joined: what every driving mode plans with."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from suspkin_ros.control.estimation.estimate import Estimate
from suspkin_ros.control.estimation.plan_errors import PlanErrors, lead_time
from suspkin_ros.control.margins.base import Margin, Tightening
from suspkin_ros.control.monitor import Monitor
from suspkin_ros.control.mpc.mpc import Mpc, Solution
from suspkin_ros.control.mpc.problem import Tuning
from suspkin_ros.control.plan import Trajectory
from suspkin_ros.control.scaling import size
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.planning.progress import Progress
from suspkin_ros.vehicle.parameters import Vehicle

# The share of the grip that may brake even at the lateral limit, usually and in an emergency. The
# difference is the reserve of a car that has come in too fast; more would send the tail out.
LEAST_BRAKING = (0.2, 0.35)
MARGIN_LEFT = 0.4  # of the margin: a plan that keeps less cannot keep its corridor
SOFTENING_ERROR = 0.015  # m of usual error on a straight, beyond which the corridor softens with it
DELAY_RESOLUTION = 0.004  # s by which the learnt dead time moves before the stages follow it


class Task(NamedTuple):
    """What a mode asks of the MPC."""

    speeds: np.ndarray | float  # m/s in the direction of travel, at `Mpc.times`
    tightening: Tightening
    uncertainty: float  # m added to the margin
    emergency: bool  # brake as hard and as suddenly as the car can


class Weights(NamedTuple):
    """The cost's weights, where a metre from the line weighs 1. `*_weight` settings scale them."""

    heading: float  # per m/s across the line
    steer_rate: float  # per m/s^3 of lateral jerk
    corridor: float  # per m into the margin
    corridor_reach: float  # wheelbases into the margin, beyond which that cost grows linearly
    turning: float  # per m/s^2 by which the yaw rate passes that of the hardest steady bend


class Planner:
    """Solves, remembers the last plan that was used, and tells the margin how each one fared."""

    dynamic = True  # whether the prediction model knows the tyres' slip

    def __init__(self, car: Vehicle, settings: ControllerSettings, margin: Margin) -> None:
        self.car, self.settings, self.margin = car, settings, margin
        self.mpc = Mpc(car, settings, self.dynamic)
        self.errors = PlanErrors(car)
        self.monitor = Monitor(car)
        self.configure(settings)
        self.reset()

    def configure(self, settings: ControllerSettings) -> None:
        """Take new limits, weights and margins."""
        if settings is not self.settings:
            self.margin.configure(settings)
        self.settings, self._weights = settings, self.weights()
        self.deceleration, self.jerk = settings.deceleration(self.car), settings.jerk
        self._sigmas = settings.position_sigmas
        self._lateral_limit = settings.lateral_limit(self.car)

    def weights(self) -> Weights:
        """Give the weights that suit the prediction model. A small car steers more keenly."""
        quickness = max(size(self.car) ** -0.5, 1.0)
        return Weights(
            heading=0.2,
            steer_rate=0.012 / quickness,
            corridor=15.0 * quickness,
            corridor_reach=0.1,
            turning=2.0,
        )

    def reset(self) -> None:
        """Forget all that was learnt."""
        self.margin.reset()
        self.monitor.reset()
        self.mpc.retime(self.car.steer_delay)
        self.room = math.inf, math.inf  # m from the body to the left and right of the corridor
        self.last: tuple[float, Trajectory] | None = None  # with its time
        self.restart()

    def restart(self) -> None:
        """Make the next plan from nothing but the car's motion."""
        self.mpc.reset()
        self.drop_plans()
        self._relaxation = math.inf if self.margin.starts_wide else 0.0, 0.0
        self.excursion = 0.0  # m by which the last plan left the corridor
        self.clearance = math.nan  # m, as the last plan began

    def drop_plans(self) -> None:
        """Leave the plans so far unscored, since the car has not followed them."""
        self.errors.reset()

    def learn(self, time: float, pose: list[float], jump: list[float], sigma: float) -> None:
        """Score a plan by the pose at `time`, which jumped by `jump` (m) and reported `sigma`."""
        if length := math.hypot(*jump):  # the stated uncertainty already covers a jump across it
            excused = min(2 * self.uncertainty(sigma) / length, 1.0)
            self.errors.shift(excused * jump[0], excused * jump[1])
        if score := self.errors.score(time, *pose):
            self.margin.learn(score)
            self.monitor.learn(score)

    def uncertainty(self, sigma: float) -> float:
        """Give the position's largest error (m), where it is reported to have `sigma`."""
        return max(self.settings.position_uncertainty, self._sigmas * sigma)

    def solve(self, estimate: Estimate, progress: Progress, task: Task) -> Solution:
        """Plan along the line, or raise `SolverError`."""
        settings, weights = self.settings, self._weights
        hardest = estimate.gains[0] * self.car.max_deceleration
        direction = progress.direction
        service = self.deceleration + max(direction * estimate.parameters.slope, 0.0)
        sudden = (self.car.max_acceleration + self.car.max_deceleration) / settings.period
        if abs(estimate.steering.delay - self.mpc.delay) > DELAY_RESOLUTION:
            self.mpc.retime(estimate.steering.delay)
        # A stiff corridor would answer the errors of a poor model or noisy sensors with a weave.
        softness = math.hypot(1, self.margin.straight_error / SOFTENING_ERROR)
        usage = (1 + settings.grip_usage) / 2  # half of the grip in reserve may correct errors
        tuning = Tuning(
            lateral=settings.lateral_weight,
            heading=settings.heading_weight * weights.heading,
            steer_rate=settings.steer_rate_weight * weights.steer_rate,
            speed=settings.speed_weight,
            corridor=settings.corridor_weight * weights.corridor / softness,
            corridor_reach=weights.corridor_reach * self.car.wheelbase,
            turning=weights.turning,
            floor=task.tightening.floor,
            gain=task.tightening.gain,
            uncertainty=task.uncertainty,
            relaxation=self._relaxation[0],
            phase=self._relaxation[1],
            direction=direction,
            lateral_limit=self._lateral_limit,
            braking=hardest if task.emergency else min(service, hardest),
            least_braking=LEAST_BRAKING[int(task.emergency)],
            top_speed=settings.max_speed,
            jerk=max(self.jerk, task.emergency * sudden),
            friction=min(estimate.friction),
            front_friction=usage * estimate.friction[0],
            rear_friction=usage * estimate.friction[1],
            steer_delay=self.mpc.delay,
            steer_lag=estimate.steering.lag,
            max_steer_rate=estimate.steering.rate,
            drive_lag=estimate.drive_lag,
            brake_gain=estimate.gains[0],
            drive_gain=estimate.gains[1],
            braking_lead=estimate.speed_leads[0],
            driving_lead=estimate.speed_leads[1],
        )
        if progress.moved:  # the plans so far were made for another route
            self.drop_plans()
        solution = self.mpc.solve(estimate, progress, task.speeds, tuning)
        self.excursion = min(solution.fit.outside_ahead, self.car.wheelbase)  # enough to creep
        relaxed = solution.fit.relaxation
        self._relaxation = relaxed, solution.fit.phase if relaxed else 0.0
        left, right = -solution.fit.left, -solution.fit.right
        margin = solution.trajectory.margin_left.item(0)
        self.clearance, self.room = min(left, right), (left - margin, right - margin)
        self.monitor.watch(estimate, solution.fit, settings.shadow)
        return solution

    def margin_warning(self, solution: Solution) -> str:
        """Say why the margin is in doubt; give an empty string if it is not."""
        if -solution.fit.outside_ahead < MARGIN_LEFT * solution.trajectory.margin_left.item(0):
            return "the best plan uses up most of the margin"
        return self.monitor.warning

    def accept(self, estimate: Estimate, solution: Solution) -> Trajectory:
        """Give a solution's trajectory as it is to be driven, and keep it to brake along."""
        trajectory = solution.trajectory
        lead = lead_time(self.car, estimate.steering)
        nearest = solution.prediction[abs(self.mpc.times - lead).argmin()]
        self.errors.expect(estimate.time + lead, nearest.tolist())
        self.last = estimate.time, trajectory
        return trajectory
