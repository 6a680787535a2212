"""The measured state of a car."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class VehicleState:
    """The rear-axle centre at one instant. What is left as None is estimated."""

    time: float  # s
    x: float  # m, in the path's frame
    y: float  # m
    yaw: float  # rad
    vx: float  # m/s, forward
    vy: float | None = None  # m/s, to the car's left
    yaw_rate: float | None = None  # rad/s
    steer: float | None = None  # rad, at a virtual centre wheel, left positive
    position_sigma: float = 0.0  # m: standard deviation of the position across the car
