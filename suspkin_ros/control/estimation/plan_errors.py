"""Scores each plan by how far the body later lay from where the plan had put it."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

from suspkin_ros.control.estimation.actuators import Steering
from suspkin_ros.control.estimation.estimate import AT_REST
from suspkin_ros.control.estimation.history import MEMORY
from suspkin_ros.control.scaling import size
from suspkin_ros.vehicle.parameters import Vehicle

LARGE_ERROR = 0.11  # wheelbases: a margin for larger errors would fill any lane
RESPONSE_TIME = 0.35  # s from the wheels' turning until a saloon's body has moved across


class PlanError(NamedTuple):
    """One plan's score, and the driving in which it was earned."""

    error: float  # m across the car, at the nose or the tail
    margin: float  # m that the plan kept there
    demand: float  # m/s^2: the v^2 |kappa| that set the margin there
    speed: float  # m/s, unsigned
    duration: float  # s since the score before


def lead_time(car: Vehicle, steering: Steering) -> float:
    """Give the time (s) within which the car cannot correct an error."""
    return steering.delay + steering.lag + RESPONSE_TIME * math.sqrt(size(car))


class PlanErrors:
    """Holds each plan until a measurement shows the car one lead time later."""

    def __init__(self, car: Vehicle) -> None:
        self._car = car
        self._waiting: deque[list[float]] = deque()  # when due, margin, demand, and the `State`
        self.reset()

    def reset(self) -> None:
        """Drop the plans that the car will not follow."""
        self._waiting.clear()
        self._scored = -math.inf
        self.latest = math.nan  # m

    def expect(self, due: float, prediction: list[float]) -> None:
        """Note a plan's margin, its demand and its `State`, to be scored at a time (s)."""
        self._waiting.append([due, *prediction])
        if self._waiting[0][0] < due - MEMORY:
            self._waiting.popleft()

    def shift(self, x: float, y: float) -> None:
        """Move the waiting plans with a jump of the pose (m) that is not theirs to answer for."""
        for plan in self._waiting:
            plan[3] += x
            plan[4] += y

    def score(self, time: float, x: float, y: float, yaw: float) -> PlanError | None:
        """Judge the last plan that is due by the pose at `time`, if there is one."""
        due = None
        while self._waiting and self._waiting[0][0] <= time:
            due = self._waiting.popleft()
        if due is None:
            return None
        _, margin, demand, planned_x, planned_y, planned_yaw, vx, vy, yaw_rate, *_ = due
        cos, sin, car = math.cos(planned_yaw), math.sin(planned_yaw), self._car
        along = (x - planned_x) * cos + (y - planned_y) * sin
        across = (y - planned_y) * cos - (x - planned_x) * sin
        # Being early or late is no error: compare with the plan's arc, abreast of the car.
        delay = along / vx if abs(vx) > AT_REST else 0.0
        across -= vy * delay + along * yaw_rate * delay / 2
        turn = math.remainder(yaw - planned_yaw - yaw_rate * delay, math.tau)
        self.latest = max(abs(across + car.nose * turn), abs(across - car.rear_overhang * turn))
        duration, self._scored = min(time - self._scored, RESPONSE_TIME), time
        return PlanError(self.latest, margin, demand, abs(vx), duration)
