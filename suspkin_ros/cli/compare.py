"""`suspkin compare`: one car and path with every margin."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import partial

from suspkin_ros.cli.driving import add_driving_arguments, read_drive
from suspkin_ros.cli.flags import Number, add_settings
from suspkin_ros.cli.outputs import text_table
from suspkin_ros.common.folders import RUN_FILES
from suspkin_ros.common.guard import claim
from suspkin_ros.reports.comparison import equal_table, margin_table, ranking, save_comparison
from suspkin_ros.simulation.run import Run
from suspkin_ros.simulation.settings import Start
from suspkin_ros.studies.compare import CANDIDATES, tune
from suspkin_ros.vehicle.parameters import Vehicle

CLEARANCE = 0.02  # m


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options. Each margin runs with its own floor and gain."""
    add_driving_arguments(parser, "runs/compare", ("margin", "margin_floor", "margin_gain"))
    add_settings(parser, Start, "start")
    parser.add_argument(
        "--clearance",
        metavar="M",
        action=Number.within(0, 1),
        default=CLEARANCE,
        help=f"the minimum clearance that each margin is tuned to (default {CLEARANCE} m)",
    )
    parser.add_argument(
        "--margins",
        metavar="NAME",
        nargs="+",
        choices=CANDIDATES,
        default=list(CANDIDATES),
        help=f"default: {', '.join(CANDIDATES)}",
    )


def run(arguments: argparse.Namespace) -> None:
    """Drive with each margin and report. Leaving the lane is a result here, not an error."""
    drive = read_drive(arguments, vehicle := Vehicle.load(arguments.vehicle))
    runs = [f"{margin}/{name}" for margin in arguments.margins for name in RUN_FILES]
    claim("results.json", "equal_clearance.json", "report.html", *runs, within=arguments.output)
    clearance = arguments.clearance
    drivers: dict[str, Callable[..., Run]] = {
        name: partial(drive.simulate, true_vehicle=vehicle, **CANDIDATES[name])
        for name in arguments.margins
    }
    shipped = {name: driver(vehicle) for name, driver in drivers.items()}
    drivers.pop("none", None)  # with a floor, it would be `fixed`
    tuned = {name: tune(driver, vehicle, clearance) for name, driver in drivers.items()}
    print("As shipped:", text_table(margin_table(shipped)), sep="\n")
    print(f"\nWith the floor tuned to a minimum clearance of {clearance:g} m:")
    print(text_table(equal_table(tuned)), ranking(shipped, tuned, clearance), sep="\n\n")
    print(f"Report: {save_comparison(shipped, tuned, clearance, arguments.output)}")
