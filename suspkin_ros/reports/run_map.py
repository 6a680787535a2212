"""A run seen from above: the whole track, and a close-up of the body at one moment."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy.signal import find_peaks
from scipy.spatial import KDTree

from suspkin_ros.reports import charts
from suspkin_ros.reports.colours import BLUE, CONE_COLOURS, GREY, INK, ORANGE, PURPLE, RED
from suspkin_ros.simulation.run import Run
from suspkin_ros.track.polyline import around, to_xy

MAX_MARKERS = 2500  # each is an element of its own, and more would slow a browser
MAX_EDGE_POINTS = 10_000
MAX_WALL_SIDES = 20_000  # of an occupancy map's cells: those nearest to the drive
WALL_REACH = 10  # wheelbases from the drive, beyond which a wall would only shrink the picture
MAX_NEAR_MISSES = 5  # more labels would hide the track
NEAR = 0.25  # car widths: a dip of the clearance below this is a near miss
STRETCHES = 20  # of the run: near misses lie at least one of them apart, so labels stay legible
_LAYOUT = {
    "hovermode": "closest",
    "margin": {"t": 22, "b": 20, "l": 20},
    "xaxis": {"ticksuffix": " m", "zeroline": False},
    "yaxis": {"ticksuffix": " m", "zeroline": False, "scaleanchor": "x"},
}


def track_chart(run: Run, columns: Mapping[str, np.ndarray]) -> str:
    """Give the drive coloured by speed, with its near misses and where it was outside."""
    clearance = columns["clearance"]

    def markers(name: str, chosen: np.ndarray, **look: Any) -> dict[str, Any]:
        places = {"x": columns["x"][chosen], "y": columns["y"][chosen], "customdata": chosen}
        hover = {"hovertext": [f"{t:.2f} s" for t in columns["time"][chosen]], "hoverinfo": "text"}
        return {**places, **hover, "name": name, "mode": "markers", "marker": look}

    some = closest_of_each_stretch(clearance, MAX_MARKERS)
    scale = {"title": {"text": "m/s"}, "thickness": 10}
    speeds = {"color": columns["speed"][some], "colorscale": "Viridis", "colorbar": scale}
    near = _near_misses(clearance, NEAR * run.vehicle.width)
    labels = {"text": [f"{value:.3f} m" for value in clearance[near]], "textposition": "top center"}
    rings = {"color": ORANGE, "size": 13, "symbol": "circle-open", "line": {"width": 2.5}}
    traces = [
        *_surroundings(run),
        markers("", some, size=4, **speeds) | {"showlegend": False},
        markers("outside", some[clearance[some] < 0], color=RED, size=7, symbol="x"),
        markers("near miss", near, **rings) | labels | {"mode": "markers+text"},
    ]
    return charts.chart("track", traces, _LAYOUT | {"showlegend": True}, 300)


def close_up_chart(run: Run, columns: Mapping[str, np.ndarray]) -> str:
    """Give the road and the rear axle's trail. The page's script adds the body and zooms in."""
    trail = _line(np.c_[columns["x"], columns["y"]], BLUE)
    layout = _LAYOUT | {"showlegend": False}
    return charts.chart("close-up", [*_surroundings(run), trail], layout, 220)


def closest_of_each_stretch(clearance: np.ndarray, count: int) -> np.ndarray:
    """Give the indices of at most `count` samples, chosen so that no near miss is lost."""
    stride = -(-len(clearance) // count)
    padded = np.pad(clearance, (0, -len(clearance) % stride), constant_values=np.nan)
    offsets = np.nan_to_num(padded, nan=np.inf).reshape(-1, stride).argmin(axis=1)
    return offsets + np.arange(0, len(clearance), stride)


def _near_misses(clearance: np.ndarray, limit: float) -> np.ndarray:
    """Give the indices of the deepest dips of the clearance that stay inside the edges."""
    depth = np.pad(np.nan_to_num(-clearance, nan=-np.inf), 1, constant_values=-np.inf)
    dips = find_peaks(depth, distance=max(len(depth) // STRETCHES, 1))[0] - 1
    dips = dips[(clearance[dips] >= 0) & (clearance[dips] < limit)]
    return dips[clearance[dips].argsort()[:MAX_NEAR_MISSES]]


def _surroundings(run: Run) -> Iterator[dict[str, Any]]:
    """Give the traces of the walls, boxes, edges and cones that the run has."""
    if grid := run.scene.grid:
        sides, columns = grid.sides(), run.columns()
        gaps = KDTree(np.c_[columns["x"], columns["y"]]).query(to_xy(sides[0]))[0]
        count = min(MAX_WALL_SIDES, (gaps < WALL_REACH * run.vehicle.wheelbase).sum())
        near = gaps.argsort()[:count]
        broken = np.vstack([sides[:, near], np.full(count, np.nan)])
        yield _line(to_xy(broken.T.ravel()).round(3), INK)
    for number, corners in enumerate(run.scene.boxes, 1):
        look = {"fill": "toself", "name": "box", "showlegend": number == 1}
        yield _line(to_xy(around(corners, True)), PURPLE) | look
    for edge in run.judge.edges():
        yield _line(edge[:: len(edge) // MAX_EDGE_POINTS + 1], GREY)
    for kind, colour in CONE_COLOURS.items():
        if run.event and len(cones := run.event.cones[kind]):
            look = {"color": colour, "size": 5, "symbol": "triangle-up"}
            yield _line(to_xy(cones), colour) | {"mode": "markers", "marker": look}


def _line(points: np.ndarray, colour: str) -> dict[str, Any]:
    trace = charts.line(*points.T, color=colour, width=1, simplify=False)
    return trace | {"hoverinfo": "skip", "showlegend": False}
