"""Polylines: walking along one, and finding one's place on it without changing branch."""

from __future__ import annotations

import math

import numpy as np

# Points in the plane are complex numbers, x + iy, throughout the path geometry. For a unit
# tangent t, the left normal is `1j * t`, and `offset / t` is (along + i * leftward).

HEADING_WORTH = 1.0  # m per rad, at least: where a line crosses itself, the heading decides
TIE_RATIO, TIE_DISTANCE = 1.05, 0.1  # -, m: places this near the best fit are as good as it
CAST_STEPS = 6  # each leaves 1 - cos(angle between the lines) of the error
GRAZING = 0.3  # cosine of the angle between two lines, beyond which a normal only grazes
MISSED = 0.2  # of the longest cast: a search that ends further from the normal has missed


def to_xy(points: np.ndarray) -> np.ndarray:
    """Give complex points (n,) as an array (n, 2)."""
    return np.column_stack([points.real, points.imag])


def around(values: np.ndarray, closed: bool) -> np.ndarray:
    """Repeat a loop's first value at its end."""
    return np.concatenate([values, values[:1]]) if closed else values


def arc_lengths_of(points: np.ndarray) -> np.ndarray:
    """Give the distance along a chain of points at each of them (m)."""
    return np.concatenate([[0.0], np.cumsum(np.abs(np.diff(points)))])


class Polyline:
    """Straight segments. On a loop, an arc length (m) may run on over laps."""

    def __init__(self, points: np.ndarray, closed: bool) -> None:
        points = around(points, closed)
        self.points = points[np.concatenate([[True], np.abs(np.diff(points)) > 1e-9])]
        self.closed = closed
        self.arc_lengths = arc_lengths_of(self.points)
        self.length = float(self.arc_lengths[-1])
        self.lengths = np.diff(self.arc_lengths)
        self.tangents = np.diff(self.points) / self.lengths

    def at(self, arc_lengths: np.ndarray) -> np.ndarray:
        """Give the points at these arc lengths; an open line stops at its ends."""
        arc_lengths = arc_lengths % self.length if self.closed else arc_lengths
        return np.interp(arc_lengths, self.arc_lengths, self.points)

    def segment(self, arc_lengths: np.ndarray) -> np.ndarray:
        """Give the index of the segment at each arc length, counting on over a loop's laps."""
        if not self.closed:
            return np.searchsorted(self.arc_lengths[1:-1], arc_lengths, "right")
        laps, rest = np.divmod(arc_lengths, self.length)
        within = np.searchsorted(self.arc_lengths[1:-1], rest, "right")
        return within + laps.astype(int) * len(self.lengths)

    def feet(
        self, points: np.ndarray | complex, segments: np.ndarray | slice = slice(None)
    ) -> tuple[np.ndarray, np.ndarray]:
        """Project points on segments. Give each foot's arc length, and the way from it (m).

        That way is in the segment's frame. Its real part is zero unless the foot is at an end.
        """
        local = (points - self.points[:-1][segments]) / self.tangents[segments]
        along = np.minimum(np.maximum(local.real, 0.0), self.lengths[segments])
        return self.arc_lengths[:-1][segments] + along, local - along

    def nearest(self, point: complex, arc_length: float, reach: float) -> tuple[float, float]:
        """Give the arc length and distance of the nearest place within `reach` of `arc_length`."""
        reach = min(reach, self.length / 3) if self.closed else reach
        first, last = self.segment(np.array([arc_length - reach, arc_length + reach]))
        laps, index = np.divmod(np.arange(first, last + 1), len(self.lengths))
        along, offsets = self.feet(point, index)
        best = np.abs(offsets).argmin()
        return float(laps[best] * self.length + along[best]), float(abs(offsets[best]))

    def match(self, point: complex, tangent: complex, hint: float = 0.0) -> tuple[float, float]:
        """Search everywhere for a pose. Give its arc length, and a distance that counts heading.

        Of places that are equally good, such as the laps of a spiral, that nearest `hint` is taken.
        """
        along, offsets = self.feet(point)
        distances = np.abs(offsets)
        costs = distances + (2 * distances.min() + HEADING_WORTH) * np.abs(self.tangents - tangent)
        good = np.flatnonzero(costs <= TIE_RATIO * costs.min() + TIE_DISTANCE)
        passes = np.split(good, np.flatnonzero(np.diff(good) > 1) + 1)
        bests = (group[costs[group].argmin()] for group in passes)
        best = min(bests, key=lambda index: abs(self.arc_lengths[index] - hint))
        return float(along[best]), float(costs[best])

    def follow(self, points: np.ndarray, arc_length: float) -> np.ndarray:
        """Give the arc lengths of a sequence of points, the first of which is near `arc_length`."""
        tracker = Tracker(self, arc_length)
        return np.array([tracker.update(point.real, point.imag) for point in points.tolist()])

    def cast(
        self, points: np.ndarray, tangents: np.ndarray, arc_lengths: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Find where each point's normal meets this line, starting the search at `arc_lengths`.

        Give the leftward distances and the arc lengths. Each step moves along this line by the
        distance still to go along the tangent, so it cannot pass the first crossing. A normal
        that misses, or only grazes, gives twice the distance to where the search began.
        """
        start = (self.at(arc_lengths) - points) / tangents
        local = start
        for _ in range(CAST_STEPS):
            arc_lengths = arc_lengths - local.real
            local = (self.at(arc_lengths) - points) / tangents
        slope = self.tangents[self.segment(arc_lengths) % len(self.lengths)] / tangents
        rest = -local.real / np.maximum(slope.real, GRAZING)
        limit = 2 * np.abs(start)
        missed = np.abs(local.real) > MISSED * limit
        offsets = np.where(missed, np.copysign(limit, start.imag), local.imag + rest * slope.imag)
        return np.clip(offsets, -limit, limit), arc_lengths + rest

    def survey(self, points: np.ndarray, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give each point's distance to this whole line: along its unit ray, and the shortest.

        The first is infinite if the ray misses. The second is negative to the line's right.
        """
        hits, nearest = np.empty((2, len(points)))
        for index, (point, ray) in enumerate(zip(points, rays, strict=True)):
            local = (self.points - point) / ray
            cut = np.flatnonzero((local.imag[:-1] > 0) != (local.imag[1:] > 0))
            before, after = local[cut], local[cut + 1]
            along = (after * before.conj()).imag / (after - before).imag
            hits[index] = along[along >= 0].min(initial=np.inf)
            offsets = self.feet(point)[1]
            offset = offsets[np.abs(offsets).argmin()]
            nearest[index] = np.copysign(abs(offset), offset.imag)
        return hits, nearest

    def reversed(self) -> Polyline:
        """Give this line, running the other way."""
        return Polyline(self.points[::-1], self.closed)


class Tracker:
    """Follows a moving point along a polyline, on the branch on which it started."""

    def __init__(self, line: Polyline, arc_length: float = 0.0) -> None:
        self._line = line
        self._arc_length = arc_length
        self._point = complex(line.at(np.array(arc_length)))
        self._distance = 0.0

    def update(self, x: float, y: float) -> float:
        """Give the point's arc length (m), which keeps growing over a loop's laps."""
        point = complex(x, y)
        reach = 2 * (abs(point - self._point) + self._distance)
        if math.isfinite(reach):
            self._arc_length, self._distance = self._line.nearest(point, self._arc_length, reach)
            self._point = point
        return self._arc_length
