"""`suspkin handling`: designs followed from hardpoints to understeer, margin and lap."""

from __future__ import annotations

import argparse
from pathlib import Path

from suspkin_ros.cli.driving import add_driving_arguments, read_drive
from suspkin_ros.cli.outputs import text_table
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import shipped
from suspkin_ros.common.guard import claim
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.reports.balance import figure_table
from suspkin_ros.reports.understeer import understeer_verdict
from suspkin_ros.studies.handling import chain_table, lap_table, save_handling, study
from suspkin_ros.vehicle.differences import differences
from suspkin_ros.vehicle.parameters import Vehicle

MAX_DESIGNS = 6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument(
        "cars",
        metavar="YAML",
        nargs="*",
        default=[shipped("sedan.yaml"), shipped("sedan_roll_steer.yaml")],
        help="vehicle files (default: the sedan, and the same with strong roll steer)",
    )
    add_driving_arguments(parser, "runs/handling", ("vehicle", "suspension_aware", "learn_tyres"))


def run(arguments: argparse.Namespace) -> None:
    """Study each car, and report them side by side."""
    if len(arguments.cars) > MAX_DESIGNS:
        raise SuspkinError(f"{len(arguments.cars)} cars are above the limit of {MAX_DESIGNS}")
    claim("results.json", "report.html", within=arguments.output)
    names = [Path(file).stem for file in arguments.cars]
    if len(set(names)) < len(names):
        names = [str(file) for file in arguments.cars]
    cars = dict(zip(names, map(Vehicle.load, arguments.cars), strict=True))
    drive = read_drive(arguments, cars[names[0]])
    settings = ControllerSettings(**drive.settings)
    if rows := differences(list(cars.values())):
        print(text_table([("All that differs", *cars), *rows]), end="\n\n")
    if whole := {name: car.whole_car for name, car in cars.items() if car.whole_car}:
        print(text_table(figure_table(whole)), end="\n\n", flush=True)
    designs = {name: study(car, settings, drive.simulate) for name, car in cars.items()}
    print(text_table(chain_table(designs)), text_table(lap_table(designs)), sep="\n\n")
    print("", *understeer_verdict(cars), sep="\n")
    print(f"Report: {save_handling(designs, arguments.output)}")
