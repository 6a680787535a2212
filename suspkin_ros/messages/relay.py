"""The decisions that every adapter shares: pass commands on, bridge gaps, stop on silence."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from suspkin_ros.control.fallback import braking_along, standing
from suspkin_ros.control.plan import Plan, Status, Trajectory
from suspkin_ros.messages.settings import RelaySettings

REPEAT = 0.07  # s between commands while no trajectory comes: a little over the default period
GEAR_SPEED = 0.01  # m/s beyond which a speed command selects a gear, as in Autoware's shift decider


class Command(NamedTuple):
    """What an adapter is to send. The first of the points applies now."""

    points: Trajectory
    gear: int  # 1 forward, -1 reverse
    status: Status


class CommandRelay:
    """Calls `send` with each command. All times are in seconds, by a steady clock."""

    def __init__(
        self, settings: RelaySettings, braking: float, send: Callable[[Command], None], now: float
    ) -> None:
        """`braking` is the car's largest deceleration (m/s^2)."""
        self.enabled = settings.start_enabled
        self.timed_out = False
        self._settings, self._braking, self._publish = settings, braking, send
        self._points, self._gear = standing((0.0, 0.0, 0.0), 0.0, braking, 1.0), 1
        self._status: Status | None = None  # of the last plan since control was handed over
        self._heard = self._sent = now
        self._disabled = -math.inf  # when control was taken away
        self._idle = math.inf  # since when there has been nothing to drive

    def on_plan(self, plan: Plan, now: float) -> None:
        """Take the controller's answer."""
        if not self.enabled and now - self._disabled < self._settings.command_timeout:
            return  # this plan was sent before the controller heard that it is disabled
        self._points, self._status, self._heard = plan.trajectory, plan.status, now
        self.enabled, self.timed_out = True, False
        self._send(self._points, plan.status, now)

    def on_enable(self, enabled: bool, now: float) -> None:
        """Hand control over, or take it back."""
        if self.enabled and not enabled:
            self.stop(now)  # only once, so that whoever takes over can override it
            self._disabled, self._status, self.timed_out = now, None, False
        elif enabled and not self.enabled:
            self._heard = now
        self.enabled = enabled

    def on_timer(self, now: float) -> None:
        """Send the later points of a plan whose successor is late, and a stop if it is overdue."""
        age = now - self._heard
        if not self.enabled or now - self._sent < REPEAT:
            return
        if age > self._settings.command_timeout:
            self.timed_out = True
            self.stop(now)
        elif self._status is not None:
            self._send(_since(self._points, age), self._status, now)

    def stop(self, now: float) -> None:
        """Ask for a speed of zero, and steer along the last plan while the car slows."""
        age = now - self._heard
        points = _since(self._points, min(age, self._settings.command_timeout), least=2)
        if len(points.time) > 1:
            start = points.time[0]  # until then the car drove at the plan's speed
            points = points._replace(time=points.time - start)
            points = braking_along(points, age - start, self._braking, self._gear)
        zeros = np.zeros(len(points.time))
        stop = points._replace(speed=zeros, acceleration=zeros - self._gear * self._braking)
        self._send(stop, Status.FAULT, now)

    def _send(self, points: Trajectory, status: Status, now: float) -> None:
        speed, self._sent = float(points.speed[0]), now
        if abs(speed) > GEAR_SPEED:
            self._gear = 1 if speed > 0 else -1
        if status not in (Status.ARRIVED, Status.FAULT):
            self._idle = math.inf
        elif not speed:
            self._idle = min(self._idle, now)
        if now - self._idle <= (self._settings.idle_timeout or math.inf):
            self._publish(Command(points, self._gear, status))


def _since(points: Trajectory, age: float, least: int = 1) -> Trajectory:
    """Give the points from the one that holds at `age` (s) on; at `least` so many, if there are."""
    first = min(int(np.searchsorted(points.time, age, "right")) - 1, len(points.time) - least)
    return Trajectory(*(column[max(first, 0) :] for column in points))
