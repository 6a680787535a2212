"""The car's recent poses, which place what its sensors saw, and time the other topics' silence."""

from __future__ import annotations

import math
from collections import deque
from typing import Any

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.messages.clock import SAME_CLOCK, SECOND, TIME_JUMP, nanoseconds
from suspkin_ros.messages.frames import IDENTITY, Frames, Pose, frame_name
from suspkin_ros.messages.readers import read_pose

HISTORY = 250  # poses kept: a second of the fastest odometry


class OdometryHistory:
    """The odometry so far. `stamp`, `frame` and `car` are those of the latest message."""

    def __init__(self, frames: Frames) -> None:
        self.frames = frames
        self.stamp: int | None = None  # ns
        self.frame = self.car = ""  # the names of the fixed frame and of the one that moves
        self.elapsed = 0.0  # s of odometry: a clock that never jumps and never goes back
        self._poses: deque[tuple[int, float, float, float]] = deque(maxlen=HISTORY)

    def add(self, message: Any) -> None:
        """Take a `nav_msgs/Odometry`. If its stamp is earlier than the last, start again."""
        stamp = nanoseconds(message.header.stamp)
        if self.stamp is not None and stamp < self.stamp:
            self._poses.clear()
        elif self.stamp is not None:  # in a long gap, the other topics may have paused as well
            self.elapsed += min(stamp - self.stamp, TIME_JUMP) / SECOND
        self.stamp, self.frame = stamp, frame_name(message.header.frame_id)
        self.car = frame_name(message.child_frame_id)
        if math.isfinite(sum(pose := read_pose(message.pose.pose))):
            self._poses.append((stamp, *pose))
        self.frames.advance(stamp)

    def silence(self, heard: float | None) -> float:
        """Give the time (s) since `elapsed` was `heard`; zero for a topic that has never come."""
        return 0.0 if heard is None else self.elapsed - heard

    def poses(self, stamp: int, later: Any = 0.0) -> tuple[Any, Any, Any]:
        """Interpolate the car's x, y and yaw at the times `later` (s) than a stamp.

        A stamp of zero, or from another clock, stands for the latest pose.
        """
        if not self._poses:
            raise SuspkinError("the odometry's pose is not a number")
        stamps, x, y, yaw = np.array(self._poses).T
        if not stamp or abs(stamp - stamps[-1]) > SAME_CLOCK:
            stamp = self._poses[-1][0]
        times = (stamps - stamp) / SECOND
        return (
            np.interp(later, times, x),
            np.interp(later, times, y),
            np.interp(later, times, np.unwrap(yaw)),
        )

    def on_car(self, frame: str) -> bool:
        """Tell whether a frame moves with the car."""
        return bool(frame) and self.car in self.frames.lineage(frame)

    def anchor(self, frame: str, stamp: int) -> tuple[str, Pose]:
        """Give a frame that stands still, and the pose in it that `frame` had at a stamp."""
        if not self.on_car(frame):
            return frame, IDENTITY
        mount = self.frames.pose(frame, self.car, stamp)
        return self.frame, Pose(*self.poses(stamp)).compose(mount)
