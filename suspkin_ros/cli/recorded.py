"""The options that the commands which read a recording share."""

from __future__ import annotations

import argparse


def add_recording_arguments(parser: argparse.ArgumentParser) -> None:
    """Add `--map` and `--messages`."""
    parser.add_argument(
        "--map",
        metavar="SIGNAL=SOURCE",
        action="append",
        default=[],
        help="where a signal is: TOPIC, TOPIC:FIELD*SCALE+OFFSET, a CSV column, or none; "
        "for example 'steer=/can/status:wheel_deg*0.00116'. May be repeated",
    )
    parser.add_argument(
        "--messages", metavar="DIR", help="a folder with the .msg files of types that the bag lacks"
    )
