"""The hardpoint file, checked and turned into the left corner in SI units."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from suspkin_ros.common.documents import number
from suspkin_ros.common.errors import SuspkinError, unknown
from suspkin_ros.common.units import LENGTHS
from suspkin_ros.kinematics.linkage import CARRIER, CHASSIS, MIRROR, Point
from suspkin_ros.kinematics.topologies import TOPOLOGIES
from suspkin_ros.kinematics.vectors import unit

UNITS = {name: LENGTHS[name] for name in ("m", "mm", "in")}
UNIT_NAMES = {"m": "metres", "cm": "centimetres", "mm": "millimetres", "in": "inches", "ft": "feet"}
RADIUS_RANGE = (0.015, 2.5)  # m: from a model car's wheel to a mining truck's
TYPICAL_SIZE = 0.4  # m. This lies between a car's wheel radius and its half track.
MIN_HALF_TRACK = 0.2  # wheel radii. Any nearer to the centre plane, the two tyres would meet.
MAX_SPAN = 12.0  # wheel radii. A point further from the wheel centre is in another unit.
MIN_STIFFNESS = 2e4  # N/m. A softer bushing was probably stated in another unit.
MAX_STATIC_ANGLE = 30.0  # deg
MAX_RANGE = 2.0  # m of travel or rack. A longer range is in another unit.
_SETTINGS = (
    *("type", "side", "units", "travel_range", "rack_range"),
    *("wheel.static_radius", "wheel.spin_axis", "wheel.camber_deg", "wheel.toe_deg"),
)
_BUSHING_PARTS = ("radial", "axial", "axis")


@dataclass(frozen=True)
class Hardpoints:
    """A left corner at design: x forward, y left of the car's centre plane, z up, in metres."""

    type: str
    points: dict[str, Point]
    radius: float
    spin_axis: np.ndarray  # (3, 1), outboard
    bushings: dict[str, np.ndarray]  # each point's stiffness matrix, N/m
    travel_range: tuple[float, float] | None
    rack_range: tuple[float, float] | None
    units: str  # of the file
    side: str  # that the file describes

    @property
    def static_angles(self) -> tuple[float, float]:
        """The camber and the toe-in (rad) of the spin axis."""
        x, y, z = self.spin_axis[:, 0]
        return -math.asin(z), math.atan2(x, y)


def point_names(kind: str) -> tuple[dict[str, int], dict[str, int]]:
    """Give the required and the optional points of a type, each with its body."""
    topology = TOPOLOGIES[kind]
    parts = (*topology.ARMS, topology.CARRIER_NAME)
    optional: dict[str, int] = {}
    if "strut.top" in topology.POINTS:
        springs: tuple[str, ...] = ("spring",)
    else:
        springs = ("spring_damper", "spring")
        optional |= {"rocker.pivot": CHASSIS, "rocker.axis_point": CHASSIS}
        parts = (*parts, "rocker")
        optional |= {f"rod.{part}": CARRIER for part in parts}
    for spring in springs:
        optional |= {f"{spring}.chassis": CHASSIS} | {f"{spring}.{p}": CARRIER for p in parts}
    if kind != "twist_beam":  # its beam is its bar
        optional |= {"bar.pivot": CHASSIS, "bar.axis_point": CHASSIS}
        optional |= {f"drop_link.{part}": CARRIER for part in ("bar", *parts)}
    return {"wheel.center": CARRIER, **topology.POINTS}, optional


def parse_hardpoints(document: dict[str, Any]) -> Hardpoints:
    """Check a hardpoint document. Errors name the key, but not the file."""
    if "type" not in document:
        raise SuspkinError(f"missing type; choose from {', '.join(TOPOLOGIES)}")
    kind = _choice(document["type"], "type", TOPOLOGIES)
    required, optional = point_names(kind)
    mounts = [name for name, body in required.items() if body < 0]
    bushing_keys = [f"bushings.{name}" for name in mounts]
    bushing_keys += [f"{key}.{part}" for key in bushing_keys for part in _BUSHING_PARTS]
    values = _flatten(document, [*_SETTINGS, *required, *optional, *bushing_keys])
    if missing := [name for name in (*required, "wheel.static_radius") if name not in values]:
        raise SuspkinError(f"missing {', '.join(missing)}")

    units = _choice(values.get("units", "m"), "units", UNITS)
    side = _choice(values.get("side", "left"), "side", ("left", "right"))
    scale, mirror = UNITS[units], MIRROR if side == "right" else abs(MIRROR)
    points = {
        name: Point(name, _vector(values[name], name) * scale * mirror, body)
        for name, body in (required | optional).items()
        if name in values
    }
    radius = number(values["wheel.static_radius"], "wheel.static_radius") * scale
    _check_size(points, radius, units, side)
    _check_places(points)
    rack_range = _range(values, "rack_range", scale)
    if rack_range and side == "right":
        rack_range = (-rack_range[1], -rack_range[0])
    bushings = {name: _stiffness(values, f"bushings.{name}", units) for name in mounts}
    return Hardpoints(
        kind,
        points,
        radius,
        _spin_axis(values, mirror),
        {name: mirror * k * mirror.T for name, k in bushings.items() if k is not None},
        _range(values, "travel_range", scale),
        rack_range,
        units,
        side,
    )


