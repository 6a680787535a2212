"""The law of Lyu and Liu (arXiv 2605.09376)."""

from __future__ import annotations

import math

from suspkin_ros.control.margins.base import Margin, Tightening, chosen
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.vehicle.parameters import Vehicle

KINEMATIC_FLOOR = 0.28  # m: covers the kinematic model's overshoot where a bend ends


def characteristic_speed(vehicle: Vehicle) -> float:
    """Give v_c = sqrt(C L / M) in m/s, with C the mean of the axles' effective stiffnesses."""
    return math.sqrt(sum(vehicle.effective_stiffness) / 2 * vehicle.wheelbase / vehicle.mass)


def analytic_gain(vehicle: Vehicle, top_speed: float, mismatch_time: float) -> float:
    """Give a2 = (1 - v_c^2 / v_max^2) T^2 / 2 in s^2; zero where that would widen the lane."""
    critical = characteristic_speed(vehicle)
    return (1 - (critical / top_speed) ** 2) * mismatch_time**2 / 2 if top_speed > critical else 0.0


class Mact(Margin):
    """margin = floor + a2 v^2 |kappa|, with the paper's analytic a2."""

    def configure(self, settings: ControllerSettings) -> None:
        analytic = analytic_gain(self.car, settings.max_speed, settings.mismatch_time)
        self.least = Tightening(
            floor=chosen(settings.margin_floor, self.scaled(KINEMATIC_FLOOR)),
            gain=chosen(settings.margin_gain, analytic),
        )
