"""The picture by which to check the path that was found in a cone map."""

from __future__ import annotations

import numpy as np

from suspkin_ros.common.files import FileName
from suspkin_ros.reports.colours import CONE_COLOURS, INK
from suspkin_ros.reports.plots import legend_above, panels, save_figure
from suspkin_ros.track.events import Event
from suspkin_ros.track.polyline import around
from suspkin_ros.track.road import Road


def plot_cones(file: FileName, event: Event) -> None:
    """Draw the cones, the road's edges, the path with its direction, and any timing lines."""
    figure, (axis,) = panels(1, height=7.5)
    x, y = (around(values, event.path.closed) for values in (event.path.x, event.path.y))
    for edge in Road(event.path).edges():
        axis.plot(*edge.T, color="#b8c0cc", linewidth=1)
    axis.plot(x, y, color=INK, linewidth=1, label="path")
    arrow = {"arrowstyle": "-|>", "color": INK, "linewidth": 2}
    axis.annotate("", (x[5], y[5]), (x[0], y[0]), arrowprops=arrow)
    for index, (middle, forward) in enumerate(event.timing_lines):
        ends = middle + 2.5j * forward * np.array([-1, 1])
        axis.plot(ends.real, ends.imag, color="#1a9850", label=None if index else "timing line")
    for kind, colour in CONE_COLOURS.items():
        if len(cones := event.cones[kind]):
            axis.plot(cones.real, cones.imag, "^", color=colour, ms=5, label=kind.replace("_", " "))
    if len(cones := event.left_out):
        axis.plot(cones.real, cones.imag, "ro", fillstyle="none", ms=13, label="left out")
    axis.set(xlabel="x (m)", ylabel="y (m)")
    axis.set_aspect("equal", "datalim")
    legend_above(axis, columns=8)
    save_figure(figure, file)
