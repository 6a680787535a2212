"""The controller as a server of Nav2's FollowPath action, ahead of its collision monitor."""

import os

from launch_ros.actions import Node

from launch import LaunchDescription
from suspkin_ros.nodes.launching import STACK_ARGUMENTS, description, stack

TOPICS = {
    "odom": ("odom", "Odometry topic"),
    "follow_path": ("suspkin_follow_path", "The action's name; controller_server has follow_path"),
    "costmap": ("local_costmap/costmap", "Costmap topic"),
    "scan": ("scan", "Laser scan topic"),
    "speed_limit": ("speed_limit", "Speed limit topic"),
    "cmd_vel": ("cmd_vel_nav", "Command topic, ahead of the velocity smoother"),
    "applied": ("cmd_vel", "Topic of the commands behind the collision monitor; only read"),
}
TRANSFORMS = {"/tf": "tf", "/tf_static": "tf_static"}  # Nav2 moves these into its namespace too
UNSTAMPED = ("humble", "iron", "jazzy")  # distributions whose Nav2 takes a plain Twist by default


def _nodes(values: dict[str, str]) -> list[Node]:
    defaults = {"stamped": os.environ.get("ROS_DISTRO") not in UNSTAMPED}
    return stack(
        "nav2", "twist_adapter_node", values | TRANSFORMS, [*TOPICS, *TRANSFORMS], defaults
    )


def generate_launch_description() -> LaunchDescription:
    return description(STACK_ARGUMENTS | TOPICS, _nodes)
