"""`suspkin motion`: both wheels of an axle under heave, roll and steer together."""

from __future__ import annotations

import argparse
import math
from pathlib import Path

import numpy as np

from suspkin_ros.cli.outputs import require_kind
from suspkin_ros.common.documents import number
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import write_csv
from suspkin_ros.common.notes import note
from suspkin_ros.kinematics.motion import axle_motion
from suspkin_ros.kinematics.suspension import Suspension

STEPS = 41
INPUTS = {  # flag: its meaning, its unit in SI, and its largest size
    "--heave-mm": ("the body's drop", 1e-3, 1000.0),
    "--roll-deg": ("the body's roll, left side up", math.pi / 180, 45.0),
    "--rack-mm": ("the rack's travel, +y", 1e-3, 1000.0),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("hardpoints", help="hardpoint YAML file")
    parser.add_argument("-o", "--output", required=True, metavar="CSV", help="the table to write")
    for flag, (meaning, *_) in INPUTS.items():
        text = f"{meaning}: one value to hold, or several to pass through (default 0)"
        parser.add_argument(flag, nargs="+", default=["0"], metavar="V", help=text)
    parser.add_argument("--plot", metavar="PNG", help="plot the cambers and the roll centre's path")


def run(arguments: argparse.Namespace) -> None:
    """Move all inputs together, from their first values to their last."""
    require_kind(arguments.output, "a table", yaml=False)
    heave, roll, rack = (_values(arguments, flag) for flag in INPUTS)
    corner = Suspension.load(arguments.hardpoints).corner
    if rack.any() and not corner.steered:
        raise SuspkinError(f"{arguments.hardpoints}: --rack-mm needs an axle that steers")
    columns = axle_motion(corner, heave, roll, rack)
    if (lost := int(np.isnan(columns["toe_left"]).sum())) == STEPS:
        raise SuspkinError(f"{arguments.hardpoints}: the linkage reaches none of these poses")
    if lost:
        note(f"{lost} of {STEPS} poses are out of reach, and left empty")
    table = np.array(list(columns.values())).T.round(12) + 0.0
    rows = ([value if math.isfinite(value) else None for value in row] for row in table.tolist())
    write_csv(arguments.output, columns, rows, digits=7)
    if arguments.plot:
        from suspkin_ros.reports.motion import save_motion_plot

        save_motion_plot(columns, Path(arguments.hardpoints).name, arguments.plot)
    print(f"Wrote {arguments.output}")


def _values(arguments: argparse.Namespace, flag: str) -> np.ndarray:
    _, unit, most = INPUTS[flag]
    values = [number(word, flag) for word in getattr(arguments, flag[2:].replace("-", "_"))]
    if max(map(abs, values)) > most:
        raise SuspkinError(f"{flag} must be within {most:g}")
    return unit * np.interp(np.linspace(0, len(values) - 1, STEPS), range(len(values)), values)
