"""The goals file: a design, the boxes in which it may move, and the bands that it should meet."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from suspkin_ros.common.documents import read_document
from suspkin_ros.common.errors import SuspkinError, naming
from suspkin_ros.common.files import FileName
from suspkin_ros.kinematics.suspension import Suspension
from suspkin_ros.studies import inputs
from suspkin_ros.studies.design.bands import Band, linkage_limits, near_today
from suspkin_ros.studies.design.design import Design
from suspkin_ros.studies.design.lap import Lap, whole_car
from suspkin_ros.studies.design.names import TESTS, Figure, Variable, name_of
from suspkin_ros.vehicle.parameters import Vehicle

KEYS = (*inputs.FILE_KEYS, "axle", "vary", "targets", "free", "minimise", "start", "controller")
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

_Item = TypeVar("_Item", Variable, Figure)


@dataclass(frozen=True)
class Goals:
    """What a goals file asks for."""

    file: FileName
    files: dict[str, Path]  # that it names, by key
    design: Design
    boxes: dict[Variable, tuple[float, float]]  # offsets, in SI
    targets: list[Band]
    limits: list[Band]  # that keep the linkage's travel and lock
    holds: list[Band]  # that keep the figures without a target near today's
    lap: Lap | None


def read_goals(file: FileName) -> Goals:
    """Read a goals file, and the files that it names relative to itself."""
    document = read_document(file)
    with naming(file):
        _check_keys(document)
        files = inputs.named_files(document, file)
        design = _design(files, document.get("axle"))
        boxes, targets, lap = _boxes(document, design), _targets(document, design), None
        if "path" in files:
            car = whole_car(design)
            options = {"bounds": files.get("bounds"), "start": document.get("start")}
            path, event = inputs.path_and_event(car, files["path"], None, **options)
            lap = Lap(car, path, event, inputs.block(document, "controller"))
        elif not targets:
            raise SuspkinError("missing targets, such as 'bump_steer_deg_mm: [-0.005, 0.005]'")
        targeted = [band.figure for band in targets]
        holds = list(near_today(design, targeted + _freed(document, design)))
    limits = list(linkage_limits(design, targeted))
    return Goals(file, files, design, boxes, targets, limits, holds, lap)


def _check_keys(document: dict[str, Any]) -> None:
    inputs.check_keys(document, KEYS)
    for key in document:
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
    boxes = _in_si(inputs.ranges(document, "vary", MAX_VARIABLES), "vary", design.variables())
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
    given = inputs.ranges(document, "targets", MAX_TARGETS, open_ended=True)
    bands = _in_si(given, "targets", design.figures(TESTS))
    targets = [Band.on(design, figure, *ends) for figure, ends in bands.items()]
    for band in targets:
        if not band.defined.any():
            raise SuspkinError(f"in targets: {name_of(band.figure)} is infinite in today's design")
    return targets


def _freed(document: dict[str, Any], design: Design) -> list[Figure]:
    """Give the figures that may change as they will."""
    names = document.get("free") or []
    if names == "all":
        return list(design.figures())
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise SuspkinError("free must be 'all' or a list of figures, such as [caster_deg]")
    return list(_in_si(dict.fromkeys(names, (0.0, 0.0)), "free", design.figures()))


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
            raise SuspkinError(f"in {key}: {inputs.unknown_name(name, named)}")
        if item in found:
            raise SuspkinError(f"in {key}: {name} is given twice")
        factor = item.quantity.factor if name in named else 1.0
        found[item] = low / factor, high / factor
    return found
