"""What the road and the wind do to any plant.

The wind's side force, with the air passing the car at the speed V, of which w is across it, is

    F = rho / 2 * C * A * V * w

so it grows with the car's own speed, as a wing's lift does. It acts ahead of the car's middle.
"""

from __future__ import annotations

import math

from suspkin_ros.simulation.settings import SimulatorSettings
from suspkin_ros.vehicle.parameters import GRAVITY, Vehicle

SIDE_FORCE_SLOPE = 2.2  # C, per rad of the air's angle: typical of a saloon
FRONTAL_AREA = 0.7  # A, over the square of the body's width
CENTRE_OF_PRESSURE = 0.25  # wheelbases behind the front axle
SLOPE_TRANSITION = 3.0  # wheelbases in which a steady slope builds up, as roads have no kinks


class Surroundings:
    """Slope, crossfall and grip, which follow the distance driven, and a wind fixed to the map."""

    def __init__(self, vehicle: Vehicle, settings: SimulatorSettings, start_yaw: float) -> None:
        self._settings, self._mass, self._start_yaw = settings, vehicle.mass, start_yaw
        self._wind_factor = (
            vehicle.air_density / 2 * SIDE_FORCE_SLOPE * FRONTAL_AREA * vehicle.width**2
        )
        self._lever = vehicle.cg_to_front_axle - CENTRE_OF_PRESSURE * vehicle.wheelbase
        self._transition = SLOPE_TRANSITION * vehicle.wheelbase
        self._driven = 0.0  # m, in either direction
        self._ahead = 0.0  # m from the start: a car that rolls back returns down the same hill

    def step(self, duration: float, speed: float, yaw: float) -> tuple[float, float, float, float]:
        """Advance; give the external accelerations and moment of `Inputs`, and its friction."""
        settings = self._settings
        self._driven += duration * abs(speed)
        self._ahead += duration * speed
        crossfall = settings.crossfall
        if settings.crossfall_wavelength:
            crossfall *= math.sin(math.tau * self._driven / settings.crossfall_wavelength)
        across = settings.side_wind * math.cos(yaw - self._start_yaw)
        along = settings.side_wind * math.sin(yaw - self._start_yaw)
        wind = self._wind_factor * math.hypot(speed - along, across) * across
        into = self._driven - settings.friction_scale_after
        slippery = 0 <= into < (settings.friction_scale_length or math.inf)
        friction = settings.friction_scale if slippery else 1.0
        sideways = _downhill(crossfall) + wind / self._mass
        return _downhill(self._slope()), sideways, wind * self._lever, friction

    def _slope(self) -> float:
        settings = self._settings
        into = max(self._ahead - settings.slope_after, 0.0)
        if settings.slope_wavelength:
            return settings.slope * math.sin(math.tau * into / settings.slope_wavelength)
        return settings.slope * (min(into / self._transition, 1.0) if settings.slope_after else 1.0)


def _downhill(rise: float) -> float:
    """Give gravity's pull (m/s^2) along a direction that rises this much per metre."""
    return -GRAVITY * rise / math.hypot(1, rise)
