"""A run's columns against time, as charts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from suspkin_ros.control.plan import Status
from suspkin_ros.kinematics.axle import AXLES
from suspkin_ros.kinematics.quantities import DEGREES
from suspkin_ros.reports import charts
from suspkin_ros.reports.colours import GREY, ORANGE, RED
from suspkin_ros.simulation.run import RECORDED, SIDES

MILLI, KILO = 1e3, 1e-3  # from SI to a unit with that prefix
WIDE_ROAD = 8  # margins: beyond that the clearance's axis is cut, so that centimetres show
HEIGHT = 170  # pixels
FAINT = "40"  # a colour's opacity, in hexadecimal: a quarter
SHADES = {Status.DEGRADED: ORANGE, Status.FAULT: RED, Status.BLOCKED: GREY}
_BAND = {"yaxis": "y2", "fill": "tozeroy", "hoverinfo": "skip"}
_Y_AXIS = {"automargin": False, "hoverformat": ".4~g", "fixedrange": True}  # a drag selects time


class Panel(NamedTuple):
    """One chart. It is left out if the run has none of its columns."""

    title: str
    labels: Mapping[str, str]  # by column
    factor: float = 1.0  # from SI to the title's unit


def _side(side: str) -> Panel:
    labels = {f"clearance_{side}": "clearance", f"margin_{side}": "margin"}
    return Panel(f"{side.title()} edge (m)", labels)


def _wheels(axle: str, angle: str) -> Panel:
    labels = {f"{axle}_{side}_{angle}": side for side in SIDES}
    return Panel(f"{axle.title()} {angle} (deg)", labels, DEGREES)


PANELS = {
    **{side: _side(side) for side in SIDES},
    "boxes": Panel("Nearest box (m)", {"boxes": "clearance"}),
    "margin": Panel(
        "The margin and the errors that size it (m)",
        {"plan_error": "plan's error", "margin_left": "margin"},
    ),
    "speed": Panel("Speed (m/s)", {"speed": "actual", "speed_command": "command"}),
    "acceleration": Panel(
        "Acceleration (m/s²)",
        {"lateral_acceleration": "lateral", "acceleration_command": "forward command"},
    ),
    "steer": Panel(
        "Steering (deg)",
        {"steer": "actual", "steer_command": "command", RECORDED: "recorded command"},
        DEGREES,
    ),
    "lateral-error": Panel("To the left of the line (m)", {"lateral_error": "rear axle"}),
    "heading-error": Panel("Heading to the line (deg)", {"heading_error": "to the left"}, DEGREES),
    "delays": Panel("Delays (ms)", {"state_age": "odometry", "speed_lead": "drive"}, MILLI),
    "steering-response": Panel(
        "Learnt steering response (ms)",
        {"steer_delay": "dead time", "steer_time_constant": "lag"},
        MILLI,
    ),
    "biases": Panel(
        "Learnt biases (deg)", {"steer_offset": "steering", "heading_bias": "heading"}, DEGREES
    ),
    "forces": Panel(
        "Learnt forces (m/s²)", {"side_force": "to the left", "slope_force": "forward"}
    ),
    "stiffness": Panel(
        "Learnt cornering stiffness (kN/rad)",
        {"stiffness_front": "front", "stiffness_rear": "rear"},
        KILO,
    ),
    "friction": Panel("Learnt friction", {"friction": "worse axle"}),
    **{f"{a}-{angle}": _wheels(a, angle) for a in AXLES for angle in ("camber", "toe")},
    "step-time": Panel("Step time (ms)", {"step_time": "controller"}, MILLI),
}


def trace_charts(columns: Mapping[str, np.ndarray]) -> dict[str, str]:
    """Give the charts by their ids."""
    time, drawn = columns["time"], {}
    if "yaw_rate" in columns:
        columns = {**columns, "lateral_acceleration": columns["speed"] * columns["yaw_rate"]}
    first = ["steer"] * (RECORDED in columns)  # what a replay is made to show
    for name in dict.fromkeys([*first, *PANELS]):
        panel = PANELS[name]
        traces = [
            charts.line(time, panel.factor * columns[column], label, width=1.3)
            for column, label in panel.labels.items()
            if column in columns and np.isfinite(columns[column]).any()
        ]
        if not traces or (name in SIDES and len(traces) < 2):  # a margin from no edge says nothing
            continue
        layout = {
            "title": {"text": panel.title},
            "showlegend": True,
            "hovermode": "x",
            "margin": {"l": 55, "t": 30, "b": 22},
            "xaxis": {"range": [0, time[-1] or 1], "ticksuffix": " s"},
            "yaxis": _Y_AXIS | _edge_range(name, columns),
            "yaxis2": {"overlaying": "y", "range": [0, 1], "visible": False, "fixedrange": True},
        }
        traces += _shades(columns) if name == "speed" else ()
        drawn[name] = charts.chart(name, traces, layout, HEIGHT, doubleClick=False)
    return drawn


def _edge_range(name: str, columns: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Give the y axis of an edge's chart a range in which the margin shows."""
    if (clearance := columns.get(f"clearance_{name}")) is None:
        return {}
    clearance = clearance[np.isfinite(clearance)]
    top = WIDE_ROAD * max(columns[f"margin_{name}"].max(), abs(clearance.min()), 0.01)
    if clearance.max() <= top:
        return {"rangemode": "tozero"}
    return {"range": [min(clearance.min(), 0) - top / 20, top]}


def _shades(columns: Mapping[str, np.ndarray]) -> Iterator[dict[str, Any]]:
    """Give a band for each status that is a warning, over the times when it held."""
    for status, colour in SHADES.items():
        if (active := columns["status"] == status).any():
            name = status.name.lower()
            band = charts.line(columns["time"], active.astype(int), name, width=0, shape="hv")
            yield band | _BAND | {"fillcolor": colour + FAINT}
