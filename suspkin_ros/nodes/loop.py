"""The closed loop's nodes and their parameters, for the launch file and `closed-loop` alike."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import FileName, shipped, write_text
from suspkin_ros.common.folders import RECORDING, RUN, RUN_FILES, holding
from suspkin_ros.common.guard import claim, guarding, reading
from suspkin_ros.nodes.parameters import declarations, foreign, full_name, merged
from suspkin_ros.nodes.settings import PARAMETERS, RecorderSettings
from suspkin_ros.track.road import Road

ALIGNMENT, CONTROLLER = "wheel_alignment_node", "mact_mpc_node"
SIMULATOR, RECORDER = "vehicle_sim_node", "recorder_node"
NODES = (ALIGNMENT, CONTROLLER, SIMULATOR, RECORDER)
FILES = ("vehicle_file", "path_file", "bounds_file", "map_file", "front_sweep", "rear_sweep")


def localhost_only() -> dict[str, str]:
    """Give the environment variables that keep ROS off the network."""
    if os.environ.get("ROS_DISTRO") == "humble":
        return {"ROS_LOCALHOST_ONLY": "1"}
    return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}


@contextmanager
def prepared(
    given: Mapping[str, Any], params_file: FileName = "", namespace: str = ""
) -> Iterator[Path]:
    """Check a run's parameters, hold its folder, write them there, and give that file.

    The shipped parameter file comes first, then `params_file`, then `given`, each of whose values
    goes to every node that has the parameter.
    """
    if not re.fullmatch(r"(/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*)?/?", namespace, re.ASCII):
        raise SuspkinError(f"namespace {namespace!r} may hold only letters, digits, '_' and '/'")
    values = {node: _parameters(node, namespace, params_file, given) for node in NODES}
    file = Path(RecorderSettings(**values[RECORDER]).output, "parameters.yaml")
    _complete(values)
    document = {full_name(node, namespace): {"ros__parameters": values[node]} for node in NODES}
    with guarding(RUN), holding(file.parent):
        named = (own.get(name) for own in values.values() for name in FILES)
        for source in filter(None, (params_file, *named)):
            reading(source)
        claim(*RUN_FILES, *RECORDING * bool(values[RECORDER].get("record")), within=file.parent)
        write_text(file, yaml.safe_dump(document, allow_unicode=True, width=10_000))
        yield file.resolve()


def _complete(values: dict[str, dict[str, Any]]) -> None:
    """Make the nodes agree on the files and the time, and put the car at the path's start."""
    controller, simulator, recorder = values[CONTROLLER], values[SIMULATOR], values[RECORDER]
    controller.setdefault("path_file", str(shipped("track.csv")))
    car = controller.setdefault("vehicle_file", str(shipped("sedan.yaml")))
    true_car = simulator.setdefault("vehicle_file", car)
    for node in (ALIGNMENT, RECORDER):
        values[node].setdefault("vehicle_file", true_car)
    for name in (controller.keys() & declarations(RECORDER)) - {"vehicle_file"}:
        recorder[name] = controller[name]
    if "boxes" in simulator:
        recorder["boxes"] = simulator["boxes"]
    if "period" in controller and simulator.get("lockstep"):
        simulator["period"] = controller["period"]
    elif "period" in controller:
        simulator.setdefault("period", controller["period"])

    for node in NODES:
        for group in PARAMETERS[node]:  # some rules span several settings
            group(**{key: values[node][key] for key in group.declarations().keys() & values[node]})
    settings = RecorderSettings(**recorder)
    path = settings.path(settings.closed)
    assert path is not None
    if path.grid:
        simulator.setdefault("map_file", settings.bounds_file or settings.path_file)
    road = Road(path, settings.corridor_left, settings.corridor_right)
    for name, value in zip(("x", "y", "yaw"), road.start_pose(settings.vehicle()), strict=True):
        simulator.setdefault(f"initial_{name}", value)
    for node in NODES:
        values[node]["use_sim_time"] = simulator.get("lockstep", False) and node != SIMULATOR


def _parameters(
    node: str, namespace: str, params_file: FileName, given: Mapping[str, Any]
) -> dict[str, Any]:
    """Give one node's own parameters, with its files' full names."""
    values = merged(node, namespace, (shipped("params/closed_loop.yaml"), params_file), given)
    if others := foreign(values):
        raise SuspkinError(f"{params_file}: unknown parameter {others[0]!r}")
    own = {name: values[name] for name in declarations(node) if name in values}
    files = {name: os.path.abspath(file) for name in FILES if (file := own.pop(name, ""))}
    return own | files
