"""The page of `suspkin laptime`: the speeds and their causes, the g-g-v diagram, and the sweeps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from suspkin_ros.common.files import FileName
from suspkin_ros.planning.lap import CAUSES, QuasiSteadyLap
from suspkin_ros.reports import charts, page
from suspkin_ros.reports.colours import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED
from suspkin_ros.vehicle.envelope import Envelope

MAX_POINTS = 3000  # of a trace: more than a screen has pixels
NAMED_CAUSES = 3  # in the opening lines
OUTLINES = 4  # of the g-g-v diagram, from the lap's lowest speed to its highest
_DOTS = {"mode": "markers", "marker": {"size": 3, "color": GREY, "opacity": 0.5}}
_COLOURS = (INK, GREY, "#b5651d", BLUE, PURPLE, "#12a5a5", GREEN, ORANGE, "#e377c2", RED)


def answer(summary: Mapping[str, Any]) -> list[str]:
    """Give the result in one sentence, and then what limits the car."""
    what = f"{summary['event']} event".replace("_", " ") if summary["event"] else "lap"
    causes = [f"{name} {share:.0%}" for name, share in summary["limited_by"].items()]
    return [
        f"The {what} takes {summary['time']:.3f} s over {summary['distance']:.0f} m, "
        f"and the wheels put down {page.number(summary['energy'] / 1e3)} kJ.",
        f"What limits the car, by share of the time: {', '.join(causes[:NAMED_CAUSES])}.",
    ]


def sweep_rows(key: str, sweep: Mapping[str, list[float]], time: float) -> list[list[str]]:
    """Give a sweep as a table under its header. `time` (s) is that of the car as it is."""
    rows = [
        [page.number(value, 6), f"{own:.3f}", f"{own - time:+.3f}", page.number(energy / 1e3)]
        for value, own, energy in zip(sweep["values"], sweep["time"], sweep["energy"], strict=True)
    ]
    return [[key, "Time (s)", "Change (s)", "Energy (kJ)"], *rows]


def write_report(
    file: FileName,
    lap: QuasiSteadyLap,
    summary: Mapping[str, Any],
    about: Mapping[str, str],
    notes: Sequence[str],
) -> None:
    """Write the page."""
    shown = slice(0, len(lap.durations), len(lap.durations) // MAX_POINTS + 1)
    line, speeds, causes = lap.line, lap.speeds[shown], lap.causes()[shown]
    distances = line.spacing * np.arange(len(line.x))[shown]
    speed = _axes("Distance (m)", "Speed (m/s)")
    road = _axes("x (m)", "y (m)", scaleanchor="x") | {"showlegend": False}
    parts = [
        page.answer(*answer(summary)),
        page.inputs({**about, "objective": summary["objective"]}),
        page.notes(list(dict.fromkeys(notes))),
        charts.chart("speed", _by_cause(distances, speeds, causes), speed, 260),
        _pair(
            charts.chart("road", _by_cause(line.x[shown], line.y[shown], causes), road, 340),
            _diagram(lap, shown),
        ),
    ]
    for index, (key, sweep) in enumerate(summary["sweeps"].items()):
        table = page.table(sweep_rows(key, sweep, summary["time"]))
        trace = {"x": sweep["values"], "y": sweep["time"], "mode": "lines+markers"}
        chart = charts.chart(f"sweep{index}", [trace], _axes(key, "Time (s)"), 280)
        parts += [page.heading(f"Sweep of {key}"), _pair(chart, table)]
    shares = [(name, f"{share:.1%}") for name, share in summary["limited_by"].items()]
    table = page.table([("Cause", "Share of time"), *shares])
    parts += [page.heading("What limits the car"), table]
    charts.write_page(file, "Lap time", parts)


def _by_cause(x: np.ndarray, y: np.ndarray, causes: np.ndarray) -> list[dict[str, Any]]:
    """Give a line in one colour for each cause. A stretch reaches the first point of the next."""
    traces = []
    for name, colour in zip(CAUSES, _COLOURS, strict=True):
        if (own := causes == name).any():
            drawn = np.where(own | np.r_[False, own[:-1]], y, np.nan)
            traces.append(charts.line(x, drawn, name, color=colour, width=3))
    return traces


def _diagram(lap: QuasiSteadyLap, shown: slice) -> str:
    """Give the envelope at several speeds, with the lap's own accelerations."""
    lateral = (lap.speeds**2 * lap.line.curvature)[shown]
    traces = [charts.line(lateral, lap.accelerations[shown], "lap") | _DOTS]
    shares, limits = np.sin(np.linspace(-np.pi / 2, np.pi / 2, 61)), lap.limits
    for speed in np.unique(np.linspace(lap.speeds.min(), lap.speeds.max(), OUTLINES).round(1)):
        envelope = Envelope(lap.car, speed, limits.friction)
        turning = envelope.lateral * shares
        driving = np.minimum(envelope.traction(turning), limits.driving(envelope))
        braking = np.minimum(envelope.braking(turning), limits.braking(envelope))
        x, y = np.r_[turning, -turning, turning[0]], np.r_[driving, -braking, driving[0]]
        traces.append(charts.line(x, y, f"{speed:g} m/s"))
    layout = _axes("g-g-v diagram: lateral acceleration (m/s²)", "Forward (m/s²)", scaleanchor="x")
    return charts.chart("ggv", traces, layout, 340)


def _axes(x: str, y: str, **of_y: str) -> dict[str, Any]:
    legend = {"x": 0, "xanchor": "left"}  # clear of the chart's tools
    return {"xaxis": charts.axis(x), "yaxis": charts.axis(y, **of_y), "legend": legend}


def _pair(*parts: str) -> str:
    """Set two parts side by side in columns of a fixed width, which a chart needs."""
    columns = "display: grid; grid-template-columns: 50% 50%; align-items: start"
    return f'<div style="{columns}">{"".join(f"<div>{part}</div>" for part in parts)}</div>'
