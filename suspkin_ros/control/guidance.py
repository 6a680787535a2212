"""From the path and the settings to the line that the car drives, one leg after another."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from suspkin_ros.common.notes import note
from suspkin_ros.control.estimation.estimate import AT_REST
from suspkin_ros.control.margins.base import Margin, Tightening
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.planning.line import WALL_GAP, Demands, Line
from suspkin_ros.planning.obstacles import Obstacles
from suspkin_ros.planning.progress import Progress
from suspkin_ros.planning.racing import minimum_time_line
from suspkin_ros.planning.reference_line import reference_line
from suspkin_ros.planning.sections import TIE
from suspkin_ros.planning.speed import Limits
from suspkin_ros.track.corridor import UNKNOWN, known
from suspkin_ros.track.reference import ReferencePath, Widths
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.single_track import State


class Racing(NamedTuple):
    """What a racing line is made for."""

    limits: Limits
    margin: Tightening


class LineRequest(NamedTuple):
    """All that the lines depend on, beside the car. Equal requests give equal lines."""

    path: ReferencePath
    corridor: Widths  # m, left and right, for a path without widths
    racing: Racing | None

    @classmethod
    def of(
        cls, path: ReferencePath, car: Vehicle, settings: ControllerSettings, margin: Margin
    ) -> LineRequest:
        """Give the request of a controller with these settings and their margin."""
        floor = margin.usual.floor + settings.position_uncertainty + _wall_allowance(path)
        usual = margin.usual._replace(floor=floor)
        racing = Racing(settings.limits(car), usual) if settings.objective == "racing" else None
        return cls(path, (settings.corridor_left, settings.corridor_right), racing)

    def lines(self, car: Vehicle) -> list[tuple[Line, int]]:
        """Make each leg's line, and give it with its direction. This can take seconds."""
        legs = self.path.with_corridor(*self.corridor).legs
        return [(self._line(leg, car, direction), direction) for direction, leg in legs]

    def _line(self, leg: ReferencePath, car: Vehicle, direction: int) -> Line:
        line = reference_line(leg, car, direction)
        if self.racing is not None and not known(np.maximum(line.left, line.right).min()):
            note("a racing line needs both edges of the road; the car keeps to its reference")
        elif self.racing is not None and (line.left + line.right).min() > 0:
            limits, (floor, gain) = self.racing
            line = minimum_time_line(line, car, limits, lambda a: floor + gain * a, direction)
        for text in line.notes:
            note(text)
        return line


class Lines(NamedTuple):
    """Each leg's line and direction, and what they were made for."""

    request: LineRequest
    legs: list[tuple[Line, int]]

    def within(self, corridor: Widths) -> list[tuple[Line, int]]:
        """Give the same lines, with the room that the walls and another `corridor` leave."""
        path, legs = self.request.path, []
        now, then = (
            [UNKNOWN if width is None else width for width in widths]
            for widths in (corridor, self.request.corridor)
        )
        wider = np.subtract(now, then) * path.edgeless - _wall_allowance(path)
        for line, direction in self.legs:
            left, right = np.outer(wider[::direction], line.left + line.right > 0)  # or stay closed
            legs.append((replace(line, left=line.left + left, right=line.right + right), direction))
        return legs


def _wall_allowance(path: ReferencePath) -> float:
    """Give what the body keeps from a map's walls (m), which are solid and known only to a cell."""
    return path.cell and path.cell + WALL_GAP


class Guidance:
    """The legs between a path's cusps. `progress` is that along the leg being driven."""

    progress: Progress

    def __init__(
        self,
        lines: Lines,
        car: Vehicle,
        settings: ControllerSettings,
        margin: Margin,
        obstacles: Obstacles,
        before: Guidance | None,
    ) -> None:
        """`before` is what this replaces under a moving car."""
        self.lines, self.obstacles, self._car = lines, obstacles, car
        self._room: tuple[Widths, float] | None = None
        self._configure(settings, margin, before)

    def configure(self, settings: ControllerSettings, margin: Margin) -> None:
        """Take new settings from the next step on. The lines stay as they were made."""
        self._configure(settings, margin, self)
        self.progress.profile.time = -np.inf

    def _configure(
        self, settings: ControllerSettings, margin: Margin, before: Guidance | None
    ) -> None:
        car, floor = self._car, margin.least.floor + settings.position_uncertainty
        limits = settings.max_speed, settings.lateral_limit(car), settings.deceleration(car)
        self._demands = Demands(*limits, floor, margin.usual.floor + margin.usual.gain * limits[1])
        corridor = (settings.corridor_left, settings.corridor_right)
        if self._room == (corridor, floor):
            return
        self._room, lines = (corridor, floor), self.lines.within(corridor)
        self._leg: int = min(before._leg, len(lines) - 1) if before else 0
        earlier = {(self._leg, before.progress.direction): before.progress} if before else {}
        self._legs = [
            Progress(line, car, direction, floor, earlier.get((leg, direction)))
            for leg, (line, direction) in enumerate(lines)
        ]
        self._gear: int = before.progress.direction if before else lines[self._leg][1]
        self.progress = self._legs[self._leg]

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
        else:
            self._search(now)
        self.progress.avoid(self.obstacles, now, self._demands)

    def _search(self, now: State) -> None:
        wheelbase = self._car.wheelbase
        for progress in self._legs:
            progress.lose()
            progress.locate(*now[:4])
        misfits = [one.distance + wheelbase * abs(one.heading_error) for one in self._legs]
        gear = self._gear if abs(now.vx) < AT_REST else np.sign(now.vx)
        fitting = np.flatnonzero(np.array(misfits) <= min(misfits) + TIE * wheelbase).tolist()
        self._select(
            min(fitting, key=lambda i: (self._legs[i].direction != gear, abs(i - self._leg)))
        )

    def _select(self, leg: int) -> None:
        self._leg, self.progress = leg, self._legs[leg]
        self._gear = self.progress.direction
