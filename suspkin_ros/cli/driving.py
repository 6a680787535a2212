"""The options that every command which drives a car shares."""

from __future__ import annotations

import argparse
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from suspkin_ros.cli.flags import Number, add_settings, add_start_argument, given_settings
from suspkin_ros.cli.outputs import add_output_folder
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import shipped
from suspkin_ros.common.settings import Settings
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.simulation.loop import simulate
from suspkin_ros.simulation.run import Run, numbered
from suspkin_ros.simulation.settings import SimulatorSettings, Start
from suspkin_ros.studies.inputs import path_and_event
from suspkin_ros.track.events import RULES, Event
from suspkin_ros.track.reference import ReferencePath
from suspkin_ros.vehicle.parameters import Vehicle

MAX_LAPS = 1000
FILES = ("vehicle", "path", "bounds")  # the options that name input files


@dataclass(frozen=True)
class Drive:
    """What the options ask for, loaded and checked."""

    path: ReferencePath
    laps: int
    settings: dict[str, Any]  # those of the controller that the user set
    simulator: SimulatorSettings
    start: Start
    about: dict[str, Any]  # the files' names and every setting that the user set, for reports
    event: Event | None  # if the path comes from a cone map

    def simulate(
        self, vehicle: Vehicle, true_vehicle: Vehicle | None = None, **changes: Any
    ) -> Run:
        """Drive without ROS, with these changes to the controller's settings."""
        return simulate(
            vehicle,
            self.path,
            self.settings | changes,
            self.simulator,
            self.laps,
            true_vehicle=true_vehicle,
            start=self.start,
            about=self.about | changes,
            event=self.event,
        )


def add_path_arguments(parser: argparse.ArgumentParser, events: bool = True) -> None:
    """Add the options that `read_path` reads."""
    add = parser.add_argument
    add(
        "--path",
        metavar="FILE",
        default=shipped("track.csv"),
        help="a path CSV, an occupancy map's YAML or a cone map; default: the shipped track",
    )
    add_path_details(parser)
    if events:
        add("--event", choices=RULES, help="to drive on a cone map; default: by the map's shape")
    add("--closed", action=argparse.BooleanOptionalAction, help="whether the path is a loop")


def add_path_details(parser: argparse.ArgumentParser) -> None:
    """Add the options that say how to read a path file, and what bounds it."""
    add = parser.add_argument
    add_start_argument(parser)
    add("--columns", metavar="NAMES", help="the path's columns, such as x,y,speed; _ skips one")
    add("--bounds", metavar="FILE", help="a centre line with widths, or an occupancy map")


def file_names(arguments: argparse.Namespace) -> dict[str, str]:
    """Give the names of the input files, for a report."""
    return {name: Path(file).name for name in FILES if (file := getattr(arguments, name, None))}


def node_parameters(arguments: argparse.Namespace, *groups: type[Settings]) -> dict[str, Any]:
    """Give the options for the files, and those of some groups of settings, as ROS parameters."""
    given = {f"{name}_file": getattr(arguments, name) for name in FILES}
    given |= {"path_columns": arguments.columns, "start": arguments.start}
    for group in groups:
        given |= given_settings(arguments, group)
    return given


def read_path(arguments: argparse.Namespace, car: Vehicle) -> tuple[ReferencePath, Event | None]:
    """Load the path, and its event if it lies among cones."""
    options = {name: getattr(arguments, name) for name in ("bounds", "closed", "columns", "start")}
    return path_and_event(car, arguments.path, arguments.event, **options)


def add_driving_arguments(
    parser: argparse.ArgumentParser,
    output: str,
    without: Collection[str] = (),
    endless: bool = False,
) -> None:
    """Add the options; `output` is the default folder, `without` names options to leave out.

    If a drive may be `endless`, 0 laps stand for that.
    """
    add = parser.add_argument
    add_path_arguments(parser, events="event" not in without)
    if "vehicle" not in without:
        add("--vehicle", metavar="YAML", default=shipped("sedan.yaml"), help="default: the sedan")
    laps = Number.within(0 if endless else 1, MAX_LAPS, kind=int)
    add("--laps", metavar="N", action=laps, default=1, help="of a loop (default 1)")
    add_output_folder(parser, output)
    add_settings(parser, ControllerSettings, "controller", without)
    add_settings(parser, SimulatorSettings, "simulated car, unknown to the controller", without)


def read_drive(arguments: argparse.Namespace, car: Vehicle) -> Drive:
    """Check the options and load the path, on which an event is staged for `car`."""
    settings = given_settings(arguments, ControllerSettings)
    unknowns = given_settings(arguments, SimulatorSettings)
    start = given_settings(arguments, Start)
    ControllerSettings(**settings)
    path, event = read_path(arguments, car)
    if event and event.name and arguments.laps > 1:
        raise SuspkinError(f"{arguments.path}: the event's rules set its laps")
    about = file_names(arguments) | numbered(arguments.notes) | settings | unknowns | start
    simulator = SimulatorSettings(**unknowns)
    return Drive(path, arguments.laps, settings, simulator, Start(**start), about, event)
