"""Open-loop tests of the simulated car: the step steer and the constant-radius run."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from suspkin_ros.simulation.settings import SimulatorSettings
from suspkin_ros.simulation.simulator import Simulator
from suspkin_ros.vehicle.parameters import Vehicle

LINEAR = SimulatorSettings(saturating_tyres=False)
TICK = 0.02  # s between samples
MIN_SAMPLES = 25  # of a step steer, however short its horizon
RADIUS = 25  # wheelbases, of the constant-radius run: wide enough for small steering angles
YAW_LAG = 0.2  # s: a typical car's yaw response, which the driver on that circle allows for
SETTLING = 10  # time constants of that driver at each speed, after which no error is left
LATERAL_ACCELERATIONS = (1.0, 2.0, 3.0, 4.0)  # m/s^2: the tyres' linear range


def step_steer(
    vehicle: Vehicle, speed: float, curvature: float, horizon: float, ideal: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Steer to atan(L kappa) from straight running; give times (s) and the outward drift (m).

    The drift is that of the centre of gravity, from the circle of that curvature which is tangent
    to its first heading. An `ideal` step is instant; otherwise it goes through the steering's lag.
    """
    steer, back = math.atan(vehicle.wheelbase * curvature), vehicle.cg_to_rear_axle
    jump = steer if ideal else 0.0  # as an offset, the wheel has its angle from the start
    centred = replace(vehicle, steer_offset=0.0)
    car = Simulator(centred, replace(LINEAR, extra_steer_offset=jump), x=-back, speed=speed)
    car.follow(0.0, [0.0, 2 * horizon], [(steer - jump) / vehicle.steer_gain] * 2, [0.0] * 2)
    count = max(round(horizon / TICK), MIN_SAMPLES)
    drift = np.zeros(count + 1)
    for index in range(1, count + 1):
        car.align()
        car.advance(horizon / count)
        state = car.truth()
        x, y = state.x + back * math.cos(state.yaw), state.y + back * math.sin(state.yaw)
        # The distance from the centre less the radius, in a form that keeps its digits.
        excess = curvature * (x * x + y * y) - 2 * y
        drift[index] = excess / (1 + math.sqrt(1 + curvature * excess))
    return np.linspace(0.0, horizon, count + 1), drift


def peak_drift(vehicle: Vehicle, speed: float, curvature: float, horizon: float) -> float:
    """Give the largest outward drift (m) within `horizon` of an ideal step steer."""
    return float(step_steer(vehicle, speed, curvature, horizon)[1].max())


def fitted_gain(vehicle: Vehicle, top_speed: float, horizon: float) -> float:
    """Give the smallest a2 (s^2) for which a2 v^2 kappa covers step steers up to `top_speed`."""
    gains = []
    for speed in max(top_speed, 0.1) * np.linspace(0.5, 1, 6):
        curvature = min(1 / speed**2, 0.1 / vehicle.wheelbase)  # gentle, so the car is linear
        gains.append(peak_drift(vehicle, speed, curvature, horizon) / (speed**2 * curvature))
    return float(max(gains))


class Skidpad(NamedTuple):
    """The steady states of a constant-radius run."""

    lateral_acceleration: np.ndarray  # m/s^2
    extra_steer: np.ndarray  # rad beyond the kinematic angle

    @property
    def understeer_gradient(self) -> float:
        """The slope of the straight line through them, in rad/(m/s^2)."""
        return float(np.polyfit(self.lateral_acceleration, self.extra_steer, 1)[0])


def constant_radius(vehicle: Vehicle) -> Skidpad:
    """Hold a circle at rising speeds, steering by the error in yaw rate alone."""
    radius = RADIUS * vehicle.wheelbase
    kinematic = math.atan(vehicle.wheelbase / radius)
    gain = 0.5 / (YAW_LAG + vehicle.steer_time_constant + vehicle.steer_delay)  # 1/s: well damped
    car, command, held = Simulator(vehicle, LINEAR), kinematic, []
    for lateral in LATERAL_ACCELERATIONS:
        speed = math.sqrt(lateral * radius)
        ticks = round(SETTLING / gain / TICK + speed / vehicle.max_acceleration / TICK)
        for _ in range(ticks):
            car.align()
            state = car.truth()
            yaw_rate = state.yaw_rate or 0.0
            command += gain * TICK * (state.vx / radius - yaw_rate) * vehicle.wheelbase / speed
            car.follow(car.time, [0.0, 1.0], [command] * 2, [gain * (speed - state.vx)] * 2)
            car.advance(TICK)
        followed = math.atan(vehicle.wheelbase * yaw_rate / state.vx)
        held.append((state.vx * yaw_rate, (state.steer or 0.0) - followed))
    return Skidpad(*np.array(held).T)
