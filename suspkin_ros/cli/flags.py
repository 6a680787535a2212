"""Command-line flags from the declarations of settings."""

from __future__ import annotations

import argparse
from collections.abc import Collection
from typing import Any

from suspkin_ros.common.settings import Settings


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


def given_settings(arguments: argparse.Namespace, settings: type[Settings]) -> dict[str, Any]:
    """Give the checked values of those flags that the user set."""
    return {
        name: item.check(name, value)
        for name, item in settings.declarations().items()
        if (value := getattr(arguments, name, None)) is not None
    }
