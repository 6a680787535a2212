"""What a command means in each vehicle stack's messages, as their fields by name."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from suspkin_ros.control.plan import Status
from suspkin_ros.messages.prediction import deviation
from suspkin_ros.messages.readers import StampedPoints
from suspkin_ros.messages.relay import Command
from suspkin_ros.vehicle.parameters import Vehicle

MAX_DEVIATION = 1.0  # m from the trajectory, as in Autoware's control validator
LANE_LIFETIME = 1.0  # s: ten cycles of the planner, whose lane stops coming while the car parks


def ackermann_drive(command: Command, car: Vehicle) -> dict[str, float]:
    """Give an `AckermannDrive`. Its acceleration and steering rate are limits, so the car's."""
    points = command.points
    braking = points.acceleration[0] * command.gear < 0
    return {
        "speed": float(points.speed[0]),
        "steering_angle": float(points.steer[0]),
        "acceleration": car.max_deceleration if braking else car.max_acceleration,
        "steering_angle_velocity": car.max_steer_rate,
    }


def twist(command: Command, wheelbase: float, hold_speed: float) -> tuple[float, float]:
    """Give the speed v and the yaw rate r from which a drive works out steer = atan(r L / v).

    At v = 0 it would centre the wheels, so turned wheels get `hold_speed` (m/s) instead.
    """
    speed, steer = float(command.points.speed[0]), float(command.points.steer[0])
    if steer and not speed:
        speed = command.gear * hold_speed
    return speed, speed * math.tan(steer) / wheelbase


def autoware_control(command: Command) -> tuple[dict[str, Any], dict[str, Any]]:
    """Give the `Lateral` and the `Longitudinal` part of Autoware's `Control`.

    The velocity is signed, and selects the gear. The acceleration and the jerk count along the
    gear, as Autoware's own follower and simulator have it: braking is negative in reverse too.
    """
    points = command.points
    span = float(points.time[1] - points.time[0]) if len(points.time) > 1 else 0.0

    def rate(values: Any) -> float:
        return float(values[1] - values[0]) / span if span > 0 else 0.0

    speed, acceleration = float(points.speed[0]), command.gear * float(points.acceleration[0])
    lateral = {
        "steering_tire_angle": float(points.steer[0]),
        "steering_tire_rotation_rate": rate(points.steer),
        "is_defined_steering_tire_rotation_rate": True,
    }
    longitudinal = {
        "velocity": speed,
        "acceleration": acceleration if speed else -abs(acceleration),
        "jerk": command.gear * rate(points.acceleration),
        "is_defined_acceleration": True,
        "is_defined_jerk": True,
    }
    return lateral, longitudinal


def autoware_emergency(command: Command, followed: StampedPoints | None = None) -> str:
    """Say why `control_state` is an error, if it is one.

    It is never a warning, since that would bar engaging. `followed` is Autoware's trajectory, or
    None while someone else steers.
    """
    if command.status is Status.FAULT:
        return "fault"
    degraded = command.status is Status.DEGRADED
    if degraded and followed and deviation(command.points, followed) > MAX_DEVIATION:
        return f"out of control: more than {MAX_DEVIATION:g} m from the trajectory"
    return ""


def autoware_obeys(state: Any) -> bool:
    """Tell from an `OperationModeState` whether the follower's commands reach the car."""
    return bool(state.is_autoware_control_enabled and state.mode == state.AUTONOMOUS)


class LaneBounds:
    """The left and the right bound of Autoware's lane, for as long as its planner sends them."""

    def __init__(self) -> None:
        self._unsent: list[StampedPoints] = []
        self._heard = math.inf  # s; infinite while there are none to withdraw

    def take(self, bounds: list[StampedPoints], now: float) -> None:
        """Take the bounds that came at a time (s)."""
        self._unsent, self._heard = bounds, now

    def news(self, now: float) -> list[StampedPoints]:
        """Give the two bounds to send, if any. Empty ones withdraw those that have expired."""
        if now - self._heard > LANE_LIFETIME:
            self.take([StampedPoints(0, "", dict.fromkeys("xy", np.zeros(0)))] * 2, math.inf)
        unsent, self._unsent = self._unsent, []
        return unsent