def locate(block: dict[str, Any], name: str) -> tuple[dict[str, Any], str]:
    """Give the block of a document that holds a dotted name, or would hold it, and its key."""
    head, _, rest = name.partition(".")
    if name not in block and isinstance(block.get(head), dict):
        return locate(block[head], rest)
    return block, name


def document_of(
    kind: str, points: Mapping[str, np.ndarray], wheel: dict[str, float]
) -> dict[str, Any]:
    """Give a hardpoint document in millimetres, from points in metres and the wheel's keys."""
    document: dict[str, Any] = {"type": kind, "units": "mm"}
    for name, point in points.items():
        *path, key = name.split(".")
        block = reduce(lambda outer, step: outer.setdefault(step, {}), path, document)
        block[key] = ((1e3 * point).round(6) + 0.0).tolist()
    document["wheel"] |= wheel
    return document


def likely_units(size: float) -> str:
    """Give the unit in which `size`, such as a wheel's radius or half a track, suits a car."""
    return min(UNITS, key=lambda name: abs(math.log(max(size, 1e-12) * UNITS[name] / TYPICAL_SIZE)))


def _flatten(block: dict[Any, Any], known: list[str], prefix: str = "") -> dict[str, Any]:
    """Give the values by dotted name, refusing any name that is not known."""
    values: dict[str, Any] = {}
    for key, value in block.items():
        name = f"{prefix}{key}"
        inner = [item for item in known if item.startswith(name + ".")]
        if inner and (isinstance(value, dict) or value is None):
            found = _flatten(value or {}, known, name + ".")
        elif name in known:
            found = {name: value}
        elif inner:
            raise SuspkinError(f"{name} must hold keys such as {inner[0]}")
        else:
            beside = (item[len(prefix) :] for item in known if item.startswith(prefix))
            depth = str(key).count(".") + 1
            choices = dict.fromkeys(".".join(item.split(".")[:depth]) for item in beside)
            place = f"in {prefix[:-1]}: " if prefix else ""
            raise SuspkinError(place + unknown("key", key, choices))
        if repeated := found.keys() & values.keys():
            raise SuspkinError(f"{min(repeated)} is given twice")
        values |= found
    return values


def _choice(value: Any, name: str, choices: Collection[str]) -> str:
    text = value.strip().lower() if isinstance(value, str) else None
    if text is None or text not in choices:
        shown = type(value).__name__ if isinstance(value, list | dict) else value
        raise SuspkinError(unknown(name, shown, choices))
    return text


def _vector(value: Any, name: str, form: str = "[x, y, z]") -> np.ndarray:
    count = form.count(",") + 1
    if not isinstance(value, list) or len(value) != count:
        hint = f", not {len(value)}" if isinstance(value, list) else ""
        raise SuspkinError(f"{name} must be {form}: {count} numbers{hint}")
    return np.array([[number(item, name)] for item in value])


def _direction(value: Any, name: str) -> np.ndarray:
    vector = _vector(value, name)
    if not vector.any():
        raise SuspkinError(f"{name} has no direction: it is all zeros")
    return unit(vector / abs(vector).max())


def _range(values: dict[str, Any], name: str, scale: float) -> tuple[float, float] | None:
    if name not in values:
        return None
    low, high = _vector(values[name], name, "[min, max]")[:, 0] * scale
    if not low <= 0 <= high:
        raise SuspkinError(f"{name} must be [min, max] around 0, the design position")
    if high - low > MAX_RANGE:
        raise SuspkinError(f"{name} spans {high - low:g} m; give it in the file's units")
    return float(low), float(high)


