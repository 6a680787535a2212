"""All that differs between cars: their keys, rates, hardpoints, bushings and tyres."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from suspkin_ros.common.settings import Settings
from suspkin_ros.kinematics.suspension import Suspension
from suspkin_ros.vehicle.parameters import AXLES, Vehicle

Items = Iterator[tuple[str, str]]
FILES = (*AXLES, "tyre", "aero_map")  # keys that name a file, whose content is compared instead


def differences(vehicles: Sequence[Vehicle]) -> list[tuple[str, ...]]:
    """Give a row for each thing that differs: its name, then each car's value or a blank."""
    cars = [dict(_items(vehicle)) for vehicle in vehicles]
    names = dict.fromkeys(name for car in cars for name in car)
    rows = [(name, *(car.get(name, "") for car in cars)) for name in names]
    return [row for row in rows if len(set(row[1:])) > 1]


def _items(vehicle: Vehicle) -> Items:
    yield from _keys(vehicle)
    if not (block := vehicle.suspension):
        return
    yield from _keys(block)
    if aero := block.aero():
        content = sha256(repr(aero).encode())
        yield "aero_map", f"{Path(block.aero_map).name} ({content.hexdigest()[:6]})"
    for axle, rates in zip(AXLES, block.rates, strict=False):
        yield from _keys(rates, f"{axle} ")
        for name, value in block.tyre(rates).coefficients.items():
            yield f"{axle} tyre {name}", _text(value)
    for axle in AXLES:
        if (geometry := block.geometry(axle)) and geometry.suspension:
            yield from ((f"{axle} {name}", text) for name, text in _geometry(geometry.suspension))
        elif geometry:
            content = sha256(b"".join(v.tobytes() for v in geometry.sweep.columns.values()))
            yield f"{axle} sweep", f"{Path(getattr(block, axle)).name} ({content.hexdigest()[:6]})"


def _keys(settings: Settings, prefix: str = "") -> Items:
    for name, item in settings.declarations().items():
        if name not in FILES and (value := getattr(settings, name)) is not None:
            yield prefix + name + (f" ({item.unit})" if item.unit else ""), _text(value)


def _geometry(suspension: Suspension) -> Items:
    hardpoints = suspension.corner.hardpoints
    camber, toe = map(math.degrees, hardpoints.static_angles)
    yield "type", hardpoints.type
    yield "camber (deg)", _text(camber)
    yield "toe (deg)", _text(toe)
    yield "static radius (mm)", _text(1e3 * hardpoints.radius)
    for name in ("travel_range", "rack_range"):
        if ends := getattr(hardpoints, name):
            yield f"{name} (mm)", _text(1e3 * np.array(ends))
    for name, point in hardpoints.points.items():
        yield f"{name} (mm)", ", ".join(f"{1e3 * value:.1f}" for value in point.position.flat)
    for name, stiffness in hardpoints.bushings.items():
        yield f"bushing {name}, along x, y and z (N/mm)", _text(1e-3 * np.diag(stiffness))


def _text(value: Any) -> str:
    return ", ".join(f"{round(number, 9) + 0.0:.6g}" for number in np.ravel(value).tolist())
