"""A finished study: its figures, its words and its files."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from suspkin_ros.common.files import write_csv, write_json
from suspkin_ros.reports import charts, page
from suspkin_ros.reports.study import Laps, clearance_charts
from suspkin_ros.studies.laps.record import CROSSED, FAILED, INCOMPLETE, INSIDE, OUTCOMES, Record
from suspkin_ros.studies.laps.statistics import CONFIDENCE, MIN_LAPS, effects, upper_bound
from suspkin_ros.studies.laps.study import Study

TABLE, SUMMARY, REPORT = FILES = ("laps.csv", "summary.json", "report.html")
PERCENTILES = {"minimum": 0, "5 %": 5, "25 %": 25, "median": 50, "75 %": 75, "maximum": 100}
MAX_PLOTTED = 6  # ranges: two rows of charts


class Results:
    """The records of all of a study's laps. `command` gives the one that repeats a lap."""

    def __init__(
        self, study: Study, records: Mapping[int, Record], command: Callable[[int], str]
    ) -> None:
        self._study, self._command = study, command
        self._records = [records[lap] for lap in study.laps]
        self._driven = [record for record in self._records if not math.isnan(record.clearance)]
        self._clearance = np.array([record.clearance for record in self._driven])
        self.counts = Counter(record.outcome for record in self._records)
        self._edgeless = not self._driven and self.counts[FAILED] < len(self._records)
        self._worst = min(self._driven, key=lambda record: record.clearance, default=None)
        # Tested apart, or a hundred coordinates would raise the bar for the few stated ranges.
        families = study.stated, study.tolerances
        found = [e for names in families for e in effects(names, self._draws, self._clearance)]
        self._effects = sorted(found, key=lambda effect: -abs(effect.correlation))

    def summary(self) -> dict[str, Any]:
        """Give the content of `summary.json`."""
        laps, crossed = len(self._records), self.counts[CROSSED]
        return {
            "laps": laps,
            **{outcome: self.counts[outcome] for outcome in OUTCOMES},
            "confidence": CONFIDENCE,
            "crossed_share": None if self._edgeless else crossed / laps,
            "crossed_share_bound": None if self._edgeless else upper_bound(crossed, laps),
            "not_inside_share_bound": upper_bound(laps - self.counts[INSIDE], laps),
            "clearance_percentiles": {
                percent: np.percentile(self._clearance, percent)
                for percent in (PERCENTILES.values() if self._driven else ())
            },
            "effects": [effect._asdict() for effect in self._effects],
            "worst_lap": self._worst and self._worst._asdict(),
        }

    def verdict(self) -> list[str]:
        """Say how often the car crossed an edge, and what else went wrong."""
        summary = self.summary()
        lines = [
            f"{summary[INSIDE]} of {summary['laps']} laps finished; no edges are known."
            if self._edgeless
            else f"{summary[CROSSED]} of {summary['laps']} laps crossed an edge: "
            f"{_percent(summary['crossed_share'])}, and at most "
            f"{_percent(summary['crossed_share_bound'])} with {_percent(CONFIDENCE)} confidence."
        ]
        words = {INCOMPLETE: "did not finish, or broke a rule", FAILED: "could not be simulated"}
        for outcome, text in words.items():
            if first := next((r for r in self._records if r.outcome == outcome), None):
                lines.append(f"{summary[outcome]} {text}. Lap {first.lap}: {first.remark}")
        if lines[1:] and not self._edgeless:
            bound = _percent(summary["not_inside_share_bound"])
            lines.append(f"If those count as crossings, the bound is {bound}.")
        return lines

    def tables(self) -> list[list[list[str]]]:
        """Give the tables that have rows, each under its header."""
        clearances = [f"{value:.3f}" for value in self.summary()["clearance_percentiles"].values()]
        tables = [[["", *PERCENTILES], ["Clearance (m)", *clearances]]] if clearances else []
        rows = [
            [
                effect.name + " (either way)" * effect.both_ways,
                f"{effect.correlation:+.2f}",
                *(f"{median:.3f}" for median in effect.thirds),
            ]
            for effect in self._effects
        ]
        header = ["What matters", "Correlation", "Clearance if low", "middle", "high"]
        return [*tables, [header, *rows]] if rows else tables

    def advice(self) -> list[str]:
        """Say what matters most, and how to look at the worst lap."""
        if self._edgeless:
            return ["To study the clearance, give the path widths or bounds."]
        if not (worst := self._worst):
            return [f"To see the first failure: {self._command(1)}"]
        return [
            *self._causes(),
            f"The worst is lap {worst.lap}: {worst.clearance:.3f} m of clearance, "
            f"{worst.distance:.0f} m along the path. To repeat it:",
            self._command(worst.lap),
        ]

    def save(self, folder: Path, notes: list[str]) -> None:
        """Write FILES."""
        study = self._study
        rows = (
            [None if isinstance(cell, float) and math.isnan(cell) else cell for cell in record]
            + [study.draw(record.lap, name) for name in study.ranges]
            for record in self._records
        )
        write_csv(folder / TABLE, [*Record._fields, *study.ranges], rows)
        write_json(folder / SUMMARY, self.summary())
        plotted = list(dict.fromkeys([*(e.name for e in self._effects), *study.stated]))
        laps = Laps(
            np.array([record.lap for record in self._driven]),
            self._clearance,
            np.array([record.distance for record in self._driven]),
            {name: self._draws(name) for name in plotted[:MAX_PLOTTED]},
        )
        inside = self.counts[INSIDE] == len(self._records)
        parts = [
            page.answer(*self.verdict(), *self.advice(), ok=inside),
            page.inputs({key: file.name for key, file in study.files.items()} | self._settings()),
            page.notes(notes),
            page.grid(map(page.table, self.tables())),
            *(clearance_charts(laps) if self._driven else ()),
        ]
        charts.write_page(folder / REPORT, "Study of many laps", parts)

    def _settings(self) -> dict[str, Any]:
        study = self._study
        ranges = {name: f"{low:g} to {high:g}" for name, (low, high) in study.stated.items()}
        own = {name: value for name, value in asdict(study.settings).items() if value}
        return study.controller | study.simulator | own | ranges

    def _causes(self) -> list[str]:
        if not self._study.ranges:
            return []
        if (laps := len(self._driven)) < MIN_LAPS:
            return [f"There are too few laps to tell which range matters: it takes {MIN_LAPS}."]
        if self._effects:
            return [f"The range that moves the clearance most is {self._effects[0].name}."]
        return [f"In {laps} laps, no range moves the clearance by more than chance could."]

    def _draws(self, name: str) -> np.ndarray:
        return np.array([self._study.draw(record.lap, name) for record in self._driven])


def _percent(share: float) -> str:
    return f"{100 * share:.3g} %"
