"""The vehicle file: what the controller and the simulator know of a car."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from suspkin_ros.common.documents import FORMAT, read_document
from suspkin_ros.common.errors import SuspkinError, naming, unknown
from suspkin_ros.common.files import FileName, commented, write_text
from suspkin_ros.common.notes import note
from suspkin_ros.common.units import GRAVITY
from suspkin_ros.kinematics.suspension import Suspension
from suspkin_ros.kinematics.sweep import Sweep
from suspkin_ros.vehicle.assembly import TYRE_KEYS, first_order_axle, layout, tyre_keys
from suspkin_ros.vehicle.axle import Axle, Budget
from suspkin_ros.vehicle.chassis import AXLES, IN_MEMORY, SuspensionSettings
from suspkin_ros.vehicle.four_wheel.car import WholeCar, whole_car
from suspkin_ros.vehicle.four_wheel.figures import car_figures
from suspkin_ros.vehicle.keys import changed_keys, checked_keys
from suspkin_ros.vehicle.specification import Specification

MIN_COMPLIANCE_SHARE = 0.1  # of the tyres' own: with less, an axle's stiffness has no meaning
NOTED_RADIUS = 0.1  # of the static radius: a loaded tyre further off is of another size
NOTED_SCALE = 0.1  # a key that scales the tyres by more than this may be left from other tyres


class _Dumper(yaml.SafeDumper):
    """Writes a curve's pairs in brackets, not one number a line."""


_Dumper.add_representer(
    tuple, lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, True)
)


@dataclass(frozen=True)
class Vehicle(Specification):
    """A car's parameters in SI units, and the models of its axles that follow from them."""

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the keys and what the files held, but no compiled model."""
        return {item.name: getattr(self, item.name) for item in fields(self)}

    @classmethod
    def load(cls, file: FileName) -> Vehicle:
        """Read a vehicle YAML file, and the suspensions and tyres that it names."""
        return from_document(read_document(Path(file)), file)

    def save(self, file: FileName, comments: Iterable[str] = ()) -> None:
        """Write a vehicle YAML file, which names the other files relative to itself.

        A suspension from memory is written beside it, as NAME_front.yaml or NAME_rear.yaml.
        """
        document = to_document(self, file)
        for axle, suspension in zip(AXLES, self.suspensions, strict=True):
            if suspension and getattr(self.suspension, axle).startswith(IN_MEMORY):
                name = document["suspension"][axle] = f"{Path(file).stem}_{axle}.yaml"
                suspension.save(Path(file).with_name(name))
        text = yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
        write_text(file, commented(comments, "#") + text)

    def with_axle(self, axle: str, suspension: Suspension | None = None, **rates: Any) -> Vehicle:
        """Give a copy whose `front` or `rear` axle has other hardpoints, or other rates."""
        if axle not in AXLES:
            raise SuspkinError(unknown("axle", axle, AXLES))
        block = self.suspension or SuspensionSettings()
        if rates:
            present = self.require_whole_car().layout.axles[AXLES.index(axle)].rates
            changed = checked_keys(type(present), changed_keys(present) | rates, "rate")
            changes: dict[str, Any] = {f"{axle}_axle": changed}
            block = replace(block, **changes)
        return replace(self, suspension=block.holding(axle, suspension) if suspension else block)

    @property
    def suspensions(self) -> tuple[Suspension | None, Suspension | None]:
        """The front and the rear hardpoints, where the `suspension` block names them."""
        front, rear = (
            self.suspension.geometry(axle) if self.suspension else None for axle in AXLES
        )
        return front.suspension if front else None, rear.suspension if rear else None

    @cached_property
    def whole_car(self) -> WholeCar | None:
        """The four-wheel model, if the `suspension` block has both axles' rates."""
        return whole_car(layout(self)) if self.suspension and self.suspension.rates else None

    def require_whole_car(self) -> WholeCar:
        """Give the four-wheel model, or say what the vehicle file lacks for it."""
        if not self.whole_car:
            raise SuspkinError(
                "this needs a whole car: give the vehicle's suspension block a front_axle and a "
                "rear_axle, with their tyres, masses and rates, as in the shipped sedan.yaml"
            )
        return self.whole_car

    def figures(self) -> dict[str, float]:
        """Give a whole car's ride and handling figures, in SI."""
        return car_figures(self.require_whole_car())

    @cached_property
    def axles(self) -> tuple[Axle | None, Axle | None]:
        """The front and the rear suspension to first order, where the block names one."""
        return first_order_axle(self, self.whole_car, 0), first_order_axle(self, self.whole_car, 1)

    @property
    def front_sweep(self) -> Sweep | None:
        """The front suspension's sweep."""
        return self.axles[0].sweep if self.axles[0] else None

    @property
    def rear_sweep(self) -> Sweep | None:
        """The rear suspension's sweep."""
        return self.axles[1].sweep if self.axles[1] else None

    @cached_property
    def budgets(self) -> tuple[Budget, Budget]:
        """Front and rear cornering compliance, by cause."""
        stiffnesses = self.cornering_stiffness_front, self.cornering_stiffness_rear
        front, rear = (
            axle.budget(mass, stiffness) if axle else Budget(mass / stiffness)
            for axle, mass, stiffness in zip(self.axles, self.axle_masses, stiffnesses, strict=True)
        )
        for name, budget in zip(AXLES, (front, rear), strict=True):
            if not sum(budget) > MIN_COMPLIANCE_SHARE * budget.tyres:
                raise SuspkinError(
                    f"the {name} suspension steers into the turn by "
                    f"{math.degrees((budget.tyres - sum(budget)) * GRAVITY):.1f} deg/g, about all "
                    "of its tyres' slip or more; check its bump steer and roll"
                )
        return front, rear

    @property
    def effective_stiffness(self) -> tuple[float, float]:
        """Front and rear cornering stiffness (N/rad), with the suspension's effect."""
        (front_mass, rear_mass), (front, rear) = self.axle_masses, self.budgets
        return front_mass / sum(front), rear_mass / sum(rear)

    @property
    def cornering_compliance(self) -> float:
        """Slip angle per lateral acceleration, of both axles together: rad/(m/s^2)."""
        return self.mass / sum(self.effective_stiffness)

    @property
    def axle_friction(self) -> tuple[float, float]:
        """The lateral acceleration, over g, at which the front and the rear axle would slide."""
        return self.whole_car.axle_friction if self.whole_car else (self.friction, self.friction)

    @property
    def understeer_gradient(self) -> float:
        """Steering beyond the kinematic angle, per lateral acceleration: rad/(m/s^2)."""
        return sum(self.budgets[0]) - sum(self.budgets[1])


