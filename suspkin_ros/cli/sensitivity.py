"""`suspkin sensitivity`: what each coordinate does to each figure, and what a tolerance does."""

from __future__ import annotations

import argparse
from collections.abc import Iterator

import numpy as np

from suspkin_ros.cli.flags import Number
from suspkin_ros.cli.outputs import require_kind, text_table
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import write_csv
from suspkin_ros.kinematics.axle import AXLES
from suspkin_ros.kinematics.suspension import Suspension
from suspkin_ros.studies.design.design import Design
from suspkin_ros.studies.design.names import name_of
from suspkin_ros.studies.design.sensitivity import Sensitivity
from suspkin_ros.vehicle.parameters import Vehicle

TOLERANCES_MM = 0.001, 10.0  # beyond the larger, slopes no longer describe the spread
CSV_DIGITS = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("hardpoints", nargs="?", help="a hardpoint YAML file; without it, all of the vehicle's")
    add("--vehicle", metavar="YAML", help="for anti-dive, anti-squat and Ackermann")
    add("--axle", choices=AXLES, help="in that vehicle (default: front if it steers)")
    tolerance = Number.within(*TOLERANCES_MM)
    add("--tolerance-mm", metavar="MM", action=tolerance, default=1.0, help="each way (default 1)")
    add("-o", "--output", metavar="CSV", help="the whole table; without it, only print")


def run(arguments: argparse.Namespace) -> None:
    """Print each figure's spread and its strongest coordinate, and write the whole table."""
    if arguments.output:
        require_kind(arguments.output, "a table", yaml=False)
    found = Sensitivity.of(_design(arguments))
    coordinates = [name_of(item, unit=False) for item in found.coordinates]
    rows = list(_rows(found, arguments.tolerance_mm / 1e3))

    shown = [["", "Value", "Std dev", "Worst case", "Strongest", "Per mm"]]
    for figure, (name, value, deviation, worst, *slopes) in zip(found.figures, rows, strict=True):
        strongest = int(np.argmax(np.abs(slopes)))
        cells = [f"{cell:.{figure.quantity.decimals}f}" for cell in (value, deviation, worst)]
        if worst:
            shown.append([name, *cells, coordinates[strongest], f"{slopes[strongest]:.3g}"])
    print(f"With every coordinate anywhere within +-{arguments.tolerance_mm:g} mm:")
    print(text_table(shown))
    if arguments.output:
        header = ["figure", "value", "standard_deviation", "worst_case"]
        header += [f"per_{name}_mm" for name in coordinates]
        write_csv(arguments.output, header, rows, digits=CSV_DIGITS)
        print(f"Wrote {arguments.output}")


def _design(arguments: argparse.Namespace) -> Design:
    vehicle = Vehicle.load(arguments.vehicle) if arguments.vehicle else None
    if arguments.axle and not (vehicle and arguments.hardpoints):
        raise SuspkinError("--axle needs a hardpoint file and --vehicle")
    if arguments.hardpoints:
        return Design.of_suspension(Suspension.load(arguments.hardpoints), vehicle, arguments.axle)
    if not (vehicle and any(vehicle.suspensions)):
        raise SuspkinError("give a hardpoint file, or a --vehicle that names one")
    return Design.of_vehicle(vehicle)


def _rows(found: Sensitivity, tolerance: float) -> Iterator[list]:
    """Give each figure's name, value, spreads and slopes per mm, in its own unit."""
    spreads = found.deviations(tolerance), found.worst_cases(tolerance)
    table = np.column_stack([found.values, *spreads, found.slopes / 1e3])
    for figure, row in zip(found.figures, table, strict=True):
        unit = figure.quantity
        yield [name_of(figure), *((row * unit.factor).round(unit.decimals + CSV_DIGITS) + 0.0)]
