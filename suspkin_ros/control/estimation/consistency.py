"""Checks each sensor of motion against the pose, without the model of the tyres.

Over the last second, the heading must have changed by the integral of the yaw rate, and the
position by that of the velocity. The steering sensor must agree with the turning or, since a car
can slide, with its commands. These are the parity relations of fault detection:

    residual = (change of the pose) - (integral of the reading), both with a fading memory

A residual beyond the pose's noise adds to the sensor's variance at once, and that fades slowly. One
that stays large has the sensor dropped, until it has agreed with a moving pose for a long while.
"""

from __future__ import annotations

import math

from suspkin_ros.control.estimation.estimate import AT_REST
from suspkin_ros.control.estimation.filter import BIAS, GATE, PARAMETER, STATE, KalmanFilter
from suspkin_ros.planning.speed import creep_speed
from suspkin_ros.vehicle.envelope import Envelope
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.state import VehicleState

MEMORY = 1.0  # s: long enough for a wrong reading to outgrow the pose's noise
SCALE_ERROR = 0.05  # of the motion: a worn tyre, or stamps that differ by a period
CONTRADICTION = 0.25  # of the motion: a sensor that errs by more is not measuring it
POSE_PERIOD = 0.3  # s: a slow localiser's; a disagreement that is shorter may be the pose's
RECOVERY = 8.0  # s over which a disagreement fades: it outlasts the straight between two bends
HEADING_ERROR = 0.005  # rad that is allowed beyond the noise, in the heading and in the course
STEERING_ERROR = 0.02  # rad between the steering and the turning, that offset and slip explain
CHANNELS = ("vx", "vy", "yaw_rate", "steer")


def beyond_grip(car: Vehicle, state: VehicleState) -> set[str]:
    """Name the channels whose reading, in a steady bend, would need more grip than the car has.

    This is the only check on a first reading, which has none before it.
    """
    speed = max(abs(state.vx), creep_speed(car))
    accelerations = {  # m/s^2 per unit of each reading
        "vy": car.effective_stiffness[1] / (car.axle_masses[1] * speed),
        "yaw_rate": speed,
        "steer": speed * car.steer_gain * _yaw_gain(car, speed),
    }
    grip = Envelope(car, speed, car.axle_friction).lateral
    return {
        name for name, one in accelerations.items() if one * abs(getattr(state, name) or 0) > grip
    }


def _yaw_gain(car: Vehicle, speed: float) -> float:
    """Give the steady yaw rate per radian at the wheels (1/s)."""
    return speed / (car.wheelbase + max(car.understeer_gradient, 0.0) * speed**2)


class Parity:
    """One relation between a sensor and a reference."""

    def __init__(self) -> None:
        self.residual = self.motion = 0.0

    def excess(self, reference: float, reading: float, kept: float, allowed: float) -> float:
        """Take a step's two changes, and the share of the past that is kept. Give the excess."""
        reach = 2 * allowed + min(abs(reading), abs(reference))  # a jump counts only this far
        difference = min(max(reference - reading, -reach), reach)
        self.residual = kept * self.residual + difference
        self.motion = kept * self.motion + min(abs(reading), reach)
        return max(abs(self.residual) - allowed - SCALE_ERROR * self.motion, 0.0)


class Channel(Parity):
    """A sensor's relation to the pose, and its record."""

    def __init__(self) -> None:
        super().__init__()
        self.disagreement = 0.0  # the largest excess, as it fades
        self.dropped, self._contradicted = False, 0.0

    def judge(self, excess: float, allowed: float, step: float) -> None:
        """Take the excess after a step (s), and drop the sensor or take it back."""
        if not self.dropped or self.motion > 2 * allowed:
            self.disagreement *= math.exp(-step / RECOVERY)
        self.disagreement = max(self.disagreement, excess)
        self._contradicted *= math.exp(-step / RECOVERY)
        if excess > allowed + CONTRADICTION * self.motion:
            self._contradicted += step
        self.dropped &= self.disagreement > SCALE_ERROR * allowed
        self.dropped |= self._contradicted > POSE_PERIOD


class Consistency:
    """`dropped` holds the names of the channels that contradict the pose."""

    def __init__(self, car: Vehicle, kalman: KalmanFilter) -> None:
        self._car, self._kalman = car, kalman
        self._channels, self._by_command = {name: Channel() for name in CHANNELS}, Parity()
        self.dropped: list[str] = []
        self.last: VehicleState | None = None  # from which the next change is taken

    def check(self, state: VehicleState, commanded: float) -> None:
        """Take a state, and the steering (rad) that was commanded on the way to it."""
        last = self.last
        if last is None or state.time <= last.time:
            return
        if (state.x, state.y) == (last.x, last.y):
            if abs(state.vx) < AT_REST:  # a standstill is no part of the next change
                self.last = state
            return
        self.last, step = state, state.time - last.time
        if step > POSE_PERIOD:  # two readings say too little of the motion between them
            return
        kept = math.exp(-step / MEMORY)
        for name, (change, per_unit, bias, allowed) in self._relations(last, state).items():
            before, after, channel = getattr(last, name), getattr(state, name), self._channels[name]
            if before is None or after is None:
                continue
            reading = ((before + after) / 2 - bias) * per_unit
            excess = channel.excess(change, reading, kept, allowed)
            if name == "steer":
                by_command = self._by_command.excess(commanded * per_unit, reading, kept, allowed)
                excess = min(excess, by_command)
            channel.judge(excess, allowed, step)
            # As white noise, an error that lasts for the whole memory has this variance.
            variance = channel.disagreement**2 * step / MEMORY / (per_unit**2 + 1e-12)
            self._kalman.distrust[getattr(STATE, name)] = variance
        self.dropped = [name for name, channel in self._channels.items() if channel.dropped]

    def _relations(self, last: VehicleState, state: VehicleState) -> dict[str, tuple[float, ...]]:
        """Give for each channel the pose's change, that per unit of reading, bias and allowance."""
        learnt, step = self._kalman.estimate.tolist(), state.time - last.time
        turn, speed = math.remainder(state.yaw - last.yaw, math.tau), learnt[STATE.vx]
        heading = last.yaw + turn / 2 - learnt[BIAS.heading]
        cos, sin, x, y = math.cos(heading), math.sin(heading), state.x - last.x, state.y - last.y
        x_variance, y_variance, yaw_variance, *_ = self._kalman.noise[0].tolist()
        moving = GATE * math.sqrt(max(x_variance, y_variance)) + HEADING_ERROR * abs(speed) * MEMORY
        turning = GATE * math.sqrt(yaw_variance) + HEADING_ERROR
        yaw_gain = _yaw_gain(self._car, speed)
        steering = turning + STEERING_ERROR * MEMORY * abs(yaw_gain)
        return {
            "vx": (x * cos + y * sin, step, 0.0, moving),
            "vy": (y * cos - x * sin, step, learnt[BIAS.vy], moving),
            "yaw_rate": (turn, step, learnt[BIAS.yaw_rate], turning),
            "steer": (turn, step * yaw_gain * learnt[PARAMETER.steer_gain], 0.0, steering),
        }
