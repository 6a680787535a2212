"""A baseline that learns its margin from the mismatch that it has already met."""

from __future__ import annotations

import math

import numpy as np

from suspkin_ros.control.margins.base import Margin, chosen
from suspkin_ros.control.model import Motion
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.vehicle.dynamics import lag_share

RISE_TIME = 0.2  # s
FALL_TIME = 4.0  # s


class Adaptive(Margin):
    """Follows the drift from the kinematic model that the present motion would give in T.

        drift = |vy| T + |v (r - v tan(d) / L)| T^2 / 2

    It rises quickly and falls slowly, but sees no bend before the car is in it.
    """

    def configure(self, settings: ControllerSettings) -> None:
        self.floor, self.gain = chosen(settings.margin_floor, self.scaled(0.2)), 0.0
        self._span = settings.mismatch_time

    def reset(self) -> None:
        self._learnt, self._time = 0.0, math.inf

    def prepare(self, time: float, start: np.ndarray, steering: np.ndarray, offset: float) -> float:
        now = Motion(*start.tolist())
        missing = now.yaw_rate - now.vx * math.tan(now.steer + offset) / self.car.wheelbase
        drift = abs(now.vy) * self._span + abs(now.vx * missing) * self._span**2 / 2
        constant = RISE_TIME if drift > self._learnt else FALL_TIME
        elapsed, self._time = max(time - self._time, 0.0), time
        self._learnt += (drift - self._learnt) * lag_share(elapsed, constant)
        return self._learnt
