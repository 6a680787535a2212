"""The controller for a ros2_control steering drive, following a path from a topic."""

from launch_ros.actions import Node

from launch import LaunchDescription
from suspkin_ros.nodes.launching import STACK_ARGUMENTS, description, stack

TOPICS = {
    "odom": ("odom", "Odometry topic"),
    "reference_path": ("plan", "Path topic"),
    "scan": ("scan", "Laser scan topic"),
    "cmd_vel": ("cmd_vel", "Command topic"),
    "applied": ("applied", "Topic of the commands that reach the drive, behind any mux"),
}


def _nodes(values: dict[str, str]) -> list[Node]:
    return stack("twist", "twist_adapter_node", values, TOPICS)


def generate_launch_description() -> LaunchDescription:
    return description(STACK_ARGUMENTS | TOPICS, _nodes)
