"""The path to follow, as the user gave it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from suspkin_ros.common.errors import SuspkinError, naming
from suspkin_ros.common.files import FileName, write_text
from suspkin_ros.common.notes import note
from suspkin_ros.track.cleaning import SAME_POINT, Rows, leeway
from suspkin_ros.track.cone_file import is_cone_map
from suspkin_ros.track.fitting import FittedCurve
from suspkin_ros.track.map_loop import find_loop
from suspkin_ros.track.map_widths import widths_to_walls
from suspkin_ros.track.occupancy import ORIGIN, OccupancyMap, is_map, pose_of
from suspkin_ros.track.path_file import CELL, COLUMNS, read_columns
from suspkin_ros.track.points import FINE_GAP, KNOT_GAP, grid_cell, without_kinks
from suspkin_ros.track.polyline import around

Widths = tuple[float | None, float | None]  # left and right
Sides = tuple[np.ndarray | None, np.ndarray | None]  # left and right


class Leg(NamedTuple):
    """A stretch between cusps. Its path has unsigned speeds, and the sides of the travel."""

    direction: int  # +1 forward, -1 in reverse
    path: ReferencePath


@dataclass(frozen=True, eq=False)
class ReferencePath:
    """Points for the rear axle to follow, with any widths, speeds and edges that came with them.

    Make one with `load` or `from_arrays`. Repeated points are dropped, and a loop does not repeat
    its first point. Left and right are the car's, also in reverse.
    Two paths are equal if their contents are.
    """

    x: np.ndarray = field(repr=False)  # m
    y: np.ndarray = field(repr=False)  # m
    closed: bool
    width_left: np.ndarray | None = field(default=None, repr=False)  # m
    width_right: np.ndarray | None = field(default=None, repr=False)  # m
    speed: np.ndarray | None = field(default=None, repr=False)  # m/s; negative in reverse
    bounds: ReferencePath | None = field(default=None, repr=False)
    edges: Sides = field(default=(None, None), repr=False)  # points x + iy (m)
    direction: int = 1  # in which the car sets off: +1 forward, -1 in reverse
    cusps: tuple[int, ...] = ()  # the indices of the points at which that changes
    corridor: Widths = (None, None)  # m from the smooth curve, where there are no widths
    whole: ReferencePath | None = field(default=None, repr=False)  # if this is a leg between cusps
    # The widths (m) to a map's walls. Other edges may replace the widths above, but never these.
    walls: Sides = field(default=(None, None), repr=False)
    cell: float = 0.0  # m: the resolution to which the walls are known
    grid: OccupancyMap | None = field(default=None, repr=False)  # the map, if it was loaded

    @classmethod
    def load(
        cls,
        file: FileName,
        bounds: FileName | None = None,
        closed: bool | None = None,
        columns: str | Sequence[str] | None = None,
        start: Sequence[float | str] | None = None,
    ) -> ReferencePath:
        """Read a path CSV, or find the loop through `start` (x, y, yaw) on an occupancy map.

        `bounds` names a centre line with widths, or an occupancy map whose walls narrow the path.
        With `closed` unset, the path is a loop if it ends about one spacing from its start.
        `columns` names the file's columns in order, as in "x,y,speed"; "_" skips one.
        """
        if is_map(file):
            if bounds or columns or closed is False:
                raise SuspkinError(f"{file}: a map gives a loop, and takes no bounds or columns")
            grid = OccupancyMap.load(file)
            with naming(file):
                return cls.from_map(grid, ORIGIN if start is None else start)
        if start is not None:
            raise SuspkinError(f"{file}: a start pose needs an occupancy map as the path")
        path = _read(file, closed, columns)
        path = path._within(bounds, file) if bounds else path
        _note_assumptions(file, path)
        return path

    @classmethod
    def from_map(cls, grid: OccupancyMap, start: Sequence[float | str]) -> ReferencePath:
        """Give the loop through a pose (x, y, yaw), between the walls."""
        loop = find_loop(grid, pose_of(start, "start"))
        return cls.from_arrays(loop.real, loop.imag, closed=True).between_walls(grid)

    def between_walls(self, grid: OccupancyMap) -> ReferencePath:
        """Give this path, narrowed wherever a map's walls are nearer than its edges."""
        room = np.full((2, len(self.x)), np.inf)
        for first, (direction, leg) in zip((0, *self.cusps), self.legs, strict=True):
            own = room[::direction, first : first + len(leg.x)]
            np.minimum(own, widths_to_walls(grid, leg.curve)[:, : len(leg.x)], out=own)

        def narrowed(sides: Sides) -> Sides:
            pairs = zip(sides, room, strict=True)
            left, right = (new if old is None else np.minimum(old, new) for old, new in pairs)
            return left, right

        left, right = narrowed((self.width_left, self.width_right))
        walls, cell = narrowed(self.walls), max(self.cell, grid.cell)
        return replace(self, width_left=left, width_right=right, walls=walls, cell=cell, grid=grid)

    def _within(self, bounds: FileName, file: FileName) -> ReferencePath:
        if is_map(bounds):
            grid = OccupancyMap.load(bounds)
            with naming(f"{file} on {bounds}"):
                return self.between_walls(grid)
        road = _read(bounds, None, None)
        if road.cusps or road.direction < 0:
            raise SuspkinError(f"{bounds}: a bounds file's centre line cannot reverse")
        if road.width_left is None or road.width_right is None:
            raise SuspkinError(f"{bounds}: a bounds file needs width_left and width_right")
        gap = np.hypot(road.x - self.x[0], road.y - self.y[0])
        spacing = np.hypot(np.diff(road.x), np.diff(road.y)).max()
        if np.all(gap > road.width_left + road.width_right + spacing) and road.closed:
            raise SuspkinError(
                f"{file}: it starts {gap.min():.1f} m from the centre line in {bounds}; "
                "are they of one track, in one frame?"
            )
        return replace(self, bounds=road)

    @classmethod
    def from_arrays(
        cls,
        x: ArrayLike,
        y: ArrayLike,
        widths: tuple[ArrayLike | None, ArrayLike | None] | None = None,
        speeds: ArrayLike | None = None,
        closed: bool | None = None,
        yaw: ArrayLike | None = None,
    ) -> ReferencePath:
        """Make a path. `widths` is (left, right) in m; they and `speeds` are numbers or arrays.

        With `closed` unset, the path is a loop only if its ends coincide. A negative speed means
        reverse; without speeds, the car's `yaw` (rad) at each point can say so.
        """
        try:
            left, right = (None, None) if widths is None else widths
        except (TypeError, ValueError) as error:
            raise SuspkinError("path: widths must be a pair, (left, right)") from error
        optional = {"width_left": left, "width_right": right, "speed": speeds, "yaw": yaw}
        return cls.from_columns({"x": x, "y": y, **optional}, closed)

    @classmethod
    def from_columns(cls, given: Mapping[str, Any], closed: bool | None) -> ReferencePath:
        """Make a path of a path file's columns by name, and of any `yaw`."""
        columns: dict[str, np.ndarray] = {}
        for name, values in {"x": None, "y": None, **given}.items():  # x sets the count
            if values is None and name not in ("x", "y"):
                continue
            try:
                column = np.array(values, dtype=float)
            except (TypeError, ValueError) as error:
                raise SuspkinError(f"path: {name} must hold numbers") from error
            count = columns.get("x", column).size
            if column.ndim == 0 and name not in ("x", "y"):
                column = np.full(count, column)
            if column.shape != (count,):
                raise SuspkinError(f"path: {name} has shape {column.shape}, not ({count},)")
            columns[name] = column
        return _build(
            Rows("path", columns, lambda row: f"path, point {row}"), closed, near_ends=False
        )

    def with_edges(self, left: ArrayLike | None, right: ArrayLike | None) -> ReferencePath:
        """Give this path between two edges, each an array (n, 2) of points in either order.

        An edge that is None, or has fewer than two distinct points, leaves its side as it was.
        """
        given = zip((_edge(left, "left"), _edge(right, "right")), self.edges, strict=True)
        first, second = (old if new is None else new for new, old in given)
        return replace(self, edges=(first, second))

    def with_corridor(self, left: float | None, right: float | None) -> ReferencePath:
        """Give this path with widths (m) from its smooth curve, on the sides that have none."""
        return self if (left, right) == self.corridor else replace(self, corridor=(left, right))

    @property
    def edgeless(self) -> tuple[bool, bool]:
        """Whether the left side, and the right, has no edge: neither a width nor a bound."""
        sides = zip((self.width_left, self.width_right), self.edges, strict=True)
        left, right = (all(one is None for one in (*side, self.bounds)) for side in sides)
        return left, right

    def save(self, file: FileName) -> None:
        """Write a path CSV, without bounds or edges. A loop's first point is repeated last."""
        columns = path_columns(self)
        rows = np.column_stack(list(columns.values())).round(6) + 0.0
        lines = [",".join(columns), *(",".join(map(repr, row)) for row in rows.tolist())]
        write_text(file, "\n".join(lines) + "\n")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ReferencePath) and self._content == other._content

    def __hash__(self) -> int:
        return hash(self._content)

    @cached_property
    def _content(self) -> tuple[object, ...]:
        arrays = (*(getattr(self, name) for name in COLUMNS), *self.edges, *self.walls)
        kind = self.closed, self.direction, self.cusps, self.corridor, self.whole, self.cell
        return kind, self.bounds, *(a if a is None else a.tobytes() for a in arrays)

    @cached_property
    def curve(self) -> FittedCurve:
        """The smooth curve that the points stand for."""
        points = self.x + 1j * self.y
        if self.whole:  # a manoeuvre's legs must meet at one heading, so every detail counts
            return FittedCurve(points, self.closed, FINE_GAP, leeway=0.0)
        sides = zip((self.width_left, self.width_right), self.corridor, strict=True)
        widths = (corridor if own is None else own for own, corridor in sides)
        return FittedCurve(points, self.closed, KNOT_GAP, leeway(*widths))

    @property
    def legs(self) -> tuple[Leg, ...]:
        """The stretches between cusps, in order. A path that never reverses is its own one leg."""
        return self._legs if self.cusps or self.direction < 0 else (Leg(1, self),)

    @cached_property
    def _legs(self) -> tuple[Leg, ...]:
        ends = (0, *self.cusps, len(self.x) - 1)
        return tuple(
            self._leg(ends[index], ends[index + 1], self.direction * (-1) ** index)
            for index in range(len(ends) - 1)
        )

    def _leg(self, first: int, last: int, direction: int) -> Leg:
        """Give the points from `first` to `last` as a path that is driven forward."""
        x, y, left, right, speed, left_wall, right_wall = (
            None if values is None else values[first : last + 1]
            for values in (*(getattr(self, name) for name in COLUMNS), *self.walls)
        )
        speed = None if speed is None or np.isinf(speed).all() else np.abs(speed)
        if speed is not None and len(moving := np.flatnonzero(speed)):
            # The car stops at a cusp anyway, and a zero there must not hold it.
            low = moving[0] if first in self.cusps else 0
            high = moving[-1] if last in self.cusps else len(speed)
            speed = speed[np.clip(np.arange(len(speed)), low, high)]
        left, right = (left, right)[::direction]
        parts: dict[str, Any] = dict(zip(COLUMNS, (x, y, left, right, speed), strict=True))
        parts["corridor"] = self.corridor[::direction]
        parts["walls"] = (left_wall, right_wall)[::direction]
        if self.cusps:  # such legs cross the road, so the given edges do not run beside them
            parts["whole"] = self
        else:
            parts |= {"edges": self.edges[::direction], "bounds": self.bounds}
        return Leg(direction, ReferencePath(closed=self.closed, **parts))


