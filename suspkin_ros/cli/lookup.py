"""`suspkin lookup`: the wheel alignment at one pose of a sweep."""

from __future__ import annotations

import argparse
import json
import sys

from suspkin_ros.common.documents import number
from suspkin_ros.kinematics.axle import load_axle
from suspkin_ros.kinematics.quantities import QUANTITIES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("sweep", help="sweep CSV, or hardpoint YAML to sweep first")
    parser.add_argument("--travel-mm", required=True, metavar="T", help="bump positive")
    parser.add_argument("--rack-mm", default=0.0, metavar="R", help="toward +y (default 0)")
    parser.add_argument(
        "--opposite-travel-mm", metavar="T", help="a twist beam's other wheel (default: the same)"
    )
    parser.add_argument("--side", choices=("left", "right"), default="left", help="default: left")
    parser.add_argument("--json", action="store_true", help="print JSON, in metres and radians")


def run(arguments: argparse.Namespace) -> None:
    """Print every column at the pose, and warn if the values are those of another."""
    travel = number(arguments.travel_mm, "--travel-mm") / 1e3
    rack = number(arguments.rack_mm, "--rack-mm") / 1e3
    opposite = number(arguments.opposite_travel_mm or 1e3 * travel, "--opposite-travel-mm") / 1e3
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
