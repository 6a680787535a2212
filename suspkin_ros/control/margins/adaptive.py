"""A baseline that learns its margin from the mismatch that it has already met."""

from __future__ import annotations

import math

from suspkin_ros.control.estimation.estimate import Estimate
from suspkin_ros.control.margins.base import Margin, Tightening, chosen
from suspkin_ros.control.margins.mact import KINEMATIC_FLOOR
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.vehicle.lag import lag_share

RISE_TIME = 0.2  # s: about the time in which the car answers its steering
FALL_TIME = 4.0  # s: carries the margin from one bend to the next


class Adaptive(Margin):
    """Follows the drift from the kinematic model that the present motion would give in T.

        margin = floor + lagged(|vy| T + |v (r - v tan(d) / L)| T^2 / 2)

    It rises quickly and falls slowly, but sees no bend before the car is in it.
    """

    def configure(self, settings: ControllerSettings) -> None:
        self.least = Tightening(chosen(settings.margin_floor, self.scaled(KINEMATIC_FLOOR)), 0.0)
        self._span = settings.mismatch_time

    def reset(self) -> None:
        self._learnt, self._time = 0.0, math.inf

    def tighten(self, estimate: Estimate) -> Tightening:
        now, wheels = estimate.state, estimate.parameters.wheel_angle(estimate.state.steer)
        missing = now.yaw_rate - now.vx * math.tan(wheels) / self.car.wheelbase
        drift = abs(now.vy) * self._span + abs(now.vx * missing) * self._span**2 / 2
        constant = RISE_TIME if drift > self._learnt else FALL_TIME
        elapsed, self._time = max(estimate.time - self._time, 0.0), estimate.time
        self._learnt += (drift - self._learnt) * lag_share(elapsed, constant)
        return Tightening(self.least.floor + self._learnt, 0.0)
