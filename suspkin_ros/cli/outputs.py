"""A guard for commands that read one file and write another."""

from __future__ import annotations

import os

from suspkin_ros.common.errors import SuspkinError


def refuse_overwrite(source: str, *outputs: str | None) -> None:
    """Refuse an output that is the input itself."""
    for output in filter(None, outputs):
        if os.path.realpath(output) == os.path.realpath(source):
            raise SuspkinError(f"{output}: it is the input; choose another name for the output")
