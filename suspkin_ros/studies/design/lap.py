"""A design's lap time: that of `suspkin laptime` for the search, and driven to confirm it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.planning.lap import QuasiSteadyLap
from suspkin_ros.simulation.loop import simulate
from suspkin_ros.simulation.run import Run
from suspkin_ros.simulation.settings import SimulatorSettings
from suspkin_ros.studies.design.design import Design
from suspkin_ros.studies.laptime.limit_lap import FASTEST, LimitLap
from suspkin_ros.track.events import Event
from suspkin_ros.track.reference import ReferencePath
from suspkin_ros.vehicle.parameters import Vehicle

# Unless the goals say otherwise, the driven car races, and only the grip limits the bends. A tenth
# of that is kept in hand, since a design that leaves the lane confirms nothing.
AT_THE_LIMIT = {
    "objective": "racing",
    "max_lateral_acceleration": ControllerSettings.declarations()["max_lateral_acceleration"].high,
    "grip_usage": 0.9,
}
LAPS = 2  # the first starts from rest, and in it the controller learns the grip
MASSES = (1.0, 0.99, 1.01)  # factors on the mass of the driven cars: about a tank of fuel


class Lap:
    """One path, with the controller settings under which it is driven."""

    def __init__(
        self, car: Vehicle, path: ReferencePath, event: Event | None, settings: Mapping[str, Any]
    ) -> None:
        """Make the line, for today's car. To first order, another car loses no time on it."""
        chosen = ControllerSettings.from_mapping(AT_THE_LIMIT | {**settings}, "controller setting")
        top = chosen.max_speed if "max_speed" in settings else FASTEST
        self._today = LimitLap(car, path, event, chosen.objective == "racing", top)
        reached = min(self._today.lap.speeds.max(), chosen.declarations()["max_speed"].high)
        self._path, self._event = path, event
        self._settings = AT_THE_LIMIT | {"max_speed": math.ceil(reached), **settings}
        self.today = self._today.time

    def time(self, car: Vehicle) -> float:
        """Give a car's quasi-steady time (s) on today's line."""
        return replace(self._today, car=car).time

    def times(self, design: Design) -> np.ndarray:
        """Give the time (s) if the front axle set the limit of grip, and if the rear did.

        The greater is the lap's time.
        """
        car = whole_car(design)
        own, frictions = replace(self._today, car=car), np.array(car.axle_friction)
        # With the weaker axle's friction raised to the other's, the lap is the stronger axle's.
        front, rear = frictions * frictions.max() / frictions.min()
        limits = own.lap.limits._replace(friction=(front, rear))
        gripping = QuasiSteadyLap(car, own.lap.line, limits)
        return np.roll([own.time, own.total(gripping.durations)], frictions.argmin())

    def drive(self, car: Vehicle) -> Run:
        """Let the controller drive the four-wheel car: twice round a loop, or once along a path."""
        plant = SimulatorSettings(plant="four_wheel")
        return simulate(car, self._path, self._settings, plant, LAPS, event=self._event)


class LapComparison:
    """Two designs' laps. Where the second promises a gain, making this drives both.

    A driven lap moves a little with any change to the car. To measure that scatter, each design is
    driven at several masses, and the effect that mass has on the quasi-steady lap is taken out.
    """

    def __init__(self, lap: Lap, before: Design, after: Design) -> None:
        cars = {"Before": whole_car(before), "After": whole_car(after)}
        self.times = [lap.time(car) for car in cars.values()]
        self.driven: list[list[float]] = []  # s: before and after, for each of MASSES
        self._failure = ""
        for factor in MASSES if self.times[1] < self.times[0] else ():
            times = []
            for (label, car), nominal in zip(cars.items(), self.times, strict=True):
                run = lap.drive(loaded := replace(car, mass=factor * car.mass))
                if not run.succeeded:
                    self._failure = f"{label}: {run.verdict()}"
                    return
                times.append(_lap_time(run) * nominal / lap.time(loaded))
            self.driven.append(times)

    @property
    def confirmed(self) -> bool:
        """Whether every drive succeeded, and the mean gain exceeds the scatter."""
        return bool(self.driven) and not self._failure and self._gain > self._scatter

    @property
    def _gain(self) -> float:
        before, after = np.mean(self.driven, axis=0)
        return float(1 - after / before)

    @property
    def _scatter(self) -> float:
        """The two designs' ranges of driven time together, as a share of the time."""
        return float(np.ptp(self.driven, axis=0).sum() / np.mean(self.driven))

    def rows(self) -> list[list[str]]:
        """Give a table under its header."""
        values = {"Quasi-steady (s)": self.times}
        if self.driven and not self._failure:
            values[f"Driven, mean of {len(MASSES)} (s)"] = np.mean(self.driven, axis=0).tolist()
            values["Driven, range (s)"] = np.ptp(self.driven, axis=0).tolist()
        rows = [[label, *(f"{time:.3f}" for time in pair)] for label, pair in values.items()]
        return [["Lap", "Before", "After"], *rows]

    def verdict(self) -> str:
        """Say what is gained, and whether the closed loop confirms it."""
        if self.times[1] >= self.times[0]:
            return "The lap is no faster than before."
        claim = f"The quasi-steady lap gains {1 - self.times[1] / self.times[0]:.2%}"
        if self._failure:
            return f"{claim}, which the closed loop cannot confirm. {self._failure}"
        gain, scatter = self._gain, f"its scatter of {self._scatter:.2%}"
        if self.confirmed:
            return f"{claim}, and the closed loop confirms it with {gain:.2%}, above {scatter}."
        if -gain > self._scatter:
            return f"{claim}, but the closed loop loses {-gain:.2%}."
        return f"{claim}, but the closed loop's gain of {gain:.2%} is within {scatter}."


def _lap_time(run: Run) -> float:
    """Give the time (s) of an event, of a loop's last lap, or of a whole path."""
    summary = run.summary()
    return summary.get("event", {}).get("time") or [summary["duration"], *summary["lap_times"]][-1]


def whole_car(design: Design) -> Vehicle:
    """Give a design's vehicle, or say what it lacks for a lap."""
    if not design.vehicle:
        raise SuspkinError("lap time needs 'vehicle:' without 'suspension:'")
    design.vehicle.require_whole_car()
    return design.vehicle
