"""Load cases: forces at one wheel from a table, or a whole car's steady states."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from suspkin_ros.common.columns import Columns
from suspkin_ros.common.errors import SuspkinError, naming
from suspkin_ros.common.files import FileName
from suspkin_ros.common.notes import note
from suspkin_ros.kinematics.axle import CORNERS
from suspkin_ros.kinematics.loads import CornerLoads, WheelLoad, corner_loads
from suspkin_ros.kinematics.suspension import Suspension
from suspkin_ros.kinematics.sweep_file import MAX_MOTION
from suspkin_ros.vehicle.forces.drive import motor_limit
from suspkin_ros.vehicle.four_wheel.air_forces import highest_speed
from suspkin_ros.vehicle.four_wheel.car import TEST_SPEED, WholeCar
from suspkin_ros.vehicle.four_wheel.equations import TRAVELS, Instant
from suspkin_ros.vehicle.parameters import AXLES, GRAVITY, Vehicle

MAX_CASES = 200
BUMP_FACTOR = 3.0  # on the static loads: the usual design case for a pothole or a kerb
_WHEEL = {**dict.fromkeys(("fx", "fy", "fz"), "N"), **dict.fromkeys(("mx", "my", "mz"), "N m")}
_WHEEL |= {"travel": "m", "shaft": ""}
WHEEL_COLUMNS = _WHEEL | {"rack": "m", "bar_torque": "N m"}
OPPOSITE_COLUMNS = {f"opposite_{name}": unit for name, unit in _WHEEL.items()}  # of a twist beam
CAR_COLUMNS = {"ax": "m/s^2", "ay": "m/s^2", "speed": "m/s", "factor": ""}
NAME_COLUMNS = ("case", "load_case", "loadcase", "case_name", "name", "description")
LAUNCH_SPEED = 3.0  # m/s: below that at which a limit on power eases the drive
EASING = 0.95 ** np.arange(45)  # shares of an acceleration, tried until the tyres pass one
LEFTWARD = np.array([1.0, -1.0, 1.0])


class Case(NamedTuple):
    """One corner's loads in one case, in the axes of its hardpoint file."""

    name: str
    corner: str
    loads: CornerLoads


def wheel_cases(suspension: Suspension, file: FileName) -> list[Case]:
    """Balance a left corner under each row of a table of WHEEL_COLUMNS."""
    corner = suspension.corner
    units = WHEEL_COLUMNS | (OPPOSITE_COLUMNS if corner.linkage.coupled else {})
    cases = []
    for name, place, row in _rows(file, units, ("fz",)):
        other = row | {key: row[full] for key in _WHEEL if (full := f"opposite_{key}") in row}
        if row["fz"] < 0:
            note(f"{place}: z is up, so this negative fz pulls the wheel down")
        with naming(place):
            own = _wheel(row), row.get("rack", 0.0), row.get("bar_torque", 0.0)
            cases.append(Case(name, "left", corner_loads(corner, *own, _wheel(other))))
    return cases


def car_cases(vehicle: Vehicle, file: FileName | None = None) -> list[Case]:
    """Balance all corners under each row of a table of CAR_COLUMNS, or under the usual cases."""
    car = vehicle.require_whole_car()
    cases: list[Case] = []
    if file:
        for name, place, row in _rows(file, CAR_COLUMNS, ("ay",)):
            with naming(place):
                if (factor := row.get("factor", 1.0)) <= 0:
                    raise SuspkinError(f"factor must be positive, not {factor:g}")
                speed, ax = row.get("speed", TEST_SPEED), row.get("ax", 0.0)
                instant = car.bends(speed, [abs(row["ay"])], ax)[0]
                corners = list(_corners(vehicle, name, instant, factor))
            cases += _swapped(corners) if row["ay"] < 0 else corners
        return cases
    usual = _usual_cases(vehicle).items()
    return [case for name, given in usual for case in _corners(vehicle, name, *given)]


def _usual_cases(vehicle: Vehicle) -> dict[str, tuple[Instant, float]]:
    """Give each case's state, and the factor on its loads. Downforce adds cases at top speed."""
    car = vehicle.require_whole_car()
    drives = [
        _hardest(car, v, min(vehicle.max_acceleration, _pull(vehicle, v)))
        for v in (TEST_SPEED, LAUNCH_SPEED)
    ]
    usual = {
        "static": (car.rest, 1.0),
        "bump": (car.rest, BUMP_FACTOR),
        "left bend": (car.limit, 1.0),
        "braking": (_hardest(car, TEST_SPEED, -vehicle.max_deceleration), 1.0),
        "accelerating": (max(drives, key=lambda drive: round(drive.controls.traction, 1)), 1.0),
    }
    if car.layout.aero.downforce_area <= 0:
        return usual
    (top, level), weight = _fastest(vehicle), vehicle.mass * GRAVITY
    fast = {
        "bump": (level, 1 + (BUMP_FACTOR - 1) * weight / (weight + level.air[1:].sum())),
        "left bend": (car.bends(top)[-1], 1.0),
        "braking": (_hardest(car, top, -vehicle.max_deceleration), 1.0),
    }
    return usual | {f"{name} at {top:g} m/s": given for name, given in fast.items()}


