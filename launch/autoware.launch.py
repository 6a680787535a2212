"""The controller in the place of Autoware's trajectory follower."""

from launch_ros.actions import Node

from launch import LaunchDescription
from suspkin_ros.nodes.launching import STACK_ARGUMENTS, description, stack

TOPICS = {
    "odom": ("/localization/kinematic_state", "Odometry topic"),
    "trajectory": ("/planning/trajectory", "Trajectory topic"),
    "steering_status": ("/vehicle/status/steering_status", "Steering report topic"),
    "operation_mode": ("/system/operation_mode/state", "Operation mode topic"),
    "predicted_trajectory": (
        "/control/trajectory_follower/lateral/predicted_trajectory",
        "Topic of the predicted motion",
    ),
    "control_cmd": ("/control/trajectory_follower/control_cmd", "Command topic, ahead of the gate"),
    "applied": ("/control/command/control_cmd", "Topic of the commands behind the gate; only read"),
    "lane_path": (
        "/planning/scenario_planning/lane_driving/behavior_planning/path",
        "Topic of the path that has the lane's bounds",
    ),
}


def _nodes(values: dict[str, str]) -> list[Node]:
    return stack("autoware", "autoware_adapter_node", values, TOPICS)


def generate_launch_description() -> LaunchDescription:
    return description(STACK_ARGUMENTS | TOPICS, _nodes)
