"""The controller for a car that takes Ackermann drive commands, such as an F1TENTH car."""

from launch_ros.actions import Node

from launch import LaunchDescription
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import shipped
from suspkin_ros.nodes.launching import STACK_ARGUMENTS, description, stack

TOPICS = {
    "odom": ("/ego_racecar/odom", "Odometry topic"),
    "scan": ("/scan", "Laser scan topic"),
    "drive": ("/drive", "Command topic"),
    "applied": ("/ackermann_cmd", "Topic of the commands that reach the drive, behind any mux"),
}
MAP = {"map": ("", "Map YAML, in the frame map: it bounds the path, or else gives a loop")}


def _nodes(values: dict[str, str]) -> list[Node]:
    defaults = {"vehicle_file": str(shipped("f1tenth.yaml"))}
    if values["map"]:
        if values["bounds"]:
            raise SuspkinError("map and bounds both give the edges: leave one of them out")
        values["bounds" if values["path"] else "path"] = values["map"]
        defaults["path_frame"] = "map"
    return stack("ackermann", "ackermann_adapter_node", values, TOPICS, defaults)


def generate_launch_description() -> LaunchDescription:
    return description(STACK_ARGUMENTS | MAP | TOPICS, _nodes)
