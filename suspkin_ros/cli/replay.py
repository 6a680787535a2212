"""`suspkin replay`: a bag through the alignment and the controller, without ROS."""

from __future__ import annotations

import argparse
from pathlib import Path

from suspkin_ros.cli.flags import add_settings, given_settings
from suspkin_ros.cli.recorded import add_recording_arguments
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import shipped
from suspkin_ros.control.reference import ReferencePath
from suspkin_ros.control.road import Road
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.messages.pilot import PilotSettings
from suspkin_ros.studies.bag_reader import Bag
from suspkin_ros.studies.replay.session import Replay, Setup
from suspkin_ros.studies.signals import read_sources
from suspkin_ros.vehicle.parameters import Vehicle


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("bag", metavar="BAG", type=Path, help="a rosbag2 folder, or a .mcap or .db3 file")
    add("--vehicle", metavar="YAML", default=shipped("sedan.yaml"), help="default: the sedan")
    add("--path", metavar="CSV", help="default: the bag's reference, or else the driven line")
    add("--bounds", metavar="CSV", help="a centre line with widths, for a path without any")
    add(
        "-o",
        "--output",
        metavar="DIR",
        type=Path,
        default="runs/replay",
        help="default: runs/replay",
    )
    add_recording_arguments(parser)
    add_settings(parser, PilotSettings, "inputs")
    add_settings(parser, ControllerSettings, "controller")


def run(arguments: argparse.Namespace) -> int:
    """Replay and report. How the recorded car drove does not change the exit status."""
    output, bounds = arguments.output, arguments.bounds
    if output.is_file():
        raise SuspkinError(f"{output}: the output must be a folder, and this is a file")
    if output.resolve() == arguments.bag.resolve().parent and (output / "run.csv").exists():
        raise SuspkinError(f"{output}: it holds the run that recorded this bag; choose another -o")
    mapped, settings = read_sources(arguments.map), given_settings(arguments, ControllerSettings)
    inputs = PilotSettings(**given_settings(arguments, PilotSettings))
    setup = Setup(
        Vehicle.load(arguments.vehicle),
        ReferencePath.load(arguments.path, bounds, inputs.closed) if arguments.path else None,
        Road(ReferencePath.load(bounds)).edges() if bounds else None,
        settings,
        inputs,
    )
    replay = Replay(Bag(arguments.bag, arguments.messages), mapped, setup)
    replay.play(output)
    files = {name: getattr(arguments, name) for name in ("bag", "vehicle", "path", "bounds")}
    facts = {name: Path(file).name for name, file in files.items() if file} | replay.facts()
    if replay.run is not None:
        print(replay.run.text())
    print("Read:", *(f"  {name:18} {text}" for name, text in facts.items()), sep="\n")
    notes = list(replay.notes())
    for note in notes:
        print(f"Note: {note}")
    if replay.run is None:
        print(f"Alignment: {output / 'alignment.csv'}")
        return 0
    replay.run.about |= facts | settings | {f"note {n}": note for n, note in enumerate(notes, 1)}
    print(f"Report: {replay.run.save(output, 'Replay: the recorded car, with replayed commands')}")
    return 0
