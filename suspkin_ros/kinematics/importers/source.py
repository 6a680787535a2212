"""What a reader finds in another tool's file."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import FileName
from suspkin_ros.common.tables import column_name

MAX_POINTS = 2000
_ADAMS_PREFIX = re.compile(r"^(?:.*_)?hp([lrs])_")


class Label(NamedTuple):
    """The corner that something belongs to. Either part is empty if the file does not say."""

    axle: str = ""  # front or rear
    side: str = ""  # left or right

    def over(self, other: Label) -> Label:
        """Fill in the empty parts from `other`."""
        return Label(self.axle or other.axle, self.side or other.side)


class Entry(NamedTuple):
    """A point's three coordinates, or a setting's one number."""

    name: str  # as `plain_name` gives it
    values: Sequence[float]
    place: str  # for an error message
    label: Label


def plain_name(name: str) -> str:
    """Reduce a point's name to lower-case words, without Adams's model path and side prefix."""
    return _ADAMS_PREFIX.sub("", column_name(name))


@dataclass
class Source:
    """Named points in the file's own units and axes, where it states those."""

    file: FileName
    format: str
    units: str | None = None
    axes: str | None = None
    points: list[Entry] = field(default_factory=list)
    settings: list[Entry] = field(default_factory=list)  # other numbers, such as a tyre's radius
    names: dict[str, str] = field(default_factory=dict)  # the format's own, to ours
    angles: dict[str, float] = field(default_factory=dict)  # camber_deg, toe_deg
    notes: list[str] = field(default_factory=list)
    _left_out: set[str] = field(default_factory=set)

    def leave_out(self, what: str, place: str = "") -> None:
        """Note a kind of content that is not read, with the first place that has it."""
        if what not in self._left_out:
            self._left_out.add(what)
            where = f", from {place.removeprefix(f'{self.file}, ')} on" * bool(place)
            self.notes.append(f"Left out: {what}{where}.")

    def add(self, name: str, position: list[float], place: str, label: Label | None = None) -> None:
        """Add a point; `place` names it in an error."""
        if len(self.points) >= MAX_POINTS:
            raise SuspkinError(f"{self.file}: more than the limit of {MAX_POINTS} points")
        prefix = _ADAMS_PREFIX.match(column_name(name))
        own = Label(side="right" if prefix and prefix[1] == "r" else "")
        self.points.append(Entry(plain_name(name), position, place, own.over(label or Label())))
