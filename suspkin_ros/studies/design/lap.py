"""A design's lap time: quasi-steady for the search, and in closed loop to confirm it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.control.guidance import LineRequest
from suspkin_ros.control.presets import make_margin
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.planning.lap import QuasiSteadyLap
from suspkin_ros.simulation.loop import simulate
from suspkin_ros.simulation.run import Run
from suspkin_ros.simulation.settings import SimulatorSettings
from suspkin_ros.studies.design.design import Design
from suspkin_ros.track.events import Event
from suspkin_ros.track.reference import ReferencePath
from suspkin_ros.vehicle.parameters import Vehicle

# Unless the goals say otherwise, the car races, and only the grip limits the bends. A tenth of that
# is kept in hand, since a design that leaves the lane confirms nothing.
AT_THE_LIMIT = {
    "objective": "racing",
    "max_lateral_acceleration": ControllerSettings.declarations()["max_lateral_acceleration"].high,
    "grip_usage": 0.9,
}
LAPS = 2  # the first starts from rest, and in it the controller learns the grip


class Lap:
    """One path, driven with one set of controller settings."""

    def __init__(
        self, car: Vehicle, path: ReferencePath, event: Event | None, settings: Mapping[str, Any]
    ) -> None:
        """The line is made once, for today's car: to first order, its change costs no time."""
        if path.direction < 0 or path.cusps:
            raise SuspkinError("a lap's path must not reverse")
        self._path, self._event, self._given = path, event, AT_THE_LIMIT | dict(settings)
        self._settings = chosen = ControllerSettings.from_mapping(self._given, "controller setting")
        [(self._line, _)] = LineRequest.of(path, car, chosen, make_margin(car, chosen)).lines(car)
        self.today = self._time(car)

    def time(self, design: Design) -> float:
        """Give the quasi-steady time (s), at the grip that the whole car has on each axle."""
        return self._time(whole_car(design))

    def times(self, design: Design) -> np.ndarray:
        """Give the time (s) if the front axle set the limit of grip, and if the rear did.

        The greater is the lap's time.
        """
        car = whole_car(design)
        return np.array([self._time(car, mu / min(car.axle_friction)) for mu in car.axle_friction])

    def drive(self, design: Design) -> Run:
        """Let the controller drive the four-wheel car: twice round a loop, or once along a path."""
        car, plant = whole_car(design), SimulatorSettings(plant="four_wheel")
        return simulate(car, self._path, self._given, plant, LAPS, event=self._event)

    def _time(self, car: Vehicle, more_grip: float = 1.0) -> float:
        limits = self._settings.limits(car)
        front, rear = (more_grip * friction for friction in limits.friction)
        return QuasiSteadyLap(car, self._line, limits._replace(friction=(front, rear))).time


class LapComparison:
    """Two designs' laps. Where the second promises a gain, making this drives both."""

    def __init__(self, lap: Lap, before: Design, after: Design) -> None:
        self.times = lap.time(before), lap.time(after)
        faster = self.times[1] < self.times[0]
        self.runs = {"before": lap.drive(before), "after": lap.drive(after)} if faster else {}

    def rows(self) -> list[list[str]]:
        """Give a table under its header."""
        values = {
            "Quasi-steady (s)": self.times,
            "Closed loop (s)": [_lap_time(run) for run in self.runs.values()],
            "Minimum clearance (m)": [run.clearance().min() for run in self.runs.values()],
        }
        rows = [[label, *(f"{v:.2f}" for v in pair)] for label, pair in values.items() if pair]
        return [["Lap", "Before", "After"], *rows]

    def verdict(self) -> str:
        """Say what is gained, and whether the closed loop confirms it."""
        if not self.runs:
            return "The lap is no faster than before."
        claim = f"The quasi-steady lap gains {1 - self.times[1] / self.times[0]:.2%}"
        for label, run in self.runs.items():
            if not run.succeeded:
                how = f"{label.title()}: {run.verdict()}"
                return f"{claim}, which the closed loop cannot confirm. {how}"
        before, after = map(_lap_time, self.runs.values())
        if after >= before:
            return f"{claim}, but the closed loop loses {after / before - 1:.2%}."
        return f"{claim}, and the closed loop confirms it with {1 - after / before:.2%}."


def _lap_time(run: Run) -> float:
    """Give the time (s) of a loop's last lap, or of a whole path; NaN if it was not finished."""
    summary = run.summary()
    return [summary["duration"], *summary["lap_times"]][-1] if run.done else np.nan


def whole_car(design: Design) -> Vehicle:
    """Give a design's vehicle, or say what it lacks for a lap."""
    if not design.vehicle:
        raise SuspkinError("lap time needs 'vehicle:' without 'suspension:'")
    design.vehicle.require_whole_car()
    return design.vehicle
