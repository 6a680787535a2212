"""The page of an optimisation: its verdict and tables, then each axle before and after."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from suspkin_ros.common.files import FileName
from suspkin_ros.kinematics.analysis import Analysis
from suspkin_ros.reports import charts, page
from suspkin_ros.reports.suspension import suspension_parts


class Findings(NamedTuple):
    """What the page shows."""

    lines: list[str]  # the answer, and then what supports it
    ok: bool | None  # None where nothing has passed or failed
    inputs: Mapping[str, str]
    notes: list[str]
    tables: list[list[list[str]]]  # each begins with its header
    changes: list[list[str]]  # of the figures without a target, under a header
    axles: Mapping[str, tuple[Analysis, Analysis]]  # before and after
    bands: Mapping[tuple[str, str, str], tuple[float, float]]  # SI, by axle, test and quantity


def write_design_report(file: FileName, findings: Findings) -> None:
    """Write the page."""
    header, *changes = findings.changes
    parts = [
        page.answer(*findings.lines, ok=findings.ok),
        page.inputs(findings.inputs),
        page.notes(findings.notes),
        page.grid(page.table(top, rows) for top, *rows in findings.tables),
        page.folded(f"Other figures that changed ({len(changes)})", page.table(header, changes)),
        page.paragraph("In the plots, target bands are green: narrow if they hold at design only."),
    ]
    for axle, (before, after) in findings.axles.items():
        bands = {key[1:]: band for key, band in findings.bands.items() if key[0] == axle}
        parts += suspension_parts({"before": before, "after": after}, bands, axle)
    charts.write_page(file, "Optimised design", parts)
