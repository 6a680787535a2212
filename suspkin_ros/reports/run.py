"""The files that a run ends with."""

from __future__ import annotations

from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from suspkin_ros.common.files import FileName, replacing, write_json
from suspkin_ros.common.folders import RUN_FILES
from suspkin_ros.common.guard import discard
from suspkin_ros.reports import charts, page
from suspkin_ros.reports.cones import CONE_COLOURS
from suspkin_ros.reports.plots import BLUE, GREY, RED
from suspkin_ros.reports.run_traces import trace_charts
from suspkin_ros.simulation.run import Run
from suspkin_ros.track.polyline import to_xy

MAX_SAMPLES = 10_000  # on the page: a browser stays quick. run.csv has them all
MAX_MARKERS = 2500  # on the map, where each is an element of its own
STYLE = """<style>
#drive { display: grid; grid-template-columns: minmax(0, 2fr) minmax(0, 3fr); align-items: start }
#maps { position: sticky; top: 0 }
#drive .modebar { display: none !important }
</style>"""
GUIDE = (
    "Clearance is the distance from the whole body to the true edge. Where the corridor binds, the "
    "controller aims for a clearance equal to its margin; a dip below the margin is an error that "
    "the margin absorbed. Click the track or a trace to see that moment in all of them. Drag to "
    "zoom, and double-click to zoom out. Camber and toe are relative to the body, with the top "
    "outboard and toe-in positive; the front toe holds the steering angle."
)


def save_run(run: Run, folder: FileName, title: str = "Run report") -> Path:
    """Write `run.csv`, `summary.json` and `report.html`; give the report's location.

    The most valuable comes first, so a disk that fills up takes the least.
    """
    table, summary, report = (Path(folder, name) for name in RUN_FILES)
    columns = run.columns()
    formats = ["%.6f" if name in ("time", "x", "y") else "%.9g" for name in columns]
    with replacing(table) as draft:
        rows = np.column_stack(list(columns.values()))
        np.savetxt(draft, rows, formats, ",", header=",".join(columns), comments="")
        discard(summary, report)
    write_json(summary, run.summary())
    write_report(report, title, run)
    return report


def write_report(file: FileName, title: str, run: Run) -> None:
    """Write a run's page: the verdict and figures, and the track beside the traces."""
    columns, vehicle = _for_the_page(run), run.vehicle
    traces = trace_charts(columns)
    tail, nose, half = -vehicle.rear_overhang, vehicle.nose, vehicle.width / 2
    tables = page.table((), run.figures()), page.table((), run.about.items())
    parts = [STYLE, page.paragraph(run.verdict()), page.grid(tables)]
    if reasons := run.reasons.most_common():
        parts += [page.table(("What the controller reported", "Steps"), reasons)]
    parts += [
        page.heading("The drive"),
        page.paragraph(GUIDE),
        f'<div id="drive"><div id="maps">{_maps(run, columns)}</div>',
        f"<div>{''.join(traces.values())}</div></div>",
        charts.script(
            files("suspkin_ros.reports").joinpath("run.js").read_text(encoding="utf-8"),
            drive={name: columns[name] for name in ("time", "x", "y", "yaw", "clearance")},
            body=[(tail, -half), (nose, -half), (nose, half), (tail, half)],
            panels=list(traces),
            closest=int(columns["clearance"].argmin()),
            red=RED,
        ),
    ]
    charts.write_page(file, title, parts)


def _for_the_page(run: Run) -> dict[str, np.ndarray]:
    """Give the columns, thinned, with a time from the start that carries on across a jump back."""
    columns = run.columns() | {"clearance": run.clearance()}
    columns["time"] = np.cumsum(np.maximum(np.diff(columns["time"], prepend=columns["time"][0]), 0))
    kept = _least_of_each_stretch(columns["clearance"], MAX_SAMPLES)
    return {name: values[kept] for name, values in columns.items()}


def _least_of_each_stretch(clearance: np.ndarray, count: int) -> np.ndarray:
    """Give the indices of at most `count` samples, chosen so that no near miss is lost."""
    stride = -(-len(clearance) // count)
    padded = np.pad(clearance, (0, -len(clearance) % stride), constant_values=np.inf)
    return padded.reshape(-1, stride).argmin(axis=1) + np.arange(0, len(clearance), stride)


def _maps(run: Run, columns: dict[str, np.ndarray]) -> str:
    """Give the whole track, coloured by speed, and a close-up of the body at one moment."""
    x, y = columns["x"], columns["y"]
    road = [_line(edge[:: len(edge) // MAX_SAMPLES + 1], GREY) for edge in run.edges()]
    for kind, colour in CONE_COLOURS.items():
        if run.event and len(cones := run.event.cones[kind]):
            look = {"color": colour, "size": 5, "symbol": "triangle-up"}
            road.append(_line(to_xy(cones), colour) | {"mode": "markers", "marker": look})
    some = _least_of_each_stretch(columns["clearance"], MAX_MARKERS)

    def markers(chosen: np.ndarray, **look: Any) -> dict[str, Any]:
        places = {"x": x[chosen], "y": y[chosen], "customdata": chosen, "mode": "markers"}
        hover = {"text": columns["time"][chosen], "hovertemplate": "%{text:.2f} s<extra></extra>"}
        return {**places, **hover, "marker": look}

    scale = {"title": {"text": "m/s"}, "thickness": 10}
    driven = markers(
        some, color=columns["speed"][some], colorscale="Viridis", colorbar=scale, size=4
    )
    outside = markers(some[columns["clearance"][some] < 0], color=RED, size=7, symbol="x")
    layout = {
        "showlegend": False,
        "hovermode": "closest",
        "margin": {"t": 10, "b": 20, "l": 20},
        "xaxis": {"ticksuffix": " m", "zeroline": False},
        "yaxis": {"ticksuffix": " m", "zeroline": False, "scaleanchor": "x"},
    }
    return (
        charts.chart("track", [*road, driven, outside], layout, 340)
        + '<p id="moment"></p>'
        + charts.chart("close-up", [*road, _line(np.c_[x, y], BLUE)], layout, 280)
    )


def _line(points: np.ndarray, colour: str) -> dict[str, Any]:
    look = {"color": colour, "width": 1, "simplify": False}
    return {
        "x": points[:, 0],
        "y": points[:, 1],
        "mode": "lines",
        "line": look,
        "hoverinfo": "skip",
    }
