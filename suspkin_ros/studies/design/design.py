"""A design: one suspension or a whole car, which can be measured and copied with offsets."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.notes import note
from suspkin_ros.kinematics.analysis import Analysis, Placement
from suspkin_ros.kinematics.hardpoints import UNITS
from suspkin_ros.kinematics.quantities import QUANTITIES, Quantity
from suspkin_ros.kinematics.suspension import Suspension
from suspkin_ros.studies.design.names import ANGLE, ANGLES, AXES, LENGTH, SHARE, Figure, Variable
from suspkin_ros.vehicle.chassis import AXLES
from suspkin_ros.vehicle.four_wheel.figures import CAR_FIGURES
from suspkin_ros.vehicle.parameters import Vehicle

RATES = (  # the keys of an axle that a team can change without building another car
    *("spring_rate", "spring_curve", "spring_preload", "bar_rate", "roll_rate", "tyre_pressure"),
    *("damper_rate", "rebound_damper_rate", "damper_curve"),
    *("stop_rate", "stop_curve", "bump_stop_gap", "rebound_stop_gap"),
)
BRAKE_BALANCE = Variable("", "", "front_brake_share", Quantity("Offset"))
GRIP = Quantity("Lateral acceleration at which the axle slides", "g")
DECIMALS = 9  # of a changed rate: drops the noise of arithmetic from the file


@dataclass(frozen=True)
class Design:
    """Suspensions by axle, each with its place in a car, and that car if it is what is designed."""

    suspensions: Mapping[str, Suspension]
    placements: Mapping[str, Placement | None]
    vehicle: Vehicle | None = None

    @classmethod
    def of_suspension(
        cls, suspension: Suspension, vehicle: Vehicle | None = None, axle: str | None = None
    ) -> Design:
        """Take one suspension. The vehicle only serves the anti figures and Ackermann."""
        placement = suspension.analyse(vehicle, axle).placement
        return cls({"": _with_fixed_rack(suspension, steered=True)}, {"": placement})

    @classmethod
    def of_vehicle(cls, vehicle: Vehicle) -> Design:
        """Take a car, with those of its axles that have hardpoints."""
        if not vehicle.suspension:
            raise SuspkinError("the vehicle has no suspension block")
        suspensions = {
            axle: _with_fixed_rack(suspension, steered=axle == "front")
            for axle, suspension in zip(AXLES, vehicle.suspensions, strict=True)
            if suspension
        }
        return cls(suspensions, {axle: Placement.of(vehicle, axle) for axle in AXLES}, vehicle)

    def analysis(self, axle: str) -> Analysis:
        """Give an axle's K&C tests."""
        return _analysis(self.suspensions[axle], self.placements[axle])

    def variables(self) -> Iterator[Variable]:
        """List all that may vary. A rate's offset is in SI, or a share of today's value."""
        for axle, suspension in self.suspensions.items():
            yield from (Variable(axle, p, key, LENGTH) for p in suspension.points for key in AXES)
            yield from (Variable(axle, "wheel", key, ANGLE) for key in ANGLES)
        if not (self.vehicle and self.vehicle.whole_car):
            return
        yield BRAKE_BALANCE
        for axle, key in ((axle, key) for axle in AXLES for key in RATES):
            if value := self.value(relative := Variable(axle, "", key, SHARE)):
                yield relative
            if isinstance(value, float):
                usual = abs(value) or self._car_figures[f"{axle}_roll_stiffness"]
                yield Variable(axle, "", key, Quantity("Offset", scale=SHARE.notable * usual))

    def value(self, variable: Variable) -> Any:
        """Give the value of a vehicle's key."""
        assert self.vehicle
        block = getattr(self.vehicle.suspension, f"{variable.axle}_axle", self.vehicle)
        return getattr(block, variable.key)

    def figures(self, tests: tuple[str, ...] = ()) -> Iterator[Figure]:
        """List the figures at design, the curves of `tests`, and the car's figures."""
        for axle, test in ((axle, test) for axle in self.suspensions for test in ("", *tests)):
            found = getattr(self.analysis(axle), test or "figures")
            for name in (name for name in QUANTITIES if name in found):
                yield Figure(axle, test, name, QUANTITIES[name])
        for name in self._car_figures:
            axle, _, key = name.partition("_") if name.startswith(AXLES) else ("", "", name)
            yield Figure(axle, "", key, CAR_FIGURES[name])
        if self.vehicle and self.vehicle.whole_car:
            yield from (Figure(axle, "", "grip", GRIP) for axle in AXLES)

    def measure(self, figure: Figure) -> np.ndarray:
        """Give a figure's value or a curve's values, in SI; NaN where there is none."""
        if figure.key in QUANTITIES:
            value = getattr(self.analysis(figure.axle), figure.test or "figures").get(figure.key)
        elif self.vehicle and figure.quantity is GRIP:
            value = self.vehicle.axle_friction[AXLES.index(figure.axle)]
        else:
            value = self._car_figures[f"{figure.axle}_{figure.key}".lstrip("_")]
        return np.array(value, dtype=float, ndmin=1)

    @cached_property
    def _car_figures(self) -> dict[str, float]:
        if not (car := self.vehicle):
            return {}
        return car.figures() if car.whole_car else {"understeer": car.understeer_gradient}

    def moved(self, offsets: Mapping[Variable, float]) -> Design:
        """Give the design with offsets in SI."""
        offsets = {variable: offset for variable, offset in offsets.items() if offset}
        suspensions, car = dict(self.suspensions), self.vehicle
        for axle, suspension in self.suspensions.items():
            if own := tuple((v, by) for v, by in offsets.items() if v.part and v.axle == axle):
                suspensions[axle] = _moved(suspension, own)
                car = car and car.with_axle(axle, suspensions[axle])
        if not car:
            return replace(self, suspensions=suspensions)
        for variable in (variable for variable in offsets if not variable.part):
            value = _offset(self.value(variable), offsets[variable], variable.quantity is SHARE)
            axle, change = variable.axle, {variable.key: value}
            car = car.with_axle(axle, **change) if axle else replace(car, **change)
        return Design(suspensions, {axle: Placement.of(car, axle) for axle in AXLES}, car)


