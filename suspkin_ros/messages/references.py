"""From the reference and the bounds, as they were last sent, to the controller's path."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.messages.frames import IDENTITY, Pose, frame_name
from suspkin_ros.messages.odometry import OdometryHistory
from suspkin_ros.messages.readers import BOUNDS, StampedPoints, read_points
from suspkin_ros.messages.settings import InputSettings
from suspkin_ros.track.occupancy import OccupancyMap
from suspkin_ros.track.reference import ReferencePath

if TYPE_CHECKING:
    from suspkin_ros.control.controller import Controller

WIDTHS = {"width_left", "width_right"}  # a reference with one of them ignores a bounds centre line
Edges = tuple[np.ndarray, np.ndarray] | OccupancyMap  # a left and a right one (n, 2), or walls


class References:
    """Keeps `path` up to date. A worker thread builds it, so that the steering need not wait."""

    def __init__(
        self,
        controller: Controller,
        settings: InputSettings,
        odometry: OdometryHistory,
        path: ReferencePath | None,
        edges: Edges | None,
    ) -> None:
        self.path, self.frame = path, frame_name(settings.path_frame)  # those in force
        self.refusal = ""  # why there is no path, though a reference has come
        self._controller, self._settings, self._odometry = controller, settings, odometry
        self._file, self._edges = path, edges or (path.grid if path else None)
        self._received: dict[str, StampedPoints] = {}
        self._unusable: dict[str, str] = {}  # by topic: why its last message cannot be driven
        self._changed, self._worker = True, ThreadPoolExecutor(1)
        self._building: tuple[str, Future[ReferencePath | None]] | None = None

    @property
    def settled(self) -> bool:
        """Whether `path` or `refusal` answers the latest messages."""
        return bool(self._unusable) or not (self._changed or self._building)

    def take(self, topic: str, message: Any) -> None:
        """Take the `reference` or a bound. One that is sent again unchanged is not built again."""
        try:
            points = read_points(message)
        except SuspkinError as error:
            return self.withdraw(f"{topic}: {error}", topic)
        if topic == "reference" and not len(points.columns["x"]):
            return self.withdraw("the reference is empty")
        before, self._received[topic] = self._received.get(topic), points
        frame = self._building[0] if self._building else self.frame
        fixed = points.frame in (frame, "")  # in another frame, the same points may have moved
        self._changed |= not (before and fixed and points.same_as(before))
        if self._unusable.pop(topic, None):
            self.refusal = next(iter(self._unusable.values()), "the path is being prepared")

    def withdraw(self, reason: str, topic: str = "reference") -> None:
        """Leave the controller without a path from now on, until the topic brings a good one."""
        self._unusable[topic] = self.refusal = reason
        self.path, self._building, self._changed = None, None, True

    def rebuild(self) -> None:
        """Have the line built again, since the settings that it depends on may have changed."""
        self._changed = True

    def update(self, wait: bool) -> None:
        """Put a path that has been built in force, and start on the next; `wait` for it or not."""
        self._finish(wait)
        self.start()
        self._finish(wait)

    def start(self) -> None:
        """Start to build what has changed. A missing transform raises."""
        if self._unusable or self._building or not self._changed:
            return
        odometry, frames = self._odometry, self._odometry.frames
        self._received = {name: self._anchored(one) for name, one in self._received.items()}
        reference, now = self._received.get("reference"), odometry.stamp or 0
        files_frame = frame_name(self._settings.path_frame)
        frame = reference.frame if reference else files_frame
        car = frames.pose(odometry.frame, frame, now).compose(Pose(*odometry.poses(now)))
        walls, edges = None, {}
        if reference and isinstance(self._edges, OccupancyMap):
            walls = _moved_map(frames.pose(files_frame, frame, now), self._edges)
        elif reference and isinstance(self._edges, tuple) and not WIDTHS & reference.columns.keys():
            place = frames.pose(files_frame, frame, now)
            sides = zip(BOUNDS, self._edges, strict=True)
            edges = {name: _moved(place, *points.T) for name, points in sides}
        for name, (stamp, source, columns) in self._received.items():
            if name in BOUNDS and len(columns["x"]):
                place = frames.pose(source, frame or odometry.frame, stamp)
                edges[name] = _moved(place, columns["x"], columns["y"])
        self._building = frame, self._worker.submit(self._build, reference, walls, edges, car)
        self._changed = False

    def _build(
        self,
        reference: StampedPoints | None,
        walls: OccupancyMap | None,
        edges: dict[str, np.ndarray],
        car: Pose,
    ) -> ReferencePath | None:
        """Do the slow work, in the worker thread."""
        path = _path(reference, self._settings.closed, car) if reference else self._file
        if path is not None:
            path = path.between_walls(walls) if walls else path
            path = path.with_edges(*map(edges.get, BOUNDS)) if edges else path
            self._controller.prepare_path(path)
        return path

    def _finish(self, wait: bool) -> None:
        if self._building is None or not (wait or self._building[1].done()):
            return
        (frame, built), self._building = self._building, None
        try:
            self._controller.set_path(path := built.result())
            self.path, self.frame, self.refusal = path, frame, ""
        except SuspkinError as error:
            self.path, self.refusal = None, str(error)

    def _anchored(self, points: StampedPoints) -> StampedPoints:
        """Give points that were seen from the car in the odometry's frame, where they were seen."""
        frame, place = self._odometry.anchor(points.frame, points.stamp)
        if place is IDENTITY:
            return points
        columns = dict(points.columns)
        columns["x"], columns["y"] = place.apply(columns["x"], columns["y"])
        if "yaw" in columns:
            columns["yaw"] = columns["yaw"] + place.yaw
        return StampedPoints(points.stamp, frame, columns)


def _path(points: StampedPoints, closed: bool | None, car: Pose) -> ReferencePath:
    """Make a path. Orientations alone do not back a car along a path that it faces."""
    columns = points.columns
    path = ReferencePath.from_columns(columns, closed)
    if "speed" not in columns and [leg.direction for leg in path.legs] == [-1]:
        ahead, aside = car.inverse().apply(path.x, path.y)
        nearest = np.hypot(ahead, aside)[:-1].argmin()
        if ahead[nearest + 1] > ahead[nearest]:  # such as a recording that is played backward
            path = ReferencePath.from_columns({**columns, "yaw": None}, closed)
    return path


def _moved(place: Pose, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.column_stack(place.apply(x, y))


def _moved_map(place: Pose, grid: OccupancyMap) -> OccupancyMap:
    if place is IDENTITY:
        return grid
    origin = complex(*place.apply(grid.origin.real, grid.origin.imag))
    return replace(grid, origin=origin, yaw=grid.yaw + place.yaw)
