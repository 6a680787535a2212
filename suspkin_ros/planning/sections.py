"""A line as the MPC reads it: a table of cross-sections, and the search for the car among them."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from suspkin_ros.planning.line import INNER_ROOM, SAMPLES, Line
from suspkin_ros.track.corridor import known
from suspkin_ros.vehicle.parameters import Vehicle

NEARBY = 1.5  # wheelbases to each side, within which the largest curvature sets the margin
LEAST_SCALE = 1 - INNER_ROOM  # of 1 - curvature * offset, which would vanish at a bend's centre
TIE = 0.3  # wheelbases within which two passes of a place, or two legs, fit the car alike
MAX_PROJECTIONS = 12  # each moves a wheelbase at most, and the car covers fewer in a step


class Section(NamedTuple):
    """One row of the table: a point of the line, and the corridor there."""

    x: Any  # m
    y: Any
    cos: Any  # of the heading
    sin: Any
    curvature: Any  # 1/m
    left: Any  # m of room, which also holds for the body between two of its points
    right: Any
    speed: Any  # m/s allowed
    nearby_curvature: Any  # 1/m, unsigned

    def cut(self, start: int, stop: int | None = None) -> Section:
        """Give some of the rows of sections that are held as columns."""
        return Section(*(column[start:stop] for column in self))


COLUMN = Section(*range(len(Section._fields)))
Patch = tuple[np.ndarray, np.ndarray]  # rows of the table, and what they held


class Sections:
    """Evenly spaced sections. An index into `table` may be fractional, and wraps on a loop."""

    def __init__(self, line: Line, car: Vehicle) -> None:
        self.spacing, self.closed, self._wheelbase = line.spacing, line.closed, car.wheelbase
        # An open line is continued at each end, since the body overhangs it.
        self.first = 0 if line.closed else self.rows(car.nose + car.rear_overhang)
        self.last = self.first + len(line.x) - 1
        x, y, heading, curvature = _continued(line, self.first)
        left, right, speed = (
            np.pad(values, self.first, mode="edge")
            for values in (line.left, line.right, line.speed_limit)
        )
        self.filter_mode = mode = "wrap" if line.closed else "nearest"
        self.body_gap = gap = max(car.nose / 2, car.rear_overhang)  # m between its points
        rooms = []
        for room, inward in ((left, curvature), (right, -curvature)):
            room = np.where(known(room), short_of_centre(room, inward), room)
            # An inner edge bulges toward the straight side of the body, between two points.
            bend = np.maximum(inward, 0) / np.maximum(1 - inward * room, LEAST_SCALE)
            room = room - bend * gap**2 / 8
            rooms.append(minimum_filter1d(room, 2 * self.rows(gap / 2) + 1, mode=mode))
        columns = [x, y, np.cos(heading), np.sin(heading), curvature, *rooms, speed]
        self.table = np.column_stack([*columns, self._nearby(curvature, mode)])
        self.columns = Section(*self.table.T)

    def __len__(self) -> int:
        return len(self.table)

    def rows(self, distance: float) -> int:
        """Give the number of rows that cover a distance (m)."""
        return math.ceil(distance / self.spacing)

    def row(self, index: float) -> int:
        """Give the row of the table nearest an index."""
        count = len(self.table)
        return round(index) % count if self.closed else min(max(round(index), 0), count - 1)

    def at(self, index: float) -> Section:
        """Give the section nearest an index."""
        return Section(*self.table[self.row(index)].tolist())

    def read(self, rows: np.ndarray, into: np.ndarray) -> None:
        """Copy the sections at whole indices into an array."""
        self.table.take(rows, axis=0, out=into, mode="wrap" if self.closed else "clip")

    def block(self, rows: np.ndarray) -> Section:
        """Give the sections at whole indices, as columns. An open line runs on straight."""
        block = Section(*self.table.take(rows, axis=0, mode="wrap" if self.closed else "clip").T)
        if self.closed:
            return block
        beyond = (rows - rows.clip(0, len(self.table) - 1)) * self.spacing
        return block._replace(x=block.x + beyond * block.cos, y=block.y + beyond * block.sin)

    def replace(self, rows: np.ndarray, block: np.ndarray) -> Patch:
        """Write rows into the table, as far as it reaches. Give the patch that undoes that."""
        if self.closed:
            rows = rows % len(self.table)
        elif len(rows) and not 0 <= rows[0] <= rows[-1] < len(self.table):
            within = (rows >= 0) & (rows < len(self.table))
            rows, block = rows[within], block[within]
        before, self.table[rows] = self.table[rows], block
        return rows, before

    def shifted(self, line: Section, offsets: np.ndarray) -> Section:
        """Give consecutive sections moved to the left by `offsets` (m), between the same edges."""
        scale = np.maximum(1 - line.curvature * offsets, LEAST_SCALE)
        way = scale + 1j * np.gradient(offsets, self.spacing)
        curvature = (line.curvature + np.gradient(np.angle(way), self.spacing)) / abs(way)
        tangents = (line.cos + 1j * line.sin) * way / abs(way)
        return Section(
            line.x - offsets * line.sin,
            line.y + offsets * line.cos,
            tangents.real,
            tangents.imag,
            curvature,
            line.left - offsets,
            line.right + offsets,
            line.speed,
            self._nearby(curvature, "nearest"),
        )

    def _nearby(self, curvature: np.ndarray, mode: str) -> np.ndarray:
        size = 2 * self.rows(NEARBY * self._wheelbase) + 1
        return maximum_filter1d(abs(curvature), size, mode=mode)

    def ignore(self, marked: np.ndarray, reach: int) -> None:
        """Give the marked rows, and those within `reach` rows, the room of the row before them."""
        if marked.any():
            marked = maximum_filter1d(marked, 2 * reach + 1, mode=self.filter_mode)
            rows = np.arange(len(marked))
            before = np.maximum.accumulate(np.where(marked, -1, rows))
            for column in (COLUMN.left, COLUMN.right):
                self.table[:, column] = self.table[np.where(before < 0, rows, before), column]

    def find(self, x: float, y: float, heading: float, hint: float) -> float:
        """Search the whole line for a pose. Of places that fit alike, take that nearest `hint`."""
        line, driven = self.columns, slice(self.last + 1)  # with the run-up to the start
        facing = line.cos[driven] * math.cos(heading) + line.sin[driven] * math.sin(heading)
        misfit = np.hypot(line.x[driven] - x, line.y[driven] - y) + self._wheelbase * (1 - facing)
        fitting = np.flatnonzero(misfit <= misfit.min() + TIE * self._wheelbase)
        return self.project(x, y, float(fitting[abs(fitting - hint).argmin()]))

    def project(self, x: float, y: float, index: float) -> float:
        """Give the index abreast of a point, on the branch of an index close to it."""
        for _ in range(MAX_PROJECTIONS):
            row = round(index) if self.closed else self.row(index)
            line = self.at(row)
            along = (x - line.x) * line.cos + (y - line.y) * line.sin
            across = (y - line.y) * line.cos - (x - line.x) * line.sin
            move = along / max(1 - line.curvature * across, LEAST_SCALE)
            index = row + min(max(move, -self._wheelbase), self._wheelbase) / self.spacing
            if abs(index - row) < 1:
                break
        return index


def abreast(
    line: Section, spacing: float, points: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """Give the fractional rows and leftward offsets (m) of the points within `reach` of a line.

    A point counts once for each time that the line passes it, as at a crossing.
    """
    centres, unturn = line.x + 1j * line.y, line.cos - 1j * line.sin
    middle, last = centres[len(centres) // 2], len(centres) - 1
    points, centres = points - middle, centres - middle
    points = points[abs(points) < abs(centres).max() + reach]
    # Each point is first placed between cross-sections that are two wheelbases apart.
    coarse = np.append(np.arange(0, last, 2 * SAMPLES), last)
    tangents = np.c_[line.cos[coarse], line.sin[coarse]]
    past = tangents @ points.view(float).reshape(-1, 2).T > (centres * unturn).real[coarse, None]
    stretch, which = np.divmod(np.flatnonzero(past[:-1] > past[1:]), max(len(points), 1))
    points, low, high = points[which], coarse[stretch], coarse[stretch + 1]
    places = (low + high) / 2
    for _ in range(2):
        rows = (places + 0.5).astype(np.intp)
        local = (points - centres[rows]) * unturn[rows]
        scale = np.maximum(1 - line.curvature[rows] * local.imag, LEAST_SCALE)
        places = np.minimum(np.maximum(rows + local.real / scale / spacing, low), high)
    near = abs(local.imag) < reach
    return places[near], local.imag[near]


def short_of_centre(room: np.ndarray, inward: np.ndarray) -> np.ndarray:
    """Limit the room (m) on one side, toward which the line has the curvature `inward`."""
    return np.minimum(room, INNER_ROOM / np.maximum(inward, 1e-9))


def _continued(line: Line, count: int) -> list[np.ndarray]:
    """Give x, y, heading and curvature, with an arc of `count` samples added at each end."""
    middle = np.array([line.x, line.y, line.heading, line.curvature])
    if not count:
        return list(middle)
    arcs = []
    for end, sign in ((0, -1), (-1, 1)):
        x, y, heading, curvature = middle[:, end]
        distance = sign * line.spacing * np.arange(1, count + 1)
        turn = curvature * distance
        chord = distance * np.sinc(turn / (2 * np.pi))
        bends = np.r_[np.full(count - 1, curvature), 0.0]  # straight on from the last sample
        direction = heading + turn / 2
        arc = [x + chord * np.cos(direction), y + chord * np.sin(direction), heading + turn, bends]
        arcs.append(np.array(arc)[:, ::sign])
    return list(np.hstack([arcs[0], middle, arcs[1]]))
