"""What every margin has in common."""

from __future__ import annotations

import numpy as np

from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.vehicle.parameters import Vehicle


class Margin:
    """Tightens each edge by `floor + gain v^2 |kappa|`. As it stands, it is the margin `none`."""

    dynamic = False  # whether the planner knows the car's lateral response
    # Weights on the lateral speed and the steering rate. The kinematic planner does not know how
    # late the car answers, and oscillates unless it steers gently.
    heading_weight = 0.6
    steer_rate_weight = 0.002
    corridor_weight = 4.0

    def __init__(self, car: Vehicle, settings: ControllerSettings) -> None:
        self.car = car
        self.configure(settings)
        self.reset()

    def configure(self, settings: ControllerSettings) -> None:
        """Set `floor` (m) and `gain` (s^2)."""
        self.floor, self.gain = 0.0, 0.0

    def reset(self) -> None:
        """Forget what was seen of the car."""

    def prepare(self, time: float, start: np.ndarray, steering: np.ndarray, offset: float) -> float:
        """Give a further margin (m) for this step.

        `start` is the `Motion` to plan from and `steering` the commands that precede the plan;
        a margin may change both. `offset` is the steering offset (rad).
        """
        return 0.0

    def correct(self, time: float, steer: float) -> float:
        """Give the steering to apply, from the steering that was planned."""
        return steer

    def scaled(self, length: float) -> float:
        """Scale a length that suits a saloon to this car."""
        return length * self.car.wheelbase / 2.7


def chosen(value: float | None, default: float) -> float:
    """Give a setting, or the margin's own default where it is unset."""
    return default if value is None else value
