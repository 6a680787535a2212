"""The controller's speeds: the speed pass, held to the margin's room and to the next stop.

The margin and the grip are learnt while driving. So the speeds are worked out only as far as the
car needs to see, and again several times a second.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from suspkin_ros.planning.room import Room
from suspkin_ros.planning.sections import Sections
from suspkin_ros.planning.speed import (
    ACTUATOR_USED,
    Bends,
    Limits,
    cornering_speeds,
    creep_speed,
    fastest_speeds,
)
from suspkin_ros.vehicle.envelope import Envelope
from suspkin_ros.vehicle.parameters import Vehicle

STOPPING_USED = 0.6  # of the deceleration and the jerk allowed, since a standstill has to be exact
STOPPING_REACH = 10.0  # wheelbases before a stop in which that holds; further off it is like a bend
LEAST_BRAKING = 0.1  # of the car's, however steep the hill


class Conditions(NamedTuple):
    """What the controller's speeds depend on, beside their `Limits`."""

    brakes: float  # m/s^2: the hardest braking on a level road
    jerk: float  # m/s^3
    floor: float  # m, of the margin that has to fit on each side
    gain: float  # s^2, of that margin
    pull: float  # m/s^2 that the slope adds in the direction of travel
    sure_brakes: float = math.inf  # m/s^2 that a stop may count on, of brakes not yet tried


class SpeedProfile:
    """`update` works out the speeds from an index on, and `ahead` reads them by time."""

    def __init__(self, sections: Sections, room: Room, car: Vehicle) -> None:
        self._sections, self._room, self._car = sections, room, car
        self.gentle = STOPPING_REACH * car.wheelbase  # m before a stop, that are braked gently
        self.first, self.speeds = 0, np.zeros(2)  # the index of the first speed (m/s)
        self.time = -math.inf  # s: when the caller last had them worked out
        self.needed = 0.0  # m/s^2 of braking with which the tyres would just hold every bend

    def update(
        self, index: float, stop: float, speed: float, span: float, limits: Limits, now: Conditions
    ) -> None:
        """Work out `span` seconds of speeds, for a car at `index` and `speed` (m/s)."""
        car, sections, spacing = self._car, self._sections, self._sections.spacing
        brakes = now.brakes - max(now.pull, 0)
        brakes = max(min(brakes, limits.deceleration), LEAST_BRAKING * now.brakes)
        limits = limits._replace(deceleration=ACTUATOR_USED * brakes)
        self._stopping = STOPPING_USED * min(brakes, Envelope(car, 0.0, limits.friction).braking(0))
        self._jerk = STOPPING_USED * now.jerk
        start = max(speed, creep_speed(car))
        fastest = max(min(limits.speed, start + limits.acceleration * span), start)
        reach = sections.rows(fastest * (span + fastest / (2 * self._stopping)))
        self.first = math.floor(index)
        count = min(reach, sections.rows(fastest * span) + len(sections), stop + 1 - self.first)
        rows = self.first + np.arange(max(count, 2), dtype=int)
        bends, distances = self._bends(rows), (rows - self.first) * spacing

        most = np.minimum(sections.block(rows).speed, fastest)
        most = cornering_speeds(car, bends, limits, most)
        spare, nearby = self._room.spare(rows), self._room.bend(rows)
        fitting = (spare - now.floor) / np.maximum(now.gain * nearby, 1e-12)
        fitting = np.sqrt(np.maximum(fitting, creep_speed(car) ** 2))
        self._narrow = fitting < most
        to_stop = spacing * np.maximum(stop - rows, 0)
        near = np.minimum(to_stop, self.gentle)
        sure = max(min(now.sure_brakes - max(now.pull, 0), brakes), self._stopping)
        stopping = np.sqrt(2 * (self._stopping * near + sure * (to_stop - near)))
        most = np.minimum(np.minimum(most, fitting), stopping)
        most[0] = min(most[0], math.sqrt(start**2 + 2 * limits.acceleration * spacing))
        self.speeds = fastest_speeds(car, bends, spacing, limits, most, closed=False)

        holding = Envelope(car, speed, car.axle_friction).lateral / bends.curvature
        self.needed = float(((speed**2 - holding) / (2 * (distances + car.wheelbase))).max())
        means = np.maximum(self.speeds[1:] + self.speeds[:-1], 1e-3)
        self._clock = np.concatenate([[0], np.cumsum(2 * spacing / means)])

    def covers(self, index: float) -> bool:
        """Whether the last `update` reaches an index."""
        return -1 <= index - self.first <= len(self.speeds) - 1

    def narrow(self, index: float) -> bool:
        """Whether the margin, and no limit, sets the speed at an index."""
        return bool(self._narrow[min(max(int(index - self.first), 0), len(self.speeds) - 1)])

    def ahead(self, index: float, stop: float, times: np.ndarray) -> np.ndarray:
        """Give the speeds at `times` (s) after passing `index`, easing into a rest at `stop`."""
        if index >= stop:
            return np.zeros(len(times))
        row, part = divmod(min(max(index - self.first, 0.0), len(self.speeds) - 1.001), 1)
        before, after = self.speeds[int(row) : int(row) + 2].tolist()
        speed = math.sqrt(before**2 + part * (after**2 - before**2))
        now = self._clock[int(row)] + 2 * part * self._sections.spacing / max(before + speed, 1e-3)
        speeds = np.interp(now + times, self._clock, self.speeds)
        distance = (stop - index) * self._sections.spacing
        if distance > self.gentle:
            return speeds
        return np.minimum(speeds, self._easing(distance, times))

    def _easing(self, distance: float, times: np.ndarray) -> np.ndarray:
        """Give the speeds of a stop in `distance` (m), whose braking a fades out at the jerk j.

        With T left to go, s = j T^3 / 6 up to T = a / j, and a (T - a / 2j)^2 / 2 + a^3 / 24 j^2.
        """
        braking, jerk = self._stopping, self._jerk
        fading = braking / jerk
        total = (6 * distance / jerk) ** (1 / 3)
        if total > fading:
            total = fading / 2 + math.sqrt(2 * distance / braking - fading**2 / 12)
        left = np.maximum(total - times, 0)
        return np.where(left < fading, jerk / 2 * left**2, braking * (left - fading / 2))

    def _bends(self, rows: np.ndarray) -> Bends:
        """Give the bends at some rows, whose slopes need a body's length to each side."""
        car, sections = self._car, self._sections
        beyond = sections.rows(car.nose + car.rear_overhang)
        wider = np.arange(rows[0] - beyond, rows[-1] + beyond + 1)
        bends = Bends.of(car, sections.block(wider).curvature, sections.spacing, False)
        return Bends(*(column[beyond:-beyond] for column in bends))
