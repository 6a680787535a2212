"""The charts of a study of many laps."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from suspkin_ros.reports import charts, page
from suspkin_ros.reports.colours import BLUE, RED

MAX_POINTS = 2000  # of a scatter plot, which shows the first laps and the worst
WORST_POINTS = 200
BINS = 20
MIN_DEPTH = 0.1  # m outside the lane, that the plots always show to scale
_CLEARANCE = charts.axis("Minimum clearance (m)", rangemode="tozero")
_EDGE = {"type": "line", "line": {"color": RED, "width": 1.5}}


class Laps(NamedTuple):
    """The laps that were driven."""

    numbers: np.ndarray
    clearance: np.ndarray  # m: each lap's minimum
    distance: np.ndarray  # m along the path, where the minimum was
    draws: Mapping[str, np.ndarray]  # of the ranges to plot


def clearance_charts(laps: Laps) -> Iterator[str]:
    """Give the parts of a page that show how near the edge the laps came, where, and why."""
    # A car that slides metres off the road would flatten the charts of those that stay on it.
    best = laps.clearance.max()
    floor = -max(best, MIN_DEPTH) if best > 0 else -np.inf
    yield page.heading("How near the edge, and where")
    if laps.clearance.min() < floor:
        yield page.paragraph(f"Laps more than {-floor:.2f} m outside are drawn at that depth.")
    place = _scatter("place", "Distance along the path (m)", laps.distance, laps, floor)
    yield page.grid([_histogram(np.maximum(laps.clearance, floor)), place])
    if laps.draws:
        yield page.heading("The clearance over each range")
        yield page.grid(_scatter(f"range-{n}", n, v, laps, floor) for n, v in laps.draws.items())


def _histogram(clearance: np.ndarray) -> str:
    """Give the laps by clearance. A bin's border lies on the edge, so no bar straddles it."""
    width = np.diff(np.histogram_bin_edges(clearance, BINS))[0]
    bins, counts = np.unique(np.floor(clearance / width), return_counts=True)
    middles = (bins + 0.5) * width
    bars = {"type": "bar", "x": middles, "y": counts, "width": 0.95 * width}
    layout = {
        "xaxis": _CLEARANCE,
        "yaxis": charts.axis("Laps"),
        "shapes": [_EDGE | {"x0": 0, "x1": 0, "yref": "paper", "y0": 0, "y1": 1}],
    }
    return charts.chart("clearance", [bars | {"marker": {"color": _colours(middles)}}], layout)


def _scatter(name: str, title: str, values: np.ndarray, laps: Laps, floor: float) -> str:
    first = np.arange(min(len(values), MAX_POINTS - WORST_POINTS))
    shown = np.union1d(first, laps.clearance.argsort()[:WORST_POINTS])
    clearance = laps.clearance[shown]
    symbols = ["triangle-down" if value < floor else "circle" for value in clearance]
    points = {
        "mode": "markers",
        "x": values[shown],
        "y": np.maximum(clearance, floor),
        "text": laps.numbers[shown],
        "customdata": clearance,
        "marker": {"color": _colours(clearance), "symbol": symbols, "size": 6},
        "hovertemplate": "lap %{text}: %{customdata:.3f} m at %{x:.4g}<extra></extra>",
    }
    layout = {
        "xaxis": charts.axis(title, zeroline=False),
        "yaxis": _CLEARANCE,
        "shapes": [_EDGE | {"y0": 0, "y1": 0, "xref": "paper", "x0": 0, "x1": 1}],
    }
    return charts.chart(name, [points], layout)


def _colours(clearance: np.ndarray) -> list[str]:
    return [RED if value < 0 else BLUE for value in clearance]
