"""What the four-wheel equations know of a car. Places count from its centre of gravity."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.units import GRAVITY
from suspkin_ros.kinematics.sweep import Sweep
from suspkin_ros.vehicle.aero_map import AeroMap
from suspkin_ros.vehicle.rates import AxleSettings
from suspkin_ros.vehicle.tyres.magic_formula import Tyre

MIN_SPRING = 0.1  # static loads per tyre radius: the softest cars have about 1
MIN_DAMPING = 0.01  # of the critical, along the spring: cars have 0.2 or more
USED_GRIP = 0.97  # of the peak force: more would cost much side force for little traction


@dataclass(frozen=True)
class AxleLayout:
    """One axle. Its right half is the mirror image of its left."""

    name: str
    sweep: Sweep = field(repr=False)
    rates: AxleSettings
    tyre: Tyre
    centre: tuple[float, float, float]  # m: of the left wheel, at design
    load: float  # N on each tyre, at rest
    brake_share: float
    drive_share: float

    @property
    def floor(self) -> tuple[float, float, float]:
        """The place (m) on the body whose height above the road is this axle's ride height."""
        x, _, z = self.centre
        return x, 0.0, z - self.tyre.loaded_radius(self.load) + (self.rates.ride_height or 0.0)

    def __post_init__(self) -> None:
        has_bar = "bar_angle" in self.sweep.columns
        if has_bar and self.rates.bar_rate is None:
            raise SuspkinError(f"{self.name}_axle: missing bar_rate, for its bar or twist beam")
        if self.rates.bar_rate and not has_bar:
            raise SuspkinError(
                f"{self.name}_axle: bar_rate needs the bar's hardpoints; or give roll_rate"
            )
        if self.rates.unsprung_mass * GRAVITY >= self.load:
            raise SuspkinError(
                f"{self.name}_axle: unsprung_mass is one wheel's, and must be below the "
                f"{self.load / GRAVITY:.4g} kg on it"
            )
        if self.tyre.loaded_radius(self.load) < self.tyre.coefficients.UNLOADED_RADIUS / 2:
            raise SuspkinError(f"{self.name}_axle: a load of {self.load:.0f} N flattens its tyre")
        self._check_units()

    def _check_units(self) -> None:
        """Refuse a rate so low that it must be per millimetre."""
        softest = MIN_SPRING * self.load / self.tyre.coefficients.UNLOADED_RADIUS
        critical = 2 * math.sqrt((self.rates.spring_rate or softest) * self.load / GRAVITY)
        for key, least, unit in (
            ("spring_rate", softest, "N/m"),
            ("stop_rate", softest, "N/m"),
            ("damper_rate", MIN_DAMPING * critical, "N s/m"),
            ("rebound_damper_rate", MIN_DAMPING * critical, "N s/m"),
        ):
            rate = getattr(self.rates, key)
            if rate and rate < least:
                raise SuspkinError(f"{self.name}_axle: {key} is in {unit}; is {rate:g} in {unit}m?")

    @cached_property
    def slip_limit(self) -> float:
        """The slip ratio at which the tyre, under its static load, gives USED_GRIP."""
        slips = np.linspace(0.0, 1.0, 501)
        forces = self.tyre.at(self.load).forces(0.0, slips).fx
        rising = slice(int(forces.argmax()) + 1)
        return float(np.interp(USED_GRIP * forces.max(), forces[rising], slips[rising]))

    @cached_property
    def travel_range(self) -> tuple[float, float]:
        """The travel (m) that the sweep has solved, with the rack centred."""
        solved = [travel for travel in self.sweep.travels if self.sweep.at(travel).valid]
        if not min(solved, default=0) < 0 < max(solved, default=0):
            raise SuspkinError(f"the {self.name} sweep must reach into both bump and droop")
        return float(solved[0]), float(solved[-1])


@dataclass(frozen=True, eq=False)
class Layout:
    """A whole car. Two are equal if all their numbers are, so that a solved car can be reused."""

    mass: float  # kg, in all
    roll_inertia: float  # kg m^2, of the sprung mass
    pitch_inertia: float  # kg m^2, of the sprung mass
    yaw_inertia: float  # kg m^2, in all
    max_steer: float  # rad
    rack_per_turn: float | None  # m
    axles: tuple[AxleLayout, AxleLayout]
    aero: AeroMap
    air_density: float  # kg/m^3

    def __hash__(self) -> int:
        return hash(self._content)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Layout) and self._content == other._content

    @cached_property
    def _content(self) -> tuple[str | bytes, ...]:
        sweeps = [axle.sweep for axle in self.axles]
        arrays = (array for s in sweeps for array in (s.travels, s.racks, *s.columns.values()))
        return repr(self), *(array.tobytes() for array in arrays)

    @property
    def wheelbase(self) -> float:
        """Distance between the axles (m)."""
        return self.axles[0].centre[0] - self.axles[1].centre[0]

    @property
    def travel(self) -> float:
        """The shorter of the axles' ranges of travel (m)."""
        return min(high - low for low, high in (axle.travel_range for axle in self.axles))

    def sprung_body(self) -> tuple[float, np.ndarray, np.ndarray]:
        """Give what the wheels leave of the car: its mass, its centre and its three inertias."""
        masses = np.array([2 * axle.rates.unsprung_mass for axle in self.axles])
        places = np.array([axle.centre for axle in self.axles])
        mass = self.mass - masses.sum()
        centre = -(masses @ places) / mass * [1, 0, 1]
        wheels = masses @ (places[:, :2] ** 2).sum(axis=1) + mass * centre[0] ** 2
        if wheels >= self.yaw_inertia:
            raise SuspkinError(f"yaw_inertia must exceed the unsprung masses' {wheels:.4g} kg m^2")
        inertias = self.roll_inertia, self.pitch_inertia, self.yaw_inertia - wheels
        return mass, centre, np.array(inertias)
