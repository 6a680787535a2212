"""The signals that `replay` and `identify` read, and how a user says where each one is."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from types import SimpleNamespace
from typing import Any

from suspkin_ros.common.errors import SuspkinError, unknown
from suspkin_ros.kinematics.axle import CORNERS
from suspkin_ros.messages.readers import read_pose

ODOMETRY = {  # signal: its field in nav_msgs/Odometry
    "x": "pose.pose.position.x",
    "y": "pose.pose.position.y",
    "yaw": "pose.pose.orientation",
    "speed": "twist.twist.linear.x",
    "vy": "twist.twist.linear.y",
    "yaw_rate": "twist.twist.angular.z",
}
POSE = ("x", "y", "yaw", "speed")  # what the controller cannot do without
TRAVELS = {f"{corner}_travel": corner for corner in CORNERS}
DAMPERS = {f"{corner}_damper": corner for corner in CORNERS}
NUMBERS = ("time", *ODOMETRY, "steer", "steer_command", "rack", *TRAVELS, *DAMPERS)
FLAGS = ("enable", "shadow", "speed_override")
OBSTACLES = ("scan", "costmap")
PATH_TYPES = ("Path", "JointTrajectory", "Trajectory")
KINDS = {  # the signals that are whole messages, each with the names of the types that it takes
    "odom": ("Odometry",),
    **dict.fromkeys(("reference", "left_bound", "right_bound"), PATH_TYPES),
    **dict.fromkeys(FLAGS, ("Bool",)),
    "scan": ("LaserScan",),
    "costmap": ("OccupancyGrid",),
}
MESSAGES = tuple(KINDS)

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_SCALED = re.compile(rf"(.+?)\s*(?:\*\s*([-+]?{_NUMBER}))?\s*(?:([-+])\s*({_NUMBER}))?")
_ORIGIN = SimpleNamespace(x=0.0, y=0.0)


@dataclass(frozen=True)
class Source:
    """A field of a topic, or a CSV column. The signal is `scale * value + offset`."""

    name: str
    field: str = ""
    scale: float = 1.0
    offset: float = 0.0

    def __str__(self) -> str:
        text = f"{self.name}:{self.field}" if self.field else self.name
        scale = f"*{self.scale:g}" if self.scale != 1 else ""
        return text + scale + (f"{self.offset:+g}" if self.offset else "")

    def read(self, message: Any) -> float | None:
        """Give the signal from one message; None if this one lacks the element or the joint.

        An index may be a name from the message's `name` or `joint_names`. A quaternion gives
        its yaw.
        """
        value = message
        for index, name in self._steps:
            if name:
                if name not in (fields := _fields(value)):
                    cause = unknown("field", name, fields) if fields else f"no field {name!r} there"
                    raise SuspkinError(f"{self}: {cause}")
                value = getattr(value, name)
            elif not hasattr(value, "__len__") or isinstance(value, str):
                raise SuspkinError(f"{self}: [{index}] follows something that is not an array")
            else:
                try:
                    value = value[int(index) if index.isdecimal() else joints(message).index(index)]
                except (IndexError, ValueError):
                    return None
        if not isinstance(value, Real):
            if not hasattr(value, "w"):
                parts = ", ".join(_fields(value))
                hint = (
                    f"choose one of its fields: {parts}" if parts else "an array needs an [index]"
                )
                raise SuspkinError(f"{self}: it is not a number; {hint}")
            value = read_pose(SimpleNamespace(position=_ORIGIN, orientation=value)).yaw
        return self.scale * float(value) + self.offset

    @cached_property
    def _steps(self) -> list[tuple[str, str]]:
        return re.findall(r"\[([^\]]+)\]|([^.\[]+)", self.field)


Sources = dict[str, Source | None]  # None: the user turned the signal off


def joints(message: Any) -> list[str]:
    """Give the names of a `JointState` or a `JointTrajectory`."""
    return list(getattr(message, "joint_names", None) or getattr(message, "name", ()))


def _fields(message: Any) -> list[str]:
    return [name for name in getattr(message, "__dataclass_fields__", ()) if name[0].islower()]


def read_sources(texts: Iterable[str]) -> Sources:
    """Read the arguments of `--map`: SIGNAL=TOPIC:FIELD*SCALE+OFFSET, or a part of that."""
    sources: Sources = {}
    for text in texts:
        signal, _, place = (part.strip() for part in text.partition("="))
        match = _SCALED.fullmatch(place)
        if not match or "*" in match[1]:
            raise SuspkinError(f"--map {text}: expected SIGNAL=TOPIC:FIELD*SCALE+OFFSET")
        if re.search(rf"/\s*{_NUMBER}$", match[1]):
            raise SuspkinError(f"--map {text}: write a division as a scale: *0.25 for /4")
        if signal not in NUMBERS + MESSAGES:
            raise SuspkinError(f"--map {text}: {unknown('signal', signal, NUMBERS + MESSAGES)}")
        if signal in sources:
            raise SuspkinError(f"--map {text}: {signal} is mapped twice")
        name, _, field = match[1].partition(":")
        scale, offset = float(match[2] or 1), float(match[3] + match[4]) if match[3] else 0.0
        if not scale or not math.isfinite(scale + offset):
            raise SuspkinError(f"--map {text}: the scale must be finite and not zero")
        source = Source(name.strip(), field.strip(), scale, offset)
        if signal in MESSAGES and source != Source(source.name):
            raise SuspkinError(f"--map {text}: {signal} is a whole topic, with no field or scale")
        sources[signal] = None if place.lower() == "none" else source
    return sources
