"""The goals file: a design, the boxes in which it may move, and the bands that it should meet."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from suspkin_ros.common.documents import read_document
from suspkin_ros.common.errors import SuspkinError, naming, unknown
from suspkin_ros.common.files import FileName
from suspkin_ros.kinematics.quantities import QUANTITIES
from suspkin_ros.kinematics.suspension import Suspension
from suspkin_ros.studies.design.design import Design
from suspkin_ros.studies.design.lap import Lap, whole_car
from suspkin_ros.studies.design.names import TESTS, Figure, Variable, name_of
from suspkin_ros.studies.inputs import block, named_files, path_and_event, ranges, unknown_name
from suspkin_ros.vehicle.parameters import Vehicle

FILE_KEYS = ("suspension", "vehicle", "path", "bounds")
KEYS = (*FILE_KEYS, "axle", "vary", "targets", "minimise", "start", "controller")
NEEDS = {
    "axle": ("suspension", "vehicle"),
    "minimise": ("path",),
    "path": ("minimise",),
    "bounds": ("path",),
    "start": ("path",),
    "controller": ("path",),
}
MAX_VARIABLES, MAX_TARGETS = 60, 40
MAX_OFFSET = 200.0  # notable changes: 1 m, or 100 deg
INSET = 0.005  # notable changes inside its band that a figure is aimed at, to survive rounding
LOCK_KEPT = 0.95  # of today's lock: any move of a steering point changes it a little
MIN_TRANSMISSION = 0.06  # the linkage is then four times as highly geared as at design

_Item = TypeVar("_Item", Variable, Figure)


@dataclass(frozen=True, eq=False)
class Band:
    """The range, in SI, that a figure or a whole curve should keep to."""

    figure: Figure
    low: float
    high: float
    defined: np.ndarray  # which of the curve's points have a value today

    @classmethod
    def on(cls, design: Design, figure: Figure, low: float, high: float) -> Band:
        """Make a band. One narrower than the figure's last printed digit is widened to that."""
        digit = 10.0**-figure.quantity.decimals / figure.quantity.factor
        more = max(digit - (high - low), 0.0) / 2
        return cls(figure, low - more, high + more, np.isfinite(design.measure(figure)))

    @property
    def inset(self) -> float:
        """How far inside the band to aim, in notable changes."""
        return min(INSET, (self.high - self.low) / self.figure.quantity.notable / 4)

    def values(self, design: Design) -> np.ndarray:
        """Give the values that the band judges."""
        return design.measure(self.figure)[self.defined]

    def margins(self, design: Design) -> np.ndarray:
        """Give how far each value lies inside each finite edge, in notable changes."""
        values = self.values(design)
        edges = [
            sign * (values - edge)
            for sign, edge in ((1, self.low), (-1, self.high))
            if math.isfinite(edge)
        ]
        return np.hstack(edges) / self.figure.quantity.notable

    def met(self, design: Design) -> bool:
        """Whether every value is inside."""
        return bool((self.margins(design) >= 0).all())


@dataclass(frozen=True)
class Goals:
    """What a goals file asks for. `limits` are added to it, to keep the travel and the lock."""

    file: FileName
    files: dict[str, Path]  # that it names, by key
    design: Design
    boxes: dict[Variable, tuple[float, float]]  # offsets, in SI
    targets: list[Band]
    limits: list[Band]
    lap: Lap | None


def read_goals(file: FileName) -> Goals:
    """Read a goals file, and the files that it names relative to itself."""
    document = read_document(file)
    with naming(file):
        _check_keys(document)
        files = named_files(document, FILE_KEYS, file)
        design = _design(files, document.get("axle"))
        boxes, targets, lap = _boxes(document, design), _targets(document, design), None
        if "path" in files:
            car = whole_car(design)
            course = path_and_event(
                car, files["path"], bounds=files.get("bounds"), start=document.get("start")
            )
            lap = Lap(car, *course, block(document, "controller"))
        elif not targets:
            raise SuspkinError("missing targets, such as 'bump_steer_deg_mm: [-0.005, 0.005]'")
    return Goals(file, files, design, boxes, targets, list(_limits(design, targets)), lap)


