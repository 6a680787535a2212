"""The page and the plots of `suspkin reproduce`, and the form in which they take its findings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from numpy.typing import ArrayLike

from suspkin_ros.common.files import FileName, write_json
from suspkin_ros.reports import page
from suspkin_ros.reports.plots import panels, picture, save_figure

HOLDS, DEPENDS, FAILS = "reproduces", "depends on the set-up", "does not reproduce"
Curves = Mapping[str, tuple[ArrayLike, ArrayLike]]  # x and y, by label


class Panel(NamedTuple):
    """The data of one plot."""

    x_label: str
    y_label: str
    lines: Curves
    points: Curves | None = None
    title: str = ""
    logarithmic: str = ""  # "x", "y" or "xy"


class Claim(NamedTuple):
    """One of the paper's statements, beside what was found."""

    paper: str
    here: str
    held: Sequence[bool]  # in each of the set-ups that were tried

    @property
    def verdict(self) -> str:
        """The judgement in words."""
        if all(self.held):
            return HOLDS
        return DEPENDS if any(self.held) else FAILS


class Finding(NamedTuple):
    """What one experiment gives."""

    title: str
    setup: str
    results: dict[str, Any]  # its part of results.json
    claims: list[Claim]
    panels: list[Panel]
    table: Sequence[Sequence[object]] = ()  # a header, then rows


def save_findings(findings: Mapping[str, Finding], introduction: str, folder: FileName) -> Path:
    """Write `results.json`, a plot for each experiment and the page; give the page's location."""
    results = {key: value for found in findings.values() for key, value in found.results.items()}
    write_json(Path(folder, "results.json"), results)
    claims = [(c.paper, c.here, c.verdict) for found in findings.values() for c in found.claims]
    counts = Counter(verdict for *_, verdict in claims)
    failed = [f"Not reproduced: {paper}" for paper, _, verdict in claims if verdict == FAILS]
    sentence = (
        f"Of the paper's {len(claims)} claims, {counts[HOLDS]} reproduce, {counts[DEPENDS]} depend "
        f"on the set-up, and {len(failed)} {'does' if len(failed) == 1 else 'do'} not reproduce."
    )
    parts = [
        page.answer(sentence, *failed, ok=True if counts[HOLDS] == len(claims) else None),
        page.paragraph(introduction),
        page.table([("The paper", "Here", "Verdict"), *claims]),
    ]
    for name, finding in findings.items():
        figure = _draw(finding.panels)
        save_figure(figure, Path(folder, f"{name}.png"))
        parts += [page.heading(finding.title), page.paragraph(finding.setup)]
        parts += [picture(figure, finding.title)]
        if finding.table:
            parts += [page.table(finding.table)]
    return page.write_page(Path(folder, "report.html"), "The MACT paper, reproduced", parts)


def _draw(plots: list[Panel]) -> Figure:
    figure, axes = panels(1, len(plots), 3.4)
    for axis, plot in zip(axes, plots, strict=True):
        for label, curve in (plot.points or {}).items():
            axis.plot(*curve, "o", ms=3.5, label=label, zorder=3)
        for label, curve in plot.lines.items():
            axis.plot(*curve, label=label)
        axis.set(xlabel=plot.x_label, ylabel=plot.y_label, title=plot.title)
        if "y" in plot.logarithmic:
            axis.set_yscale("log")
            axis.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.yaxis.set_major_formatter("{x:g}")
        if "x" in plot.logarithmic:
            ticks = np.geomspace(axis.dataLim.xmin, axis.dataLim.xmax, 4)
            axis.set_xscale("log")
            axis.set_xticks(ticks, [f"{tick:.2g}" for tick in ticks])
        axis.minorticks_off()
        axis.legend(fontsize=8)
    return figure
