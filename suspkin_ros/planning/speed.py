"""The speed pass: the highest speeds along a line that keep the car within its envelope.

The lap, the racing line and the controller all use it. Each sample's squared speed is first held to
what its bend allows. A pass forward then lowers it to what the drive can reach from the sample
before, and a pass backward to what the brakes can lose before the next.
"""

from __future__ import annotations

from functools import lru_cache, partial
from typing import Any, NamedTuple

import casadi as ca
import numpy as np
from scipy.ndimage import uniform_filter1d

from suspkin_ros.common.compiled import traced
from suspkin_ros.vehicle.envelope import Envelope
from suspkin_ros.vehicle.parameters import Vehicle

ACTUATOR_USED = 0.9  # of the steering's rate and of the brakes; the rest corrects errors
CREEP_LOCKS = 1.5  # locks a second: quicker steering would not make creeping any safer
TINY = 1e-9  # stands for a zero that has to divide
ROUNDS = 8  # at most, of an iteration that settles a bend's speed or a loop's first speed
BLOCK = 32  # samples that one call of a compiled pass covers


class Limits(NamedTuple):
    """What the speeds keep to, beside the car's own envelope."""

    speed: float  # m/s
    lateral_acceleration: float  # m/s^2
    acceleration: float  # m/s^2
    deceleration: float  # m/s^2
    steer_rate: float  # rad/s
    friction: tuple[float, float]  # that each axle may use
    stable: bool  # whether braking must leave the car stable with its steering held

    @classmethod
    def of(
        cls, car: Vehicle, speed: float, lateral: float, grip_usage: float, braking: float = np.inf
    ) -> Limits:
        """Give a controller's limits, which keep some grip and some steering in hand."""
        front, rear = (grip_usage * friction for friction in car.axle_friction)
        pedals = car.max_acceleration, min(braking, car.max_deceleration)
        return cls(speed, lateral, *pedals, ACTUATOR_USED * car.max_steer_rate, (front, rear), True)

    def driving(self, envelope: Envelope) -> Any:
        """Give the acceleration (m/s^2) allowed at an envelope's speed, whatever the tyres."""
        return envelope.maths.fmin(envelope.motor(), self.acceleration)

    def braking(self, envelope: Envelope) -> Any:
        """Give the deceleration (m/s^2) allowed at an envelope's speed, whatever the tyres."""
        unstable = (1 - self.stable) / TINY
        return envelope.maths.fmin(envelope.stable_braking() + unstable, self.deceleration)


class Bends(NamedTuple):
    """What a line's curvature asks of the car at each sample."""

    curvature: np.ndarray  # 1/m, unsigned
    tightening: np.ndarray  # 1/m^2: the slope of that along the line
    steering: np.ndarray  # rad/m by which the steering command changes

    @classmethod
    def of(cls, car: Vehicle, curvature: np.ndarray, spacing: float, closed: bool) -> Bends:
        """Take the slopes over the body's length, since the car follows no shorter wiggle."""
        size = 2 * round((car.nose + car.rear_overhang) / spacing / 2) + 1
        smooth = uniform_filter1d(curvature, size, mode="wrap" if closed else "nearest")
        steering = np.gradient(np.arctan(car.wheelbase * smooth), spacing) / car.steer_gain
        tightening = np.gradient(abs(smooth), spacing)
        return cls(np.maximum(abs(curvature), TINY), tightening, np.maximum(abs(steering), TINY))


def creep_speed(car: Vehicle) -> float:
    """Give a speed (m/s) at which the steering reaches its lock within half a wheelbase."""
    return 0.5 * car.wheelbase * min(car.max_steer_rate / car.max_steer, CREEP_LOCKS)


def steerable_speeds(car: Vehicle, bends: Bends, limits: Limits) -> np.ndarray:
    """Give the speeds (m/s) that the steering allows, and at least a creep.

    It must be quick enough, and its lock must leave room for the front tyres' slip angle.
    """
    spare = np.maximum(car.lock - np.arctan(car.wheelbase * bends.curvature), 0)
    locked = np.sqrt(spare / (sum(car.budgets[0]) * bends.curvature))
    return np.maximum(np.minimum(limits.steer_rate / bends.steering, locked), creep_speed(car))


