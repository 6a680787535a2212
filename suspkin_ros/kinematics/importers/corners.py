"""From a file that may hold both sides and both axles to the points of one corner."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.tables import words_of
from suspkin_ros.common.units import LENGTH_WORDS
from suspkin_ros.kinematics.axle import AXLES
from suspkin_ros.kinematics.importers.names import is_known
from suspkin_ros.kinematics.importers.source import Entry, Label, Source

CORNER_WORDS = {
    **dict.fromkeys(("front", "f"), Label(axle="front")),
    "rear": Label(axle="rear"),
    **dict.fromkeys(("left", "l", "lh", "lhs"), Label(side="left")),
    **dict.fromkeys(("right", "r", "rh", "rhs"), Label(side="right")),
    **dict.fromkeys(("fl", "lf"), Label("front", "left")),
    **dict.fromkeys(("fr", "rf"), Label("front", "right")),
    **dict.fromkeys(("rl", "lr"), Label("rear", "left")),
    "rr": Label("rear", "right"),
}
# A word at one end of the names is a corner's tag if this share of them have one. As names of
# pivots, `front` and `rear` mark fewer than half.
TAGGED_SHARE = 0.75
# The two sides of a measured car may differ by this share of a point's distance from the centre.
MIRROR_TOLERANCE = 0.05
_FILLERS = {"axle", "suspension", "side", "corner", "hand", "hardpoints", "points", *LENGTH_WORDS}
_AXLE_IN_TITLE = re.compile(r"(?:^|_)(front|rear)_(?:axle|susp|corner|hard|left|right)")
_SIDE_IN_NAME = re.compile(r"(?:^|_)(left|right)(?=_|$)")


@dataclass(frozen=True)
class CornerData:
    """One corner's points by name, in the file's units and axes."""

    axle: str  # empty if nothing says which
    points: dict[str, np.ndarray]
    opposite: dict[str, np.ndarray]  # the same axle's other side, if the file has it
    settings: list[Entry]


def label_of(words: Iterable[str]) -> Label:
    """Give the corner that these words name. `left/right` names neither side."""
    labels = [CORNER_WORDS[word] for word in words if word in CORNER_WORDS]
    axles, sides = ({label[part] for label in labels} - {""} for part in (0, 1))
    return Label(*(found.pop() if len(found) == 1 else "" for found in (axles, sides)))


def heading_label(cell: str) -> Label:
    """Give the corner that a heading names: `Rear left` does, and `x to the rear` does not."""
    words = words_of(cell)
    if words in (["left", "right"], ["single"]):  # Adams's symmetries, whose point is the left one
        return Label(side="left")
    if set(words) <= _FILLERS | CORNER_WORDS.keys():
        return label_of(words)
    return label_of(_AXLE_IN_TITLE.findall("_".join(words)))


def choose_corner(
    source: Source, axle: str | None, hint: str, mapped: Collection[str], notes: list[str]
) -> CornerData:
    """Give one side of `axle`: the left, unless it is the right that the file describes.

    Unset, the axle is the file's only one, or else `hint`, or else the front. A name may
    stand at two positions only if it is neither a hardpoint's nor `mapped`, like a placeholder.
    """
    if not source.points:
        raise SuspkinError(f"{source.file}: it holds no points with a name, x, y and z")
    entries = _label_repeats(_label_mirror_images(_untag(source.points)), notes)
    held = [name for name in AXLES if any(entry.label.axle == name for entry in entries)]
    unlabelled = sum(not entry.label.axle for entry in entries)
    if len(held) == 2:
        axle = axle or hint or "front"
        other = AXLES[axle == "front"]
        notes.append(f"Left out: the {other} axle; --axle {other} imports it.")
    elif held and axle not in (None, *held) and not unlabelled:
        raise SuspkinError(f"{source.file}: it holds the {held[0]} axle, and no {axle} axle")
    axle = axle or (held[0] if held else hint)
    sides: list[dict[str, np.ndarray]] = [{}, {}]
    for name, values, place, label in entries:
        if label.axle in ("", axle):
            position = sides[label.side == "right"].setdefault(name, np.array(values))
            if (position != values).any() and (is_known(name) or name in mapped):
                raise SuspkinError(f"{place}: {name} is given twice, at different positions")
    left, right = sides
    is_right = len(right) > 2 * len(left)  # a few unlabelled points do not make a left corner
    points, opposite = (right, left) if is_right else (left, right)
    settings = [entry for entry in source.settings if entry.label.axle in ("", axle)]
    own_side = [entry for entry in settings if (entry.label.side == "right") == is_right]
    return CornerData(axle, points, opposite, own_side or settings)


def _untag(entries: list[Entry]) -> list[Entry]:
    """Move the corner from the names to the labels, as from `FL_lca_front` or `lca_front_rear`."""
    entries = [
        entry._replace(
            name=_SIDE_IN_NAME.sub("", entry.name).strip("_"),
            label=label_of(_SIDE_IN_NAME.findall(entry.name)).over(entry.label),
        )
        for entry in entries
    ]
    for end in (0, 0, -1, -1):  # twice at each end, since axle and side may be two words
        tags = [entry.name.split("_")[end] if "_" in entry.name else "" for entry in entries]
        if sum(tag in CORNER_WORDS for tag in tags) < TAGGED_SHARE * len(tags):
            continue
        meanings = CORNER_WORDS | ({"r": Label(axle="rear")} if "f" in tags else {})
        for index, (tag, entry) in enumerate(zip(tags, entries, strict=True)):
            if tag in meanings:
                name = entry.name[: -len(tag) - 1] if end else entry.name[len(tag) + 1 :]
                entries[index] = entry._replace(name=name, label=meanings[tag].over(entry.label))
    return entries


def _label_mirror_images(entries: list[Entry]) -> list[Entry]:
    """Label the other side, if most names come again with the sign of one coordinate changed."""
    if any(entry.label.side == "right" for entry in entries):
        return entries
    firsts = {entry.name: np.array(entry.values) for entry in reversed(entries)}
    for axis, mirror in enumerate(1 - 2 * np.eye(3)):
        mirrored = {
            name
            for name, values, *_ in entries
            if math.dist(mirror * values, firsts[name]) < MIRROR_TOLERANCE * abs(values[axis])
        }
        if 2 * len(mirrored) > len(firsts):
            sign = sum(np.sign(point[axis]) for point in firsts.values())
            sides = (Label(side="right" if e.values[axis] * sign < 0 else "") for e in entries)
            return [e._replace(label=s.over(e.label)) for e, s in zip(entries, sides, strict=True)]
    return entries


def _label_repeats(entries: list[Entry], notes: list[str]) -> list[Entry]:
    """Label the two axles, if most names come again at other positions."""
    firsts = {(entry.name, entry.label): entry.values for entry in reversed(entries)}
    again = {(e.name, e.label) for e in entries if e.values != firsts[e.name, e.label]}
    if 2 * sum(not label.axle for _, label in again) <= len(firsts):
        return entries
    notes.append("Assumed: of the two sets of points, the first is the front axle.")
    labelled, seen = [], set()
    for entry in entries:
        axle = AXLES[(entry.name, entry.label) in seen]
        labelled.append(entry._replace(label=entry.label.over(Label(axle))))
        seen.add((entry.name, entry.label))
    return labelled
