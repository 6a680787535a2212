"""From the path and the settings to the line that the car drives, one leg after another."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from suspkin_ros.common.notes import note
from suspkin_ros.control.margins.base import Margin, Tightening
from suspkin_ros.control.modes.base import AT_REST
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.planning.line import Line
from suspkin_ros.planning.progress import Progress
from suspkin_ros.planning.racing import minimum_time_line
from suspkin_ros.planning.reference_line import reference_line
from suspkin_ros.planning.speed import Limits
from suspkin_ros.track.reference import ReferencePath
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.single_track import State

TIE = 0.3  # wheelbases of distance within which two legs fit the car alike, as near their cusp


class Racing(NamedTuple):
    """What a racing line is made for."""

    limits: Limits
    margin: Tightening


class LineRequest(NamedTuple):
    """All that the lines depend on, beside the car. Equal requests give equal lines."""

    path: ReferencePath
    corridor: tuple[float, float]  # m, left and right, for a path without widths
    racing: Racing | None

    @classmethod
    def of(
        cls, path: ReferencePath, car: Vehicle, settings: ControllerSettings, margin: Margin
    ) -> LineRequest:
        """Give the request of a controller with these settings and their margin."""
        usual = margin.usual._replace(floor=margin.usual.floor + settings.position_uncertainty)
        racing = Racing(settings.limits(car), usual) if settings.objective == "racing" else None
        return cls(path, (settings.corridor_left, settings.corridor_right), racing)

    def lines(self, car: Vehicle) -> list[tuple[Line, int]]:
        """Make each leg's line, and give it with its direction. This can take seconds."""
        return [(self._line(leg.path, car, leg.direction), leg.direction) for leg in self.path.legs]

    def _line(self, leg: ReferencePath, car: Vehicle, direction: int) -> Line:
        line = reference_line(leg, car, *self.corridor, direction=direction)
        if self.racing is not None:
            limits, (floor, gain) = self.racing
            line = minimum_time_line(line, leg, car, limits, lambda a: floor + gain * a, direction)
        for text in line.notes:
            note(text)
        return line


class Guidance:
    """The legs between a path's cusps. `progress` is that along the leg being driven."""

    def __init__(
        self,
        lines: list[tuple[Line, int]],
        car: Vehicle,
        top_speed: float,
        floor: float,
        before: Guidance | None,
    ) -> None:
        """`floor` (m) is the least margin. `before` is what this replaces under a moving car."""
        self._wheelbase = car.wheelbase
        self._leg: int = min(before.leg, len(lines) - 1) if before else 0
        self._legs = [
            Progress(line, car, direction, top_speed, floor, self._earlier(leg, direction, before))
            for leg, (line, direction) in enumerate(lines)
        ]
        self.progress = self._legs[self._leg]
        self._gear: int = before.progress.direction if before else self.progress.direction

    @property
    def leg(self) -> int:
        """The number of the leg being driven, from 0."""
        return self._leg

    @property
    def at_cusp(self) -> bool:
        """Whether the car is at the end of a leg that another follows."""
        return self._leg + 1 < len(self._legs) and self.progress.arrived

    @property
    def arrived(self) -> bool:
        """Whether the car is at the end of the last leg."""
        return self.progress.arrived and not self.at_cusp

    def reset(self) -> None:
        """Look for the car from the path's start again."""
        for progress in self._legs:
            progress.reset()
        self._select(0)

    def next_leg(self, now: State) -> None:
        """Go on from a cusp."""
        self._select(self._leg + 1)
        self.progress.reset()
        self.progress.locate(*now[:4])

    def locate(self, now: State) -> None:
        """Move the progress abreast of the car, on the best leg if it has to be searched for."""
        if self.progress.stop is not None or len(self._legs) == 1:
            self.progress.locate(*now[:4])
            return
        for progress in self._legs:
            progress.lose()
            progress.locate(*now[:4])
        misfits = [one.distance + self._wheelbase * abs(one.heading_error) for one in self._legs]
        gear = self._gear if abs(now.vx) < AT_REST else np.sign(now.vx)
        fitting = np.flatnonzero(np.array(misfits) <= min(misfits) + TIE * self._wheelbase).tolist()
        self._select(
            min(fitting, key=lambda i: (self._legs[i].direction != gear, abs(i - self._leg)))
        )

    def _select(self, leg: int) -> None:
        self._leg, self.progress = leg, self._legs[leg]
        self._gear = self.progress.direction

    def _earlier(self, leg: int, direction: int, before: Guidance | None) -> Progress | None:
        continues = before and leg == self._leg and direction == before.progress.direction
        return before.progress if before and continues else None
