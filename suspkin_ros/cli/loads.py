"""`suspkin loads`: each link's force and each point's load, as a table for FEA."""

from __future__ import annotations

import argparse
from collections.abc import Iterator

import numpy as np

from suspkin_ros.cli.outputs import require_kind, text_table
from suspkin_ros.common.documents import read_document
from suspkin_ros.common.errors import SuspkinError, naming
from suspkin_ros.common.files import write_csv
from suspkin_ros.kinematics.suspension import Suspension
from suspkin_ros.vehicle.load_cases import Case, car_cases, wheel_cases
from suspkin_ros.vehicle.parameters import Vehicle, from_document

HEADER = ("case", "corner", "kind", "name", *"xyz", "fx", "fy", "fz", "mx", "my", "mz", "tension")
DECIMALS = 6  # drops the noise of the arithmetic, so that a zero reads as one


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("file", help="hardpoint YAML, or vehicle YAML of a whole car")
    parser.add_argument(
        "--cases",
        metavar="CSV",
        help="for hardpoints, fx, fy and fz at the patch; for a car, ax and ay "
        "(default: static, bump, the limit of a bend, braking and accelerating)",
    )
    parser.add_argument("-o", "--output", required=True, metavar="CSV", help="the table to write")


def run(arguments: argparse.Namespace) -> None:
    """Write the table, and print each link's extremes."""
    require_kind(arguments.output, "a table", yaml=False)
    document = read_document(arguments.file)
    if document.keys() & Vehicle.declarations():
        car = from_document(document, arguments.file)
        with naming(arguments.file):
            car.require_whole_car()
        cases = car_cases(car, arguments.cases)
    elif arguments.cases:
        cases = wheel_cases(Suspension(document, arguments.file), arguments.cases)
    else:
        raise SuspkinError(f"{arguments.file}: hardpoints need --cases, a table of fx, fy and fz")
    write_csv(arguments.output, HEADER, (row for case in cases for row in _rows(case)))
    print(text_table([("Tension (N)", "minimum", "in", "maximum", "in"), *_extremes(cases)]))
    print(f"Wrote {arguments.output}")


def _rows(case: Case) -> Iterator[list[object]]:
    for kind, name, *vectors in case.loads.joints:
        yield [*case[:2], kind, name, *(np.hstack(vectors).round(DECIMALS) + 0.0).tolist(), None]
    for name, tension in case.loads.tensions.items():
        yield [*case[:2], "link", name, *[None] * 9, round(tension, DECIMALS) + 0.0]


def _extremes(cases: list[Case]) -> Iterator[tuple[str, ...]]:
    links: dict[str, list[tuple[float, str]]] = {}
    for case in cases:
        axle = case.corner.rpartition("_")[0]
        for name, tension in case.loads.tensions.items():
            links.setdefault(f"{axle} {name}".strip(), []).append((tension, case.name))
    for name, found in links.items():
        (lowest, first), (highest, second) = min(found), max(found)
        yield name, str(round(lowest)), first, str(round(highest)), second
