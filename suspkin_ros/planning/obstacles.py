"""Points from a laser or a costmap, as a source that narrows the corridor at every step.

The route is the line, with a detour where the body would come too near to a point. It is kept for
as long as it stays clear, so each obstacle's side is chosen once. Where no route is clear, the car
stops short. Every point is taken to stand still.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import minimum_filter1d

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.planning.detour import Scene, sides, smooth_offsets
from suspkin_ros.planning.line import WALL_GAP, Demands, body_points, swept
from suspkin_ros.planning.sections import COLUMN, LEAST_SCALE, Section, Sections, short_of_centre
from suspkin_ros.track.corridor import SIDES, Corridor, known
from suspkin_ros.vehicle.parameters import Vehicle

MAX_POINTS = 1_000_000
STRAY = 5.0  # car widths beside the line that are watched and used, on a side without an edge
SIGHT_TIME, SIGHT = 1.5, 10.0  # s of driving and wheelbases that are watched beyond a gentle stop
SWERVE = 0.2  # of the lateral limit, with which a detour moves the car by its own width
SPARE = 0.3  # of the car's width, kept from a point beyond the usual margin if there is room
CAUTION = 3.0  # times that a detour's own curvature counts for the speed, since it comes unforeseen
STANDOFF = 1.0  # wheelbases between a waiting car and what blocks it
PLAY = 0.3  # wheelbases by which that may recede before the car follows, which ignores noise
RETRY = 5  # steps between two searches for a way while the car is blocked
COARSE = 20  # rows between the cross-sections among which a point is first placed


class Obstacles(NamedTuple):
    """Points in the path's frame, from which the body keeps `radius` (m) and its margin."""

    points: np.ndarray  # complex
    radius: float

    @classmethod
    def checked(cls, points: ArrayLike, radius: float) -> Obstacles:
        """Take a user's points (n, 2). Those that are not finite are beams without a return."""
        try:
            array, radius = np.array(points, dtype=float, order="C"), float(radius)
        except (TypeError, ValueError) as error:
            raise SuspkinError("obstacles: the points and the radius must be numbers") from error
        if array.size and (array.ndim != 2 or array.shape[1] != 2):
            raise SuspkinError(f"obstacles: the points have shape {array.shape}, not (n, 2)")
        if array.size > 2 * MAX_POINTS:
            raise SuspkinError(f"obstacles: {len(array)} points; the limit is {MAX_POINTS}")
        if not 0 <= radius < math.inf:
            raise SuspkinError(f"obstacles: the radius must be finite and at least 0, not {radius}")
        flat = array.reshape(-1).view(complex)
        return cls(flat[np.isfinite(flat)], radius)


NO_OBSTACLES = Obstacles(np.zeros(0, complex), 0.0)


class Pose(NamedTuple):
    """The rear axle, relative to the route."""

    index: float  # among the sections
    offset: float  # m to the left
    course: float  # rad to the left
    speed: float  # m/s, unsigned


