"""Every node's parameters. This module imports no ROS."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from suspkin_ros.common.files import shipped
from suspkin_ros.common.settings import Settings, setting
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.messages.settings import InputSettings, RelaySettings
from suspkin_ros.simulation.settings import SimulatorSettings
from suspkin_ros.vehicle.parameters import Vehicle

if TYPE_CHECKING:
    from suspkin_ros.messages.references import Edges
    from suspkin_ros.track.reference import ReferencePath


def _as_in(owner: type[Settings], name: str) -> Any:
    """Declare a parameter that must agree with the controller node's of the same name."""
    declaration = replace(owner.declarations()[name], live=False)
    return field(default=declaration.default, metadata={"declaration": declaration})


@dataclass(frozen=True)
class VehicleFile(Settings):
    """What every node takes."""

    vehicle_file: str = setting("", "Vehicle YAML; unset, the shipped sedan")

    def vehicle(self) -> Vehicle:
        """Load the car."""
        return Vehicle.load(self.vehicle_file or shipped("sedan.yaml"))


@dataclass(frozen=True)
class PathFiles(VehicleFile):
    """The files of the controller and the recorder."""

    path_file: str = setting("", "Path CSV or map YAML, until a reference message comes")
    start: str = setting("", "On a map, the pose `x,y,yaw` that the loop passes; unset, the origin")
    bounds_file: str = setting(
        "", "A map whose walls narrow the path, or a centre line with widths"
    )
    path_columns: str = setting(
        "", "The columns of a path file without a header, such as `x,y,speed`"
    )

    def path(self, closed: bool | None) -> ReferencePath | None:
        """Load the path, if there is a file."""
        from suspkin_ros.track.reference import ReferencePath  # most nodes need no SciPy

        if not self.path_file:
            return None
        start = self.start.replace(",", " ").split() or None
        return ReferencePath.load(
            self.path_file, self.bounds_file or None, closed, self.path_columns or None, start
        )

    def edges(self) -> Edges | None:
        """Load the walls, or the left and the right edge, if there is a bounds file."""
        from suspkin_ros.track.occupancy import OccupancyMap, is_map
        from suspkin_ros.track.reference import ReferencePath
        from suspkin_ros.track.road import Road

        if not (file := self.bounds_file):
            return None
        return OccupancyMap.load(file) if is_map(file) else Road(ReferencePath.load(file)).edges()


@dataclass(frozen=True)
class AlignmentSettings(VehicleFile):
    """Parameters of `wheel_alignment_node`."""

    front_sweep: str = setting("", "Sweep CSV or hardpoints, in place of `vehicle_file`")
    rear_sweep: str = setting("", "The same for the rear axle")


@dataclass(frozen=True)
class SimulatorNodeSettings(VehicleFile):
    """Parameters of `vehicle_sim_node`."""

    initial_x: float = setting(0.0, "Of the rear axle", "m")
    initial_y: float = setting(0.0, "Of the rear axle", "m")
    initial_yaw: float = setting(0.0, "Heading at the start", "rad")
    initial_speed: float = setting(0.0, "Speed at the start", "m/s", 0, 100)
    period: float = setting(
        0.05, "Time between ticks; in lockstep, the controller's period", "s", 0.005, 0.25
    )
    odom_frame: str = setting("map", "Frame of the odometry")
    base_frame: str = setting("base_link", "Frame of the rear axle")
    lockstep: bool = setting(False, "Publish `/clock`, and wait for the answers to each tick")
    lockstep_timeout: float = setting(5.0, "Longest wait for an answer", "s", 0.01, 3600)
    wait_for_recorder: bool = setting(False, "Start only once `recorder_node` is recording")
    map_file: str = setting("", "An occupancy map, whose walls the laser sees")


@dataclass(frozen=True)
class RecorderSettings(PathFiles):
    """Parameters of `recorder_node`."""

    output: str = setting("runs/closed_loop", "The run's folder")
    laps: int = setting(1, "Laps after which the run ends; 0 goes on until Ctrl-C", "", 0, 1000)
    record: bool = setting(False, "Also write an MCAP bag, as `bag` in the run's folder")
    ground_truth: bool = setting(False, "Judge the simulator's `ground_truth`, not `odom`")
    closed: bool | None = _as_in(InputSettings, "closed")
    base_link_offset: float = _as_in(InputSettings, "base_link_offset")
    corridor_left: float | None = _as_in(ControllerSettings, "corridor_left")
    corridor_right: float | None = _as_in(ControllerSettings, "corridor_right")
    margin: str = _as_in(ControllerSettings, "margin")
    boxes: str = _as_in(SimulatorSettings, "boxes")


@dataclass(frozen=True)
class ActionSettings(Settings):
    """The controller node's part in Nav2."""

    follow_path: bool = setting(False, "Serve Nav2's `FollowPath` action, and drive only its goals")


@dataclass(frozen=True)
class TwistSettings(Settings):
    """Parameters of `twist_adapter_node` alone."""

    stamped: bool = setting(True, "Send `TwistStamped`; false sends `Twist`")
    hold_speed: float = setting(
        1e-6,
        "Sent for a speed of zero, at which a drive would centre turned wheels",
        "m/s",
        0,
        0.01,
    )


PARAMETERS: dict[str, tuple[type[Settings], ...]] = {
    "wheel_alignment_node": (AlignmentSettings,),
    "mact_mpc_node": (PathFiles, InputSettings, ActionSettings, ControllerSettings),
    "vehicle_sim_node": (SimulatorNodeSettings, SimulatorSettings),
    "recorder_node": (RecorderSettings,),
    "ackermann_adapter_node": (VehicleFile, RelaySettings),
    "twist_adapter_node": (VehicleFile, RelaySettings, TwistSettings),
    "autoware_adapter_node": (VehicleFile, RelaySettings),
}
