"""The planners of the paper's baselines, which predict with a kinematic bicycle."""

from __future__ import annotations

import math

import numpy as np

from suspkin_ros.control.estimation.estimate import Estimate
from suspkin_ros.control.estimation.history import History
from suspkin_ros.control.margins.tube import TubeDesign
from suspkin_ros.control.mpc.mpc import Solution
from suspkin_ros.control.plan import Trajectory
from suspkin_ros.control.planner import Planner, Task, Weights
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.planning.progress import Progress
from suspkin_ros.planning.speed import TINY
from suspkin_ros.vehicle.single_track import State


class KinematicPlanner(Planner):
    """Plans as the paper does, for a car whose tyres do not slip."""

    dynamic = False

    def weights(self) -> Weights:
        """It does not know how late the car answers, and weaves unless it nears edges gently.

        Its yaw rate is not limited, since that would cap the steering that understeer needs.
        """
        return Weights(
            heading=0.6, steer_rate=0.002, corridor=4.0, corridor_reach=0.02, turning=0.0
        )

    def margin_warning(self, solution: Solution) -> str:
        """Its plans are known to err, and its margin is there to be used up."""
        return ""


class TubePlanner(KinematicPlanner):
    """Tube MPC: the MPC steers a nominal kinematic car, and feedback holds the real one near it.

    steer = planned steer - K(v) (lateral, heading, steering) error from the nominal car
    """

    def weights(self) -> Weights:
        """The nominal car obeys exactly, and steers smoothly so that the real one can keep up."""
        return super().weights()._replace(heading=0.4, steer_rate=0.06, corridor=15.0)

    def configure(self, settings: ControllerSettings) -> None:
        self._design = TubeDesign(self.car, settings)
        super().configure(settings)

    def drop_plans(self) -> None:
        super().drop_plans()
        self._nominal: State | None = None
        self._time, self._feedback = 0.0, 0.0

    def solve(self, estimate: Estimate, progress: Progress, task: Task) -> Solution:
        return super().solve(self._nominal_car(estimate), progress, task)

    def accept(self, estimate: Estimate, solution: Solution) -> Trajectory:
        self._planned.add(self._time, solution.trajectory.steer.item(0))
        solution.trajectory.steer[0] += self._feedback
        return super().accept(estimate, solution)

    def _nominal_car(self, estimate: Estimate) -> Estimate:
        """Give the nominal car, with the steering commands that it was given."""
        real = estimate.state
        if self._nominal is None:
            self._planned, nominal = History(real.steer), real
        else:
            nominal = self._advanced(self._nominal, estimate)
        cos, sin = math.cos(nominal.yaw), math.sin(nominal.yaw)
        lateral = (real.y - nominal.y) * cos - (real.x - nominal.x) * sin
        heading = math.remainder(real.yaw - nominal.yaw, math.tau)
        gains = [np.interp(real.vx, self._design.speeds, gain) for gain in self._design.gains]
        self._feedback = -float(np.dot(gains, (lateral, heading, real.steer - nominal.steer)))
        # The tube is lateral: the nominal car is kept abreast of the real one, at its speed.
        self._nominal = real._replace(
            x=real.x + lateral * sin, y=real.y - lateral * cos, yaw=nominal.yaw, steer=nominal.steer
        )
        self._time = estimate.time
        return estimate._replace(state=self._nominal, steer_commands=self._planned)

    def _advanced(self, was: State, estimate: Estimate) -> State:
        """Carry the nominal car on to now, by the MPC's own model."""
        delay, problem = estimate.steering.delay, self.mpc.problem
        command = self._planned.mean(self._time - delay, estimate.time - delay), 0.0
        given = max(estimate.time - self._time, TINY), estimate.parameters, problem.tuning
        return State(*problem.step(was, command, *given).elements())
