"""Command-line flags: numbers, declared settings, and those that several commands share."""

from __future__ import annotations

import argparse
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any

from suspkin_ros.common.settings import Declaration, Settings


class Number(argparse.Action):
    """An option of one or more numbers, each checked like a setting."""

    declaration = Declaration(float)

    @classmethod
    def within(cls, low: float, high: float, *, kind: type = float) -> type[Number]:
        """Give the action that refuses numbers outside a range."""
        return type(cls.__name__, (cls,), {"declaration": Declaration(kind, low=low, high=high)})

    def __call__(self, _: Any, arguments: Any, words: Any, option: Any = None) -> None:
        check = partial(self.declaration.check, self.option_strings[0])
        setattr(arguments, self.dest, list(map(check, words)) if self.nargs else check(words))


def flag_of(name: str) -> str:
    """Give the option that sets a name: `--max-speed` for `max_speed`."""
    return "--" + name.replace("_", "-")


def add_settings(
    parser: argparse.ArgumentParser,
    settings: type[Settings],
    title: str,
    without: Collection[str] = (),
) -> None:
    """Add a flag for each setting: `max_speed` becomes `--max-speed`."""
    group = parser.add_argument_group(title)
    for name, item in settings.declarations().items():
        if name in without:
            continue
        default = "" if item.default in (None, "") else f"default {item.default}"
        notes = "; ".join(filter(None, (item.range or item.unit, default)))
        text = (item.description + (f" ({notes})" if notes else "")).replace("%", "%%")
        flag = flag_of(name)
        if item.kind is bool:
            group.add_argument(flag, action=argparse.BooleanOptionalAction, help=text)
        else:
            group.add_argument(flag, metavar="TEXT" if item.kind is str else "N", help=text)


def add_start_argument(parser: argparse._ActionsContainer) -> None:
    """Add `--start`, which chooses the loop on an occupancy map."""
    parser.add_argument(
        "--start",
        nargs=3,
        metavar=("X", "Y", "YAW"),
        help="a pose on an occupancy map's loop, in m and rad (default 0 0 0)",
    )


def add_recording_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the recording, and the options that say how to read it."""
    add = parser.add_argument
    add(
        "bag", metavar="BAG", type=Path, help="a rosbag2 folder, a .mcap or .db3 file, or a CSV log"
    )
    add(
        "--map",
        metavar="SIGNAL=SOURCE",
        action="append",
        default=[],
        help="where a signal is: TOPIC, TOPIC:FIELD*SCALE+OFFSET, a CSV column, or none; "
        "for example 'steer=/can/status:wheel_deg*0.00116'. May be repeated",
    )
    add(
        "--messages", metavar="DIR", help="a folder with the .msg files of types that the bag lacks"
    )


def given_settings(arguments: argparse.Namespace, settings: type[Settings]) -> dict[str, Any]:
    """Give the checked values of those flags that the user set."""
    return {
        name: item.check(name, value)
        for name, item in settings.declarations().items()
        if (value := getattr(arguments, name, None)) is not None
    }
