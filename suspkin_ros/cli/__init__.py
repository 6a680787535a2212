"""The `suspkin` command. Each command's module has `add_arguments(parser)` and `run(arguments)`."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.folders import RUN, holding
from suspkin_ros.common.guard import guarding
from suspkin_ros.common.notes import listening

COMMANDS = {
    "sweep": ("sweep", "Solve a suspension over a grid of travel and rack, into a CSV"),
    "lookup": ("lookup", "Give the wheel alignment at one pose of a sweep"),
    "analyse": ("analyse", "Write a kinematics and compliance page for one or more designs"),
    "motion": ("motion", "Move an axle in heave, roll and steer together"),
    "loads": ("loads", "Give each link's force and each point's load for load cases"),
    "tyre": ("tyre", "Fit the Magic Formula to rig data, or show a .tir file"),
    "manoeuvre": ("manoeuvre", "Drive a whole car in steady bends, or along a steering input"),
    "laptime": ("laptime", "Time a lap or an event at the car's own limit, and sweep its keys"),
    "optimise": ("optimise", "Move hardpoints, rates and angles to meet targets or gain lap time"),
    "sensitivity": ("sensitivity", "Give each figure's change per coordinate, and its spread"),
    "import": ("import_", "Convert hardpoints from another tool, a Chrono vehicle, or a map"),
    "closed-loop": ("closed_loop", "Drive with the ROS nodes on real topics, without launch"),
    "simulate": ("simulate", "Drive the same loop without ROS"),
    "compare": ("compare", "Drive one path with every margin"),
    "study": ("study", "Drive many laps over ranges, and bound how often an edge is crossed"),
    "handling": ("handling", "Follow cars from hardpoints to understeer, margin and lap"),
    "reproduce": ("reproduce", "Run the experiments of the MACT paper"),
    "replay": ("replay", "Run the alignment and the controller over a bag"),
    "identify": ("identify", "Fit a car's parameters to a bag or a CSV log"),
}
RUNS = ("simulate", "closed-loop", "replay")


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and give its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # the locale may lack a letter of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = _parse(words)
        folder = arguments.output if arguments.output_is_folder else None
        # Naming a folder names none of the files in it.
        named = filter(None, (None if folder else arguments.output, arguments.plot))
        with (
            listening(lambda note: print(f"suspkin: note: {note}", file=sys.stderr)) as notes,
            guarding(RUN if words[0] in RUNS else words[0], named),
            holding(folder) if folder else nullcontext(),
        ):
            arguments.notes = notes  # for the commands' reports
            return int(arguments.run(arguments) or 0)
    except SuspkinError as error:
        print(f"suspkin: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def _parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="suspkin", description="Suspension kinematics and lane-keeping control for ROS 2."
    )
    parser.set_defaults(output=None, output_is_folder=False, plot=None)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (module_name, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary + ".")
        if words[:1] == [name]:  # a command does not pay for the others' imports
            module = import_module(f"{__name__}.{module_name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(words)
    if arguments.plot:  # refused now, and not after the command's other files are written
        import_module("suspkin_ros.reports.plots").image_format(arguments.plot)
    return arguments
