"""From a trajectory of commands to the wheel's angle and the traction, for every plant."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.simulation.settings import SimulatorSettings
from suspkin_ros.vehicle.lag import lag_share
from suspkin_ros.vehicle.parameters import Vehicle

INSTANT = 1e-6  # s: times closer than this are the same
MIN_DRIVE_LAG = 0.01  # s: a speed drive cannot answer within less than a step of the plant
MIN_STOP_BRAKING = 0.05  # share of max_deceleration: enough that a speed drive comes to rest


class Command(NamedTuple):
    """One point of a trajectory."""

    steer: float  # rad
    acceleration: float  # m/s^2: the signed d(vx)/dt
    speed: float  # m/s, signed


class CommandQueue:
    """The last trajectory that was given."""

    def __init__(self) -> None:
        self._times: list[float] = []
        self._commands: list[list[float]] = []

    def replace(self, stamp: float, times: Collection[float], *columns: Collection[float]) -> None:
        """Take the columns of `Command`, each row held from `stamp + times[i]` until the next."""
        if not len(times) or any(len(column) != len(times) for column in columns):
            raise SuspkinError("a trajectory needs a time and each command at every point")
        table = np.array([times, *columns], dtype=float)
        when = (stamp + table[0]).tolist()
        if not math.isfinite(stamp + table.sum()) or when != sorted(when):
            raise SuspkinError("a trajectory's commands must be finite and its times must rise")
        self._times, self._commands = when, table[1:, :-1].T.tolist()

    def at(self, now: float) -> tuple[Command | None, float]:
        """Give the command in force and the time at which it ends; None once they have run out."""
        index = max(bisect_right(self._times, now + INSTANT) - 1, 0)
        if index < len(self._commands):
            return Command(*self._commands[index]), self._times[index + 1]
        return None, math.inf


class Steering:
    """Dead time, then a first-order lag within the rate limit and the lock, then backlash."""

    def __init__(self, vehicle: Vehicle, settings: SimulatorSettings, angle: float) -> None:
        self._vehicle, self._play = vehicle, settings.steer_backlash / 2
        self._offset = vehicle.steer_offset + settings.extra_steer_offset
        self._delay = vehicle.steer_delay + settings.extra_steer_delay
        self._lag = vehicle.steer_time_constant + settings.extra_steer_lag
        self._rate = vehicle.max_steer_rate * settings.steer_rate_scale
        self.reading = angle  # rad: the servo's angle, which its sensor shows
        self._linkage = angle  # rad: the angle beyond the backlash
        self._target = self.last_command = angle
        self._delayed: deque[tuple[float, float]] = deque()  # commands in their dead time

    @property
    def angle(self) -> float:
        """The wheel's angle (rad)."""
        return self._vehicle.steer_gain * self._linkage + self._offset

    def command(self, now: float, command: Command | None) -> float:
        """Take the command in force, or hold the last; give when the next dead time ends."""
        if command and command.steer != self.last_command:
            self.last_command = command.steer
            self._delayed.append((now + self._delay, command.steer))
        while self._delayed and self._delayed[0][0] <= now + INSTANT:
            self._target = _limited(self._delayed.popleft()[1], self._vehicle.max_steer)
        return self._delayed[0][0] if self._delayed else math.inf

    def step(self, duration: float) -> tuple[float, float]:
        """Advance; give the wheel's angle before and after."""
        before = self.angle
        turn = (self._target - self.reading) * lag_share(duration, self._lag)
        self.reading += _limited(turn, self._rate * duration)
        self._linkage = self.reading + _limited(self._linkage - self.reading, self._play)
        return before, self.angle


class Drivetrain:
    """A gear, and drive and brakes behind one first-order lag.

    The sign of the speed command selects the gear, and zero keeps it. An acceleration against the
    gear is the brake, whichever way the car rolls. Brakes hold with what is commanded and no more.
    """

    def __init__(self, vehicle: Vehicle, settings: SimulatorSettings, speed: float) -> None:
        self._vehicle, self._settings = vehicle, settings
        self._lag = vehicle.acceleration_time_constant + settings.extra_drivetrain_lag
        self._gear = -1 if speed < 0 else 1
        self._effort = 0.0  # m/s^2: drive is positive and braking negative, in either gear

    def step(
        self, duration: float, command: Command | None, speed: float, gravity: float
    ) -> tuple[float, int]:
        """Advance; give the traction and direction of `Inputs`. With no command, brake fully.

        `gravity` is the slope's forward pull (m/s^2).
        """
        if command and command.speed:
            self._gear = 1 if command.speed > 0 else -1
        wanted = self._wanted(command, speed, gravity) if command else -math.inf
        wanted = min(max(wanted, -self._vehicle.max_deceleration), self._vehicle.max_acceleration)
        self._effort += (wanted - self._effort) * lag_share(duration, self._lag)
        drive = self._gear * max(self._effort, 0.0)
        brake = self._settings.brake_scale * max(-self._effort, 0.0)
        if speed == 0 and abs(drive + gravity) <= brake:
            return 0.0, 0
        direction = 1 if (speed or drive + gravity) > 0 else -1
        return drive - direction * brake, direction

    def _wanted(self, command: Command, speed: float, gravity: float) -> float:
        """Give the effort (m/s^2) that a command asks for."""
        if not self._settings.speed_drive_lag:
            return self._gear * command.acceleration
        acceleration = (command.speed - speed) / max(self._settings.speed_drive_lag, MIN_DRIVE_LAG)
        if command.speed:
            return self._gear * acceleration
        # Told to stop, a speed drive brakes until it stands: a lag alone would creep for ever.
        lightest = MIN_STOP_BRAKING * self._vehicle.max_deceleration
        return -max(abs(acceleration), lightest) - abs(gravity)


def _limited(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