def _offset(value: Any, offset: float, relative: bool) -> Any:
    """Change a rate, or the forces of a curve."""
    if isinstance(value, tuple):
        return tuple((x, _offset(force, offset, relative)) for x, force in value)
    return round(value + offset * (value if relative else 1.0), DECIMALS)


# While one axle changes, these two caches spare the other from being solved again.
@lru_cache(maxsize=8)
def _moved(suspension: Suspension, offsets: tuple[tuple[Variable, float], ...]) -> Suspension:
    points: dict[str, np.ndarray] = {}
    for variable, offset in offsets:
        if variable.key in AXES:
            points.setdefault(variable.part, np.zeros(3))[AXES.index(variable.key)] = offset
    angles = {variable.key: offset for variable, offset in offsets if variable.key in ANGLES}
    return suspension.moved(points, **angles)


@lru_cache(maxsize=8)
def _analysis(suspension: Suspension, placement: Placement | None) -> Analysis:
    return Analysis(suspension.corner, placement)


def _with_fixed_rack(suspension: Suspension, steered: bool) -> Suspension:
    """Give it a `rack_range`. The default range suits the linkage, and so would move with it."""
    corner = suspension.corner
    if not corner.steered or corner.hardpoints.rack_range:
        return suspension
    reach = corner.default_racks()[-1] if steered else 0.0
    note(f"{suspension.source}: no rack_range; holding it at {1e3 * reach:g} mm each way")
    reach = round(reach / UNITS[corner.hardpoints.units], DECIMALS)
    return Suspension(suspension.document | {"rack_range": [0.0 - reach, reach]}, suspension.source)
