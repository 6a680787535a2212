"""How the controller node and replay read their inputs, and how adapters pass commands on."""

from __future__ import annotations

from dataclasses import dataclass

from suspkin_ros.common.errors import SuspkinError, unknown
from suspkin_ros.common.settings import Settings, setting


@dataclass(frozen=True)
class InputSettings(Settings):
    """How the controller's inputs are read."""

    closed: bool | None = setting(
        None, "Whether the path is a loop; unset, judged from its ends", kind=bool
    )
    path_frame: str = setting("", "Frame of a path file; unset, the odometry's")
    base_link_offset: float = setting(
        0.0, "How far the odometry's point lies ahead of the rear axle", "m", -10, 10
    )
    velocity_offset: float | None = setting(
        None, "The same for its `vy`; unset, `base_link_offset`", "m", -10, 10
    )
    measured_states: str = setting(
        "vy,yaw_rate", "Which of `vy` and `yaw_rate` in the odometry to believe, or `none`"
    )
    odometry_timeout: float = setting(
        0.3, "Silence of the odometry, or age of its stamp, before braking", "s", 0.01, 60
    )
    assumed_latency: float | None = setting(
        None, "Age of the odometry on arrival; unset, the age of its stamp", "s", 0, 1
    )
    transform_timeout: float = setting(
        1.0, "Silence of a transform on `/tf` before braking", "s", 0.01, 1e6
    )
    reference_timeout: float | None = setting(
        None, "Silence of the reference's topic before braking; unset, any", "s", 0.01, 3600
    )
    scan_timeout: float = setting(0.5, "Silence of `scan` before braking", "s", 0.01, 3600)
    costmap_timeout: float = setting(2.5, "Silence of `costmap` before braking", "s", 0.01, 3600)
    start_enabled: bool = setting(True, "Drive without waiting for a message on `enable`")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in self.measured - {"vy", "yaw_rate"}:
            raise SuspkinError(unknown("measured_states", name, ("vy", "yaw_rate", "none")))

    @property
    def measured(self) -> set[str]:
        """The names in `measured_states`."""
        return set(self.measured_states.replace(",", " ").split()) - {"none"}


@dataclass(frozen=True)
class RelaySettings(Settings):
    """How an adapter passes commands on."""

    command_timeout: float = setting(0.4, "Silence of the controller before a stop", "s", 0.02, 60)
    idle_timeout: float | None = setting(
        None, "Time with nothing to drive, after which nothing is sent; unset, any", "s", 0.1, 3600
    )
    start_enabled: bool = setting(True, "Drive without waiting for a message on `enable`")
