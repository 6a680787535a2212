"""A lap or an event with all of the car's grip, no margin and no controller."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from suspkin_ros.common.documents import read_document
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import FileName
from suspkin_ros.common.notes import note
from suspkin_ros.control.guidance import LineRequest, Racing
from suspkin_ros.control.margins.base import Tightening
from suspkin_ros.planning.lap import QuasiSteadyLap
from suspkin_ros.planning.line import Line
from suspkin_ros.planning.speed import Limits
from suspkin_ros.track.corridor import UNKNOWN
from suspkin_ros.track.event_result import event_total, timing_crossings
from suspkin_ros.track.events import RULES, Event
from suspkin_ros.track.reference import ReferencePath
from suspkin_ros.vehicle.parameters import Vehicle, from_document

FASTEST = 150.0  # m/s: the top speed of a car that nothing else holds back
LINE_GAIN = 1.3  # a racing line's top speed is taken to be at most this many times the path's
OPTIONAL_LIMITS = ("max_steer_rate", "max_acceleration", "max_deceleration")


def load_car(file: FileName) -> Vehicle:
    """Read a vehicle file that may leave out the limits and the lag of actuators."""
    unlimited = {key: Vehicle.declarations()[key].high for key in OPTIONAL_LIMITS}
    document = read_document(Path(file))
    if not document.keys() & {"max_power", "drive_curve", "max_acceleration"}:
        note(f"{file}: it has no max_power or drive_curve, so only the tyres limit the drive")
    return from_document(unlimited | {"steer_time_constant": 0.0} | document, file)


@dataclass
class LimitLap:
    """The quasi-steady lap of one car, timed by its event's rules if it has one.

    Without `racing` the car keeps to the path. `replace` gives another car's lap on the same line.
    """

    car: Vehicle
    path: ReferencePath
    event: Event | None
    racing: bool
    max_speed: float = FASTEST
    line: Line | None = None  # made for this car, unless it is given

    def __post_init__(self) -> None:
        if self.path.direction < 0 or self.path.cusps:
            raise SuspkinError("a lap's path must not reverse")
        car, self.event = self.car, self.event if self.event and self.event.name else None
        pedals = car.max_acceleration, car.max_deceleration
        top = min(self.max_speed, car.drive_curve[-1][0]) if car.drive_curve else self.max_speed
        limits = Limits(top, np.inf, *pedals, car.max_steer_rate, car.axle_friction, False)
        self.line = self.line or self._line(limits)
        self.lap = QuasiSteadyLap(car, self.line, limits)
        self.time, self.energy = self.total(self.lap.durations), self.total(self.lap.work())

    def total(self, steps: np.ndarray) -> float:
        """Sum what accrues from each sample to the next, over the part that is timed."""
        if not self.event:
            return float(steps.sum())
        line = self.lap.line
        nose = line.x + 1j * line.y + self.car.nose * np.exp(1j * line.heading)
        crossings = timing_crossings(self.event, nose)
        if len(crossings) <= RULES[self.event.name].laps:
            raise SuspkinError(f"the path ends before the finish of its {self.event.name}")
        accrued = np.interp(crossings, np.arange(len(steps) + 1), np.r_[0, steps.cumsum()])
        return event_total(self.event, np.diff(accrued))

    def shares(self) -> dict[str, float]:
        """Give the share of the time for which each cause limits the car, the greatest first."""
        causes, durations = self.lap.causes(), self.lap.durations
        shares = {str(name): self.total(durations * (causes == name)) for name in np.unique(causes)}
        ranked = sorted(shares.items(), key=lambda item: -item[1])
        return {name: time / self.time for name, time in ranked if time}

    def summary(self) -> dict[str, Any]:
        """Give the figures of `summary.json`, in SI."""
        return {
            "time": self.time,
            "energy": self.energy,
            "distance": self.total(np.full(len(self.lap.durations), self.lap.line.spacing)),
            "event": self.event.name if self.event else None,
            "objective": "racing" if self.racing and not any(self.path.edgeless) else "tracking",
            "limited_by": self.shares(),
        }

    def as_path(self) -> ReferencePath:
        """Give the line with its speeds, and with the road's widths if they are known."""
        line = self.lap.line
        widths = None if any(self.path.edgeless) else (line.left, line.right)
        return ReferencePath.from_arrays(line.x, line.y, widths, self.lap.speeds, line.closed)

    def _line(self, limits: Limits) -> Line:
        request = LineRequest(self.path, (UNKNOWN, UNKNOWN), None)
        [(line, _)] = request.lines(self.car)
        if (widths := line.left + line.right).min() < self.car.width:
            place = widths.argmin()
            raise SuspkinError(
                f"the car does not fit the road near ({line.x[place]:.1f}, {line.y[place]:.1f}): "
                "it is narrower than the body, or bends more tightly than the lock allows"
            )
        if self.racing:
            top = LINE_GAIN * QuasiSteadyLap(self.car, line, limits).speeds.max()
            racing = Racing(limits._replace(speed=min(limits.speed, top)), Tightening(0.0, 0.0))
            [(line, _)] = request._replace(racing=racing).lines(self.car)
        return line
