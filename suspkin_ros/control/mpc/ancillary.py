"""Tube MPC's feedback: the MPC steers a nominal kinematic car, and this holds the real one near it.

steer = planned steer - K(v) (lateral, heading, steering) error from the nominal car
"""

from __future__ import annotations

import math

import numpy as np

from suspkin_ros.control.estimation.estimate import Estimate
from suspkin_ros.control.estimation.history import History
from suspkin_ros.control.margins.tube import TubeDesign
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.single_track import Parameters, State


class AncillaryFeedback:
    """Each step, plan from `nominal(estimate)`, and apply `correct(steer)`."""

    def __init__(self, car: Vehicle, settings: ControllerSettings) -> None:
        self._car = car
        self.configure(settings)
        self.reset()

    def configure(self, settings: ControllerSettings) -> None:
        """Design the feedback for the settings' limits."""
        self._design = TubeDesign(self._car, settings)

    def reset(self) -> None:
        """Start the nominal car from the real one."""
        self._nominal: State | None = None
        self._time, self._feedback = 0.0, 0.0

    def nominal(self, estimate: Estimate) -> Estimate:
        """Give the nominal car, with the steering commands that it was given."""
        real = estimate.state
        if self._nominal is None:
            self._planned, nominal = History(real.steer), real
        else:
            nominal = self._advanced(self._nominal, estimate.time, estimate.parameters)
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
        return estimate._replace(state=self._nominal, steering=self._planned)

    def correct(self, steer: float) -> float:
        """Give the steering to apply, from the steering that was planned."""
        self._planned.add(self._time, steer)
        return steer + self._feedback

    def _advanced(self, was: State, time: float, parameters: Parameters) -> State:
        car, duration = self._car, max(time - self._time, 1e-9)
        command = self._planned.mean(self._time - car.steer_delay, time - car.steer_delay)
        lag = max(car.steer_time_constant, 1e-6)
        left = math.exp(-duration / lag)
        mean = command + (was.steer - command) * lag / duration * (1 - left)
        distance = was.vx * duration
        turn = distance * math.tan(parameters.wheel_angle(mean)) / car.wheelbase
        return was._replace(
            x=was.x + distance * math.cos(was.yaw + turn / 2),
            y=was.y + distance * math.sin(was.yaw + turn / 2),
            yaw=was.yaw + turn,
            steer=command + (was.steer - command) * left,
        )