class Avoidance:
    """Writes the route and the room between the points into a line's sections."""

    def __init__(self, sections: Sections, car: Vehicle, direction: int) -> None:
        self._sections, self._car, self._direction = sections, car, direction
        body = body_points(car, direction)
        self._leading, self._trailing = max(body), -min(body)  # m
        self._nothing = np.zeros(0, int), sections.table[:0]
        self._undo_detour = self._undo_narrowing = self._nothing
        self.reset()

    def reset(self) -> None:
        """Put the line back as it was."""
        self._sections.replace(*self._undo_narrowing)
        self._sections.replace(*self._undo_detour)
        self._undo_detour = self._undo_narrowing = self._nothing
        self._free, self._wait = math.inf, 0  # m that the car may still drive; steps to a search
        self._row = 0.0
        self.changed = True  # whether the last `update` moved the route or the stop

    def update(self, obstacles: Obstacles, pose: Pose, end: float, demands: Demands) -> float:
        """Give the row at which the car must stop, or infinity. It will not drive past `end`."""
        sections, wheelbase, row = self._sections, self._car.wheelbase, round(pose.index)
        detour, self.changed = self._undo_detour[0], self._free < math.inf
        if len(self._undo_narrowing[0]):
            sections.replace(*self._undo_narrowing)
            self._undo_narrowing = self._nothing
        if len(detour) and sections.row(row - sections.rows(self._trailing)) not in detour:
            self.reset()
        if not len(obstacles.points):
            self._free = math.inf
            return math.inf
        sight = pose.speed * (SIGHT_TIME + pose.speed / demands.deceleration) + SIGHT * wheelbase
        reach = self._leading + obstacles.radius + WALL_GAP
        count = min(sections.rows(sight + reach), max(end - row, 0) + sections.rows(reach))
        count = int(min(count, len(sections) * 0.4 if sections.closed else math.inf)) + 2
        needed = np.full(count, obstacles.radius + WALL_GAP + demands.floor)
        # The car may already be nearer than that to what is beside it, and must still drive on.
        needed[: sections.rows(self._leading + STANDOFF * wheelbase / 2)] = obstacles.radius
        behind = sections.rows(self._trailing + obstacles.radius)
        rows = row + np.arange(-behind, count)

        room = self._room(sections.block(rows), obstacles.points)
        clear = self._clear(sections.block(rows[behind:]), room, needed)
        self._wait = self._wait - 1 if self._free < math.inf else 0
        if self._wait <= 0 and clear < count:
            self._wait = RETRY
            if self._replan(obstacles, pose, needed, clear, demands):
                room = self._room(sections.block(rows), obstacles.points)
                clear = self._clear(sections.block(rows[behind:]), room, needed)
        self._narrow(rows[: behind + clear], room, obstacles.radius)

        free = (row + clear - pose.index) * sections.spacing - reach - STANDOFF * wheelbase
        driven = math.remainder(pose.index - self._row, len(sections)) * sections.spacing
        free = min(max(self._free - driven, free - PLAY * wheelbase), free)
        self._free, self._row = free if clear < count else math.inf, pose.index
        self.changed |= clear < count
        return pose.index + self._free / sections.spacing

    def _room(self, route: Section, points: np.ndarray) -> Corridor:
        """Give the corridor that the points alone leave along a route."""
        room = Corridor.open(len(route.x))
        places, offsets = abreast(route, self._sections.spacing, points, self._usable(route))
        room.narrow(places, offsets, offsets > 0)
        return room

    def _usable(self, line: Section) -> float:
        rooms = np.array([line.left, line.right])
        return float(rooms.max(initial=STRAY * self._car.width, where=known(rooms)))

    def _clear(self, route: Section, room: Corridor, needed: np.ndarray) -> int:
        """Count the rows from the car's to the first point that the body would come too near."""
        left, right = swept(self._car, route.curvature)
        spare = np.minimum(room.left[-len(needed) :] - left, room.right[-len(needed) :] - right)
        return int(np.append(spare < needed, True).argmax())

    def _narrow(self, rows: np.ndarray, room: Corridor, radius: float) -> None:
        """Narrow the sections. What blocks the way is left out, or the car would swerve for it."""
        sections = self._sections
        size = 2 * sections.rows(sections.body_gap / 2 + radius) + 1
        space = minimum_filter1d(np.array(room[:2])[:, : len(rows)], size, mode="nearest")
        block = np.column_stack(sections.block(rows))
        edges = block[:, COLUMN.left : COLUMN.right + 1]
        np.minimum(edges, space.T - radius - WALL_GAP, out=edges)
        self._undo_narrowing = sections.replace(rows, block)

    def _replan(
        self, obstacles: Obstacles, pose: Pose, needed: np.ndarray, clear: int, demands: Demands
    ) -> bool:
        """Take a new route if it gets further than the `clear` rows of this one."""
        sections, car, count = self._sections, self._car, len(needed)
        spacing, row = sections.spacing, round(pose.index)
        behind = sections.rows(2 * self._trailing + obstacles.radius)
        rows = row + np.arange(-behind, count * 3 // 2)  # the last third is for the way back
        route = sections.block(rows[behind:])
        detour = sections.replace(*self._undo_detour)
        whole = sections.block(rows)
        sections.replace(*detour)
        line = Section(*(column[behind:] for column in whole))
        tangents = line.cos + 1j * line.sin
        present = ((route.x - line.x + 1j * (route.y - line.y)) / tangents).imag
        course = pose.course + np.angle(complex(route.cos[0], route.sin[0]) / tangents[0])
        start = present[0] + pose.offset, math.tan(min(max(course, -1.0), 1.0))

        usable, bounded = self._usable(line), known(np.maximum(line.left, line.right).max())
        line = line._replace(
            left=short_of_centre(line.left.clip(max=usable), line.curvature),
            right=short_of_centre(line.right.clip(max=usable), -line.curvature),
        )
        seen = Section(*(column[:count] for column in line))
        # It can swerve with the grip that its route leaves, as it slows with a third of its brakes.
        squares = pose.speed**2 - 2 * demands.deceleration / 3 * spacing * np.arange(count)
        tightest = demands.lateral / np.maximum(squares, demands.lateral * car.wheelbase / 2)
        extra = np.maximum(tightest - np.outer(SIDES, route.curvature[:count]), 0)
        swerve = extra.cumsum(axis=1).cumsum(axis=1) * spacing**2 / 2 + abs(pose.offset) + WALL_GAP
        spare, points = SPARE * car.width + demands.margin, obstacles.points
        scene = Scene(
            seen,
            spacing,
            *abreast(seen, spacing, points, 2 * usable),
            needed,
            bounded,
            spare,
            swerve,
        )
        left, way = sides(scene, car, self._direction, start[0], present[:count] + pose.offset)
        further = min(clear + sections.rows(STANDOFF * car.wheelbase), count)
        if way < further:
            return False
        room, passed = Corridor(line.left.copy(), line.right.copy(), line.speed), scene.places < way
        away = np.where(left, -1.0, 1.0) * needed[scene.places.astype(int)]
        room.narrow(scene.places[passed], (scene.offsets + away)[passed], left[passed])

        reachable = pose.speed**2 + 2 * car.max_acceleration * spacing * clear
        squares = demands.lateral / np.maximum(line.nearby_curvature, demands.lateral / reachable)
        speeds = np.minimum(np.sqrt(squares), max(demands.top_speed, pose.speed))
        lengths = np.hypot(speeds * math.sqrt(car.width / SWERVE / demands.lateral), car.wheelbase)
        try:
            offsets = smooth_offsets(
                line, spacing, room, spare, car, self._direction, start, lengths
            )
        except np.linalg.LinAlgError:
            return False
        new = sections.shifted(whole, offsets(rows - row))
        bend = abs(whole.curvature) + CAUTION * abs(new.curvature - whole.curvature) + 1e-9
        new = new._replace(speed=np.minimum(new.speed, np.sqrt(demands.lateral / bend)))
        ahead = Section(*(column[behind : behind + count] for column in new))
        if self._clear(ahead, self._room(ahead, obstacles.points), needed) < further:
            self._wait = 0
            return False
        sections.replace(*self._undo_detour)
        self._undo_detour, self.changed = sections.replace(rows, np.column_stack(new)), True
        return True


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
    coarse = np.append(np.arange(0, last, COARSE), last)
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
