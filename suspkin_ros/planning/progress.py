"""The car's progress along a line, the stop that it must keep, and its speeds on the way."""

from __future__ import annotations

import math

import numpy as np

from suspkin_ros.planning.bridge import bridged, moved
from suspkin_ros.planning.detour import Pose
from suspkin_ros.planning.line import Demands, Line
from suspkin_ros.planning.obstacles import Avoidance, Obstacles
from suspkin_ros.planning.profile import SpeedProfile
from suspkin_ros.planning.room import Room
from suspkin_ros.planning.sections import Sections
from suspkin_ros.planning.speed import creep_speed
from suspkin_ros.planning.stops import ZERO_SPEED, Stop, StopKind, Stops, lift_start
from suspkin_ros.track.corridor import known
from suspkin_ros.vehicle.parameters import GRAVITY, Vehicle
from suspkin_ros.vehicle.single_track import State

FACING_BACK = math.radians(100)  # turning round would take the car off the road
FAR = 6.0  # wheelbases beyond the corridor, from which the path is not this car's
AT_STOP = 0.1  # wheelbases from a stop, within which a car at rest is there
SEARCH_TIME = 0.1  # s of driving in which a stop may have been passed unseen: two periods
GENTLE_SIGHT = 0.25  # of the way to an end that keeps receding, in which the car would brake gently
REVERSING = 0.35  # times sqrt(g L), where no speed is given: 1.8 m/s for a saloon, a brisk walk


