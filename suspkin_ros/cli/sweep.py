"""`suspkin sweep`: solve a suspension over a grid of travel and rack, into a CSV."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import numpy as np

from suspkin_ros.cli.flags import Number
from suspkin_ros.cli.outputs import require_kind
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.kinematics.suspension import Suspension, check_size
from suspkin_ros.kinematics.sweep_file import MAX_MOTION

SUSPECT_MM = 0.5  # a grid that ends within this was probably given in metres


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("hardpoints", help="hardpoint YAML file")
    parser.add_argument("-o", "--output", required=True, metavar="CSV", help="the sweep to write")
    for name, what in (("travel", "wheel travel, bump positive"), ("rack", "rack travel, +y")):
        parser.add_argument(
            f"--{name}-mm",
            action=Number,
            nargs=3,
            metavar=("MIN", "MAX", "N"),
            help=f"N values of {what} (default: the file's {name}_range, or one that suits it)",
        )
    parser.add_argument("--plot", metavar="PNG", help="plot camber, toe, track change and caster")


def run(arguments: argparse.Namespace) -> None:
    """Sweep, write, and warn of poses out of reach."""
    require_kind(arguments.output, "a sweep", yaml=False)
    travels = _grid(arguments.travel_mm, "--travel-mm")
    racks = _grid(arguments.rack_mm, "--rack-mm")
    sweep = Suspension.load(arguments.hardpoints).sweep(travels, racks)
    sweep.save(arguments.output)
    invalid = np.isnan(sweep.columns["camber"])
    print(f"{arguments.output}: {invalid.size} poses ({' x '.join(map(str, invalid.shape))})")
    if invalid.any():
        travel, rack = np.array(np.nonzero(invalid)[:2])
        travel, rack = 1e3 * sweep.travels[travel], 1e3 * sweep.racks[rack]
        nearest = np.hypot(travel, rack).argmin()
        print(
            f"suspkin: warning: {invalid.sum()} of {invalid.size} poses are out of reach and "
            f"invalid; the nearest has travel {travel[nearest]:g} mm, rack {rack[nearest]:g} mm",
            file=sys.stderr,
        )
    if arguments.plot:
        from suspkin_ros.reports.sweep import save_sweep_plot

        save_sweep_plot(sweep, Path(arguments.hardpoints).name, arguments.plot)


def _grid(numbers: list[float] | None, flag: str) -> np.ndarray | None:
    if numbers is None:
        return None
    low, high, count = numbers
    if count < 1 or not count.is_integer():
        raise SuspkinError(f"{flag}: N must be a whole number of at least 1, not {count:g}")
    if max(abs(low), abs(high)) > 1e3 * MAX_MOTION:
        raise SuspkinError(f"{flag}: MIN and MAX must be within {1e3 * MAX_MOTION:g} mm")
    if (count == 1) != (low == high):
        raise SuspkinError(f"{flag}: MIN and MAX must be equal if N is 1, and differ otherwise")
    if 0 < max(abs(low), abs(high)) < SUSPECT_MM:
        print(f"suspkin: warning: {flag} is in millimetres, not metres", file=sys.stderr)
    return np.linspace(low, high, check_size(int(count))) / 1e3
