"""The simulated car, its wheel alignment, the controller and a recorder, around one path."""

from __future__ import annotations

from typing import Any

from launch.actions import Shutdown
from launch_ros.actions import Node

from launch import LaunchDescription
from suspkin_ros.common.files import shipped
from suspkin_ros.nodes.launching import (
    PATH_ARGUMENTS,
    description,
    fail_with,
    isolation,
    node,
    parameters,
    switch,
    until_exit,
)
from suspkin_ros.nodes.loop import NODES, RECORDER, prepared

ARGUMENTS = {  # an empty one leaves the choice to params_file, and then to the node
    "path": ("", "Path CSV or map YAML; the shipped track if empty"),
    **PATH_ARGUMENTS,
    "vehicle": ("", "Vehicle YAML; the shipped sedan if empty"),
    "margin": ("", "How the corridor is tightened; see the controller's setting"),
    "laps": ("", "Laps before shutting down: 1 if empty, 0 for no end"),
    "output": ("", "The run's folder; runs/closed_loop if empty"),
    "lockstep": ("", "true: the car waits for each command, on simulated time"),
    "record": ("", "true: also write an MCAP bag"),
    "rviz": ("false", "Show the run in RViz"),
    "localhost": ("true", "Keep the nodes off the network"),
    "params_file": ("", "ROS parameters, over the shipped ones"),
    "namespace": ("", "Of the nodes"),
}


def _end(event: Any, context: Any) -> Shutdown | None:
    fail_with(RECORDER, event, context)
    return Shutdown(reason="the run is over") if event.returncode == 0 else None


def _actions(values: dict[str, str]) -> list[Any]:
    given = parameters(values, "lockstep", "record")
    given |= {name: values[name] for name in ("margin", "laps", "output")}
    namespace = values["namespace"]
    files = [str(until_exit(prepared(given, values["params_file"], namespace)))]
    actions = []
    for executable in NODES:
        ending = {"on_exit": _end} if executable == RECORDER else {}
        actions.append(node(executable, namespace, parameters=files, **ending))
    if switch(values, "rviz"):
        viewer = Node(
            package="rviz2",
            executable="rviz2",
            namespace=namespace or None,
            arguments=["-d", str(shipped("closed_loop.rviz"))],
            parameters=[{"use_sim_time": bool(given.get("lockstep"))}],
        )
        actions.insert(0, viewer)
    return [*isolation(values), *actions]


def generate_launch_description() -> LaunchDescription:
    return description(ARGUMENTS, _actions)
