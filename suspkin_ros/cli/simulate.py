"""`suspkin simulate`: the closed loop without ROS."""

from __future__ import annotations

import argparse

from suspkin_ros.cli.driving import add_driving_arguments, read_drive
from suspkin_ros.studies.simulate import simulate
from suspkin_ros.vehicle.parameters import Vehicle


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add_driving_arguments(parser, "runs/simulate")


def run(arguments: argparse.Namespace) -> int:
    """Drive and report; the status is 1 if the car did not finish or left the lane."""
    drive, vehicle = read_drive(arguments), Vehicle.load(arguments.vehicle)
    result = simulate(
        vehicle, drive.path, drive.settings, drive.simulator, drive.laps, about=drive.about
    )
    print(result.text())
    print(f"Report: {result.save(arguments.output)}")
    return 0 if result.succeeded else 1
