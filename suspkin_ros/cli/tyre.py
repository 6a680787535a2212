"""`suspkin tyre`: the Magic Formula fitted to rig data, or the curves of a `.tir` file."""

from __future__ import annotations

import argparse
import math
from pathlib import Path

from suspkin_ros.cli.flags import Number
from suspkin_ros.cli.outputs import text_table
from suspkin_ros.common.errors import SuspkinError, naming
from suspkin_ros.kinematics.hardpoints import RADIUS_RANGE
from suspkin_ros.reports.tyre import save_tyre_plot, shown_loads
from suspkin_ros.vehicle.tyres.fit import Fit, fit_tyre
from suspkin_ros.vehicle.tyres.tir import read_tir, write_tir


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    add, radius = parser.add_argument, Number.within(*(1e3 * end for end in RADIUS_RANGE))
    add("files", nargs="+", metavar="FILE", help="a .tir file, or a rig's runs as tables or .mat")
    add("-o", "--output", metavar="TIR", help="the fitted tyre to write")
    add("--plot", metavar="PNG", help="plot the curves, over the table's rows")
    add("--radius-mm", action=radius, metavar="R", help="unloaded, if the table holds no radius")
    add("--pressure-kpa", action=Number, metavar="P", help="show and write it at this pressure")


def run(arguments: argparse.Namespace) -> None:
    """Print the tyre's stiffness and grip by load, and write what is asked for."""
    if arguments.output and not arguments.output.lower().endswith(".tir"):
        raise SuspkinError(f"{arguments.output}: the output is a tyre; end its name in .tir")
    name = ", ".join(Path(file).name for file in arguments.files)
    if any(Path(file).suffix.lower() == ".tir" for file in arguments.files):
        if arguments.output or arguments.radius_mm or arguments.files[1:]:
            raise SuspkinError(f"{name}: -o, --radius-mm and several files apply to a rig's runs")
        tyre, rows, notes = Fit(read_tir(*arguments.files), {}, [])
    else:
        radius = arguments.radius_mm and arguments.radius_mm / 1e3
        tyre, rows, notes = fit_tyre(*arguments.files, radius=radius)
    if arguments.pressure_kpa is not None:
        with naming(name):
            tyre = tyre.inflated(1e3 * arguments.pressure_kpa)
    if pressure := tyre.coefficients.INFLPRES:
        notes = [*notes, f"{name}: the tyre is at {pressure / 1e3:.4g} kPa"]
    figures = [
        (
            f"{fz:.0f}",
            f"{math.radians(tyre.cornering_stiffness(fz)):.0f}",
            f"{tyre.friction(fz):.3f}",
        )
        for fz in shown_loads(tyre, rows)
    ]
    print(*notes, text_table([("Load (N)", "Stiffness (N/deg)", "Friction"), *figures]), sep="\n")
    if arguments.plot:
        save_tyre_plot(tyre, rows, name, arguments.plot)
    if arguments.output:
        write_tir(arguments.output, tyre, notes)
    for file in filter(None, (arguments.output, arguments.plot)):
        print(f"Wrote {file}")
