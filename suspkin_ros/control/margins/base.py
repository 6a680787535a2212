"""What every margin has in common."""

from __future__ import annotations

from typing import NamedTuple

from suspkin_ros.control.estimation.estimate import Estimate
from suspkin_ros.control.estimation.plan_errors import PlanError
from suspkin_ros.control.scaling import size
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.vehicle.parameters import Vehicle


class Tightening(NamedTuple):
    """Each edge moves in by `floor + gain v^2 |kappa|`."""

    floor: float  # m
    gain: float  # s^2


class Margin:
    """Says how far to tighten the corridor, and nothing else. This base is the margin `none`."""

    starts_wide = False  # if so, it is brought in gradually
    trusted_usage = 0.7  # of the friction: beyond it, the errors outgrow a margin set beforehand

    def __init__(self, car: Vehicle, settings: ControllerSettings) -> None:
        self.car = car
        self.configure(settings)
        self.reset()

    def configure(self, settings: ControllerSettings) -> None:
        """Set `least`, the tightening that never has to be learnt."""
        self.least = Tightening(0.0, 0.0)

    def reset(self) -> None:
        """Forget what was seen of the car."""

    @property
    def usual(self) -> Tightening:
        """The tightening that a racing line leaves room for."""
        return self.least

    @property
    def straight_error(self) -> float:
        """The plans' usual error on a straight (m), if the margin measures it."""
        return 0.0

    def learn(self, score: PlanError) -> None:
        """Take the error that an earlier plan turned out to have."""

    def tighten(self, estimate: Estimate) -> Tightening:
        """Give the tightening for this step."""
        return self.least

    def scaled(self, length: float) -> float:
        """Scale a length that suits a saloon to this car."""
        return length * size(self.car)


def chosen(value: float | None, default: float) -> float:
    """Give a setting, or the margin's own default where it is unset."""
    return default if value is None else value
