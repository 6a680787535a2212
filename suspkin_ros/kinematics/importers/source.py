"""What a reader finds in another tool's file."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import FileName
from suspkin_ros.common.tables import column_name

MAX_POINTS = 2000
UNIT_WORDS = {
    **dict.fromkeys(("m", "meter", "metre"), "m"),
    **dict.fromkeys(("mm", "millimeter", "millimetre"), "mm"),
    **dict.fromkeys(("cm", "centimeter", "centimetre"), "cm"),
    **dict.fromkeys(("in", "inch"), "in"),
}


def plain_name(name: str) -> str:
    """Reduce a point's name to lower-case words, without Adams's model path and side prefix."""
    return re.sub(r"^(.*_)?hp[lrs]_", "", column_name(name))


@dataclass
class Source:
    """Named points in the file's own units and axes, where it states those."""

    file: FileName
    format: str
    units: str | None = None
    axes: str | None = None
    left: dict[str, list[float]] = field(default_factory=dict)
    right: dict[str, list[float]] = field(default_factory=dict)  # marked as the right side's
    names: dict[str, str] = field(default_factory=dict)  # the format's own, to ours
    angles: dict[str, float] = field(default_factory=dict)  # camber_deg, toe_deg
    notes: list[str] = field(default_factory=list)

    def add(self, name: str, position: list[float], place: str, symmetry: str = "") -> None:
        """Add a point; `place` names it in an error."""
        right = symmetry.strip().lower() == "right" or re.search("(^|_)hpr_", column_name(name))
        side, name = self.right if right else self.left, plain_name(name)
        if side.get(name, position) != position:
            raise SuspkinError(f"{place}: {name} is given twice, at different positions")
        if len(side) >= MAX_POINTS:
            raise SuspkinError(f"{self.file}: more than the limit of {MAX_POINTS} points")
        side[name] = position
