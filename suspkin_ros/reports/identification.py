"""The page of a fit: its values, and the model over the measurements."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from suspkin_ros.common.files import FileName
from suspkin_ros.kinematics.quantities import DEGREES
from suspkin_ros.reports import charts, page
from suspkin_ros.reports.colours import BLUE

PANELS = {  # output: its label, and the factor to that unit
    "yaw_rate": ("yaw rate (deg/s)", DEGREES),
    "yaw": ("heading in each 2 s (deg)", DEGREES),
    "vy": ("lateral speed (m/s)", 1.0),
    "drift": ("drift in each 2 s (m)", 1.0),
    "steer": ("steering (deg)", DEGREES),
}
STYLES = {"measured": {"color": "#c5cbd3", "width": 4}, "model": {"color": BLUE, "width": 1.2}}
PANEL_HEIGHT = 170  # pixels


def save_fit_page(
    file: FileName,
    answer: Sequence[str],
    inputs: Mapping[str, str],
    rows: Mapping[str, tuple[str, str]],
    notes: Sequence[str],
    outputs: Mapping[str, tuple[np.ndarray, np.ndarray, np.ndarray]],
) -> None:
    """Write the page. Each output has its times, measurements and predictions, a row a window."""
    traces, layout = [], {"xaxis": charts.axis("time (s)", anchor=f"y{len(outputs)}")}
    for index, (name, (time, *curves)) in enumerate(outputs.items()):
        (label, factor), top = PANELS[name], 1 - index / len(outputs)
        domain = [max(top - 0.9 / len(outputs), 0), top]
        layout[f"yaxis{index + 1}"] = charts.axis(label, domain=domain)
        for values, (kind, style) in zip(curves, STYLES.items(), strict=True):
            trace = charts.line(_broken(time), _broken(factor * values), kind, **style)
            traces.append(trace | {"yaxis": f"y{index + 1}", "showlegend": not index})
    parts = [
        page.answer(*answer),
        page.inputs(inputs),
        page.table([("Key", "Value", "Interval"), *((key, *row) for key, row in rows.items())]),
        page.notes(notes),
        charts.chart("fit", traces, layout, PANEL_HEIGHT * len(outputs) + 80),
    ]
    charts.write_page(file, "Identified car", parts)


def _broken(windows: np.ndarray) -> np.ndarray:
    """Join windows into one curve, with a break after each."""
    return np.pad(windows, ((0, 0), (0, 1)), constant_values=np.nan).ravel()
