"""The columns of a table: which heading gives which quantity, and in what unit."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import FileName
from suspkin_ros.common.notes import note
from suspkin_ros.common.tables import Table, cell_at
from suspkin_ros.common.units import SUFFIXES, UNIT_WORDS


class Column(NamedTuple):
    """Where a table holds a quantity."""

    position: int
    scale: float  # to SI
    unit: str  # as the heading states it; empty if it does not


class Headings:
    """The headings that name some quantities, each with or without a unit of `SUFFIXES`.

    `units` gives each quantity's SI unit, and `synonyms` its other names, in falling order of
    preference. `qualifiers` are words that leave a heading's meaning as it is. Case, spaces and
    punctuation do not count. An unknown unit is refused, but after a name in `loose` it is taken
    for another quantity, as in `velocity_z`.
    """

    def __init__(
        self,
        units: Mapping[str, str],
        synonyms: Mapping[str, Iterable[str]] | None = None,
        qualifiers: Iterable[str] = (),
        loose: Collection[str] = (),
    ) -> None:
        self._units, self._stems = units, {}
        self._qualifier = re.compile("|".join(sorted(qualifiers, key=len, reverse=True)))
        # Each heading's quantity, its place among the synonyms, and its unit's size and name.
        self._known: dict[str, tuple[str, int, float, str]] = {}
        for name, si in units.items():
            sizes = {"": 1.0} | SUFFIXES[si]
            for rank, stem in enumerate((name, *(synonyms or {}).get(name, ()))):
                self._stems[_squeezed(stem)] = name if si and stem not in loose else ""
                for unit in [stem] if stem in sizes else sizes:  # `kph` is a name and a unit
                    heading = _squeezed(stem if unit == stem else stem + unit)
                    if not unit or heading not in self._known:
                        self._known[heading] = name, rank, sizes[unit], unit

    def named(self, headings: Iterable[str]) -> set[str]:
        """Give the quantities that some headings name, whatever their units."""
        fits = ((self._fit(heading) or self._with_unknown_unit(heading)) for heading in headings)
        return {fit[0] for fit in fits if fit[0]}

    def match(self, headings: Sequence[str], place: object) -> dict[str, Column]:
        """Give each quantity's column. Refuse two that fit equally, and an unknown unit."""
        fits: dict[str, list[tuple[tuple[bool, int], Column]]] = {}
        for position, heading in enumerate(headings):
            if fit := self._fit(heading):
                name, preference, scale, unit = fit
                rank = _squeezed(heading) not in self._known, preference  # qualified ones come last
                fits.setdefault(name, []).append((rank, Column(position, scale, unit)))
        for heading in (heading for heading in headings if not self._fit(heading)):
            name, unit = self._with_unknown_unit(heading)
            if name and name not in fits:
                raise SuspkinError(
                    f"{place}: column {heading} has the unknown unit {unit!r}; "
                    f"use one of {', '.join(SUFFIXES[self._units[name]])}"
                )
        for name, found in fits.items():
            found.sort()
            if len(found) > 1 and found[0][0] == found[1][0]:
                both = " and ".join(headings[column.position] for _, column in found[:2])
                raise SuspkinError(f"{place}: column {name} is given twice, as {both}; keep one")
        return {name: fits[name][0][1] for name in self._units if name in fits}

    def _fit(self, heading: str) -> tuple[str, int, float, str] | None:
        text = _squeezed(heading)
        return self._known.get(text) or self._known.get(self._qualifier.sub("", text))

    def _with_unknown_unit(self, heading: str) -> tuple[str, str]:
        """Split a heading such as `mz_kgf_m` into a quantity and what looks like a unit."""
        words = heading.split("_")
        for count in range(len(words) - 1, max(len(words) - 4, 0), -1):
            name = self._stems.get(self._qualifier.sub("", "".join(words[:count])))
            if name and (count == len(words) - 1 or UNIT_WORDS.intersection(words[count:])):
                return name, "_".join(words[count:])
        return "", ""


def stated_unit(heading: str, si: str) -> str:
    """Give the key of `SUFFIXES[si]` in which a heading ends, whatever it names; empty if none."""
    return next((unit for unit in SUFFIXES[si] if f"_{heading}".endswith(f"_{unit}")), "")


def _squeezed(heading: str) -> str:
    return heading.replace("_", "")


class Columns(dict[str, np.ndarray]):
    """Those of the quantities in `units` that a file has, in SI. Each cell must hold a number.

    `labels` are headings of the column that names the rows. The other columns are noted.
    """

    def __init__(
        self,
        file: FileName,
        units: Mapping[str, str],
        required: Collection[str],
        max_rows: int,
        synonyms: Mapping[str, Iterable[str]] | None = None,
        labels: Collection[str] = (),
    ) -> None:
        headings = Headings(units, synonyms)
        self.table = table = Table.find(
            file, lambda names: set(required) <= headings.named(names), ", ".join(required)
        ).with_units()
        self.found = found = headings.match(table.names, file)
        if missing := [name for name in required if name not in found]:
            raise SuspkinError(f"{file}: column {missing[0]} has an unknown unit")
        label = next((table.names.index(name) for name in labels if name in table.names), None)
        self._layout = [column.position for column in found.values()], max_rows, label
        self._lines, numbers = table.numbers(*self._layout)
        if not len(numbers):
            raise SuspkinError(f"{file}: it has no rows")
        for (name, column), values in zip(found.items(), numbers.T, strict=True):
            self.refuse(~np.isfinite(values), f"{name} needs a number")
            self[name] = column.scale * values
        note_unread(table, found, label)

    def refuse(self, wrong: np.ndarray, cause: str) -> None:
        """Raise an error that names the first of the `wrong` rows, if there is one."""
        if wrong.any():
            raise SuspkinError(f"{self.table.place(self._lines[wrong.argmax()])}: {cause}")

    def labels(self) -> list[tuple[str, str]]:
        """Give each row's place in the file, and its name if it has one."""
        label = self._layout[2]
        return [
            (self.table.place(line), "" if label is None else " ".join(cell_at(row, label).split()))
            for line, row in self.table.rows(*self._layout)
        ]


def note_unread(table: Table, found: Mapping[str, Column], label: int | None = None) -> None:
    """Name the columns that were left out."""
    read = {label, *(column.position for column in found.values())}
    if others := [name for index, name in enumerate(table.names) if name and index not in read]:
        note(f"{table.file}: read {', '.join(found)}, and left out {', '.join(others)}")
