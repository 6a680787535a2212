"""`suspkin identify`: a vehicle file and a margin from a recorded drive."""

from __future__ import annotations

import argparse
from pathlib import Path

from suspkin_ros.bags.signals import read_sources
from suspkin_ros.cli.flags import add_settings, given_settings
from suspkin_ros.cli.outputs import require_kind
from suspkin_ros.cli.recorded import add_recording_arguments
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import shipped
from suspkin_ros.common.guard import claim
from suspkin_ros.messages.settings import InputSettings
from suspkin_ros.studies.identify.drive import GOOD_DRIVE
from suspkin_ros.studies.identify.findings import identify
from suspkin_ros.studies.identify.known import load_known
from suspkin_ros.studies.identify.log import read_log
from suspkin_ros.studies.identify.report import summary, write_plot, write_vehicle


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.epilog = (
        "Needs speed, yaw_rate (or yaw), and steer or steer_command; lag and dead time need "
        f"steer_command. The rear tyres are found best with vy, or x, y and yaw. {GOOD_DRIVE}"
    )
    add = parser.add_argument
    add(
        "log", metavar="BAG", type=Path, help="a rosbag2 folder, a .mcap or .db3 file, or a CSV log"
    )
    add("--vehicle", metavar="YAML", help="the car's mass and geometry; default: the sedan's")
    add(
        "-o",
        "--output",
        metavar="YAML",
        type=Path,
        default="identified.yaml",
        help="default: identified.yaml; the plot goes beside it, as .png",
    )
    add_recording_arguments(parser)
    others = InputSettings.declarations().keys() - {"base_link_offset"}
    add_settings(parser, InputSettings, "inputs", without=others)


def run(arguments: argparse.Namespace) -> int:
    """Fit, print and write. If the drive determines nothing, that is an error."""
    output = arguments.output
    require_kind(output, "a vehicle file", yaml=True)
    claim(output, output.with_suffix(".png"))
    known = arguments.vehicle or shipped("sedan.yaml")
    point = InputSettings(**given_settings(arguments, InputSettings)).base_link_offset
    car, absent = load_known(known)
    log = read_log(arguments.log, read_sources(arguments.map), arguments.messages)
    if not arguments.vehicle:
        log.notes.append("mass and geometry are the shipped sedan's; give yours with --vehicle")
    try:
        findings = identify(log, car, point)
    except SuspkinError as error:
        notes = "".join(f" (Note: {note})" for note in log.notes)
        raise SuspkinError(f"{arguments.log}: {error}{notes}") from error
    write_vehicle(output, findings, car, arguments.log.name, absent)
    write_plot(output.with_suffix(".png"), findings)
    print("Read:", *(f"  {name:14} {source}" for name, source in log.sources.items()), sep="\n")
    print(summary(findings))
    print(f"Wrote {output} and {output.with_suffix('.png')}")
    return 0
