"""The same margin everywhere."""

from __future__ import annotations

from suspkin_ros.control.margins.base import Margin, chosen
from suspkin_ros.control.settings import ControllerSettings


class Fixed(Margin):
    """A constant, on the kinematic planner."""

    def configure(self, settings: ControllerSettings) -> None:
        self.floor, self.gain = chosen(settings.margin_floor, self.scaled(0.35)), 0.0