def _check_size(points: dict[str, Point], radius: float, units: str, side: str) -> None:
    centre = points["wheel.center"].position
    distances = {name: math.hypot(*(one.position - centre)[:, 0]) for name, one in points.items()}
    span, scale = float(np.median(list(distances.values())[1:])), UNITS[units]
    if radius <= 0:
        raise SuspkinError(f"wheel.static_radius must be positive, not {radius / scale:g}")
    likely = likely_units(span / scale)
    if not RADIUS_RANGE[0] <= span <= RADIUS_RANGE[1] and likely != units:
        raise SuspkinError(
            f"the points lie about {span:.3g} m from the wheel centre, so they are probably in "
            f"{UNIT_NAMES[likely]}; write 'units: {likely}'"
        )
    if not RADIUS_RANGE[0] <= radius <= RADIUS_RANGE[1]:
        raise SuspkinError(
            f"wheel.static_radius comes to {radius:g} m, so it is probably in "
            f"{UNIT_NAMES[likely_units(radius / scale)]}; give it in {UNIT_NAMES[units]}, "
            "like the points"
        )
    for name, distance in distances.items():
        if distance > MAX_SPAN * radius:
            raise SuspkinError(
                f"{name} is {distance:.3g} m from the centre of a wheel of radius {radius:.3g} m; "
                f"are all of these in {UNIT_NAMES[units]}?"
            )
    if centre[1, 0] < MIN_HALF_TRACK * radius:
        raise SuspkinError(
            f"wheel.center is not on the {side} of the car: y counts to the left from its centre "
            "plane, and a right corner needs 'side: right'"
        )


def _check_places(points: dict[str, Point]) -> None:
    """Refuse a wrong sign or swapped arms, which would still make a linkage that moves."""
    for name, point in points.items():
        if name.endswith(".knuckle") and point.position[1, 0] < 0:
            raise SuspkinError(f"{name} is across the car from the wheel; check the sign of its y")
    for top in points.keys() & {"uca.knuckle", "strut.top"}:
        if points[top].position[2, 0] < points["lca.knuckle"].position[2, 0]:
            raise SuspkinError(f"{top} is below lca.knuckle; are they swapped, or is z not up?")


def _spin_axis(values: dict[str, Any], mirror: np.ndarray) -> np.ndarray:
    angles = ("wheel.camber_deg", "wheel.toe_deg")
    if "wheel.spin_axis" in values:
        if any(name in values for name in angles):
            raise SuspkinError("give wheel.spin_axis or camber_deg and toe_deg, not both")
        axis = _direction(values["wheel.spin_axis"], "wheel.spin_axis") * mirror
        if (tilt := math.degrees(math.acos(min(abs(axis[1, 0]), 1.0)))) > MAX_STATIC_ANGLE:
            raise SuspkinError(f"wheel.spin_axis must lie along y, but is {tilt:.0f} deg off it")
        return axis * np.sign(axis[1])
    degrees = [number(values.get(name, 0.0), name) for name in angles]
    for name, angle in zip(angles, degrees, strict=True):
        if abs(angle) > MAX_STATIC_ANGLE:
            raise SuspkinError(f"{name} must be within {MAX_STATIC_ANGLE:g} deg, not {angle:g}")
    camber, toe = np.radians(degrees)
    level = math.cos(camber)
    return np.array([[level * math.sin(toe)], [level * math.cos(toe)], [-math.sin(camber)]])


def _stiffness(values: dict[str, Any], key: str, units: str) -> np.ndarray | None:
    """Read one rate, three along the vehicle's axes, or a sleeve's radial and axial rate."""
    parts = [f"{key}.{part}" for part in _BUSHING_PARTS]
    if key in values:
        given = values[key]
        rates = _vector(given if isinstance(given, list) else [given] * 3, key)[:, 0]
        matrix = np.diag(rates)
    elif any(part in values for part in parts):
        if missing := [part for part in parts if part not in values]:
            raise SuspkinError(f"missing {', '.join(missing)}")
        rates = np.array([number(values[part], part) for part in parts[:2]])
        axis = _direction(values[parts[2]], parts[2])
        matrix = rates[0] * np.eye(3) + (rates[1] - rates[0]) * axis @ axis.T
    else:
        return None
    if rates.min() / UNITS[units] < MIN_STIFFNESS:
        hint = "; is it in N/mm?" if units == "m" and rates.min() > 0 else ""
        raise SuspkinError(
            f"{key} must be at least {MIN_STIFFNESS * UNITS[units]:g} N/{units}, "
            f"not {rates.min():g}{hint}"
        )
    return matrix / UNITS[units]
