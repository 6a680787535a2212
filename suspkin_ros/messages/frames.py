"""Poses in the plane, and the tree of transforms that `/tf` and `/tf_static` describe."""

from __future__ import annotations

import math
from bisect import bisect
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.messages.clock import SECOND, TIME_JUMP, nanoseconds

HISTORY = 500  # transforms kept per frame: 2.5 s at 200 Hz, as localisers stamp theirs ahead
UPRIGHT = 0.9  # least cosine between two frames' z axes: 26 degrees, steeper than any road


class Pose(NamedTuple):
    """Where a frame lies in its parent, seen from above."""

    x: float  # m
    y: float  # m
    yaw: float  # rad

    def apply(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Give points of the frame, numbers or arrays, in its parent."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return self.x + cos * x - sin * y, self.y + sin * x + cos * y

    def compose(self, child: Pose) -> Pose:
        """Give a pose that is known in the frame in its parent."""
        return Pose(*self.apply(child.x, child.y), self.yaw + child.yaw)

    def inverse(self) -> Pose:
        """Give the parent's pose in the frame."""
        return Pose(*Pose(0.0, 0.0, -self.yaw).apply(-self.x, -self.y), -self.yaw)


IDENTITY = Pose(0.0, 0.0, 0.0)


def frame_name(text: str) -> str:
    """Give a frame's name without the leading slash that bridges from ROS 1 leave."""
    return text.lstrip("/")


class TransformError(SuspkinError):
    """A transform is missing, out of date or not valid."""


@dataclass
class _Link:
    """A frame's recent transforms to its parent, in order of their stamps."""

    parent: str
    static: bool
    stamps: list[int] = field(default_factory=list)
    values: list[tuple[float, ...]] = field(default_factory=list)  # x, y, z and the quaternion
    heard: int | None = None  # the odometry's time when the last one came; None if just now

    def at(self, stamp: int) -> np.ndarray:
        """Interpolate. For a time outside the record, such as zero, give the latest."""
        after = bisect(self.stamps, stamp)
        if not 0 < after < len(self.stamps):
            return np.array(self.values[-1])
        first, second = np.array(self.values[after - 1 : after + 1])
        second[3:] *= math.copysign(1, first[3:] @ second[3:])  # q and -q are one rotation
        start, end = self.stamps[after - 1 : after + 1]
        return first + (stamp - start) / (end - start) * (second - first)


class Frames:
    """The transforms between frames. One on `/tf` expires `timeout` seconds after it came."""

    def __init__(self, timeout: float = math.inf) -> None:
        self.needed = False  # a lookup has asked for a transform
        self._links: dict[str, _Link] = {}
        self._timeout, self._now = timeout, 0

    def add(self, message: Any, static: bool = False) -> None:
        """Take a `tf2_msgs/TFMessage`, from `/tf_static` or else from `/tf`."""
        for one in message.transforms:
            child, parent = frame_name(one.child_frame_id), frame_name(one.header.frame_id)
            stamp = nanoseconds(one.header.stamp)
            link = self._links.get(child)
            timeless = static or not stamp
            if timeless or not link or link.parent != parent or stamp < link.stamps[-1] - TIME_JUMP:
                link = self._links[child] = _Link(parent, static)
            elif stamp <= link.stamps[-1]:
                continue
            shift, turn = one.transform.translation, one.transform.rotation
            link.stamps.append(stamp)
            link.values.append((shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w))
            link.heard = None
            del link.stamps[:-HISTORY], link.values[:-HISTORY]

    def advance(self, stamp: int) -> None:
        """Take the odometry's time. Transforms age by it, since their own clock may be another."""
        self._now = stamp
        for link in self._links.values():
            link.heard = stamp if link.heard is None else min(link.heard, stamp)

    def lineage(self, frame: str) -> list[str]:
        """Give the frame and its ancestors, the root last."""
        names = [frame]
        while (link := self._links.get(names[-1])) and link.parent not in names:
            names.append(link.parent)
        return names

    def pose(self, frame: str, within: str, stamp: int = 0) -> Pose:
        """Give the pose of one frame within another. An empty name stands for the other frame."""
        if frame == within or not frame or not within:
            return IDENTITY
        matrix = self.matrix(frame, within, stamp)
        if matrix[2, 2] < UPRIGHT:
            raise TransformError(f"the frames {within!r} and {frame!r} do not both have z up")
        return Pose(float(matrix[0, 3]), float(matrix[1, 3]), math.atan2(*matrix[1::-1, 0]))

    def matrix(self, frame: str, within: str, stamp: int) -> np.ndarray:
        """Give the homogeneous transform (4, 4) of points from one frame into another."""
        if frame == within or not frame or not within:
            return np.eye(4)
        self.needed = True
        up, down = self.lineage(frame), self.lineage(within)
        common = next((name for name in up if name in down), None)
        if common is None:
            raise TransformError(f"no transform between the frames {within!r} and {frame!r}")
        matrix = np.eye(4)
        for name in up[: up.index(common)]:
            matrix = self._link_matrix(name, stamp) @ matrix
        for name in reversed(down[: down.index(common)]):
            matrix = np.linalg.solve(self._link_matrix(name, stamp), matrix)
        return matrix

    def _link_matrix(self, frame: str, stamp: int) -> np.ndarray:
        link = self._links[frame]
        named = f"the transform between {link.parent!r} and {frame!r}"
        silence = 0 if link.static or link.heard is None else self._now - link.heard
        if silence > self._timeout * SECOND:
            raise TransformError(f"{named} has not come for {self._timeout:g} s")
        *shift, x, y, z, w = link.at(stamp).tolist()
        norm = x * x + y * y + z * z + w * w
        if not (norm > 0 and math.isfinite(norm + sum(shift))):
            raise TransformError(f"{named} is not valid")
        s = 2 / norm
        return np.array(
            [
                [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), shift[0]],
                [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), shift[1]],
                [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), shift[2]],
                [0.0, 0.0, 0.0, 1.0],
            ]
        )