def _fastest(vehicle: Vehicle) -> tuple[float, Instant]:
    """Give the highest whole speed (m/s) that motor and tyres hold, and straight running at it."""
    car = vehicle.require_whole_car()
    for speed in np.arange(TEST_SPEED, highest_speed(car.layout))[::-1].tolist():
        if _pull(vehicle, speed) > 0:
            with suppress(SuspkinError):
                return speed, car.straight(speed)
    return TEST_SPEED, car.straight(TEST_SPEED)


def _pull(vehicle: Vehicle, speed: float) -> float:
    """Give the acceleration (m/s^2) that the motor has left after the drag."""
    return float(motor_limit(vehicle, speed)) - vehicle.require_whole_car().nominal_drag(speed)


def _hardest(car: WholeCar, speed: float, acceleration: float) -> Instant:
    """Give straight running at an acceleration, or within 5 % of the most that the tyres pass."""
    for share in EASING:
        with suppress(SuspkinError):
            return car.straight(speed, share * acceleration)
    return car.straight(speed)


def _corners(vehicle: Vehicle, name: str, instant: Instant, factor: float) -> Iterator[Case]:
    """The unsprung masses take their share of the car's acceleration, at the wheel centres."""
    layout, travels = vehicle.require_whole_car().layout, instant.state[TRAVELS]
    forces, moments, patches = np.split(instant.patches, 3, axis=1)
    views = np.array([np.ones(3), LEFTWARD] * 2)
    air = np.array([instant.air[0], 0.0, instant.air[1:].sum()])
    pull = ((forces * views).sum(axis=0) - air) / layout.mass
    for index, (axle, suspension) in enumerate(zip(layout.axles, vehicle.suspensions, strict=True)):
        if not suspension:
            raise SuspkinError(f"link forces need the {AXLES[index]} hardpoints, not a sweep")
        pair, wheels = (2 * index, 2 * index + 1), []
        for own, other in (pair, pair[::-1]):
            bar = axle.rates.roll_rate * (travels[own] - travels[other]) / (2 * axle.centre[1]) ** 2
            at_centre = -axle.rates.unsprung_mass * pull * views[own] - [0.0, 0.0, bar]
            given = factor * forces[own], factor * moments[own], travels[own]
            shaft = not (instant.controls.braking or axle.rates.hub_motor)
            wheels.append(WheelLoad(*given, shaft, factor * at_centre, patches[own]))
        rack = 0.0 if index else instant.controls.rack
        for side, sign in enumerate((1.0, -1.0)):
            torque = sign * factor * instant.bar_torques[index]
            loads = corner_loads(
                suspension.corner, wheels[side], sign * rack, torque, wheels[1 - side]
            )
            yield Case(name, CORNERS[pair[side]], _mirrored(loads) if side else loads)


def _swapped(corners: list[Case]) -> list[Case]:
    """Give a right bend's four corners from a left bend's."""
    return [
        case._replace(loads=_mirrored(corners[index ^ 1].loads))
        for index, case in enumerate(corners)
    ]


def _mirrored(loads: CornerLoads) -> CornerLoads:
    return loads._replace(joints=[joint.mirrored() for joint in loads.joints])


def _wheel(row: dict[str, float]) -> WheelLoad:
    fx, fy, fz, mx, my, mz, travel, _ = (row.get(name, 0.0) for name in _WHEEL)
    if max(abs(travel), abs(row.get("rack", 0.0))) > MAX_MOTION:
        raise SuspkinError("travel and rack are in metres; or head them travel_mm and rack_mm")
    return WheelLoad((fx, fy, fz), (mx, my, mz), travel, bool(row.get("shaft", fx > 0)))


def _rows(
    file: FileName, units: dict[str, str], required: tuple[str, ...]
) -> Iterator[tuple[str, str, dict[str, float]]]:
    """Give each row's name, its place in the file, and its numbers."""
    columns = Columns(file, units, required, MAX_CASES, labels=NAME_COLUMNS)
    names: set[str] = set()
    for index, (place, label) in enumerate(columns.labels()):
        if (name := label or str(index + 1)) in names:
            raise SuspkinError(f"{place}: the case {name!r} is given twice")
        names.add(name)
        yield name, place, {key: float(values[index]) for key, values in columns.items()}
