"""A CSV log, played as a bag is."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from heapq import merge
from itertools import groupby, repeat
from pathlib import Path

from suspkin_ros.bags.log import Log, check_units
from suspkin_ros.bags.recording import Event
from suspkin_ros.common.errors import naming
from suspkin_ros.messages.clock import SECOND


class TableRecording:
    """Has what a replay uses of a `Recording`. Each row is one message."""

    def __init__(self, location: Path, log: Log) -> None:
        with naming(location):
            check_units(log.signals)
        self.location, self.notes, self._log = location, log.notes, log
        self.sources = {name: one for name, one in log.sources.items() if name in log.signals}
        self.kinds: dict[str, str] = {}

    def contents(self) -> str:
        """List the columns, for an error message."""
        return self._log.contents

    def events(self, signals: Collection[str], further: Collection[str] = ()) -> Iterator[Event]:
        """Stream the rows' values of these signals."""
        columns = (
            zip(time.tolist(), repeat(name), value.tolist())
            for name, (time, value) in self._log.signals.items()
            if name in signals
        )
        for time, row in groupby(merge(*columns), lambda cell: cell[0]):
            stamp = round(time * SECOND)
            yield Event("", stamp, stamp, 0, None, {name: value for _, name, value in row})
