"""`suspkin lookup`: the wheel alignment at one pose of a sweep."""

from __future__ import annotations

import argparse
import json
import sys

from suspkin_ros.cli.flags import Number
from suspkin_ros.kinematics.axle import load_axle
from suspkin_ros.kinematics.quantities import QUANTITIES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    add = parser.add_argument
    add("sweep", help="sweep CSV, or hardpoint YAML to sweep first")
    add("--travel-mm", action=Number, required=True, metavar="T", help="bump positive")
    add("--rack-mm", action=Number, default=0.0, metavar="R", help="toward +y (default 0)")
    other = "a twist beam's other wheel (default: the same)"
    add("--opposite-travel-mm", action=Number, metavar="T", help=other)
    add("--side", choices=("left", "right"), default="left", help="default: left")
    add("--json", action="store_true", help="print JSON, in metres and radians")


def run(arguments: argparse.Namespace) -> None:
    """Print every column at the pose, and warn if the values are those of another."""
    travel, rack = arguments.travel_mm / 1e3, arguments.rack_mm / 1e3
    opposite = arguments.opposite_travel_mm and arguments.opposite_travel_mm / 1e3
    sweep = load_axle(arguments.sweep, steered=True)
    alignment = sweep.at(travel, rack, arguments.side, opposite)
    if arguments.json:
        print(json.dumps({**alignment, "valid": alignment.valid, "clamped": alignment.clamped}))
    else:
        for name, value in alignment.items():
            item = QUANTITIES[name]
            print(f"{name:<20} {item.text(value):>9} {item.unit}".rstrip())
    if not alignment.valid:
        ranges = (
            f"travel {1e3 * sweep.travels[0]:g} to {1e3 * sweep.travels[-1]:g} mm, "
            f"rack {1e3 * sweep.racks[0]:g} to {1e3 * sweep.racks[-1]:g} mm"
        )
        cause = (
            f"outside the sweep ({ranges})" if alignment.clamped else "at or beside invalid rows"
        )
        print(
            f"suspkin: warning: the pose is {cause}; values are clamped to the nearest solved one",
            file=sys.stderr,
        )
