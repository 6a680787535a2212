"""The same margin everywhere."""

from __future__ import annotations

from suspkin_ros.control.margins.base import Margin, Tightening, chosen
from suspkin_ros.control.settings import ControllerSettings

FLOOR = 0.35  # m: covers the kinematic model's overshoot at 4 m/s^2


class Fixed(Margin):
    """margin = floor"""

    def configure(self, settings: ControllerSettings) -> None:
        self.least = Tightening(chosen(settings.margin_floor, self.scaled(FLOOR)), 0.0)
