"""`suspkin motion`: both wheels of an axle under heave, roll and steer together."""

from __future__ import annotations

import argparse
import math
from pathlib import Path

import numpy as np

from suspkin_ros.cli.flags import Number
from suspkin_ros.cli.outputs import require_kind
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import write_csv
from suspkin_ros.common.notes import note
from suspkin_ros.kinematics.motion import axle_motion
from suspkin_ros.kinematics.suspension import Suspension

STEPS = 41
INPUTS = {  # flag: its meaning, and its largest size
    "--heave-mm": ("the body's drop", 1000.0),
    "--roll-deg": ("the body's roll, left side up", 45.0),
    "--rack-mm": ("the rack's travel, +y", 1000.0),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("hardpoints", help="hardpoint YAML file")
    parser.add_argument("-o", "--output", required=True, metavar="CSV", help="the table to write")
    for flag, (meaning, most) in INPUTS.items():
        text = f"{meaning}: one value to hold, or several to pass through (default 0)"
        action = Number.within(-most, most)
        parser.add_argument(flag, action=action, nargs="+", default=[0.0], metavar="V", help=text)
    parser.add_argument("--plot", metavar="PNG", help="plot the cambers and the roll centre's path")


def run(arguments: argparse.Namespace) -> None:
    """Move all inputs together, from their first values to their last."""
    require_kind(arguments.output, "a table", yaml=False)
    heave, rack = _through(arguments.heave_mm) / 1e3, _through(arguments.rack_mm) / 1e3
    roll = np.radians(_through(arguments.roll_deg))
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


def _through(values: list[float]) -> np.ndarray:
    """Give STEPS values that pass evenly through these."""
    return np.interp(np.linspace(0, len(values) - 1, STEPS), range(len(values)), values)
