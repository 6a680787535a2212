"""From messages to numbers. Any object with the message's attributes will do."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.control.plan import Plan, Status, Telemetry, Trajectory
from suspkin_ros.messages.clock import SECOND, nanoseconds
from suspkin_ros.messages.frames import Pose, frame_name
from suspkin_ros.vehicle.state import VehicleState

BOUNDS = ("left_bound", "right_bound")  # the topics of the edges
POINT_FIELDS = ("x", "y", "yaw", "speed", "width_left", "width_right", "map_cell")
ROUNDING = 1e-3  # m/s: smoothers leave noise of either sign at a stop point


def read_pose(pose: Any) -> Pose:
    """Read a `geometry_msgs/Pose`. Its yaw is NaN if its quaternion is no rotation."""
    turn = pose.orientation
    sin, cos = _heading(turn.x, turn.y, turn.z, turn.w)
    return Pose(pose.position.x, pose.position.y, math.atan2(sin, cos) if sin or cos else math.nan)


def _heading(x: Any, y: Any, z: Any, w: Any) -> tuple[Any, Any]:
    """Give the sine and the cosine of a quaternion's yaw, times a factor that they share."""
    return 2 * (w * z + x * y), w * w + x * x - y * y - z * z


def read_state(
    odometry: Any,
    base_link_offset: float = 0.0,
    measured: Collection[str] = ("vy", "yaw_rate"),
    steer: float | None = None,
    velocity_offset: float | None = None,
) -> VehicleState:
    """Give the rear axle's state, in the frame of a `nav_msgs/Odometry`.

    The message describes a point `base_link_offset` metres ahead of the rear axle, and its `vy`
    one at `velocity_offset`, if that is given. Of `vy` and `yaw_rate`, what is not in `measured` is
    left to be estimated.
    """
    x, y, yaw = read_pose(odometry.pose.pose)
    cos, sin = math.cos(yaw), math.sin(yaw)
    twist = odometry.twist.twist
    yaw_rate = twist.angular.z if "yaw_rate" in measured else None
    vy = twist.linear.y if "vy" in measured else None
    lever = base_link_offset if velocity_offset is None else velocity_offset
    if vy is not None and lever:
        vy = None if yaw_rate is None else vy - lever * yaw_rate
    xx, xy, _, _, _, _, yx, yy = map(float, odometry.pose.covariance[:8])
    across = sin * sin * xx - sin * cos * (xy + yx) + cos * cos * yy
    return VehicleState(
        time=nanoseconds(odometry.header.stamp) / SECOND,
        x=x - base_link_offset * cos,
        y=y - base_link_offset * sin,
        yaw=yaw,
        vx=twist.linear.x,
        vy=vy,
        yaw_rate=yaw_rate,
        steer=steer,
        position_sigma=math.sqrt(across) if xx >= 0 and across > 0 else 0.0,  # -1 means unknown
    )


def read_joints(message: Any) -> dict[str, float]:
    """Give the positions of a `sensor_msgs/JointState` by name."""
    return dict(zip(message.name, map(float, message.position), strict=False))


def read_columns(message: Any, required: Collection[str] = ()) -> dict[str, np.ndarray]:
    """Give a `trajectory_msgs/JointTrajectory` by joint name, with `time_from_start` as `time`."""
    names, points = list(message.joint_names), message.points
    if missing := [name for name in required if name not in names]:
        raise SuspkinError(f"joint_names lacks {', '.join(missing)}")
    for index, point in enumerate(points):
        if len(point.positions) != len(names):
            count = len(point.positions)
            raise SuspkinError(f"point {index} has {count} positions for {len(names)} joint_names")
    table = np.array([point.positions for point in points], float).reshape(len(points), len(names))
    times = np.array([nanoseconds(point.time_from_start) for point in points]) / SECOND
    return {"time": times, **dict(zip(names, table.T, strict=True))}


def read_plan(message: Any) -> Plan:
    """Read a `tightened_trajectory`, which needs at least its commands. It carries no reason."""
    columns = read_columns(message, ("steer", "acceleration", "speed"))
    zeros = np.zeros(len(columns["time"]))
    points = Trajectory(*(columns.get(name, zeros) for name in Trajectory._fields))
    if not len(zeros) or not np.isfinite(points).all():
        raise SuspkinError("it needs at least one point, and finite numbers throughout")
    if (status := columns.get("status", zeros)[0]) not in list(Status):
        raise SuspkinError(f"status {status:g} is unknown")
    steer, acceleration, speed = points.steer[0], points.acceleration[0], points.speed[0]
    return Plan(float(steer), float(acceleration), float(speed), Status(int(status)), "", points)


def with_step(plan: Plan, step: Any) -> tuple[Plan, float]:
    """Complete a plan from its `controller_step`, and give the time (s) that the step took."""
    status = step.status[0]
    values = {one.key: one.value for one in status.values}
    plan = replace(
        plan,
        reason="" if plan.status is Status.DRIVING else status.message,
        telemetry=Telemetry._make(float(values[name]) for name in Telemetry._fields),
        findings=tuple(text for key, text in values.items() if key.startswith("finding")),
    )
    return plan, float(values["step_time"])


class StampedPoints(NamedTuple):
    """A reference or a bound as it was sent."""

    stamp: int  # ns
    frame: str
    columns: dict[str, np.ndarray]  # x, y and any others of POINT_FIELDS

    @classmethod
    def of(cls, stamp: int, frame: str, fields: Mapping[str, np.ndarray]) -> StampedPoints:
        """Keep the fields that a path has. Orientations that are all the identity are unset."""
        columns = {name: fields[name] for name in POINT_FIELDS if name in fields}
        if "speed" in columns:
            columns["speed"] = np.where(np.abs(columns["speed"]) < ROUNDING, 0.0, columns["speed"])
        if "qw" in fields:
            columns["yaw"] = np.arctan2(*_heading(*(fields[f"q{axis}"] for axis in "xyzw")))
        yaw = columns.get("yaw")
        if yaw is not None and not (yaw[1:-1].any() and np.isfinite(yaw).all()):
            del columns["yaw"]
        return cls(stamp, frame_name(frame), columns)

    @property
    def points(self) -> np.ndarray:
        """The positions, as complex numbers."""
        return self.columns["x"] + 1j * self.columns["y"]

    def same_as(self, other: StampedPoints) -> bool:
        """Tell whether only the stamps differ."""
        ours, theirs = self.columns, other.columns
        alike = (self.frame, ours.keys()) == (other.frame, theirs.keys())
        return alike and all(np.array_equal(ours[name], theirs[name]) for name in ours)


def read_points(message: Any) -> StampedPoints:
    """Read a `nav_msgs/Path`, a `JointTrajectory` or Autoware's `Trajectory`."""
    if isinstance(message, StampedPoints):  # read already, from its bytes
        return message
    if hasattr(message, "joint_names"):
        fields = read_columns(message, ("x", "y"))
    else:
        points = message.poses if hasattr(message, "poses") else message.points
        poses = [(point.pose.position, point.pose.orientation) for point in points]
        table = np.array([(at.x, at.y, q.x, q.y, q.z, q.w) for at, q in poses], float)
        fields = dict(zip(("x", "y", "qx", "qy", "qz", "qw"), table.reshape(-1, 6).T, strict=True))
        if not hasattr(message, "poses"):
            fields["speed"] = np.array([one.longitudinal_velocity_mps for one in points], float)
    return StampedPoints.of(nanoseconds(message.header.stamp), message.header.frame_id, fields)
