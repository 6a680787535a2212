"""From numbers to messages. Each function fills the message that it is given, and returns it."""

from __future__ import annotations

import math
from array import array
from collections.abc import Mapping
from typing import Any

import numpy as np

from suspkin_ros.control.plan import Plan, Trajectory
from suspkin_ros.messages.clock import SECOND
from suspkin_ros.vehicle.state import VehicleState


def fill_time(time: Any, nanoseconds: int) -> Any:
    """Fill a `builtin_interfaces/Time` or `Duration`."""
    time.sec, time.nanosec = divmod(nanoseconds, SECOND)
    return time


def fill_header(message: Any, stamp: int, frame: str = "") -> Any:
    """Fill a message's header."""
    fill_time(message.header.stamp, stamp)
    message.header.frame_id = frame
    return message


def fill_pose(position: Any, rotation: Any, x: float, y: float, yaw: float) -> None:
    """Fill the two parts of a `geometry_msgs/Pose` or `Transform`."""
    position.x, position.y = float(x), float(y)
    rotation.z, rotation.w = math.sin(yaw / 2), math.cos(yaw / 2)


def fill_odometry(message: Any, state: VehicleState) -> Any:
    """Fill a `nav_msgs/Odometry`. What the state leaves out is sent as zero."""
    pose, twist = message.pose.pose, message.twist.twist
    fill_pose(pose.position, pose.orientation, state.x, state.y, state.yaw)
    twist.linear.x, twist.linear.y = float(state.vx), float(state.vy or 0.0)
    twist.angular.z = float(state.yaw_rate or 0.0)
    message.pose.covariance[0] = message.pose.covariance[7] = state.position_sigma**2
    return message


def fill_joints(message: Any, stamp: int, positions: Mapping[str, float]) -> Any:
    """Fill a `sensor_msgs/JointState`."""
    message.name, message.position = list(positions), array("d", positions.values())
    return fill_header(message, stamp)


def fill_predicted(
    message: Any, new_point: type, plan: Trajectory, gear: int, height: float
) -> Any:
    """Fill Autoware's `Trajectory` with the motion that is to come, level at `height` (m)."""
    rows = plan.time, plan.x, plan.y, plan.yaw, plan.speed, gear * plan.acceleration, plan.steer
    for time, x, y, yaw, speed, acceleration, steer in np.transpose(rows).tolist():
        message.points.append(point := new_point())
        fill_time(point.time_from_start, round(time * SECOND))
        fill_pose(point.pose.position, point.pose.orientation, x, y, yaw)
        point.pose.position.z, point.front_wheel_angle_rad = height, steer
        point.longitudinal_velocity_mps, point.acceleration_mps2 = speed, acceleration
    return message


def plan_columns(plan: Plan) -> dict[str, np.ndarray]:
    """Give the columns of `tightened_trajectory`."""
    status = np.full(len(plan.trajectory.time), float(plan.status))
    return {**plan.trajectory._asdict(), "status": status}
