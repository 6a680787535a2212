"""`suspkin replay`: a recorded drive through the controller and its margin, without ROS."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from suspkin_ros.bags.log import is_bag
from suspkin_ros.bags.signals import read_sources
from suspkin_ros.cli.driving import FILES, add_path_details, node_parameters
from suspkin_ros.cli.flags import (
    add_recording_arguments,
    add_settings,
)
from suspkin_ros.cli.outputs import add_output_folder
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.folders import RUN_FILES
from suspkin_ros.common.guard import claim
from suspkin_ros.common.settings import Settings
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.messages.settings import InputSettings
from suspkin_ros.nodes.parameters import merged
from suspkin_ros.nodes.settings import PathFiles
from suspkin_ros.simulation.run import numbered
from suspkin_ros.studies.replay import report
from suspkin_ros.studies.replay.session import Replay, Setup, open_recording


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add_recording_arguments(parser)
    add = parser.add_argument
    add("--vehicle", metavar="YAML", help="default: the sedan")
    add("--path", metavar="FILE", help="default: the bag's reference, or else the driven line")
    add_path_details(parser)
    add_output_folder(parser, "runs/replay")
    add("--params-file", metavar="YAML", help="the controller node's; other options override it")
    add_settings(parser, InputSettings, "inputs")
    add_settings(parser, ControllerSettings, "controller")


def _setup(arguments: argparse.Namespace) -> tuple[Setup, dict[str, str]]:
    """Load what the options and the parameter file name; also give the files' names."""
    options = node_parameters(arguments, InputSettings, ControllerSettings)
    values = merged("mact_mpc_node", "", [arguments.params_file], options)

    def chosen(group: type[Settings]) -> dict[str, Any]:
        return {name: values[name] for name in group.declarations() if name in values}

    files, inputs = PathFiles(**chosen(PathFiles)), InputSettings(**chosen(InputSettings))
    edges = files.edges()
    setup = Setup(
        files.vehicle(), files.path(inputs.closed), edges, chosen(ControllerSettings), inputs
    )
    names = {name: Path(values.get(f"{name}_file", "")).name for name in FILES}
    names["vehicle"] = names["vehicle"] or "the shipped sedan"
    return setup, {name: text for name, text in names.items() if text}


def run(arguments: argparse.Namespace) -> None:
    """Replay and report. How the recorded car drove does not change the exit status."""
    output = arguments.output
    beside = output.resolve() == arguments.bag.resolve().parent
    if beside and is_bag(arguments.bag) and (output / "run.csv").exists():
        raise SuspkinError(f"{output}: it holds the run that recorded this bag; choose another -o")
    mapped = read_sources(arguments.map) | ({"reference": None} if arguments.path else {})
    setup, names = _setup(arguments)
    replay = Replay(open_recording(arguments.bag, mapped, arguments.messages), setup)
    claim(*RUN_FILES, report.TABLE, within=output)
    replay.play(output)
    facts = {"bag": arguments.bag.name, **names, **replay.facts()}
    print("Read:", *(f"  {name:18} {text}" for name, text in facts.items()), sep="\n")
    notes = list(replay.notes())
    for note in notes:
        print(f"Note: {note}")
    if replay.run is None:
        print(f"Alignment: {output / 'alignment.csv'}")
        return
    replay.run.about |= facts | dict(setup.settings) | numbered(arguments.notes + notes)
    check, comparison = replay.check_margin(), replay.comparison()
    page = report.save(output, replay.run, check, comparison)
    # The full text gives the margin before any learning, which the check supersedes.
    drive = replay.run.verdict() if check else replay.run.text()
    print(drive, *report.lines(check, comparison), f"Report: {page}", sep="\n")
