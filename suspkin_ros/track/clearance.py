"""The distance from a car's body, a rectangle, to an edge."""

from __future__ import annotations

import numpy as np

from suspkin_ros.track.folds import RUN_OFF, Edge
from suspkin_ros.vehicle.parameters import Vehicle

BATCH = 128  # poses measured at once
SEARCH = 1.5  # half-diagonals of the body: the length of edge to each side that may be nearest


def body_gaps(
    edge: Edge,
    side: float,
    beside: np.ndarray | None,
    car: Vehicle,
    axles: np.ndarray,
    headings: np.ndarray,
) -> np.ndarray:
    """Give the body's signed distances to an edge: near the arc lengths `beside`, or anywhere."""
    line, half = edge.line, complex(car.nose + car.rear_overhang, car.width) / 2
    middles = axles + headings * (half.real - car.rear_overhang)
    if beside is None:
        first, last = np.zeros(len(axles), int), np.full(len(axles), len(line.lengths) - 1)
    else:
        reach = SEARCH * abs(half) + np.minimum(np.abs(line.at(beside) - middles), RUN_OFF)
        reach = np.minimum(reach, line.length / 2) if line.closed else reach
        first, last = line.segment(beside - reach), line.segment(beside + reach)
    gaps = np.empty(len(axles))
    for at in range(0, len(axles), BATCH):
        batch = slice(at, at + BATCH)
        steps = np.arange((last - first)[batch].max() + 1)
        segments = np.minimum(first[batch, None] + steps, last[batch, None]) % len(line.lengths)
        gaps[batch] = _rectangle_gaps(edge, side, segments, middles[batch], headings[batch], half)
    return gaps


def _rectangle_gaps(
    edge: Edge,
    side: float,
    index: np.ndarray,
    middles: np.ndarray,
    headings: np.ndarray,
    half: complex,
) -> np.ndarray:
    """Give the signed distances from rectangles of half-size `half` to rows of an edge's segments.

    The nearest pair is a corner and a segment, or else a vertex and a side.
    """
    line = edge.line
    vertices = (line.points[index] - middles[:, None]) / headings[:, None]
    along, across = np.abs(vertices.real) - half.real, np.abs(vertices.imag) - half.imag
    outside = np.hypot(np.maximum(along, 0), np.maximum(across, 0))
    depth = np.minimum(np.maximum(along, across), 0)
    gaps = (outside + depth + edge.setback(line.arc_lengths[index])).min(axis=1)
    poses, count = np.arange(len(middles)), len(line.lengths)
    for corner in (half, -half, half.conjugate(), -half.conjugate()):
        feet, offsets = line.feet((middles + corner * headings)[:, None], index)
        best = (offsets.real**2 + offsets.imag**2).argmin(axis=1)
        offset, segment = offsets[poses, best], index[poses, best]
        # Nearest to a vertex, the side is that of the two segments' mean direction.
        neighbour = segment + np.sign(offset.real).astype(int)
        neighbour = neighbour % count if line.closed else np.clip(neighbour, 0, count - 1)
        mean = 1 + line.tangents[neighbour] / line.tangents[segment]
        gap = np.copysign(np.abs(offset), -side * (offset * mean.conj()).imag)
        gaps = np.minimum(gaps, gap + edge.setback(feet[poses, best]))
    return gaps