def from_document(document: dict[str, Any], file: FileName) -> Vehicle:
    """Check the content of a vehicle file, and read the files that it names."""
    with naming(file):
        if (block := document.get("suspension")) is not None:
            block = SuspensionSettings.from_block(block, Path(file).parent)
        absent = [key for key in TYRE_KEYS if key not in document] if block and block.rates else []
        placeholders = {key: Vehicle.declarations()[key].high for key in absent}
        keys = document | placeholders | {"suspension": block}
        vehicle = checked_keys(Vehicle, keys, "key", ["suspension"])
        own: dict[str, Any] = tyre_keys(vehicle)
        vehicle = replace(vehicle, **{key: own[key] for key in absent})
        vehicle.effective_stiffness  # noqa: B018 - a bad suspension is refused here, not later
    for key, value in own.items():
        if abs((scale := getattr(vehicle, key) / value) - 1) > NOTED_SCALE:
            note(f"{file}: {key} scales the tyres' own {value:.5g} by {scale:.2f}")
    _note_radii(vehicle, file)
    return vehicle


def _note_radii(vehicle: Vehicle, file: FileName) -> None:
    """Note a tyre that does not fit its hardpoints, such as one fitted without its radius."""
    axles = vehicle.whole_car.layout.axles if vehicle.whole_car else ()
    for axle, suspension in zip(axles, vehicle.suspensions, strict=False):
        loaded = axle.tyre.loaded_radius(axle.load)
        static = suspension.corner.hardpoints.radius if suspension else loaded
        if abs(loaded / static - 1) > NOTED_RADIUS:
            note(
                f"{file}: the {axle.name} tyre's loaded radius is {1e3 * loaded:.0f} mm, and the "
                f"hardpoints' static_radius {1e3 * static:.0f} mm; the car stands on the first"
            )


def to_document(vehicle: Vehicle, file: FileName) -> dict[str, Any]:
    """Give the content of a vehicle file at `file`: the values that it cannot leave out."""
    own = tyre_keys(vehicle)
    keys = {key: value for key, value in changed_keys(vehicle).items() if value != own.get(key)}
    if vehicle.suspension:
        keys["suspension"] = vehicle.suspension.to_block(Path(file).parent)
    return {"format": FORMAT, **keys}
