"""What differs from lap to lap: its names, its random draws, and the car that they give."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from typing import Any

from suspkin_ros.common.settings import Settings
from suspkin_ros.simulation.settings import SimulatorSettings, Start
from suspkin_ros.studies.design.design import Design
from suspkin_ros.studies.design.names import SHARE, Variable, name_of
from suspkin_ros.vehicle.assembly import tyre_keys
from suspkin_ros.vehicle.chassis import AXLES
from suspkin_ros.vehicle.parameters import Vehicle

PERCENT = "_percent"
CG_SHIFT = "cg.x_mm"  # forward, between axles that stay where they are


def uniform(seed: int, lap: int, name: str) -> float:
    """Give a draw from [0, 1), by hashing what it is for.

    It depends on no other draw and on no library's version. So any machine can drive any lap, and
    two studies with one seed meet the same conditions in every range that they share.
    """
    return int.from_bytes(sha256(f"{seed} {lap} {name}".encode()).digest()[:6], "big") / 2**48


def plain_names(vehicle: Vehicle) -> list[str]:
    """List the settings and the vehicle's keys that may vary."""
    return [*number_keys(SimulatorSettings), *number_keys(Start), *vehicle_names(vehicle)]


def vehicle_names(vehicle: Vehicle) -> list[str]:
    """List the vehicle's keys that may vary, by value or in percent."""
    keys = number_keys(Vehicle)
    return [*keys, *(key + PERCENT for key in keys if getattr(vehicle, key)), CG_SHIFT]


def design_variables(vehicle: Vehicle) -> dict[str, Variable]:
    """Give the hardpoints, static angles and rates that may vary, all as offsets, by name."""
    if not vehicle.suspension:
        return {}
    variables = Design.of_vehicle(vehicle).variables()
    return {name_of(item): item for item in variables if item.part or item.quantity is SHARE}


def only(kind: type[Settings], values: Mapping[str, Any]) -> dict[str, Any]:
    """Give those of the values that `kind` declares."""
    return {name: values[name] for name in kind.declarations().keys() & values}


def varied(vehicle: Vehicle, draws: Mapping[str, float]) -> Vehicle:
    """Give the car as it is on one lap."""
    if of_axles := [name for name in draws if name.partition(".")[0] in AXLES]:
        named = design_variables(vehicle)
        offsets = {named[name]: draws[name] / named[name].quantity.factor for name in of_axles}
        vehicle = Design.of_vehicle(vehicle).moved(offsets).vehicle or vehicle
    keys = only(Vehicle, draws)
    for key in number_keys(Vehicle):
        if key + PERCENT in draws:
            keys[key] = getattr(vehicle, key) * (1 + draws[key + PERCENT] / 100)
    if CG_SHIFT in draws:
        for key, sign in (("cg_to_front_axle", -1), ("cg_to_rear_axle", 1)):
            keys[key] = keys.get(key, getattr(vehicle, key)) + sign * draws[CG_SHIFT] / 1e3
    return on_the_same_tyres(replace(vehicle, **keys), vehicle)


def on_the_same_tyres(car: Vehicle, before: Vehicle) -> Vehicle:
    """Give `car` the tyres of `before`, whose keys hold only at that car's static loads."""
    old, new = tyre_keys(before), tyre_keys(car)
    keys: dict[str, Any] = {key: getattr(car, key) * (new[key] / old[key]) for key in old}
    return replace(car, **keys)


def number_keys(kind: type[Settings]) -> list[str]:
    """List the settings that take any number."""
    return [name for name, item in kind.declarations().items() if item.kind is float]
