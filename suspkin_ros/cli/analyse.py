"""`suspkin analyse`: a kinematics and compliance page for one or more designs."""

from __future__ import annotations

import argparse
import json
import math
import sys
from pathlib import Path

import numpy as np

from suspkin_ros.cli.outputs import text_table
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.kinematics.analysis import Analysis
from suspkin_ros.kinematics.axle import AXLES
from suspkin_ros.kinematics.corner import reversals
from suspkin_ros.kinematics.quantities import figure_rows
from suspkin_ros.kinematics.suspension import Suspension
from suspkin_ros.vehicle.parameters import Vehicle

MAX_DESIGNS = 6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("hardpoints", nargs="+", help=f"up to {MAX_DESIGNS} hardpoint YAML files")
    parser.add_argument("-o", "--output", metavar="HTML", help="the page; without it, only print")
    parser.add_argument("--vehicle", metavar="YAML", help="for anti-dive, anti-squat and Ackermann")
    parser.add_argument(
        "--axle", choices=AXLES, help="in that vehicle (default: front if it steers)"
    )
    parser.add_argument("--json", action="store_true", help="print the figures as JSON, in SI")


def run(arguments: argparse.Namespace) -> None:
    """Print the design figures and write the page."""
    files = list(dict.fromkeys(arguments.hardpoints))
    if len(files) > MAX_DESIGNS:
        raise SuspkinError(f"{len(files)} designs are above the limit of {MAX_DESIGNS} on a page")
    if arguments.axle and not arguments.vehicle:
        raise SuspkinError("--axle needs --vehicle")
    suspensions = [Suspension.load(file) for file in files]
    names = [suspension.corner.name for suspension in suspensions]
    labels = names if len(set(names)) == len(names) else files
    vehicle = Vehicle.load(arguments.vehicle) if arguments.vehicle else None
    designs, notes, faults = {}, [], []
    if vehicle is None:
        notes.append("Anti-dive, anti-squat and Ackermann need --vehicle.")
    elif vehicle.cg_height is None:
        notes.append("Anti-dive and anti-squat need cg_height in the vehicle file.")
    for label, suspension in zip(labels, suspensions, strict=True):
        designs[label] = suspension.analyse(vehicle, arguments.axle)
        if (placement := designs[label].placement) and not arguments.axle:
            notes.append(f"{label} is taken as the {'front' if placement.front else 'rear'} axle.")
        faults += [f"{label}: {gap}" for gap in _gaps(designs[label])]

    if arguments.json:
        print(json.dumps({label: _finite(item.figures) for label, item in designs.items()}))
    else:
        rows = [["", *labels], *figure_rows([item.figures for item in designs.values()])]
        print(text_table(rows))
    for line in notes + faults:
        print(line, file=sys.stderr)
    if arguments.output:
        from suspkin_ros.reports.suspension import write_suspension_report

        inputs = {"hardpoints": ", ".join(Path(file).name for file in files)}
        inputs |= {"vehicle": Path(arguments.vehicle).name} if vehicle else {}
        write_suspension_report(arguments.output, designs, inputs, faults, notes)
        print(f"Wrote {arguments.output}", file=sys.stderr)


def _gaps(analysis: Analysis) -> list[str]:
    """Say why curves stop short, and where a spring turns back."""
    tests = [
        ("part of the wheel travel is out of reach.", [analysis.travel], "toe"),
        ("part of the rack travel is out of reach.", [analysis.steering], "toe"),
        ("the bushings cannot hold the largest loads.", analysis.loads.values(), "toe_change"),
    ]
    return [
        text
        for text, curves, name in tests
        if any(np.isnan(item[name]).any() for item in curves if item)
    ] + list(reversals(analysis.travel["wheel_travel"], analysis.travel))


def _finite(figures: dict[str, float]) -> dict[str, float | None]:
    """JSON has no infinity, where parallel arms put an instant centre."""
    return {name: value if math.isfinite(value) else None for name, value in figures.items()}