def path_columns(path: ReferencePath) -> dict[str, np.ndarray]:
    """Give the columns that a path has, with a loop's first point repeated last."""
    given = {name: values for name in COLUMNS if (values := getattr(path, name)) is not None}
    if path.cell:
        given[CELL] = np.full(len(path.x), path.cell)
    return {name: around(values, path.closed) for name, values in given.items()}


def _read(
    file: FileName, closed: bool | None, columns: str | Sequence[str] | None
) -> ReferencePath:
    if not columns and is_cone_map(file):
        raise SuspkinError(
            f"{file}: it looks like a cone map, and a path CSV is needed here; "
            "`suspkin import MAP -o path.csv` makes one"
        )
    return _build(Rows(str(file), *read_columns(file, columns)), closed, near_ends=True)


def _build(rows: Rows, closed: bool | None, near_ends: bool) -> ReferencePath:
    """Clean the rows, and decide whether they reverse or make a loop."""
    if closed not in (None, True, False):
        raise SuspkinError(f"{rows.source}: closed must be true or false, not {closed!r}")
    rows.drop_repeats()
    rows.sort_disorder()
    direction, cusps = rows.find_cusps()
    if closed and cusps:
        raise SuspkinError(f"{rows.place(rows.given[cusps[0]])}: a loop cannot change direction")
    if loop := bool(closed or (closed is None and not cusps and rows.is_loop(near_ends))):
        rows.close()
    rows.check_legs(cusps, loop)
    for values in rows.columns.values():
        values.flags.writeable = False
    columns: dict[str, Any] = rows.columns
    if cell := float(np.max(columns.pop(CELL, 0.0))):
        columns["walls"] = columns.get("width_left"), columns.get("width_right")
    return ReferencePath(closed=loop, direction=direction, cusps=cusps, cell=cell, **columns)


