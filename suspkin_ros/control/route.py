"""A reference path made ready to drive, and the car's progress along it."""

from __future__ import annotations

import math

import numpy as np

from suspkin_ros.control.course import Course
from suspkin_ros.control.guide import guide_line
from suspkin_ros.control.margins import Margin
from suspkin_ros.control.reference import ReferencePath
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.control.speed import SpeedProfile, Stop, lateral_limit
from suspkin_ros.vehicle.parameters import Vehicle


class Route:
    """The course and the speeds for one path, car and set of settings."""

    def __init__(
        self, path: ReferencePath, car: Vehicle, settings: ControllerSettings, margin: Margin
    ) -> None:
        self.path, self._car = path, car
        floor, lateral = margin.floor + settings.position_uncertainty, lateral_limit(car, settings)
        line = guide_line(path, car, settings.corridor_left, settings.corridor_right)
        if settings.objective == "racing":
            from suspkin_ros.control.racing import racing_line  # tracking does without its imports

            def tightening(curvature: np.ndarray) -> np.ndarray:
                demand = np.minimum(settings.max_speed**2 * abs(curvature), lateral)
                return floor + margin.gain * demand

            line = racing_line(line, path, car, tightening, settings.max_speed, lateral)
        self.course = Course(line, car)
        self.profile = SpeedProfile(self.course, car, settings, floor, margin.gain)
        self.station = 0.0
        self.stop: Stop | None = None  # None until the car has been found

    def locate(self, x: float, y: float, yaw: float) -> Stop:
        """Move `station` abreast of the rear axle, and give the next stop."""
        course = self.course
        if self.stop is None:
            self.station = course.find(x, y, yaw, self.station)
        else:
            self.station = course.follow(x, y, self.station)
        if course.closed and not 0 <= self.station < len(course.table):
            laps, self.station = divmod(self.station, len(course.table))
            if self.stop is not None:
                self.stop = self.stop._replace(station=self.stop.station - laps * len(course.table))
        if self.stop is None:  # it is kept, so that a car that overshoots does not drive on
            self.stop = self.profile.next_stop(self.station)
        return self.stop

    def heading_error(self, yaw: float) -> float:
        """Give the unsigned angle (rad) between the car and the line."""
        line, row = self.course.columns, self.course.row(self.station)
        return abs(math.remainder(yaw - math.atan2(line.sin[row], line.cos[row]), math.tau))
