"""The files that a run ends with."""

from __future__ import annotations

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from suspkin_ros.common.files import FileName, replacing, write_json
from suspkin_ros.common.folders import RUN_FILES
from suspkin_ros.common.guard import discard
from suspkin_ros.reports import charts, page
from suspkin_ros.reports.colours import RED
from suspkin_ros.reports.run_map import close_up_chart, closest_of_each_stretch, track_chart
from suspkin_ros.reports.run_traces import trace_charts
from suspkin_ros.simulation.run import Run

MAX_SAMPLES = 10_000  # on the page: a browser stays quick. run.csv has them all
FIRST_INPUTS = ("bag", "vehicle", "path", "bounds")
STYLE = """<style>
#drive { display: grid; grid-template-columns: minmax(0, 2fr) minmax(0, 3fr); gap: 1rem }
#track .textpoint text { paint-order: stroke; stroke: white; stroke-width: 3px }
#maps { position: sticky; top: 0; align-self: start; font-size: 14px }
#drive table { font-size: 14px; line-height: 1.2; width: 100% }
#drive td:first-child { white-space: nowrap }
</style>"""
GUIDE = (
    "Clearance is the distance from the whole body to the true edge. Where the corridor binds, the "
    "controller aims for a clearance equal to its margin; a dip below the margin is an error that "
    "the margin absorbed. Click the track or a trace to see that moment in all of them. Drag to "
    "zoom, and double-click to zoom out. Camber and toe are relative to the body, with the top "
    "outboard and toe-in positive; the front toe holds the steering angle."
)


def save_run(
    run: Run, folder: FileName, title: str = "Run report", answer: str = "", **figures: Any
) -> Path:
    """Write `run.csv`, `summary.json` and `report.html`; give the report's location.

    They are written in that order, so a disk that fills up costs the page and not the data.
    `answer`, from `page.answer`, replaces the verdict on the page. `figures` join the summary.
    """
    table, summary, report = (Path(folder, name) for name in RUN_FILES)
    columns = run.columns()
    formats = ["%.6f" if name in ("time", "x", "y") else "%.9g" for name in columns]
    with replacing(table) as draft:
        rows = np.column_stack(list(columns.values()))
        np.savetxt(draft, rows, formats, ",", header=",".join(columns), comments="")
        discard(summary, report)
    write_json(summary, run.summary() | figures)
    write_report(report, title, run, answer)
    return report


def write_report(file: FileName, title: str, run: Run, answer: str = "") -> None:
    """Write a run's page: its answer and inputs, then the track beside the figures and traces."""
    columns, vehicle = _for_the_page(run), run.vehicle
    traces = trace_charts(columns)
    tail, nose, half = -vehicle.rear_overhang, vehicle.nose, vehicle.width / 2
    known = np.isfinite(columns["clearance"]).any()
    button = '<button id="closest">Show the closest place</button> ' if known else ""
    maps = [
        track_chart(run, columns),
        f'<p>{button}<span id="moment"></span></p>',
        close_up_chart(run, columns),
    ]
    figures = [page.table([(), *(row for row in run.figures() if row[0] != "found")])]
    if len(reasons := run.reasons.most_common()) > 1:
        table = page.table([("Reason", "Steps"), *reasons])
        figures += [page.folded(f"All {len(reasons)} reasons that the controller reported", table)]
    figures += [page.folded("How to read and use the charts", page.paragraph(GUIDE))]
    parts = [
        STYLE,
        answer or _answer(run, columns),
        *run_inputs(run.about),
        f'<div id="drive"><div id="maps">{"".join(maps)}</div>',
        f"<div>{''.join([*figures, *traces.values()])}</div></div>",
        charts.script(
            files("suspkin_ros.reports").joinpath("run.js").read_text(encoding="utf-8"),
            drive={name: columns[name] for name in ("time", "x", "y", "yaw", "speed", "clearance")},
            body=[(tail, -half), (nose, -half), (nose, half), (tail, half)],
            panels=list(traces),
            closest=closest_of_each_stretch(columns["clearance"], 1)[0],
            red=RED,
        ),
    ]
    charts.write_page(file, title, parts)


def _answer(run: Run, columns: Mapping[str, np.ndarray]) -> str:
    """Give the verdict, the closest places to an edge and to a box, and the findings."""
    details = []
    if closest := run.closest():
        clearance, side, distance = closest
        how = "Closest to an edge: {:.3f} m from" if clearance >= 0 else "Worst: {:.3f} m beyond"
        place = f"the {side} edge, {distance:.1f} m along the path"
        details.append(f"{how.format(abs(clearance))} {place}.")
    if run.scene.boxes:
        time, gap = columns["time"][columns["boxes"].argmin()], run.summary()["box_clearance"]
        details.append(f"Closest to a box: {gap:.3f} m, after {time:.1f} s.")
    details += [f"The controller found: {finding}" for finding in run.findings]
    return page.answer(run.verdict(), *details, ok=run.succeeded)


def run_inputs(about: Mapping[str, Any]) -> list[str]:
    """Give a run's inputs, with the files first, and then the notes on them."""
    notes = {key: text for key, text in about.items() if key.startswith("note ")}
    keys = [key for key in (*FIRST_INPUTS, *about) if key in about and key not in notes]
    return [page.inputs({key: about[key] for key in keys}), page.notes(list(notes.values()))]


def _for_the_page(run: Run) -> dict[str, np.ndarray]:
    """Give the columns, thinned, with a time from the start that carries on across a jump back.

    `clearance` is to whichever is nearest, an edge or a box.
    """
    boxes = run.box_clearance()
    columns = run.columns() | {"boxes": boxes, "clearance": np.fmin(run.clearance(), boxes)}
    columns["time"] = np.cumsum(np.maximum(np.diff(columns["time"], prepend=columns["time"][0]), 0))
    kept = closest_of_each_stretch(columns["clearance"], MAX_SAMPLES)
    return {name: values[kept] for name, values in columns.items()}
