"""Checks each sensor of motion against the pose, without the model of the tyres.

Over the last second, the heading must have changed by the integral of the yaw rate, and the
position by that of the velocity. The steering sensor must agree with the turning or, since a car
can slide, with its commands. These are the parity relations of fault detection:

    residual = (change of the pose) - (integral of the reading), both with a fading memory

A residual beyond the pose's noise adds to the sensor's variance at once. One that stays large has
the sensor dropped, until it has agreed with the pose again for a while.
"""

from __future__ import annotations

import math

from suspkin_ros.control.estimation.filter import BIAS, GATE, PARAMETER, STATE, KalmanFilter
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.state import VehicleState

MEMORY = 1.0  # s: long enough for a wrong reading to outgrow the pose's noise
SCALE_ERROR = 0.05  # of the motion: a worn tyre, or stamps that differ by a few periods
CONTRADICTION = 0.3  # of the motion: a sensor that errs by more is not measuring it
PERSISTENCE = 0.3  # s for which it must, so that a jump of the pose does not count
PROBATION = 10.0  # s of agreeing with a pose that moves, after which a sensor is used again
HEADING_ERROR = 0.005  # rad that is allowed beyond the noise, in the heading and in the course
STEERING_ERROR = 0.03  # rad between the steering and the turning that offset and slip explain
CHANNELS = ("vx", "vy", "yaw_rate", "steer")


class Parity:
    """One relation between a sensor and a reference."""

    def __init__(self) -> None:
        self.residual = self.motion = 0.0

    def excess(self, reference: float, reading: float, kept: float, allowed: float) -> float:
        """Take a step's two changes, and the share of the past that is kept. Give the excess."""
        self.motion = kept * self.motion + max(
            abs(reading), min(abs(reference), allowed + abs(reading))
        )
        # A step of the reference that is beyond all noise counts only as far as the noise goes.
        reach = 2 * allowed + abs(reading)
        self.residual = kept * self.residual + min(max(reference - reading, -reach), reach)
        return max(abs(self.residual) - allowed - SCALE_ERROR * self.motion, 0.0)


class Consistency:
    """`dropped` holds the names of the channels that contradict the pose."""

    def __init__(self, car: Vehicle, kalman: KalmanFilter) -> None:
        self._car, self._kalman, self._understeer = car, kalman, max(car.understeer_gradient, 0.0)
        self.dropped: dict[str, float] = {}  # with the time (s) for which each has agreed since
        self.restart(None)

    def restart(self, state: VehicleState | None) -> None:
        """Begin the integrals again from a state."""
        self._last, self._by_command = state, Parity()
        self._parities = {name: Parity() for name in CHANNELS}
        self._contradicted = dict.fromkeys(CHANNELS, 0.0)  # s
        self._kalman.distrust[:] = 0

    def check(self, state: VehicleState, wheels: float) -> bool:
        """Take a state, and the steering (rad) that was commanded. Tell if a channel is dropped."""
        last, kalman = self._last, self._kalman
        if last is None or state.time <= last.time or (state.x, state.y) == (last.x, last.y):
            return False
        self._last, step, learnt = state, state.time - last.time, kalman.estimate.tolist()
        turn, kept = math.remainder(state.yaw - last.yaw, math.tau), math.exp(-step / MEMORY)
        heading = last.yaw + turn / 2 - learnt[BIAS.heading]
        cos, sin, x, y = math.cos(heading), math.sin(heading), state.x - last.x, state.y - last.y
        x_variance, y_variance, yaw_variance, *_ = kalman.noise[0].tolist()
        speed, scatter = abs(learnt[STATE.vx]), GATE * math.sqrt(max(x_variance, y_variance))
        scatter += HEADING_ERROR * speed * MEMORY
        yaw_scatter = GATE * math.sqrt(yaw_variance) + HEADING_ERROR
        per_steer = step * learnt[STATE.vx] / (self._car.wheelbase + self._understeer * speed**2)
        steering_scatter = yaw_scatter + STEERING_ERROR * MEMORY * abs(per_steer) / step
        relations = (  # the pose's change, the change per unit of reading, the bias, the allowance
            (x * cos + y * sin, step, 0.0, scatter),
            (y * cos - x * sin, step, learnt[BIAS.vy], scatter),
            (turn, step, learnt[BIAS.yaw_rate], yaw_scatter),
            (turn, per_steer * learnt[PARAMETER.steer_gain], 0.0, steering_scatter),
        )
        newly = False
        for name, (change, per_unit, bias, allowed) in zip(CHANNELS, relations, strict=True):
            before, after, parity = getattr(last, name), getattr(state, name), self._parities[name]
            if before is None or after is None:
                continue
            reading = ((before + after) / 2 - bias) * per_unit
            excess = parity.excess(change, reading, kept, allowed)
            if name == "steer":
                excess = min(
                    excess, self._by_command.excess(wheels * per_unit, reading, kept, allowed)
                )
            # As white noise, an error that lasts for the whole memory has this variance.
            kalman.distrust[getattr(STATE, name)] = (
                excess**2 * step / MEMORY / (per_unit**2 + 1e-12)
            )
            newly |= self._judge(
                name,
                excess > allowed + CONTRADICTION * parity.motion,
                not excess and parity.motion > 2 * allowed,
                step,
            )
        return newly

    def _judge(self, name: str, contradicts: bool, agrees: bool, step: float) -> bool:
        """Drop a channel, or take it back. Tell whether it has just been dropped."""
        self._contradicted[name] = (self._contradicted[name] + step) * contradicts
        newly = False
        if self._contradicted[name] > PERSISTENCE:
            newly, self.dropped[name] = name not in self.dropped, 0.0
        elif agrees and name in self.dropped:
            self.dropped[name] += step
            if self.dropped[name] > PROBATION:
                del self.dropped[name]
        return newly
