"""The wheel alignment and the controller, live, on a bag that `ros2 bag play --clock` plays."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from launch.actions import ExecuteProcess, Shutdown

from launch import LaunchDescription
from suspkin_ros.common.documents import number
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.nodes.launching import (
    PATH_ARGUMENTS,
    description,
    fail_with,
    isolation,
    nodes,
    parameters,
    switch,
)
from suspkin_ros.nodes.loop import ALIGNMENT, CONTROLLER, RECORDER

INPUTS = ("odom", "steering", "wheel_travel", "steer_rack", "reference_path", "scan", "costmap")
OUTPUTS = ("tightened_trajectory", "wheel_alignment", "planned_path", "corridor", "controller_step")
ARGUMENTS = {
    "bag": ("", "The bag to play; if empty, only the nodes start"),
    "rate": ("1.0", "Speed of playing, as a multiple of real time"),
    "loop": ("false", "Play again and again"),
    "vehicle": ("", "Vehicle YAML; the shipped sedan if empty"),
    "path": ("", "Path CSV or map, until the bag brings a reference; with it, a report is written"),
    **PATH_ARGUMENTS,
    "output": ("runs/replay", "The report's folder"),
    "params_file": ("", "ROS parameters"),
    "shadow": ("", "The car does not obey; if empty, true unless this controller drove the bag"),
    "localhost": ("true", "Keep the nodes, and the bag's own commands, off the network"),
    **{topic: (topic, f"The bag's topic for {topic}") for topic in INPUTS},
}


def _end(event: Any, context: Any) -> Shutdown:
    fail_with("ros2 bag play", event, context)
    return Shutdown(reason="the bag is over")


def _player(values: dict[str, str]) -> ExecuteProcess:
    """The bag's own answers are moved under /recorded, so that they do not mix with the nodes'."""
    if not Path(values["bag"]).exists():
        raise SuspkinError(f"{values['bag']}: no such file or folder")
    if not number(values["rate"], "rate") > 0:
        raise SuspkinError(f"rate must be above 0, not {values['rate']}")
    words = ["ros2", "bag", "play", str(Path(values["bag"]).resolve()), "--clock", "100"]
    words += ["--rate", values["rate"], "--delay", "5", "--disable-keyboard-controls"]
    words += ["--loop"] if switch(values, "loop") else []
    words += ["--remap", *(f"/{topic}:=/recorded/{topic}" for topic in OUTPUTS)]
    return ExecuteProcess(cmd=words, output="screen", on_exit=_end)


def _actions(values: dict[str, str]) -> list[Any]:
    bag, output = Path(values["bag"]), values["output"]
    player = [_player(values)] if values["bag"] else []
    executables = [ALIGNMENT, CONTROLLER]
    if values["path"]:
        if (
            player
            and Path(output).resolve() == bag.resolve().parent
            and Path(output, "run.csv").exists()
        ):
            raise SuspkinError(f"{output}: it holds the run that recorded this bag; choose another")
        executables.append(RECORDER)
    given = parameters(values, "shadow") | {"use_sim_time": True, "output": output}
    given |= {"laps": 0, "ground_truth": False, "record": False}  # whatever a closed loop saved
    metadata = bag / "metadata.yaml"
    obeyed = metadata.is_file() and b"tightened_trajectory" in metadata.read_bytes()
    defaults = {"shadow": bool(player) and not obeyed}
    topics = {topic: values[topic] for topic in INPUTS}
    started = nodes(executables, "", topics, defaults, [values["params_file"]], given)
    return [*isolation(values), *started, *player]


def generate_launch_description() -> LaunchDescription:
    return description(ARGUMENTS, _actions)
