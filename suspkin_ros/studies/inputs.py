"""What goals and studies share: the files that they name, and blocks of `name: [low, high]`."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from suspkin_ros.common.documents import number
from suspkin_ros.common.errors import SuspkinError, unknown
from suspkin_ros.common.files import FileName
from suspkin_ros.track.cone_file import is_cone_map
from suspkin_ros.track.events import Event, cones_beside, event_beside, load_event
from suspkin_ros.track.occupancy import is_map
from suspkin_ros.track.reference import ReferencePath
from suspkin_ros.vehicle.parameters import Vehicle

FILE_KEYS = ("suspension", "vehicle", "path", "bounds")


def check_keys(given: Iterable[str], known: Collection[str], what: str = "key") -> None:
    """Refuse the first of the names that is not known."""
    for name in given:
        if name not in known:
            raise SuspkinError(unknown(what, name, known))


def named_files(document: dict[str, Any], file: FileName) -> dict[str, Path]:
    """Give the files that the document in `file` names, relative to itself, by key."""
    names = {key: name for key, name in document.items() if key in FILE_KEYS}
    for key, name in names.items():
        if not isinstance(name, str):
            raise SuspkinError(f"{key} must name a file")
    return {key: Path(file).parent / name.replace("\\", "/") for key, name in names.items()}


def path_and_event(
    car: Vehicle, path: FileName, event: str | None = None, **options: Any
) -> tuple[ReferencePath, Event | None]:
    """Read a path CSV, an occupancy map or a cone map. `options` are `ReferencePath.load`'s."""
    if not is_map(path) and is_cone_map(path):
        if given := [name for name, value in options.items() if value is not None]:
            raise SuspkinError(f"{path}: a cone map takes no {given[0]}: its cones are the bounds")
        found = load_event(path, car, event)
        return found.path, found
    if event:
        raise SuspkinError(f"{path}: an event needs a cone map as the path")
    line = ReferencePath.load(path, **options)
    return line, event_beside(path, line, car) if cones_beside(path).exists() else None


def block(document: dict[str, Any], key: str) -> dict[str, Any]:
    """Give the mapping under a key; empty if the key is absent."""
    if not isinstance(found := document.get(key) or {}, dict):
        raise SuspkinError(f"{key} must hold indented lines of 'name: value'")
    return found


def ranges(
    document: dict[str, Any], key: str, most: int, open_ended: bool = False
) -> dict[str, tuple[float, float]]:
    """Read up to `most` ranges. Nested keys are joined with dots; `null` is an open end."""
    found: dict[str, tuple[float, float]] = {}
    for name, value in _flattened(block(document, key)):
        if name in found:
            raise SuspkinError(f"in {key}: {name} is given twice")
        found[name] = _range(value, f"in {key}: {name}", open_ended)
    if len(found) > most:
        raise SuspkinError(f"{key} has {len(found)} entries, above the limit of {most}")
    return found


def unknown_name(name: str, known: Iterable[str]) -> str:
    """Name the first part of a dotted name that is wrong, with what may stand there."""
    choices, words = [item.split(".") for item in known], name.split(".")
    for depth, word in enumerate(words):
        here = dict.fromkeys(choice[depth] for choice in choices if len(choice) > depth)
        if word not in here:
            return f"{name}: " + unknown("name", word, here or ["nothing"])
        choices = [choice for choice in choices if choice[depth : depth + 1] == [word]]
    return f"{name} is incomplete; it could be {'.'.join(choices[0])}"


def _flattened(values: dict[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _range(value: Any, name: str, open_ended: bool) -> tuple[float, float]:
    if not isinstance(value, list) or len(value) != 2 or value.count(None) > open_ended:
        hint = "; one end may be null" if open_ended else ""
        raise SuspkinError(f"{name} must be [low, high]{hint}")
    low, high = (
        endless if end is None else number(end, name)
        for end, endless in zip(value, (-math.inf, math.inf), strict=True)
    )
    if low > high:
        raise SuspkinError(f"{name} must be [low, high], but {low:g} is above {high:g}")
    return low, high
