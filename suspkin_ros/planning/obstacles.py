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
from suspkin_ros.planning.detour import Detour, Pose, usable
from suspkin_ros.planning.line import WALL_GAP, Demands, body_points
from suspkin_ros.planning.sections import Section, Sections, abreast
from suspkin_ros.track.corridor import Corridor
from suspkin_ros.vehicle.parameters import Vehicle

MAX_POINTS, MAX_RADIUS = 1_000_000, 50.0  # -, m
SIGHT_TIME, SIGHT = 1.5, 10.0  # s of driving and wheelbases that are watched beyond a gentle stop
CAUTION = 3.0  # times that a detour's own curvature counts for the speed, since it comes unforeseen
STANDOFF = 1.0  # wheelbases between a waiting car and what blocks it
PLAY = 0.3  # wheelbases by which that may recede before the car follows, so that noise cannot
RETRY = 5  # steps between searches for a better route, while the car is blocked or off its line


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
        if not 0 <= radius <= MAX_RADIUS:
            raise SuspkinError(
                f"obstacles: the radius must be 0 to {MAX_RADIUS:g} m, not {radius:g}"
            )
        flat = array.reshape(-1).view(complex)
        return cls(flat[np.isfinite(flat)], radius)


NO_OBSTACLES = Obstacles(np.zeros(0, complex), 0.0)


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
        self._free = math.inf  # m that the car could still drive at the last step
        self._index, self._wait = 0.0, 0  # its place then, and the steps to the next search
        self.diverted = False  # whether the last `update` took a new route

    def update(self, obstacles: Obstacles, pose: Pose, end: float, demands: Demands) -> float:
        """Give the row at which the car must stop, or infinity. It will not drive past `end`."""
        sections, wheelbase, row = self._sections, self._car.wheelbase, round(pose.row)
        detour, self.diverted = self._undo_detour[0], False
        if len(self._undo_narrowing[0]):
            sections.replace(*self._undo_narrowing)
            self._undo_narrowing = self._nothing
        if len(detour) and sections.row(row - sections.rows(self._trailing)) not in detour:
            self.reset()
        if not len(obstacles.points) and not len(detour):
            self._free = math.inf
            return math.inf

        needed = self._needed(obstacles.radius, pose, end, demands)
        behind, count = sections.rows(self._trailing + obstacles.radius), len(needed)
        rows = row + np.arange(-behind, count)
        room, clear = self._check(sections.block(rows), obstacles.points, needed)
        self._wait = 0 if clear < count and self._free == math.inf else self._wait - 1
        if self._wait <= 0 and (clear < count or len(detour)):
            self._wait = RETRY
            self._replan(obstacles, pose, needed, clear, demands)
            room, clear = self._check(sections.block(rows), obstacles.points, needed)
        self._narrow(rows[: behind + clear], room, obstacles.radius)

        free = (row + clear - pose.row) * sections.spacing - self._leading
        free -= obstacles.radius + STANDOFF * wheelbase
        driven = math.remainder(pose.row - self._index, len(sections)) * sections.spacing
        free = min(max(self._free - driven, free - PLAY * wheelbase), free)
        self._free, self._index = free if clear < count else math.inf, pose.row
        return pose.row + self._free / sections.spacing

    def _needed(self, radius: float, pose: Pose, end: float, demands: Demands) -> np.ndarray:
        """Give what the body keeps from a point (m), at each row from the car's that is watched."""
        sections, wheelbase = self._sections, self._car.wheelbase
        sight = pose.speed * (SIGHT_TIME + pose.speed / demands.deceleration) + SIGHT * wheelbase
        driven = min(sight, max(end - pose.row, 0) * sections.spacing)
        count = sections.rows(driven + self._leading + radius + WALL_GAP) + 1
        if sections.closed:  # a detour and the rows watched from its end must not meet its start
            count = min(count, len(sections) * 2 // 5)
        needed = np.full(count, radius + WALL_GAP + demands.floor)
        # The car may already be nearer than that to what is beside it, and must still drive on.
        needed[: sections.rows(self._leading + STANDOFF * wheelbase / 2)] = radius
        return needed

    def _check(
        self, route: Section, points: np.ndarray, needed: np.ndarray
    ) -> tuple[Corridor, int]:
        """Give the corridor that the points leave along a route, and how many rows ahead are clear.

        The route ends with the rows of `needed`, and may begin behind the car.
        """
        room, ahead = Corridor.open(len(route.x)), slice(-len(needed), None)
        reach = usable(route, self._car) + needed[-1]
        places, offsets = abreast(route, self._sections.spacing, points, reach)
        room.narrow(places, offsets, offsets > 0)
        left, right = self._swept(route.cut(-len(needed)))
        spare = np.minimum(room.left[ahead] - left, room.right[ahead] - right)
        return room, int(np.append(spare < needed, True).argmax())

    def _swept(self, route: Section) -> tuple[np.ndarray, np.ndarray]:
        """Give how far (m) the body reaches to the left and right, as it drives along a route."""
        spacing, rows = self._sections.spacing, np.arange(len(route.x))
        ends = np.rint(np.array([[self._leading], [-self._trailing]]) / spacing).astype(int)
        axles = (rows - ends).clip(0, len(rows) - 1)  # its place when an end is abreast of a row
        points, tangents = route.x + 1j * route.y, route.cos + 1j * route.sin
        swing = (
            (points[axles] + tangents[axles] * (rows - axles) * spacing - points) / tangents
        ).imag
        half = self._car.width / 2
        return half + swing.max(axis=0, initial=0), half - swing.min(axis=0, initial=0)

    def _narrow(self, rows: np.ndarray, room: Corridor, radius: float) -> None:
        """Narrow the sections. What blocks the way is left out, or the car would swerve for it."""
        sections, route = self._sections, self._sections.block(rows)
        size = 2 * sections.rows(sections.body_gap / 2 + radius) + 1
        rooms = minimum_filter1d(np.array(room[:2])[:, : len(rows)], size, mode="nearest")
        left, right = np.minimum(rooms - radius - WALL_GAP, [route.left, route.right])
        narrowed = np.column_stack(route._replace(left=left, right=right))
        self._undo_narrowing = sections.replace(rows, narrowed)

    def _replan(
        self, obstacles: Obstacles, pose: Pose, needed: np.ndarray, clear: int, demands: Demands
    ) -> None:
        """Take a new route if it gets further than this one's `clear` rows, or strays far less."""
        sections, car, count = self._sections, self._car, len(needed)
        behind = sections.rows(2 * self._trailing + obstacles.radius)
        steps = np.arange(-behind, count * 3 // 2)  # the last third is for the way back
        rows = round(pose.row) + steps
        route, patch = sections.block(rows[behind:]), sections.replace(*self._undo_detour)
        line = sections.block(rows)
        sections.replace(*patch)
        detour = Detour(line.cut(behind), route, sections.spacing, car, self._direction)
        further = min(clear + sections.rows(STANDOFF * car.wheelbase), count)
        straying = abs(detour.present).max() if clear == count else math.inf  # m
        if (
            straying < car.width / 2
            or detour.search(obstacles.points, needed, pose, demands) < further
        ):
            return
        reached = math.sqrt(pose.speed**2 + 2 * car.max_acceleration * sections.spacing * clear)
        try:
            speed = min(reached, max(demands.top_speed, pose.speed))
            offsets = detour.offsets(pose, speed, demands)(steps)
        except np.linalg.LinAlgError:
            return
        new = sections.shifted(line, offsets)
        if self._check(new.cut(behind, behind + count), obstacles.points, needed)[1] < further:
            self._wait *= clear == count  # there is a way, so the next scan may show how to take it
        elif abs(offsets).max() < straying - car.width / 2:
            added = np.maximum(abs(new.curvature) - abs(line.curvature), 0)
            bend = np.minimum(abs(new.curvature), abs(line.curvature)) + CAUTION * added + 1e-9
            new = new._replace(speed=np.minimum(new.speed, np.sqrt(demands.lateral / bend)))
            sections.replace(*self._undo_detour)
            self._undo_detour, self.diverted = sections.replace(rows, np.column_stack(new)), True
