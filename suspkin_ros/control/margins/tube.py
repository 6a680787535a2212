"""Tube MPC as a baseline: plan for a nominal kinematic car, and hold the real one near it.

The error e = (lateral, heading, steering) between the two obeys

    e' = A(v) e + B k + w,      k = -K(v) e

where w is what the kinematic model leaves out: the rear axle's sideslip, and the yaw rate lost to
understeer and to lag. They follow the lateral acceleration, which may vary at will within its
limit. The margin is the reach of the body over the minimal robust invariant set of e, at the
worst speed.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.linalg import expm

from suspkin_ros.control.estimation.actuators import LEAST_LAG
from suspkin_ros.control.margins.base import Margin, Tightening, chosen
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.planning.speed import creep_speed
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.single_track import linearised

BANDWIDTHS = np.geomspace(0.5, 10, 20)  # rad/s: the feedbacks tried
LEAST_DAMPING = 0.1  # that a feedback must leave the dynamic car
SPEEDS = np.linspace(0.2, 1, 5)  # shares of the top speed, at each of which a feedback is designed
SETTLING_TIME = 30.0  # s over which a disturbance's effect is summed; the slowest has died by then


class Tube(Margin):
    """margin = floor + the tube's largest half-width. `TubePlanner` keeps the car in it."""

    def configure(self, settings: ControllerSettings) -> None:
        half_width = TubeDesign(self.car, settings).half_width
        self.least = Tightening(chosen(settings.margin_floor, 0.0) + half_width, 0.0)


class TubeDesign:
    """At each of `speeds`, the feedback `gains` with the thinnest tube that keep the car damped."""

    def __init__(self, car: Vehicle, settings: ControllerSettings) -> None:
        self.car, self._period, self._lateral = car, settings.period, settings.lateral_limit(car)
        self.speeds = max(settings.max_speed, creep_speed(car)) * SPEEDS  # none exists at rest
        radii, gains = zip(*map(self._design, self.speeds), strict=True)
        self.half_width: float = max(radii)  # m
        self.gains = np.array(gains).T  # one row for each part of the error

    def _design(self, speed: float) -> tuple[float, np.ndarray]:
        """Give the tube's half-width (m) and the feedback gains at one speed."""
        car, wheelbase = self.car, self.car.wheelbase
        front, rear = car.effective_stiffness
        lag = max(car.steer_time_constant + car.steer_delay, LEAST_LAG)
        kinematic = np.zeros((3, 6))  # columns: the error, the command, the two disturbances
        kinematic[0, [1, 4]], kinematic[1, [2, 5]] = (
            (speed, 1),
            (car.steer_gain * speed / wheelbase, 1),
        )
        kinematic[2, [2, 3]] = -1 / lag, 1 / lag
        plant, steered, disturbed = np.split(self._sampled(kinematic), [3, 4], axis=1)
        car_plant, car_steered = self._real_car(speed)

        lateral = min(self._lateral, speed**2 * math.tan(car.max_steer) / wheelbase)
        slip_front = car.mass * car.cg_to_rear_axle / wheelbase * lateral / front
        slip_rear = car.mass * car.cg_to_front_axle / wheelbase * lateral / rear
        bound = speed * slip_rear, speed / wheelbase * (slip_front - slip_rear)
        yaw_damping = front * car.cg_to_front_axle**2 + rear * car.cg_to_rear_axle**2
        late = car.yaw_inertia / yaw_damping * lateral / self._period  # rad/s, for one period
        corners = np.array([[1, car.nose, 0], [1, -car.rear_overhang, 0]])

        powers = np.array([np.linalg.matrix_power(plant, power) for power in range(4)])
        reachable = np.hstack(list(powers[:3] @ steered))

        designs = []
        for bandwidth in BANDWIDTHS:
            # The linear-quadratic regulator of the lateral error, by its symmetric root locus.
            roots = np.roots([-(lag**2), 0, 1, 0, 0, 0, bandwidth**4])
            wanted = np.poly(np.exp(roots[roots.real < 0] * self._period)).real
            gains = np.linalg.solve(reachable, np.tensordot(wanted, powers[::-1], 1))[-1:]
            closed = car_plant - car_steered * np.pad(gains, ((0, 0), (0, len(car_plant) - 3)))
            poles = np.log(np.linalg.eigvals(closed) + 1e-30j)
            damping = (-poles.real / abs(poles)).min()
            rates, modes = np.linalg.eig(plant - steered @ gains)
            decays = rates ** np.arange(round(SETTLING_TIME / self._period))[:, None]
            echoes = (corners @ modes * decays[:, None]) @ np.linalg.solve(modes, disturbed)
            echo = echoes.real @ bound + late * np.diff(echoes.real[..., 1], axis=0, prepend=0)
            radius = abs(echo).sum(axis=0).max()
            designs.append((max(LEAST_DAMPING - damping, 0), float(radius), gains[0]))
        return min(designs, key=lambda design: design[:2])[1:]

    def _real_car(self, speed: float) -> tuple[np.ndarray, np.ndarray]:
        """Give the dynamic car's step from its state and from a command.

        The state is lateral, heading, steering, vy, yaw rate, and the commands in their dead time.
        """
        size = 5 + math.ceil(self.car.steer_delay / self._period - 1e-9)
        step = np.eye(size, size + 1, 1)
        step[:5, :6] = linearised(self.car, speed, self._period)
        return step[:, :-1], step[:, -1:]

    def _sampled(self, rates: np.ndarray) -> np.ndarray:
        """Turn rates in the states and held inputs into their effect over one period."""
        states, columns = rates.shape
        return expm(np.pad(rates, ((0, columns - states), (0, 0))) * self._period)[:states]
