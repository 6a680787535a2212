"""The picture by which to check the loop on an occupancy map, or see why there is none."""

from __future__ import annotations

import cmath
import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.transforms import Affine2D

from suspkin_ros.common.files import FileName
from suspkin_ros.reports.colours import BLUE, INK, ORANGE, RED
from suspkin_ros.reports.plots import panels, save_figure
from suspkin_ros.track.map_loop import NoLoopError
from suspkin_ros.track.occupancy import OccupancyMap
from suspkin_ros.track.polyline import around
from suspkin_ros.track.reference import ReferencePath
from suspkin_ros.track.road import Road

WALL, REACH = "#9aa3af", "#ffe2b8"
BORDER = 0.06  # of the picture's size, round what it is to show


def plot_map(
    file: FileName,
    grid: OccupancyMap,
    start: tuple[float, float, float],
    found: ReferencePath | NoLoopError,
) -> None:
    """Draw the map and the start, with the path and its edges, or with why there is no path."""
    figure, (axis,) = panels(1, height=7.5)
    _shade(axis, grid, ~grid.free, WALL, "wall or unknown")
    shown = grid.walls
    if isinstance(found, ReferencePath):
        axis.plot(around(found.x, True), around(found.y, True), color=INK, lw=1, label="path")
        edges = Road(found).edges()
        for edge, colour, side in zip(edges, (BLUE, ORANGE), ("left", "right"), strict=True):
            axis.plot(*edge.T, color=colour, linewidth=1.2, label=f"{side} edge")
        shown = np.vstack(edges) @ [1, 1j]
    else:
        figure.suptitle(str(found), color=RED)
        if found.reach is not None:
            _shade(axis, grid, found.reach, REACH, "reachable from the start")
        if (loop := found.elsewhere) is not None:
            ring = around(loop, True)
            axis.plot(ring.real, ring.imag, color=INK, linewidth=1, label="a loop")
    point = complex(*start[:2])
    shown = np.append(shown, point)
    border = BORDER * max(np.ptp(shown.real), np.ptp(shown.imag), grid.cell)
    tip = point + cmath.rect(border, start[2])
    axis.plot(*start[:2], "o", color=RED, label="start")
    axis.annotate("", (tip.real, tip.imag), start[:2], arrowprops={"color": RED, "width": 1})
    axis.set(xlabel="x (m)", ylabel="y (m)", aspect="equal")
    axis.set_xlim(shown.real.min() - border, shown.real.max() + border)
    axis.set_ylim(shown.imag.min() - border, shown.imag.max() + border)
    axis.grid(False)
    axis.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncol=5, frameon=False)
    save_figure(figure, file)


def _shade(axis: Axes, grid: OccupancyMap, cells: np.ndarray, colour: str, label: str) -> None:
    place = Affine2D().scale(grid.cell).rotate(grid.yaw)
    place.translate(grid.origin.real, grid.origin.imag)
    palette = np.array([(0, 0, 0, 0), to_rgba(colour)]) * 255
    axis.imshow(
        palette.astype(np.uint8)[cells.view(np.uint8)],
        origin="lower",
        extent=(0, cells.shape[1], 0, cells.shape[0]),
        transform=place + axis.transData,
    )
    axis.plot(math.nan, math.nan, "s", color=colour, label=label)
