"""`suspkin import` of a whole Chrono vehicle."""

from __future__ import annotations

import argparse
from pathlib import Path

from suspkin_ros.cli.flags import Number, flag_of
from suspkin_ros.cli.outputs import require_kind
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.guard import claim
from suspkin_ros.kinematics.axle import AXLES
from suspkin_ros.vehicle.chrono.vehicle import ChronoVehicle
from suspkin_ros.vehicle.tyres.fit import fit_tyre
from suspkin_ros.vehicle.tyres.tir import read_tir, write_tir

OPTIONS = {  # name: its value's name, its meaning, and its largest value
    "tyre_mass": ("KG", "of one tyre", 2000.0),
    "tyre_inertia": ("KG_M2", "of one tyre, about its axle", 500.0),
    "rolling_resistance": ("C", "force over load; replaces a .tir file's QSY1", 0.3),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    group = parser.add_argument_group("a Chrono vehicle")
    group.add_argument("--tyre", metavar="FILE", help="a .tir file, or a table of rig data")
    for name, (metavar, meaning, most) in OPTIONS.items():
        group.add_argument(
            flag_of(name), action=Number.within(0, most), metavar=metavar, help=meaning
        )


def run(arguments: argparse.Namespace) -> None:
    """Write the vehicle file, with its hardpoints and its tyre beside it."""
    if not arguments.tyre:
        raise SuspkinError(f"{arguments.file}: a vehicle needs --tyre, a .tir file or a table")
    require_kind(arguments.output, "a vehicle file", yaml=True)
    given = {name: value for name in OPTIONS if (value := getattr(arguments, name)) is not None}
    output = Path(arguments.output).absolute()
    tyre_file = output.with_name(f"{output.stem}_tyre.tir")
    claim(tyre_file, *(output.with_name(f"{output.stem}_{axle}.yaml") for axle in AXLES))
    if Path(arguments.tyre).suffix.lower() == ".tir":
        tyre, comments = read_tir(arguments.tyre), [f"From {Path(arguments.tyre).name}."]
    else:
        tyre, _, comments = fit_tyre(arguments.tyre)
    if "rolling_resistance" in given:
        tyre = tyre.changed({"QSY1": given["rolling_resistance"], "LMY": 1.0})
    known = {*given, "rolling_resistance"} if tyre.rolling_resistance else set(given)
    assumed = [
        f"Assumed: {flag_of(name)} 0, as it is not given." for name in OPTIONS if name not in known
    ]
    source = ChronoVehicle(
        arguments.file, tyre, given.get("tyre_mass", 0.0), given.get("tyre_inertia", 0.0)
    )
    vehicle = source.vehicle(str(tyre_file))
    write_tir(tyre_file, tyre, comments)
    vehicle.save(output, assumed + source.notes)
    print(*comments, *assumed, *source.notes, sep="\n")
    print(f"Wrote {arguments.output}, with its hardpoints and its tyre beside it")
