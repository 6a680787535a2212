"""A run's folder: one run at a time, and nothing left of an earlier one."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress

from suspkin_ros.common.errors import SuspkinError, accessing
from suspkin_ros.common.files import FileName
from suspkin_ros.common.guard import discard

HELD = "_SUSPKIN_FOLDER"  # in the environment: the folder that this process or its parent holds
RUN = "run"  # `simulate`, `closed-loop`, `replay` and the recorder replace one another's files
RUN_FILES = ("run.csv", "summary.json", "report.html")
RECORDING = ("bag/metadata.yaml", "bag/bag.mcap")
# Only some runs write these.
LEFTOVERS = ("parameters.yaml", "alignment.csv", "margin.csv", *RECORDING)


@contextmanager
def holding(folder: FileName) -> Iterator[None]:
    """Make a folder, and refuse it to other runs. Processes started meanwhile share the hold.

    A new folder that is left empty, as when the input is refused, is removed again.
    """
    place = os.path.realpath(folder)
    if os.path.isfile(place):
        raise SuspkinError(f"{folder}: the output must be a folder, and this is a file")
    new = not os.path.exists(place)
    with ExitStack() as stack:
        if os.environ.get(HELD) != place:
            with accessing(folder, "write"):
                os.makedirs(place, exist_ok=True)
                stack.callback(os.close, lock := os.open(place, os.O_RDONLY))
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise SuspkinError(f"{folder}: another run is writing to it") from error
            except OSError:
                pass  # some network file systems have no locks
            if new:
                stack.callback(_remove_if_empty, place)
            os.environ[HELD] = place
            stack.callback(os.environ.pop, HELD, None)
        yield


def remove_leftovers(folder: FileName, keep: Collection[str] = ()) -> None:
    """Remove what an earlier run wrote beside the files of every run."""
    discard(*(name for name in LEFTOVERS if name not in keep), within=folder)
    _remove_if_empty(os.path.join(folder, "bag"))


def _remove_if_empty(folder: FileName) -> None:
    with suppress(OSError):
        os.rmdir(folder)