def _note_assumptions(file: FileName, path: ReferencePath) -> None:
    """Say what stands in for what a file lacks, and which of its shapes are taken for faults."""
    widths = {"left": path.width_left, "right": path.width_right}
    if lacking := list(compress(widths, path.edgeless)):
        settings = " and ".join(f"corridor_{side}" for side in lacking)
        note(f"{file}: no width to the {' or '.join(lacking)}; for an edge there, set {settings}")
    points = path.x + 1j * path.y
    if cell := grid_cell(points):
        note(f"{file}: its points lie on a grid of {cell:.3g} m; smoothed out the stairs")
    if not (path.closed or path.cusps):
        moved = without_kinks(points, leeway(*widths.values())) != points
        if ends := [name for name, end in (("start", 0), ("end", -1)) if moved[end]]:
            note(f"{file}: smoothed out a kink at its {' and '.join(ends)}")


def _edge(xy: ArrayLike | None, side: str) -> np.ndarray | None:
    if xy is None:
        return None
    try:
        array = np.array(xy, dtype=float)
    except (TypeError, ValueError) as error:
        raise SuspkinError(f"{side} bound: it must hold numbers") from error
    if array.size == 0:
        return None
    if array.ndim != 2 or array.shape[1] != 2:
        raise SuspkinError(f"{side} bound: it has shape {array.shape}, not (n, 2)")
    columns = {"x": array[:, 0], "y": array[:, 1]}
    points = Rows(f"{side} bound", columns, lambda row: f"{side} bound, point {row}").points
    return points if np.abs(points - points[0]).max() > SAME_POINT else None
