"""What an optimisation found: its tables, why a target is missed, and its files."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import numpy as np

from suspkin_ros.common.documents import read_document
from suspkin_ros.common.editing import write_edited
from suspkin_ros.reports import charts, page
from suspkin_ros.reports.suspension import suspension_parts
from suspkin_ros.studies.design.bands import Band
from suspkin_ros.studies.design.design import Design
from suspkin_ros.studies.design.goals import Goals
from suspkin_ros.studies.design.lap import Lap, LapComparison
from suspkin_ros.studies.design.names import Figure, name_of
from suspkin_ros.studies.design.search import Binding, optimise
from suspkin_ros.vehicle.chassis import AXLES

BANDS = "In the plots, target bands are green: narrow if they hold at design only."


class Outcome:
    """The best design for some goals. Making one runs the search."""

    def __init__(self, goals: Goals) -> None:
        self.goals, self._result = goals, optimise(goals)
        bands = [*goals.targets, *goals.limits, *goals.holds]
        exact = goals.design.moved(self._result.offsets)
        for more_digits in (0, 2, 9):  # as few as leave every verdict as it is
            self.offsets = {
                variable: round(offset * unit.factor, unit.decimals + more_digits) / unit.factor
                for variable, offset in self._result.offsets.items()
                for unit in [variable.quantity]
            }
            self.design = goals.design.moved(self.offsets)
            if all(band.met(self.design) for band in bands if band.met(exact)):
                break
        outside = [band for band in bands if not band.met(self.design)]
        self.missed = [band for band in outside if band not in goals.holds]
        self._strayed = [band.figure for band in outside if band in goals.holds]
        self.laps = LapComparison(goals.lap, goals.design, self.design) if goals.lap else None

    def tables(self) -> list[list[list[str]]]:
        """Give the tables that have rows, each under its header."""
        tables = self._target_rows(), self.laps.rows() if self.laps else [], self._move_rows()
        return [rows for rows in (*tables, self._change_rows()) if rows[1:]]

    def _target_rows(self) -> list[list[str]]:
        rows = [
            [
                name_of(band.figure),
                _band_text(band),
                *(_value_text(band, design) for design in (self.goals.design, self.design)),
                "MISSED" if band in self.missed else "met",
            ]
            for band in self.goals.targets
        ]
        return [["Target", "Band", "Before", "After", ""], *rows]

    def _move_rows(self) -> list[list[str]]:
        binding = {box for found in self._result.binding.values() for box in found.boxes}
        rows = [
            [
                name_of(variable),
                " to ".join(f"{end * variable.quantity.factor:g}" for end in box),
                variable.quantity.text(self.offsets[variable]),
                "binds" if variable in binding else "",
            ]
            for variable, box in self.goals.boxes.items()
        ]
        return [["Varied", "Box", "Offset", ""], *rows]

    def _change_rows(self) -> list[list[str]]:
        """List every figure without a target that has changed in its printed digits."""
        designs, goals, rows = (self.goals.design, self.design), self.goals, []
        targeted, held = ({band.figure for band in bands} for bands in (goals.targets, goals.holds))
        for figure in goals.design.figures():
            before, after = (figure.quantity.text(each.measure(figure)[0]) for each in designs)
            if before != after and figure not in targeted:
                remark = "MOVED" if figure in self._strayed else "held" if figure in held else ""
                rows.append([name_of(figure), before, after, remark])
        rows.sort(key=lambda row: ["MOVED", "held", ""].index(row[-1]))
        return [["Also changed", "Before", "After", ""], *rows]

    def verdict(self) -> list[str]:
        """Give the answer in one sentence, and then what stands in the way of a better one."""
        targets, lap = self.goals.targets, self.goals.lap
        lines = [self._summary()] if targets else []
        if self.laps:  # its verdict leads, unless a target is missed
            lines.insert(len(lines) if self.missed else 0, self.laps.verdict())
        for band in self.missed:
            state = f"{name_of(band.figure)} is {_value_text(band, self.design)}"
            lines.append(f"Missed: {state}, not {_band_text(band)}. {self._reason(band)}".strip())
        if lap and (reason := self._reason(lap)):
            lines.append(f"The lap could gain no more. {reason}")
        if self._strayed:
            lines.append(f"Moved far from today's, to meet the targets: {_names(self._strayed)}.")
        elif self.goals.holds:
            lines.append("The figures that are held have all stayed near today's.")
        return lines

    def _summary(self) -> str:
        """Count the targets that are met, and say which was given up for which."""
        targets = self.goals.targets
        if not self.missed:
            return "Every target is met."
        trades = [
            f"{name_of(band.figure)} was given up for {_names([each.figure for each in rivals])}"
            if (rivals := [each for each in self._binding(band).bands if each in targets])
            else f"{name_of(band.figure)} is out of reach"
            for band in self.missed
        ]
        met = sum(band not in self.missed for band in targets)
        return f"The nearest design meets {met} of {len(targets)} targets: {'; '.join(trades)}."

    def _binding(self, aim: Band | Lap) -> Binding:
        return self._result.binding.get(aim, Binding([], [], immovable=False))

    def _reason(self, aim: Band | Lap) -> str:
        """Say what keeps a target or the lap from coming out better."""
        goals, found = self.goals, self._binding(aim)
        if found.immovable:
            return "Nothing under vary changes it."
        firm = [*goals.targets, *goals.limits]
        causes = {
            "Boxes that bind": [
                f"{name_of(variable)} at {self.offsets[variable] * variable.quantity.factor:+g}"
                for variable in found.boxes
            ],
            "Targets in conflict": [name_of(b.figure) for b in found.bands if b in goals.targets],
            "Held near today's, unless listed under free": [
                name_of(band.figure) for band in found.bands if band not in firm
            ],
            "Kept, so that the linkage has its travel and lock": [
                f"{band.figure.axle} {band.figure.quantity.heading} {_band_text(band)}".strip()
                for band in found.bands
                if band in goals.limits
            ],
        }
        return " ".join(f"{title}: {', '.join(names)}." for title, names in causes.items() if names)

    def save(self, folder: Path, notes: list[str]) -> None:
        """Write the files of `output_files`. The design's keep the layout of their inputs."""
        before, files = self.goals.design, output_files(self.goals, folder)
        for axle, suspension in before.suspensions.items():
            write_edited(suspension.source, files[axle], self.design.suspensions[axle].document)
        if before.vehicle:
            write_edited(self.goals.files["vehicle"], files["vehicle"], self._vehicle(folder))
        charts.write_page(files["report"], "Optimised design", self._page(notes))

    def _page(self, notes: list[str]) -> list[str]:
        """Give the verdict and the tables, and then each axle before and after."""
        goals, changes = self.goals, self._change_rows()
        # A gain in lap time that is not confirmed neither passes nor fails.
        unconfirmed = self.laps and not self.laps.confirmed
        ok = False if self.missed else None if unconfirmed else True
        files = {"goals": Path(goals.file), **goals.files}
        parts = [
            page.answer(*self.verdict(), ok=ok),
            page.inputs({key: file.name for key, file in files.items()}),
            page.notes(notes),
            page.grid(page.table(rows) for rows in self.tables() if rows != changes),
            page.folded(f"Other figures that changed ({len(changes) - 1})", page.table(changes)),
            page.paragraph(BANDS),
        ]
        for axle in goals.design.suspensions:
            designs = {"before": goals.design.analysis(axle), "after": self.design.analysis(axle)}
            own = [band for band in goals.targets if band.figure.axle == axle]
            bands = {(band.figure.test, band.figure.key): (band.low, band.high) for band in own}
            parts += suspension_parts(designs, bands, axle)
        return parts

    def _vehicle(self, folder: Path) -> dict[str, Any]:
        """Give the input's content with the new rates, and its files as seen from `folder`."""
        document, car = read_document(self.goals.files["vehicle"]), self.goals.design.vehicle
        assert car and car.suspension
        block, moved = document["suspension"], car.suspension.to_block(folder)
        for axle in block.keys() & AXLES:
            block[axle] = f"{axle}.yaml" if axle in self.design.suspensions else moved[axle]
            if (rates := f"{axle}_axle") in block:
                block[rates] = block[rates] | {"tyre": moved[rates]["tyre"]}
        if "aero_map" in moved:
            block["aero_map"] = moved["aero_map"]
        for variable, offset in self.offsets.items():
            if offset and not variable.part:
                keys = block.get(f"{variable.axle}_axle", document)
                keys[variable.key] = np.array(self.design.value(variable)).tolist()
        return document


def output_files(goals: Goals, folder: Path) -> dict[str, Path]:
    """Name the files that an outcome writes: each axle's, the vehicle's, and the report."""
    names = [*goals.design.suspensions, *(["vehicle"] if goals.design.vehicle else [])]
    files = {name: folder / f"{name or 'suspension'}.yaml" for name in names}
    return files | {"report": folder / "report.html"}


def _names(figures: list[Figure]) -> str:
    return ", ".join(map(name_of, figures))


def _band_text(band: Band) -> str:
    low, high = (f"{end * band.figure.quantity.factor:.6g}" for end in (band.low, band.high))
    if math.isinf(band.high - band.low):
        return f"at least {low}" if math.isinf(band.high) else f"at most {high}"
    return f"{low} to {high}"


def _value_text(band: Band, design: Design) -> str:
    """Give a figure's value, or a curve's lowest and highest."""
    values = band.values(design)
    return " to ".join(dict.fromkeys(map(band.figure.quantity.text, (values.min(), values.max()))))
