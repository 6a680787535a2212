"""Several runs on one path, side by side."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from suspkin_ros.common.files import FileName, write_json
from suspkin_ros.reports import page
from suspkin_ros.reports.colours import COLOURS
from suspkin_ros.reports.plots import legend_above, literal, panels, picture
from suspkin_ros.reports.run import run_inputs, save_run
from suspkin_ros.simulation.run import Run

HEADER = (
    *("Violations", "Minimum clearance (m)", "Unused width (m)"),
    *("Margin (m)", "Time (s)", "Steering (deg/s)"),
)
KEY = (
    "Violations counts the times that any part of the body crossed an edge. Unused width is the "
    "mean clearance to an edge that the reference hugs, if it hugs any. Margin is the mean "
    "tightening, and Steering the mean rate of the command. Time includes the start."
)
TUNING = (
    "Each margin's floor is chosen in hindsight, so that the minimum clearance is {clearance:g} m. "
    "A negative floor is made by telling the controller that the car is narrower. fixed_dynamic is "
    "a constant margin with the dynamic prediction model."
)
_LENGTHS = ("min_clearance", "given_away", "mean_margin")


class Tuned(NamedTuple):
    """A margin's run at the common minimum clearance."""

    floor: float  # m
    run: Run

    @property
    def mean_margin(self) -> float:
        """The mean margin (m), less the width that a negative floor takes from the car."""
        return self.run.summary()["mean_margin"] + min(self.floor, 0)


def figures(run: Run) -> list[str]:
    """Give a run's cells under `HEADER`."""
    summary = run.summary()
    return [
        str(summary["violations"]) if summary["known_edges"] else "-",
        *("-" if summary[key] is None else f"{summary[key]:.3f}" for key in _LENGTHS),
        f"{sum(summary['lap_times']) or summary['duration']:.2f}" if run.done else "unfinished",
        f"{np.degrees(summary['steering_activity']):.2f}",
    ]


def margin_table(runs: Mapping[str, Run]) -> list[Sequence[str]]:
    """Give the header, and a row for each margin's run."""
    return [("", *HEADER), *((name, *figures(run)) for name, run in runs.items())]


def failures(runs: Mapping[str, Run]) -> list[str]:
    """Give the verdict of each run that did not succeed."""
    return [f"{name}: {run.verdict()}" for name, run in runs.items() if not run.succeeded]


def traces(runs: Mapping[str, Run], per_colour: int = 1) -> Figure:
    """Plot each run's clearance, margin and speed. `per_colour` runs in a row share a colour."""
    figure, (clearance, margin, speed) = panels(3, 1, 2.3, sharex=True)
    for index, (name, run) in enumerate(runs.items()):
        columns = run.columns()
        rounds, colour = divmod(index // per_colour, len(COLOURS))
        dashed = rounds or index % per_colour
        style = {"lw": 1.1, "c": COLOURS[colour], "ls": "--" if dashed else "-"}
        clearance.plot(columns["progress"], run.clearance(), label=literal(name), **style)
        margin.plot(columns["progress"], columns["margin_left"], **style)
        speed.plot(columns["progress"], columns["speed"], **style)
    clearance.axhline(0, color="black", lw=0.8)
    clearance.set_ylabel("clearance (m)")
    margin.set_ylabel("margin (m)")
    speed.set(ylabel="speed (m/s)", xlabel="along the path (m)")
    for axis in (clearance, margin, speed):
        axis.margins(x=0)
    legend_above(clearance, 6 if max(map(len, runs)) < 15 else 3)
    return figure


def equal_table(margins: Mapping[str, Tuned | None]) -> list[Sequence[str]]:
    """Give a header, and a row for each margin at the common minimum clearance."""
    rows: list[Sequence[str]] = [("", "Floor (m)", *HEADER[1:])]
    for name, tuned in margins.items():
        if tuned is None:
            rows.append((name, "not reached", *"-" * (len(HEADER) - 1)))
            continue
        _, minimum, unused, _, *rest = figures(tuned.run)
        margin = f"{tuned.mean_margin:.3f}"
        rows.append((name, f"{tuned.floor:.3f}", minimum, unused, margin, *rest))
    return rows


def ranking(
    shipped: Mapping[str, Run], margins: Mapping[str, Tuned | None], clearance: float
) -> str:
    """Say which margin does best at the common minimum clearance."""
    if not any(run.closest() for run in shipped.values()):
        return "The margins cannot be ranked, because the path has no edges: give it widths."
    if not (reached := {name: tuned for name, tuned in margins.items() if tuned}):
        return f"No margin could be tuned to finish with a minimum clearance of {clearance:g} m."
    figure = "unused width"
    values = {name: tuned.run.summary()["given_away"] for name, tuned in reached.items()}
    if None in values.values():  # the reference hugs no edge
        figure, values = "mean margin", {name: it.mean_margin for name, it in reached.items()}
    best, *rest = sorted(values, key=values.__getitem__)
    return (
        f"Tuned for a minimum clearance of {clearance:g} m, {best} has the smallest {figure}: "
        f"{values[best]:.3f} m"
        + (f", against {values[rest[0]]:.3f} m for the next, {rest[0]}." if rest else ".")
    )


def save_comparison(
    shipped: Mapping[str, Run],
    tuned: Mapping[str, Tuned | None],
    clearance: float,
    folder: FileName,
) -> Path:
    """Write each shipped run's folder, the figures and the page; give the page's location."""
    for name, run in shipped.items():
        save_run(run, Path(folder, name), f"Run with the margin {name}")
    write_json(Path(folder, "results.json"), {name: run.summary() for name, run in shipped.items()})
    equal = {name: it and {"floor": it.floor, **it.run.summary()} for name, it in tuned.items()}
    write_json(Path(folder, "equal_clearance.json"), equal)
    about = next(iter(shipped.values())).about
    parts = [
        page.answer(
            ranking(shipped, tuned, clearance),
            *(f"As shipped, {text}" for text in failures(shipped)),
            ok=None if any(tuned.values()) else False,
        ),
        *run_inputs({key: value for key, value in about.items() if key != "margin"}),
        page.heading("At equal minimum clearance"),
        page.table(equal_table(tuned)),
        page.paragraph(f"{TUNING.format(clearance=clearance)} {KEY}"),
        page.heading("As shipped"),
        page.table(margin_table(shipped)),
        picture(traces(shipped), "Clearance, margin and speed with each margin"),
    ]
    return page.write_page(Path(folder, "report.html"), "Margins compared", parts)