class Progress:
    """A line's sections, and the rear axle's `index` among them.

    `direction` is 1, or -1 if the line is driven backward. Poses and speeds are the car's own.
    """

    line: Line
    sections: Sections
    index: float
    stop: Stop | None  # None while the car has to be searched for
    past_stop: float  # m
    _own: Stop  # the line's own next stop, which an obstacle may precede

    def __init__(
        self, line: Line, car: Vehicle, direction: int, floor: float, before: Progress | None
    ) -> None:
        """`floor` (m) is the least margin. Where the line passes a place twice, keep to the pass
        that the car was on `before`."""
        self.moved = False  # whether the route ahead changed at this step
        self._new = False  # whether the first step on this line has yet to say so
        if before is not None:
            driven = (before.index - before.sections.first) * before.sections.spacing
            if not before.blocked:  # a bridge would carry the narrow place over for ever
                line = bridged(line, before.line, driven, car)
            self._new = moved(line, before.line, driven, car)
        self.line = line
        self.sections, self.direction, self._car = Sections(line, car), direction, car
        self.searched = True  # the last `locate` had no place to start from
        self._avoidance = Avoidance(self.sections, car, direction)
        room = Room(self.sections, car, direction)
        self.profile: SpeedProfile = SpeedProfile(self.sections, room, car)
        self.reset()
        if before is not None:
            self._carry_on(before, before.line.length - driven)
        lift_start(self.sections, car, held=self.past_stop > -car.wheelbase)
        if direction < 0:
            speeds = self.sections.columns.speed
            speeds[np.isinf(speeds)] = REVERSING * math.sqrt(GRAVITY * car.wheelbase)
        self._stops = Stops(self.sections, room, car, floor)

    def _carry_on(self, before: Progress, sight: float) -> None:
        """Take over from the line before, which ended `sight` (m) ahead of the car."""
        self.index = before.index * before.sections.spacing / self.line.spacing
        self.past_stop = before.past_stop
        now, then = self.line, before.line
        receded = math.hypot(now.x[-1] - then.x[-1], now.y[-1] - then.y[-1])
        if receded < self._car.wheelbase:
            self.profile.gentle = before.profile.gentle
        elif receded < sight and not now.closed:  # the car will hardly have to stop at such an end
            self.profile.gentle = min(self.profile.gentle, GENTLE_SIGHT * sight)

    def reset(self) -> None:
        """Look for the car from the line's start again."""
        self.index, self.stop, self.past_stop = 0.0, None, -math.inf
        self._avoidance.reset()
        self._obstructed = False
        self.offset = self.distance = self.heading_error = math.nan

    def lose(self) -> None:
        """Search the whole line for the car next time."""
        self.stop = None

    @property
    def arrived(self) -> bool:
        """Whether the car is at the end of an open line."""
        ending = self.stop is not None and self.stop.kind is StopKind.END
        return ending and self.past_stop > -AT_STOP * self._car.wheelbase

    @property
    def blocked(self) -> bool:
        """Whether the car has come to a place that leaves it no room."""
        narrow = self.stop is not None and self.stop.kind is StopKind.NARROW
        return narrow and self.past_stop > -AT_STOP * self._car.wheelbase

    def locate(self, x: float, y: float, yaw: float, speed: float) -> None:
        """Move `index` abreast of the rear axle, and find the stop that the car must keep."""
        sections, self.searched = self.sections, self.stop is None
        if self.searched:
            self.index = sections.find(x, y, self._course(yaw), self.index)
        else:
            self.index = sections.project(x, y, self.index)
        if sections.closed and not 0 <= self.index < len(sections):
            laps, self.index = divmod(self.index, len(sections))
            if self.stop is not None:
                self._own = self._own._replace(row=self._own.row - laps * len(sections))
        if self.stop is None:  # a car that overshoots its stop must not drive on
            behind = max(self.past_stop, 0) + self._car.wheelbase + SEARCH_TIME * abs(speed)
            self._own = self._stops.after(self.index - behind / sections.spacing)
        self.stop, self.past_stop = self._own, (self.index - self._own.row) * sections.spacing
        self._here = line = sections.at(self.index)
        self.offset = (y - line.y) * line.cos - (x - line.x) * line.sin  # m, to the line's left
        self.distance = math.hypot(x - line.x, y - line.y)  # m
        turn = self._course(yaw) - math.atan2(line.sin, line.cos)
        self.heading_error = math.remainder(turn, math.tau)  # rad, to the left

    def avoid(self, obstacles: Obstacles, now: State, demands: Demands) -> None:
        """After `locate`, go round the obstacles, or bring the stop forward to before them."""
        slip = math.atan2(self.direction * now.vy, max(abs(now.vx), self._car.wheelbase))
        pose = Pose(self.index, self.offset, self.heading_error + slip, abs(now.vx))
        row, stop = self._avoidance.update(obstacles, pose, self._own.row, demands), self._own
        self.moved, self._new = self._new or self._avoidance.diverted, False
        if self._avoidance.diverted or row < math.inf or self._obstructed:
            self.profile.time = -math.inf
        self._obstructed = row < math.inf
        if row < stop.row:
            stop = Stop(row, StopKind.NARROW, "an obstacle leaves no room to pass")
        if not demands.top_speed and self.index < stop.row:
            stop = Stop(self.index, StopKind.ZERO_SPEED, ZERO_SPEED)
        self.stop, self.past_stop = stop, (self.index - stop.row) * self.sections.spacing

    def off_path(self, speed: float) -> str:
        """Say why the line cannot be driven from where the car is; give "" if it can."""
        sections, wheelbase = self.sections, self._car.wheelbase
        width = max([0.0, *filter(known, (self._here.left, self._here.right))])
        if self.distance > width + FAR * wheelbase:
            return f"the car is {self.distance:.0f} m from the path"
        beyond = not sections.closed and (self.index - sections.last) * sections.spacing > wheelbase
        if beyond and abs(speed) > creep_speed(self._car):
            return "the car is past the end of the path"
        if abs(self.heading_error) > FACING_BACK and self.past_stop < 0:
            return f"the car faces {math.degrees(abs(self.heading_error)):.0f} deg off the path"
        return ""

    def _course(self, yaw: float) -> float:
        return yaw if self.direction > 0 else yaw + math.pi
