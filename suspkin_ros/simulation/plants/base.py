"""What the simulator asks of a car model.

A plant is the body and its tyres, in the body's own frame. The simulator adds what all cars
share: the command queue, the actuators, the road and the wind, the pose, and the sensors.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from suspkin_ros.kinematics.sweep import Alignment


class TyreOptions(NamedTuple):
    """How the simulated tyres differ from the vehicle file's."""

    saturating: bool
    stiffness_scales: tuple[float, float]  # front and rear


class Inputs(NamedTuple):
    """What acts on the car during one step."""

    steer: tuple[float, float]  # rad: the virtual centre wheel, at the step's start and end
    traction: float  # m/s^2, forward: asked of the drive or the brakes, with drag made up for
    direction: int  # of travel: 1, -1, or 0 while the brakes hold the car at rest
    external_ax: float = 0.0  # m/s^2, forward: gravity on a slope
    external_ay: float = 0.0  # m/s^2, to the left: gravity on a crossfall, and wind
    external_moment: float = 0.0  # N m, to the left about the centre of gravity: wind
    friction_scale: float = 1.0  # on the tyres' grip


class Velocity(NamedTuple):
    """Of the centre of the rear axle, in the body's frame."""

    vx: float  # m/s, forward
    vy: float  # m/s, to the left
    yaw_rate: float  # rad/s


class Plant(Protocol):
    """A car model."""

    max_step: float  # s: the longest that `step` is asked to take

    @property
    def roll(self) -> float:
        """Of the body (rad), left side up."""

    def step(self, duration: float, inputs: Inputs) -> None:
        """Advance by `duration` seconds."""

    def velocity(self) -> Velocity:
        """Give the present motion."""

    def wheel_travels(self) -> list[float]:
        """Give each corner's travel (m, bump positive), in the order of `CORNERS`."""

    def set_alignment(
        self, alignments: Mapping[str, Alignment] | None, roll: float, rack: float
    ) -> None:
        """Take the alignment node's answer to an earlier roll (rad) and rack travel (m).

        None withdraws the last answer. A plant that looks up its own sweeps ignores them all.
        """
