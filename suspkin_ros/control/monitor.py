"""Compares the car's motion with its plans, and says when it may not drive on."""

from __future__ import annotations

import math

from suspkin_ros.control.estimation.estimate import AT_REST, Estimate
from suspkin_ros.control.estimation.plan_errors import LARGE_ERROR, PlanError
from suspkin_ros.control.mpc.rollout import Fit
from suspkin_ros.vehicle.parameters import Vehicle

RETURNABLE = 0.2  # wheelbases past an edge, from which a car can return at speed
PATIENCE = 6.0  # s of such errors, in which learning and slowing should have ended them
WARNING_TIME = 1.0  # s for which a warning stands at least, so that a person can notice it


class Monitor:
    """`fault` says why the car must stay stopped until someone has looked; `warning` is milder."""

    def __init__(self, car: Vehicle) -> None:
        self._car = car
        self.reset()

    def reset(self) -> None:
        """Let the car drive again."""
        self.fault = self.warning = ""
        self._since_miss = math.inf  # s
        self._astray = 0.0  # s of large errors, less half of the time without
        self._was_inside = False  # whether the car has been in the lane that it is now beside
        self._last = -math.inf, 0.0  # the time (s) and `Fit.off_road` of the last plan

    def learn(self, score: PlanError) -> None:
        """Take the error that an earlier plan turned out to have."""
        large = score.error > LARGE_ERROR * self._car.wheelbase
        self._astray = max(self._astray + score.duration * (1.0 if large else -0.5), 0.0)
        if self._astray > PATIENCE and not self.fault:
            self.fault = "the car does not follow its plans: check the steering and the odometry"
        self._since_miss += score.duration
        if score.error > score.margin:
            self._since_miss = 0.0
            self.warning = f"the car was {score.error:.2f} m off its plan, beyond the margin"
        elif self._since_miss > WARNING_TIME:
            self.warning = ""

    def watch(self, estimate: Estimate, fit: Fit, shadow: bool) -> None:
        """Take the car and its new plan. In `shadow`, someone else is driving."""
        car, speed = self._car, estimate.gear * estimate.state.vx
        (then, before), self._last = self._last, (estimate.time, fit.off_road)
        # A lane or a pose that leaps is a new start, from which the car may rejoin.
        reach = math.hypot(speed, estimate.state.vy) * (estimate.time - then) + car.width / 4
        carried = self._was_inside and abs(fit.off_road - before) < reach
        self._was_inside = not shadow and (carried or max(fit.left, fit.right) <= 0)
        if shadow or self.fault:
            return
        pull = -estimate.gear * estimate.parameters.slope
        outside = max(fit.left, fit.right) > RETURNABLE * car.wheelbase
        if self._was_inside and fit.off_road > 0 and outside:
            self.fault = "the car has been carried off the road"
        elif (
            max(speed, estimate.gear * estimate.measured_speed) < -AT_REST
            and pull > estimate.gains[1] * car.max_acceleration
        ):
            self.fault = f"the car cannot climb this hill, which needs {pull:.1f} m/s^2"
