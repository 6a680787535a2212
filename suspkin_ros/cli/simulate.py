"""`suspkin simulate`: the closed loop without ROS."""

from __future__ import annotations

import argparse

from suspkin_ros.cli.driving import add_driving_arguments, read_drive
from suspkin_ros.cli.flags import add_settings
from suspkin_ros.common.folders import RUN_FILES, remove_leftovers
from suspkin_ros.common.guard import claim
from suspkin_ros.reports.run import save_run
from suspkin_ros.simulation.settings import Start
from suspkin_ros.vehicle.parameters import Vehicle


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add_driving_arguments(parser, "runs/simulate")
    add_settings(parser, Start, "start")


def run(arguments: argparse.Namespace) -> int:
    """Drive and report; the status is 1 if the car did not finish or left the lane."""
    drive = read_drive(arguments, vehicle := Vehicle.load(arguments.vehicle))
    claim(*RUN_FILES, within=arguments.output)
    result = drive.simulate(vehicle)
    print(result.text())
    remove_leftovers(arguments.output)
    print(f"Report: {save_run(result, arguments.output)}")
    return 0 if result.succeeded else 1
