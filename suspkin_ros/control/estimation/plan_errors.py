"""Scores each plan by how far the body later lay from where the plan had put it."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from suspkin_ros.control.scaling import size
from suspkin_ros.vehicle.parameters import Vehicle

RESPONSE_TIME = 0.35  # s from the wheels' turning until a saloon's body has moved across
CRAWL = 0.1  # wheelbases a second, below which a plan's direction is that of the body
LONGEST_WAIT = 2.0  # s after its lead time, beyond which a plan will not be scored


class PlanError(NamedTuple):
    """One plan's score, and the driving in which it was earned."""

    error: float  # m across the car, at the nose or the tail
    demand: float  # m/s^2: the v^2 |kappa| that set the margin there
    speed: float  # m/s, unsigned
    duration: float  # s since the score before


def lead_time(car: Vehicle) -> float:
    """Give the time (s) within which the car cannot correct an error."""
    response = RESPONSE_TIME * math.sqrt(size(car))
    return car.steer_delay + car.steer_time_constant + response


class PlanErrors:
    """Holds each plan until a measurement shows the car one lead time later."""

    def __init__(self, car: Vehicle, times: np.ndarray) -> None:
        """`times` (s) are those of each plan's rows."""
        self._car, self._stage = car, int(abs(times - lead_time(car)).argmin())
        self._lead = float(times[self._stage])
        self._waiting: deque[list[float]] = deque()  # when due, the demand, and the `State`
        self.reset()

    def reset(self) -> None:
        """Drop the plans that the car will not follow."""
        self._waiting.clear()
        self._scored = -math.inf
        self.latest = math.nan  # m

    def expect(self, time: float, prediction: np.ndarray) -> None:
        """Note a plan made at `time`. Each row of `prediction` is a demand and a `State`."""
        self._waiting.append([time + self._lead, *prediction[self._stage].tolist()])
        if self._waiting[0][0] < time - LONGEST_WAIT:
            self._waiting.popleft()

    def shift(self, x: float, y: float) -> None:
        """Move the waiting plans with a jump of the pose (m) that is not theirs to answer for."""
        for plan in self._waiting:
            plan[2] += x
            plan[3] += y

    def score(self, time: float, x: float, y: float, yaw: float) -> PlanError | None:
        """Judge the last plan that is due by the pose at `time`, if there is one."""
        due = None
        while self._waiting and self._waiting[0][0] <= time:
            due = self._waiting.popleft()
        if due is None:
            return None
        _, demand, planned_x, planned_y, planned_yaw, vx, vy, yaw_rate, *_ = due
        cos, sin, car = math.cos(planned_yaw), math.sin(planned_yaw), self._car
        along = (x - planned_x) * cos + (y - planned_y) * sin
        across = (y - planned_y) * cos - (x - planned_x) * sin
        # Being early or late is no error: compare with the plan's arc, abreast of the car.
        delay = along / vx if abs(vx) > CRAWL * car.wheelbase else 0.0
        across -= vy * delay + along * yaw_rate * delay / 2
        turn = math.remainder(yaw - planned_yaw - yaw_rate * delay, math.tau)
        self.latest = max(abs(across + car.nose * turn), abs(across - car.rear_overhang * turn))
        duration, self._scored = min(time - self._scored, self._lead), time
        return PlanError(self.latest, demand, abs(vx), duration)
