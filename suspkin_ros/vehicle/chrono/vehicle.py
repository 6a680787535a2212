"""A Chrono vehicle put together as a whole car, with a note of every assumption."""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from suspkin_ros.common.errors import SuspkinError, naming
from suspkin_ros.common.files import FileName
from suspkin_ros.kinematics.suspension import Suspension
from suspkin_ros.vehicle.assembly import TYRE_KEYS, tyre_keys
from suspkin_ros.vehicle.chassis import AXLES, SuspensionSettings
from suspkin_ros.vehicle.chrono.axles import ChronoAxle
from suspkin_ros.vehicle.chrono.parts import Body, Part, total
from suspkin_ros.vehicle.four_wheel.equations import HEIGHT, TRAVELS
from suspkin_ros.vehicle.parameters import GRAVITY, Vehicle
from suspkin_ros.vehicle.rates import AxleSettings
from suspkin_ros.vehicle.tyres.magic_formula import Tyre

# What Chrono's files do not hold: a passenger car's actuators, and a body in proportion.
ACTUATORS = {
    "max_steer_rate": 0.6,
    "steer_time_constant": 0.1,
    "max_acceleration": 2.0,
    "max_deceleration": 4.0,
}
WIDTH_PER_TRACK, OVERHANG_PER_WHEELBASE = 1.16, 0.33
SEARCH_TRAVEL = 0.5  # The car must settle within this share of the tyre's radius from design.
TRAVEL = 0.3  # The travel each way from where it settles, as a share of the tyre's radius.
SEARCH_RACK = 0.005  # m. The car needs some rack travel even while its ride height is sought.
# Only this share of the travel to a dead point is used, since no polynomial fits the rest.
REACH = 0.85
MIN_OFFSET = 0.005  # m. A centre of gravity that is less far to one side gets no note.
DIGITS = 6  # significant, in the files that are written


def is_chrono_vehicle(file: FileName) -> bool:
    """Tell a vehicle's JSON from a suspension's and from other files."""
    return Path(file).suffix.lower() == ".json" and "Axles" in Part.load(file)


