"""The edge at a width from a curve, also where that is more than a bend's radius."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from suspkin_ros.track.corridor import known
from suspkin_ros.track.polyline import Polyline, arc_lengths_of, around, to_xy

CROSSING_SEARCH = 4.0  # widths to each side of a fold, within which the edge crosses itself
RUN_OFF = 30.0  # m by which an open road runs straight on, since a body overhangs its ends
NEARBY = 12.0  # widths along a curve: further apart, two stretches are a crossing or a new lap
OVERLAP = 0.9  # of the width: an edge nearer than this to a nearby stretch lies on its road
ISLAND = 1e-3  # of a circle's inner edge, to which it shrinks if the road covers its centre
HAIRPIN = np.radians(150)  # a fold that turns further leaves its two sides on each other's road


class Edge(NamedTuple):
    """One side of a road. It lies `setbacks` (m) beyond the points of `line`, if there are any.

    Where the two sides of a tight turn overlap, no line bounds the road's inside. The edge is then
    measured from the path's own curve, and `outline` is good only for drawing.
    """

    line: Polyline
    outline: Polyline
    setbacks: np.ndarray | None = None

    def setback(self, arc_lengths: np.ndarray) -> np.ndarray:
        """Give the edge's distance (m) beyond `line`, at places on it."""
        if self.setbacks is None:
            return np.zeros(np.shape(arc_lengths))
        within = arc_lengths % self.line.length if self.line.closed else arc_lengths
        return np.interp(within, self.line.arc_lengths, self.setbacks)


def run_off(points: np.ndarray, tangents: np.ndarray, closed: bool) -> Polyline:
    """Join points. Unless they make a loop, carry them on along the first and last tangent."""
    if not closed:
        points = np.r_[
            points[0] - RUN_OFF * tangents[0], points, points[-1] + RUN_OFF * tangents[-1]
        ]
    return Polyline(points, closed)


def offset_edge(
    points: np.ndarray, tangents: np.ndarray, offsets: np.ndarray, widest: float, closed: bool
) -> Edge:
    """Give the edge at leftward `offsets` (m) from a curve, whose loop repeats its first point."""
    widths, along = np.abs(offsets), arc_lengths_of(points)
    line = run_off(points, tangents, closed)
    setbacks = np.interp(line.arc_lengths - RUN_OFF * (not closed), along, widths)
    if not known(widths).all():
        return Edge(line, line, setbacks)
    outline, kept = unfold(points + 1j * tangents * offsets, tangents, widest, closed)
    drawn = run_off(outline, tangents, closed)
    distances, nearest = cKDTree(to_xy(points)).query(to_xy(outline))
    apart = np.abs(along[nearest] - along[kept])
    apart = np.minimum(apart, along[-1] - apart) if closed else apart
    inside = distances < OVERLAP * np.minimum(widths[kept], widths[nearest])
    turned = np.abs(np.angle(tangents[kept[1:]] / tangents[kept[:-1]]))
    if not (inside & (apart < NEARBY * widest)).any() and turned.max(initial=0) < HAIRPIN:
        return Edge(drawn, drawn)
    return Edge(line, drawn, setbacks)


def unfold(
    outline: np.ndarray, tangents: np.ndarray, width: float, closed: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Cut out the loops that an offset edge makes inside a bend tighter than its width.

    What remains bounds the union of the road's cross-sections. Give it, and its indices.
    """
    index = np.arange(len(outline))
    backward = (np.diff(outline) / tangents[:-1]).real < 0
    if not backward.any():
        return outline, index
    if backward.all():  # a circle that is road all the way in
        return outline.mean() - ISLAND * (outline - outline.mean()), index
    if closed:  # start as far from any fold as can be
        folds = np.flatnonzero(backward)
        spans = np.diff(folds, append=folds[0] + len(backward))
        start = folds[spans.argmax()] + (spans.max() + 1) // 2
        index, backward = around(np.roll(index[:-1], -start), True), np.roll(backward, -start)
    along = np.concatenate([[0], np.cumsum(np.abs(np.diff(outline)) * ~backward)])
    changes = np.flatnonzero(np.diff(backward, prepend=False, append=False)).reshape(-1, 2)
    keep = np.ones(len(outline), bool)
    outline = outline[index]
    for begin, end in changes:
        if not keep[begin : end + 1].any():
            continue
        low, high = np.searchsorted(
            along, along[begin] + np.array([-1, 1]) * CROSSING_SEARCH * width
        )
        first = np.flatnonzero(keep[max(low - 1, 0) : begin + 1]) + max(low - 1, 0)
        second = np.arange(end, min(high + 1, len(outline)))
        crossing = _crossing(outline[first], outline[second])
        if crossing is None:
            # At an open end, the run-off takes the place of the part that the fold would cross.
            at_start, at_end = not closed and begin == 0, not closed and end == len(keep) - 1
            keep[begin if at_start else begin + 1 : end + 1 if at_end else end] = False
        else:
            i, j, point = crossing
            keep[first[i] + 1 : second[j]] = False
            outline[second[j]] = point
    return outline[keep], index[keep]


def _crossing(first: np.ndarray, second: np.ndarray) -> tuple[int, int, complex] | None:
    """Give the segments of two chains that cross earliest in the first, and the point."""
    with np.errstate(divide="ignore", invalid="ignore"):
        local = (second - first[:-1, None]) / np.diff(first)[:, None]
        i, j = np.nonzero(local.imag[:, :-1] * local.imag[:, 1:] < 0)
    share = local.imag[i, j] / (local.imag[i, j] - local.imag[i, j + 1])
    along = local.real[i, j] + share * (local.real[i, j + 1] - local.real[i, j])
    for hit in np.flatnonzero((along >= 0) & (along <= 1))[:1]:
        return i[hit], j[hit], first[i[hit]] + along[hit] * (first[i[hit] + 1] - first[i[hit]])
    return None
