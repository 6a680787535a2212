"""What the commands print, and where they may write."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

from suspkin_ros.common.documents import YAML_SUFFIXES
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import FileName
from suspkin_ros.common.workbooks import is_workbook


def text_table(rows: Sequence[Sequence[str]]) -> str:
    """Lay out rows for a terminal, with all columns but the first aligned right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in rows
    )


def add_output_folder(parser: argparse.ArgumentParser, default: str) -> None:
    """Add `-o DIR`, a folder that the command then holds against other runs."""
    parser.set_defaults(output_is_folder=True)
    parser.add_argument(
        "-o", "--output", metavar="DIR", type=Path, default=default, help=f"default: {default}"
    )


def require_kind(output: FileName, what: str, yaml: bool) -> None:
    """Refuse an output whose name would have it read as another kind of file, or replace one."""
    if (Path(output).suffix.lower() in YAML_SUFFIXES) != yaml or is_workbook(output):
        suffix = ".yaml" if yaml else ".csv"
        raise SuspkinError(f"{output}: the output is {what}; end its name in {suffix}")
