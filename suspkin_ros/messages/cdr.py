"""Long lists of points, read from and written to CDR, the bytes that ROS 2 sends.

rclpy makes several Python objects of each point, which for a long path takes as long as many
control periods. In CDR each number is aligned to its own size, and a text or a sequence follows its
length. Points of one shape therefore lie a fixed stride apart, and NumPy can address them in place.
"""

from __future__ import annotations

import struct
from collections.abc import Mapping
from typing import Any

import numpy as np

from suspkin_ros.messages.clock import SECOND
from suspkin_ros.messages.frames import frame_name
from suspkin_ros.messages.readers import StampedPoints

LITTLE_ENDIAN = b"\0\1\0\0"  # the encoding's name; alignment counts from its end
HEAD = 3  # points that are parsed one by one, since the first may be padded unlike the rest
PATH_POINT_SIZE, PATH_POINT_STRIDE = 69, 72  # bytes of a pose, three floats and a flag; and padded
POSE = ("x", "y", "z", "qx", "qy", "qz", "qw")


class _Cursor:
    """Walks through a message, and notes the offset and type of each number that has a name."""

    def __init__(self, data: bytes) -> None:
        self.data, self.at = memoryview(data)[len(LITTLE_ENDIAN) :], 0
        self.places: dict[str, tuple[int, str]] = {}

    def number(self, code: str, name: str = "") -> Any:
        self.at += -self.at % (size := struct.calcsize(code))
        if name:
            self.places[name] = self.at, code
        self.at += size
        return struct.unpack_from(f"<{code}", self.data, self.at - size)[0]

    def length(self) -> int:
        return int(self.number("I", f"_length{len(self.places)}"))

    def text(self) -> str:
        size = self.length()
        self.at += size
        return bytes(self.data[self.at - size : self.at - 1]).decode(errors="replace")

    def time(self) -> int:
        return int(self.number("i") * SECOND + self.number("I"))

    def point(self, kind: str, joints: list[str]) -> dict[str, tuple[int, str]]:
        self.places = {}
        if kind == "JointTrajectory":
            for names in (joints, [], [], []):  # positions, velocities, accelerations, effort
                for index in range(self.length()):
                    self.number("d", names[index] if index < len(names) else "_other")
            self.time()
            return self.places
        self.time()
        if kind == "Path":
            self.text()
        for name in POSE:
            self.number("d", name)
        for name in ("speed", "", "", "", "", "") if kind == "Trajectory" else ():
            self.number("f", name)
        return self.places


def unpack_points(data: bytes, kind: str) -> StampedPoints | None:
    """Give what `read_points` would of a `Path`, a `JointTrajectory` or Autoware's `Trajectory`.

    Give None for a message that is short, malformed or has points of differing shapes.
    """
    if not data.startswith(LITTLE_ENDIAN[:2]):
        return None
    cursor = _Cursor(data)
    stamp, frame = cursor.time(), cursor.text()
    joints = [cursor.text() for _ in range(cursor.length())] if kind == "JointTrajectory" else []
    if (count := cursor.length()) < HEAD:
        return None
    first, second, third = (cursor.point(kind, joints) for _ in range(HEAD))
    if not first.keys() == second.keys() == third.keys() >= {"x", "y", *joints}:
        return None
    stride, columns = third["x"][0] - second["x"][0], {}
    if "_other" in first or cursor.at + (count - HEAD) * stride > len(cursor.data):
        return None
    for name, (offset, code) in third.items():
        head = [struct.unpack_from(f"<{code}", cursor.data, p[name][0])[0] for p in (first, second)]
        rest = np.ndarray(count - len(head), f"<{code}", cursor.data, offset, (stride,))
        column = np.concatenate([head, rest], dtype=float)
        if not name.startswith("_length"):
            columns[name] = column
        elif np.ptp(column):
            return None
    return StampedPoints.of(stamp, frame, columns)


def unpack_bounds(data: bytes) -> list[StampedPoints]:
    """Give the left and the right bound of an `autoware_planning_msgs/Path`."""
    cursor, bounds = _Cursor(data), []
    stamp, frame = cursor.time(), frame_name(cursor.text())
    if count := cursor.length():
        cursor.at += -cursor.at % 8 + (count - 1) * PATH_POINT_STRIDE + PATH_POINT_SIZE
    for _side in ("left", "right"):
        count = cursor.length()
        cursor.at += -cursor.at % 8 if count else 0
        x, y, _ = np.frombuffer(cursor.data, "<f8", 3 * count, cursor.at).reshape(-1, 3).T
        cursor.at += 3 * x.itemsize * count
        bounds.append(StampedPoints(stamp, frame, {"x": x, "y": y}))
    return bounds


def pack_path(stamp: int, frame: str, columns: Mapping[str, Any]) -> bytes:
    """Give a `nav_msgs/Path` through `x` and `y`, with any `yaw`, ready to publish."""
    header = struct.pack("<iI", *divmod(stamp, SECOND)) + _text(frame)
    zeros = np.zeros(len(columns["x"]))
    half_turn = columns.get("yaw", zeros) / 2
    poses = columns["x"], columns["y"], zeros, zeros, zeros, np.sin(half_turn), np.cos(half_turn)
    data = bytearray(header + struct.pack("<I", len(zeros)))
    for pose in np.column_stack(poses).astype("<f8"):
        data += header + bytes(-(len(data) + len(header)) % 8) + pose.tobytes()
    return LITTLE_ENDIAN + bytes(data)


def pack_columns(stamp: int, frame: str, columns: Mapping[str, Any]) -> bytes:
    """Give a `JointTrajectory`, ready to publish. A column `time` (s) is `time_from_start`."""
    names = [name for name in columns if name != "time"]
    count = len(columns[names[0]])
    head = struct.pack("<iI", *divmod(stamp, SECOND)) + _text(frame) + struct.pack("<I", len(names))
    head += b"".join(map(_text, names)) + struct.pack("<I", count)
    if not count:
        return LITTLE_ENDIAN + head
    head += struct.pack("<I", len(names))
    # From the first position on, each point ends with the length of the next one's positions.
    tail = [("empty", "<u4", 3), ("sec", "<i4"), ("nanosec", "<u4"), ("next", "<u4")]
    points = np.zeros(count, [("positions", "<f8", len(names)), *tail])  # type: ignore[list-item]
    points["positions"].T[:], points["next"] = [columns[name] for name in names], len(names)
    times = np.rint(np.multiply(columns.get("time", 0.0), SECOND)).astype(np.int64)
    points["sec"], points["nanosec"] = np.divmod(times, SECOND)
    return LITTLE_ENDIAN + head + bytes(-len(head) % 8) + points.tobytes()[:-4]


def _text(text: str) -> bytes:
    data = text.encode() + b"\0"
    return struct.pack("<I", len(data)) + data + bytes(-len(data) % 4)
