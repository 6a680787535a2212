"""Parameter files that earlier releases stored, brought up to date as they are read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.nodes.settings import VehicleFile
from suspkin_ros.vehicle.parameters import GRAVITY

# The margin `mact_response` was `mact` with a dynamic prediction model and these numbers.
OLD_MARGIN = "mact_response"
FLOOR = 0.02  # m
GAIN = 0.01 / 2.7  # s^2 per metre of wheelbase
LINEAR_GRIP = 0.55  # share of the friction, beyond which the gain grew with that share's cube
LIMITS = ("max_lateral_acceleration", "grip_usage", "suspension_aware")  # that the gain depends on


def migrated(values: Mapping[str, Any]) -> dict[str, Any]:
    """Give a node's parameters with today's settings in the place of `mact_response`."""
    if values.get("margin") != OLD_MARGIN:
        return dict(values)
    limits = ControllerSettings(**{name: values[name] for name in LIMITS if name in values})
    car = VehicleFile(values.get("vehicle_file") or "").vehicle()
    car = car if limits.suspension_aware else replace(car, suspension=None)
    grip = min(
        limits.max_lateral_acceleration / GRAVITY, limits.grip_usage * min(car.axle_friction)
    )
    gain = GAIN * car.wheelbase * max(grip / car.friction / LINEAR_GRIP, 1.0) ** 3
    defaults = {"prediction_model": "dynamic", "margin_floor": FLOOR, "margin_gain": float(gain)}
    given = {name: value for name, value in values.items() if value not in (None, "", "null")}
    return defaults | given | {"margin": "mact"}
