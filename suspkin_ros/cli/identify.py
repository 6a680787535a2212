"""`suspkin identify`: a vehicle file and the node's parameters from a recorded drive."""

from __future__ import annotations

import argparse
from pathlib import Path

from suspkin_ros.bags.log import read_log
from suspkin_ros.bags.signals import read_sources
from suspkin_ros.cli.flags import add_recording_arguments, add_settings, given_settings
from suspkin_ros.cli.outputs import require_kind
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import shipped
from suspkin_ros.common.guard import claim
from suspkin_ros.messages.settings import InputSettings
from suspkin_ros.studies.identify.drive import GOOD_DRIVE
from suspkin_ros.studies.identify.findings import identify
from suspkin_ros.studies.identify.fit import PLACES
from suspkin_ros.studies.identify.report import load_known, output_files, summary, write_outputs

DEFAULT_OUTPUT = "identified.yaml"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.epilog = (
        "Needs speed, yaw_rate (or yaw), and steer or steer_command; lag and dead time need "
        f"steer_command. The rear tyres are found best with vy, or x, y and yaw. {GOOD_DRIVE}"
    )
    add_recording_arguments(parser)
    add = parser.add_argument
    add("--vehicle", metavar="YAML", help="the car's mass and geometry; default: the sedan's")
    beside = "NAME_params.yaml and NAME.html go beside it"
    add("-o", "--output", metavar="YAML", help=f"default: {DEFAULT_OUTPUT}; {beside}")
    others = InputSettings.declarations().keys() - PLACES.keys()
    add_settings(parser, InputSettings, "inputs", without=others)


def run(arguments: argparse.Namespace) -> None:
    """Fit, print and write. If the log holds no evidence, that is an error."""
    output = Path(arguments.output or DEFAULT_OUTPUT)
    require_kind(output, "a vehicle file", yaml=True)
    claim(*(files := output_files(output)))
    known = Path(arguments.vehicle or shipped("sedan.yaml"))
    stated = given_settings(arguments, InputSettings)
    car = load_known(known)
    log = read_log(arguments.bag, read_sources(arguments.map), arguments.messages)
    if not arguments.vehicle:
        log.notes.append("mass and geometry are the shipped sedan's; give yours with --vehicle")
    try:
        findings = identify(log, car, stated)
    except SuspkinError as error:
        notes = "".join(f" (Note: {note})" for note in log.notes)
        raise SuspkinError(f"{arguments.bag}: {error}{notes}") from error
    sources = {name: str(source) for name, source in log.sources.items()}
    read = ", ".join(name if name == text else f"{name}={text}" for name, text in sources.items())
    inputs = {"log": arguments.bag.name, "vehicle": known.name, "signals": read}
    write_outputs(output, findings, inputs)
    print("Read:", *(f"  {name:14} {source}" for name, source in sources.items()), sep="\n")
    print(summary(findings))
    print("Wrote {}, {} and {}".format(*files))
