"""What the launch files share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, SetEnvironmentVariable
from launch.launch_description import LaunchDescription
from launch.logging import get_logger
from launch_ros.actions import Node

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import FileName, shipped
from suspkin_ros.common.notes import listening
from suspkin_ros.nodes.executables import command
from suspkin_ros.nodes.loop import CONTROLLER, localhost_only
from suspkin_ros.nodes.parameters import merged

Arguments = Mapping[str, tuple[str, str]]  # by name: the default and the description

PATH_ARGUMENTS = {
    "start": ("", "On a map, the pose x,y,yaw that the loop passes; the origin if empty"),
    "bounds": ("", "A map whose walls narrow the path, or a centre line with widths"),
    "path_columns": ("", "The columns of a path file without a header, such as x,y,speed"),
}
STACK_ARGUMENTS = {
    "vehicle": ("", "Vehicle YAML"),
    "path": ("", "Path CSV or map YAML, until a reference comes on a topic"),
    **PATH_ARGUMENTS,
    "params_file": ("", "ROS parameters, over those shipped for this stack"),
    "namespace": ("", "Of the nodes"),
    "use_sim_time": ("", "true: take the time from /clock"),
}
until_exit = ExitStack().enter_context  # holds a context open for as long as the launch runs


def description(
    arguments: Arguments, actions: Callable[[dict[str, str]], list[Any]]
) -> LaunchDescription:
    """Declare the arguments; `actions` gets their values."""

    def start(context: Any) -> list[Any]:
        with listening(get_logger("suspkin_ros").warning):
            return actions({name: context.launch_configurations[name] for name in arguments})

    declared = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in arguments.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def switch(values: Mapping[str, str], name: str) -> bool | None:
    """Read an argument that is true, false or left empty."""
    words = {"true": True, "1": True, "false": False, "0": False, "": None}
    if values[name].lower() not in words:
        raise SuspkinError(f"{name} must be true or false, not {values[name]!r}")
    return words[values[name].lower()]


def parameters(values: Mapping[str, str], *switches: str) -> dict[str, Any]:
    """Give the parameters that the file arguments and `switches` stand for."""
    files = {f"{name}_file": values[name] for name in ("vehicle", "path", "bounds")}
    texts = {name: values[name] for name in ("start", "path_columns")}
    return files | texts | {name: switch(values, name) for name in switches}


def isolation(values: Mapping[str, str]) -> list[Any]:
    """Give the actions that keep what follows off the network, if `localhost` asks for that."""
    environment = localhost_only() if switch(values, "localhost") else {}
    return [SetEnvironmentVariable(name, value) for name, value in environment.items()]


def node(executable: str, namespace: str, **options: Any) -> Node:
    """Give the action that starts one of our nodes. If the node fails, the launch fails."""
    program, *arguments = command(executable)
    options.setdefault("on_exit", partial(fail_with, executable))
    return Node(
        executable=program,
        arguments=arguments,
        name=executable,
        exec_name=executable,
        namespace=namespace or None,
        output="screen",
        **options,
    )


def nodes(
    executables: Iterable[str],
    namespace: str,
    topics: Mapping[str, str],
    defaults: Mapping[str, Any],
    files: list[FileName],
    given: Mapping[str, Any],
) -> list[Node]:
    """Start nodes with remapped `topics`, and with `given` parameters over `files` over `defaults`.

    They are merged here, since in launch_ros a section that names a node would beat the rest.
    """
    return [
        node(
            executable,
            namespace,
            parameters=[merged(executable, namespace, files, given, defaults)],
            remappings=list(topics.items()),
        )
        for executable in executables
    ]


def fail_with(executable: str, event: Any, context: Any) -> None:
    """End the launch with an error if a node gave one. A killed node can be started again."""
    if event.returncode > 0 and not context.is_shutdown:
        raise SuspkinError(f"{executable} ended with status {event.returncode}; see its message")


def stack(
    name: str,
    adapter: str,
    values: Mapping[str, str],
    topics: Iterable[str],
    defaults: Mapping[str, Any] | None = None,
) -> list[Node]:
    """Start the controller and an adapter with a stack's parameters, and remap its `topics`."""
    return nodes(
        (CONTROLLER, adapter),
        values["namespace"],
        {topic: values[topic] for topic in topics},
        defaults or {},
        [shipped(f"params/{name}.yaml"), values["params_file"]],
        parameters(values, "use_sim_time"),
    )
