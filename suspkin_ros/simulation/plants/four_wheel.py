"""The whole car, stepped by the classical Runge-Kutta rule. Its tyres always saturate."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from suspkin_ros.kinematics.sweep import Alignment
from suspkin_ros.simulation.plants.base import Inputs, TyreOptions, Velocity
from suspkin_ros.vehicle.forces.drive import motor_limit
from suspkin_ros.vehicle.four_wheel.car import WALKING_PACE
from suspkin_ros.vehicle.four_wheel.equations import (
    FORWARD,
    ROLL,
    TRAVEL_RATES,
    TRAVELS,
    Controls,
    Equations,
)
from suspkin_ros.vehicle.four_wheel.wheel import CREEP_SPEED
from suspkin_ros.vehicle.parameters import Vehicle

LONGEST_STEP = 0.01  # s: five steps to a controller's period, as for the single-track car
STABLE_STEP = 2.2  # the step times the fastest pole; Runge-Kutta is stable up to 2.8
OVERTRAVEL = 0.001  # m into the end stops, where the poles are fastest
ZONES = 4  # of the travel, from the start to the end stops, each with its own stable step
PROBE_SPEED = 0.001  # m/s of travel, which tells a damper's bump from its rebound
OVERTURNED = 0.8  # rad of roll: no car comes back from there, and the model has no body to land on


class FourWheelPlant:
    """A body on four wheels.

    Its drive makes up for the air's drag and for rolling resistance, as far as the motor can, but
    not for the tyres' drag in a bend.
    """

    def __init__(self, vehicle: Vehicle, options: TyreOptions, speed: float) -> None:
        front, rear = options.stiffness_scales
        self._vehicle = vehicle
        self._car = car = replace(
            vehicle,
            cornering_stiffness_front=front * vehicle.cornering_stiffness_front,
            cornering_stiffness_rear=rear * vehicle.cornering_stiffness_rear,
        ).require_whole_car()
        self._equations = Equations(car.layout)  # its own, since it is evaluated in place
        start = car.straight(speed) if abs(speed) > WALKING_PACE else car.rest
        self._state, self._controls = start.state.copy(), start.controls
        self._state[FORWARD] += speed - start.motion[0]
        self._velocity = Velocity(speed, 0.0, 0.0)
        self._equations.rates(self._state, self._controls)
        axles = car.layout.axles
        ends = np.repeat([axle.travel_range for axle in axles], 2, axis=0).T
        self._start = start.state[TRAVELS]
        self._room = ends + np.sign(ends) * OVERTRAVEL - self._start  # in droop, and in bump
        self._stable_steps = self._find_stable_steps()
        self.max_step = min(LONGEST_STEP, self._stable_steps[1])

    @property
    def roll(self) -> float:
        """Of the body to the road (rad)."""
        return float(self._state[ROLL])

    def step(self, duration: float, inputs: Inputs) -> None:
        """Advance, in shorter steps as a wheel nears its stops, which make the equations stiff."""
        ahead = self._state[TRAVELS] + 2 * duration * self._state[TRAVEL_RATES]
        moved = np.array([self._state[TRAVELS], ahead])[:, None] - self._start
        zone = min(math.ceil(ZONES * (moved / self._room).max()), ZONES)
        count = math.ceil(duration / self._stable_steps[zone] - 1e-6) or 1
        first, last = inputs.steer
        for index in range(count):
            start, end = (first + (last - first) * (index + k) / count for k in (0, 1))
            self._advance(duration / count, inputs._replace(steer=(start, end)))

    def _advance(self, duration: float, inputs: Inputs) -> None:
        if abs(self.roll) > OVERTURNED:
            self._velocity = Velocity(0.0, 0.0, 0.0)
            return
        traction = self._traction(inputs)
        braking = float(traction * inputs.direction <= 0)
        start, end = map(self._car.rack.at, inputs.steer)
        outside = inputs.external_ax, inputs.external_ay, inputs.external_moment
        first, middle, last = (
            Controls(rack, traction, braking, *outside, inputs.friction_scale)
            for rack in (start, (start + end) / 2, end)
        )
        state, rates = self._state, self._equations.rates
        k1 = rates(state, first)
        k2 = rates(state + duration / 2 * k1, middle)
        k3 = rates(state + duration / 2 * k2)
        k4 = rates(state + duration * k3, last)
        self._state, self._controls = state + duration / 6 * (k1 + 2 * (k2 + k3) + k4), last
        # The last stage lies within second order of the step's end, which saves an evaluation.
        self._velocity = Velocity(*self._equations.motion.tolist())
        stopped = math.hypot(self._velocity.vx, self._velocity.vy) <= CREEP_SPEED  # and not spun
        if stopped and self._velocity.vx * inputs.direction <= 0:
            self._state[FORWARD] -= self._velocity.vx  # only the gear reverses a car
            self._velocity = Velocity(0.0, 0.0, 0.0)

    def _traction(self, inputs: Inputs) -> float:
        """Give the forward force over the mass (m/s^2) that the wheels are asked for."""
        if not inputs.direction:
            return -inputs.external_ax
        speed, (drag, *downforces) = self._velocity.vx, self._equations.air.tolist()
        axles = zip(self._car.layout.axles, downforces, strict=True)
        rolling = sum((2 * a.load + down) * a.tyre.rolling_resistance for a, down in axles)
        losses = (drag + rolling) * math.tanh(speed / CREEP_SPEED) / self._vehicle.mass
        effort = inputs.direction * (inputs.traction + losses)
        return inputs.direction * min(effort, motor_limit(self._vehicle, speed))

    def velocity(self) -> Velocity:
        return self._velocity

    def wheel_travels(self) -> list[float]:
        return self._state[TRAVELS].tolist()

    def set_alignment(
        self, alignments: Mapping[str, Alignment] | None, roll: float, rack: float
    ) -> None:
        """It follows its own sweeps."""

    def readings(self) -> dict[str, float]:
        """Give the loads, travels, angles and steering forces now."""
        return self._car.readings(self._equations.instant(self._state, self._controls))

    def _find_stable_steps(self) -> list[float]:
        """Give the longest stable step (s) with the wheels within each zone of their travel."""
        fastest = []
        for share in np.linspace(0.0, 1.0, ZONES + 1):
            states = np.tile(self._state, (2, 1))
            states[:, TRAVELS] += share * self._room
            states[:, TRAVEL_RATES] = PROBE_SPEED * np.sign(self._room)
            poles = [self._car.equations.poles(state, self._controls) for state in states]
            fastest.append(np.abs(poles).max())
        return (STABLE_STEP / np.maximum.accumulate(fastest)).tolist()