def _check_keys(document: dict[str, Any]) -> None:
    for key in document:
        if key not in KEYS:
            raise SuspkinError(unknown("key", key, KEYS))
        if missing := [other for other in NEEDS.get(key, ()) if other not in document]:
            raise SuspkinError(f"{key} needs '{missing[0]}:'")
    if document.get("minimise", "lap_time") != "lap_time":
        raise SuspkinError("minimise can only be lap_time")


def _design(files: dict[str, Path], axle: str | None) -> Design:
    vehicle = Vehicle.load(files["vehicle"]) if "vehicle" in files else None
    if "suspension" in files:
        return Design.of_suspension(Suspension.load(files["suspension"]), vehicle, axle)
    if not vehicle:
        raise SuspkinError("missing 'suspension:' or 'vehicle:', the file to start from")
    return Design.of_vehicle(vehicle)


def _boxes(document: dict[str, Any], design: Design) -> dict[Variable, tuple[float, float]]:
    boxes = _in_si(ranges(document, "vary", MAX_VARIABLES), "vary", design.variables())
    if not boxes:
        raise SuspkinError("missing vary, such as 'tie_rod.rack.z_mm: [-40, 40]'")
    for variable, box in boxes.items():
        reach, quantity = MAX_OFFSET * variable.quantity.notable, variable.quantity
        if max(map(abs, box)) > reach:
            raise SuspkinError(
                f"in vary: {name_of(variable)} takes offsets from today's value, "
                f"of at most {reach * quantity.factor:g} {quantity.unit}".strip()
            )
        for end in box if not variable.part else ():
            design.moved({variable: end})  # refuses a rate below zero
    return boxes


def _targets(document: dict[str, Any], design: Design) -> list[Band]:
    given = ranges(document, "targets", MAX_TARGETS, open_ended=True)
    bands = _in_si(given, "targets", design.figures(TESTS))
    targets = [Band.on(design, figure, *ends) for figure, ends in bands.items()]
    for band in targets:
        if not band.defined.any():
            raise SuspkinError(f"in targets: {name_of(band.figure)} is infinite in today's design")
    return targets


def _limits(design: Design, targets: list[Band]) -> Iterator[Band]:
    """Keep each linkage clear of dead points, and its lock unless a target says otherwise."""
    targeted = [band.figure for band in targets]
    for axle in design.suspensions:
        transmission = Figure(axle, "extremes", "transmission", QUANTITIES["transmission"])
        least = min(MIN_TRANSMISSION, np.nanmin(design.measure(transmission)) / 2)
        yield Band.on(design, transmission, least, math.inf)
        lock = Figure(axle, "", "lock", QUANTITIES["lock"])
        if axle != "rear" and lock not in targeted and (today := design.measure(lock)[0]) > 0:
            yield Band.on(design, lock, LOCK_KEPT * today, math.inf)


def _in_si(
    given: dict[str, tuple[float, float]], key: str, items: Iterable[_Item]
) -> dict[_Item, tuple[float, float]]:
    """Find each range's item, and convert it. A name without its unit is in SI already."""
    named = {name_of(item): item for item in items}
    bare = {name_of(item, unit=False): item for item in named.values()}
    found: dict[_Item, tuple[float, float]] = {}
    for name, (low, high) in given.items():
        if not (item := named.get(name) or bare.get(name)):
            if re.search("anti_|ackermann", name) and "anti_" not in "".join(named):
                raise SuspkinError(f"in {key}: {name} needs a 'vehicle:' with its cg_height")
            raise SuspkinError(f"in {key}: {unknown_name(name, named)}")
        if item in found:
            raise SuspkinError(f"in {key}: {name} is given twice")
        factor = item.quantity.factor if name in named else 1.0
        found[item] = low / factor, high / factor
    return found
