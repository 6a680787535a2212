"""An axle's masses and rates in the vehicle file, and the forces that the rates give."""

from __future__ import annotations

from dataclasses import MISSING, dataclass
from typing import Any

import casadi as ca

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.settings import Settings, setting
from suspkin_ros.vehicle.curves import Curve, along_curve, checked_curve

CURVES = {"spring_curve": "spring_rate", "damper_curve": "damper_rate", "stop_curve": "stop_rate"}


def _curve(description: str) -> Any:
    return setting(None, f"In place of that rate: pairs of {description}", kind=tuple)


@dataclass(frozen=True)
class AxleSettings(Settings):
    """The keys of `front_axle` and `rear_axle`. Masses and rates are those of one wheel.

    A spring or damper acts between its hardpoints; where there are none, at the wheel centre.
    """

    tyre: str = setting(MISSING, "A .tir file, relative to the vehicle file", kind=str)
    unsprung_mass: float = setting(
        MISSING, "Tyre, wheel, brake, carrier and half of the links", "kg", 0.001, 5000
    )
    tyre_pressure: float | None = setting(None, "Unset, the tyre file's", "Pa", 1e4, 2e6)
    wheel_inertia: float = setting(0.0, "About its axle, for gyroscopic moments", "kg m^2", 0, 1e3)
    spring_rate: float | None = setting(None, "Along the spring", "N/m", 1, 1e8)
    spring_curve: Curve | None = _curve("compression from design (m) and force over the preload")
    spring_preload: float | None = setting(
        None, "The spring's force at design; unset, the car rests there", "N", -1e7, 1e7
    )
    damper_rate: float | None = setting(None, "Along the damper", "N s/m", 0, 1e7)
    damper_curve: Curve | None = _curve("speed of compression (m/s) and force")
    rebound_damper_rate: float | None = setting(None, "Unset, damper_rate", "N s/m", 0, 1e7)
    bump_stop_gap: float | None = setting(None, "The spring's compression to the stop", "m", -1, 1)
    rebound_stop_gap: float | None = setting(None, "Its extension to the other stop", "m", -1, 1)
    stop_rate: float | None = setting(None, "Of both stops, along the spring", "N/m", 0, 1e8)
    stop_curve: Curve | None = _curve("a stop's compression (m) and force")
    bar_rate: float | None = setting(
        None, "Torsion of the hardpoints' anti-roll bar or twist beam", "N m/rad", 0, 1e8
    )
    roll_rate: float = setting(
        0.0, "A bar without hardpoints: the axle's moment per roll", "N m/rad", 0, 1e8
    )
    wheel_center_height: float | None = setting(
        None, "At design, from where cg_height counts; unset, the loaded radius", "m", -5, 5
    )
    ride_height: float | None = setting(None, "At design, as the aero_map counts it", "m", 0, 0.6)
    hub_motor: bool = setting(False, "The upright, not a shaft, takes the drive's torque")

    def __post_init__(self) -> None:
        for curve, rate in CURVES.items():
            if (pairs := getattr(self, curve)) is not None:
                object.__setattr__(self, curve, checked_curve(pairs, curve))
                if getattr(self, rate) is not None:
                    raise SuspkinError(f"give {rate} or {curve}, not both")
        super().__post_init__()
        stops = self.bump_stop_gap is not None or self.rebound_stop_gap is not None
        for curve, rate in CURVES.items():
            given = getattr(self, curve) is not None or getattr(self, rate) is not None
            if not given and (stops or rate != "stop_rate"):
                raise SuspkinError(f"missing {rate}")
        if (self.stop_rate or self.stop_curve) and not stops:
            raise SuspkinError("missing bump_stop_gap or rebound_stop_gap")
        if self.damper_curve and self.rebound_damper_rate is not None:
            raise SuspkinError("give rebound_damper_rate or damper_curve, not both")

    def spring_force(self, compression: ca.SX) -> ca.SX:
        """Give the force (N) over the preload, stops included, at a compression from design (m)."""
        force = _force(self.spring_rate, self.spring_curve, compression)
        for sign, gap in ((1, self.bump_stop_gap), (-1, self.rebound_stop_gap)):
            if gap is not None:
                pressed = ca.fmax(sign * compression - gap, 0)
                force += sign * _force(self.stop_rate, self.stop_curve, pressed)
        return force

    def damper_force(self, speed: ca.SX) -> ca.SX:
        """Give the force (N) at a speed of compression (m/s)."""
        if self.rebound_damper_rate is None:
            return _force(self.damper_rate, self.damper_curve, speed)
        return self.damper_rate * ca.fmax(speed, 0) + self.rebound_damper_rate * ca.fmin(speed, 0)


def _force(rate: float | None, curve: Curve | None, x: ca.SX) -> ca.SX:
    """Follow the rate, or straight lines through the curve's points and on beyond its ends."""
    return rate * x if curve is None else along_curve(curve, x)