def cornering_speeds(car: Vehicle, bends: Bends, limits: Limits, most: np.ndarray) -> np.ndarray:
    """Give the speeds (m/s) up to `most` at which each sample's bend can be held.

        v^2 (|kappa| + D v^2 |kappa|') <= grip(v)

    Tyres of the cornering compliance D build up their slip over a distance D v^2, so the car has
    to turn in for the curvature that far ahead. Each round takes the grip as linear in v^2, through
    its values at rest and at the last round's speed.
    """
    most = np.minimum(np.minimum(most, limits.speed), steerable_speeds(car, bends, limits))
    speeds = most = np.minimum(most, np.sqrt(limits.lateral_acceleration / bends.curvature))
    at_rest = Envelope(car, 0.0, limits.friction).lateral
    lag = 4 * at_rest * car.cornering_compliance * np.maximum(bends.tightening, 0)
    for _ in range(ROUNDS):
        gained = Envelope(car, speeds, limits.friction).lateral - at_rest
        bend = bends.curvature - gained / (speeds**2 + TINY)
        held = 2 * at_rest / np.maximum(bend + np.sqrt(bend**2 + lag), TINY)
        speeds = np.minimum(most, np.sqrt(held))
        if not np.any(gained):
            break
    return speeds


def fastest_speeds(
    car: Vehicle, bends: Bends, spacing: float, limits: Limits, cornering: np.ndarray, closed: bool
) -> np.ndarray:
    """Give the highest speeds (m/s) up to `cornering`, at samples `spacing` (m) apart."""
    given = np.array([2 * spacing, *limits[:-2], *limits.friction, limits.stable])
    forward, backward = _passes(id(car), car)
    squares = _reachable(forward, given, bends.curvature, cornering**2, closed)
    # The tyres' slip lags the curvature, so a slalom's short lulls leave no grip for braking.
    lagging = bends.curvature + car.cornering_compliance * abs(bends.tightening) * squares
    return np.sqrt(_reachable(backward, given, lagging[::-1], squares[::-1], closed)[::-1])


def _reachable(
    block: ca.Function, given: np.ndarray, curvature: np.ndarray, squares: np.ndarray, closed: bool
) -> np.ndarray:
    """Lower squared speeds until each can be reached from the one before."""
    count = len(squares)
    samples = np.zeros((count + BLOCK, 2))
    samples[:count, 0], samples[: count - 1, 1] = curvature, squares[1:]
    result = np.zeros(count + BLOCK + 1)
    result[0] = samples[count - 1, 1] = squares[0]
    buffer, evaluate = block.buffer()
    buffer.set_arg(2, given.data)
    for _ in range(ROUNDS):
        for first in range(0, count, BLOCK):
            buffer.set_arg(0, result[first:].data)
            buffer.set_arg(1, samples[first:].reshape(-1).data)
            buffer.set_res(0, result[first + 1 :].data)
            evaluate()
        if not closed or result[count] >= result[0]:
            break
        result[0] = result[count]  # a loop starts at the speed with which it ends
    return result[:count]


@lru_cache(maxsize=8)
def _passes(identity: int, car: Vehicle) -> list[ca.Function]:
    """Compile both passes. Equal cars may have read files that have since changed: hence the id."""

    def reach(forward: bool, square: ca.SX, sample: ca.SX, given: ca.SX) -> ca.SX:
        curvature, most = ca.vertsplit(sample)
        distance, *scalars, front, rear, stable = ca.vertsplit(given)
        limits = Limits._make([*scalars, (front, rear), stable])
        envelope, lateral = Envelope(car, ca.sqrt(square), limits.friction), square * curvature
        if forward:
            gain = ca.fmin(envelope.traction(lateral), limits.driving(envelope))
        else:
            gain = ca.fmin(envelope.braking(lateral), limits.braking(envelope))
        return ca.fmin(most, ca.fmax(square + distance * gain, 0))

    size = len(Limits._fields) + 2
    steps = (traced(partial(reach, forward), 1, 2, size) for forward in (True, False))
    return [traced(step.mapaccum(BLOCK), 1, (2, BLOCK), size) for step in steps]