class ChronoVehicle:
    """Reads a `WheeledVehicle`. The tyre's mass is in kg, its inertia about the axle in kg m^2."""

    def __init__(self, file: FileName, tyre: Tyre, tyre_mass: float, tyre_inertia: float) -> None:
        self._root, self._tyre = Part.load(file), tyre
        self.notes: list[str] = []
        self._entries = entries = self._root.parts("Axles")
        if ["Steering Index" in entry for entry in entries] != [True, False]:
            raise SuspkinError(f"{file}: it must have two axles, of which only the first steers")
        tyre_body = Body(tyre_mass, np.zeros(3), tyre_inertia * np.array([0.5, 1.0, 0.5]))
        self.axles = [ChronoAxle(entry, tyre_body) for entry in entries]
        steering = self._root.parts("Steering Subsystems")[0]
        for name, axle in zip(AXLES, self.axles, strict=True):
            self.notes += [f"{name.title()}: {text}" for text in axle.notes]
        self._steering = steering.linked("Input File")
        bodies = self._chassis() + self.axles[0].bodies + self.axles[1].bodies
        if "Steering Link" in self._steering:
            bodies.append(self._steering["Steering Link"].body(steering.numbers("Location")))
        if not sum(body.mass for body in bodies) > 0:
            raise SuspkinError(f"{file}: its parts have no mass")
        self._whole = total(bodies)

    def vehicle(self, tyre_file: str) -> Vehicle:
        """Give the car, with its hardpoints in memory. `tyre_file` is the tyre's name in it.

        It is built twice: the first car finds the ride height, about which the second is laid out.
        """
        with naming(self._root.file):
            radius = self._tyre.coefficients.UNLOADED_RADIUS
            wide = -SEARCH_TRAVEL * radius, SEARCH_TRAVEL * radius
            first = self._vehicle(tyre_file, 2 * radius, [wide, wide], SEARCH_RACK)
            rest = first.require_whole_car().rest.state
            reach = TRAVEL * radius
            ranges = [(min(z, 0) - reach, max(z, 0) + reach) for z in rest[TRAVELS][::2]]
            car = self._vehicle(tyre_file, rest[HEIGHT], ranges, self._rack_reach())
            lock = min(car.require_whole_car().rack.steer(side) for side in (-1.0, 1.0))
            car = replace(car, max_steer=_rounded(min(-lock, self._stated_lock())))
            car.effective_stiffness  # noqa: B018 - a car that cannot corner is refused here
        assumed = ("width", "front_overhang", "rear_overhang", *ACTUATORS)
        self.notes += [
            "Assumed: half of each link is unsprung, and the right side mirrors the left.",
            "Assumed, as Chrono's files do not hold them: "
            + ", ".join(f"{name} {getattr(car, name):g}" for name in assumed)
            + ". Set them before the car drives a lane.",
            "Left out: products of inertia, the driveline's inertia, and the steering ratio.",
        ]
        return car

    def _vehicle(
        self, tyre_file: str, height: float, travels: list[tuple[float, float]], rack: float
    ) -> Vehicle:
        """Give the car whose centre of gravity is `height` (m) above the datum of the wheels."""
        whole, (front, rear) = self._whole, (axle.centre for axle in self.axles)
        wheelbase, ahead = front[0] - rear[0], front[0] - whole.centre[0]
        keys = {
            "mass": whole.mass,
            "yaw_inertia": whole.inertia[2],
            "cg_to_front_axle": ahead,
            "cg_to_rear_axle": wheelbase - ahead,
            "cg_height": height,
            "width": round(WIDTH_PER_TRACK * 2 * max(front[1], rear[1]), 2),
            "front_overhang": round(OVERHANG_PER_WHEELBASE * wheelbase, 2),
            "rear_overhang": round(OVERHANG_PER_WHEELBASE * wheelbase, 2),
            "max_steer": Vehicle.declarations()["max_steer"].high,
            **ACTUATORS,
            **self._shares(),
        }
        blocks: dict[str, Any] = {"loaded": {("tyre", tyre_file): self._tyre}}
        for name, axle in zip(AXLES, self.axles, strict=True):
            rates = axle.rates | {"wheel_center_height": height + axle.centre[2] - whole.centre[2]}
            blocks[f"{name}_axle"] = AxleSettings(tyre=tyre_file, **_rounded(rates))
        roll, pitch = _rounded(self._sprung_inertias())
        block = SuspensionSettings(
            "front", "rear", roll_inertia=roll, pitch_inertia=pitch, **blocks
        )
        loads = whole.mass * GRAVITY / 2 * np.array([wheelbase - ahead, ahead]) / wheelbase
        for name, axle, load, travel in zip(AXLES, self.axles, loads, travels, strict=True):
            radius, reach = self._tyre.loaded_radius(load), rack if name == "front" else 0.0
            block = block.holding(name, _suspension(axle, name, radius, travel, reach))
        high: dict[str, Any] = {key: Vehicle.declarations()[key].high for key in TYRE_KEYS}
        car = Vehicle(**_rounded(keys), **high, suspension=block)
        own: dict[str, Any] = tyre_keys(car)
        return replace(car, **own)

    def _chassis(self) -> list[Body]:
        bodies = []
        for part in self._root["Chassis"].linked("Input File").parts("Components"):
            frame = part["Centroidal Frame"]
            mass, centre, inertia = part.body(frame.numbers("Location"))
            sign = -1.0 if part.content.get("Void") else 1.0
            bodies.append(Body(sign * mass, centre, sign * inertia))
            if frame.numbers("Orientation", shape=(4,))[1:].any():
                self.notes.append("Left out: the orientation of a chassis component's inertia.")
        if abs(side := total(bodies).centre[1]) > MIN_OFFSET:
            self.notes.append(f"Left out: the chassis's centre lies {side:.3f} m to the left.")
        return bodies

    def _sprung_inertias(self) -> list[float]:
        """Give roll and pitch inertia: the car's, less that of its unsprung masses as points."""
        wheels = [
            Body(-axle.rates["unsprung_mass"], axle.centre * [1, side, 1], np.zeros(3))
            for axle in self.axles
            for side in (1, -1)
        ]
        return total([self._whole, *wheels]).inertia[:2].tolist()

    def _shares(self) -> dict[str, float]:
        driven = self._root["Driveline"].numbers("Suspension Indexes", shape=(-1,))
        front, rear = (
            entry.linked("Left Brake Input File").number("Maximum Torque")
            for entry in self._entries
        )
        shares = {"front_drive_share": float(0 in driven) / max(len(driven), 1)}
        return shares | ({"front_brake_share": front / (front + rear)} if front + rear else {})

    def _rack_reach(self) -> float:
        """Give the rack's travel (m) each way; infinite if the steering is no rack."""
        if "Pinion" not in self._steering:
            self.notes.append(
                f"Assumed: a rack in place of the {self._steering.value('Template')} steering. "
                "It gives the same toe with travel, but another Ackermann."
            )
            return math.inf
        pinion = self._steering["Pinion"]
        if "Maximum Angle (deg)" in pinion:
            return pinion.number("Radius") * math.radians(pinion.number("Maximum Angle (deg)"))
        return pinion.number("Radius") * pinion.number("Maximum Angle")

    def _stated_lock(self) -> float:
        keys = "Maximum Steering Angle (deg)", "Maximum Steering Angle"
        stated = "Pinion" not in self._steering and any(key in self._root for key in keys)
        return math.radians(self._root.number(*keys)) if stated else math.inf


def _suspension(
    axle: ChronoAxle, name: str, radius: float, travel: tuple[float, float], rack: float
) -> Suspension:
    """Give the hardpoints, with these ranges (m) cut to what the linkage follows smoothly."""
    probes = np.linspace(travel[0] / REACH, travel[1] / REACH, 101)
    sweep = Suspension(axle.document(radius), name).sweep(probes, 0.0)
    solved = REACH * probes[np.isfinite(sweep.columns["toe"][:, 0])]
    ranges = {"travel_range": (solved[0], solved[-1])}
    corner = Suspension(axle.document(radius, **ranges), name).corner
    if corner.linkage.steerable:
        rack = min(rack, corner.default_racks()[-1])
        ranges["rack_range"] = -rack, rack
    return Suspension(axle.document(radius, **ranges), name)


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    return list(map(_rounded, value)) if isinstance(value, list) else float(f"{value:.{DIGITS}g}")
