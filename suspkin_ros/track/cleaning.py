"""From the columns that a user gives to a path's: checked, without repeats, and in order."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.notes import note
from suspkin_ros.track.cusps import FEW_POINTS, cusps_of, doubling_back, in_order, signs_of_yaw
from suspkin_ros.track.path_file import MAX_POINTS
from suspkin_ros.track.points import KNOT_GAP, thin, without_kinks

REPEAT = 1e-6  # m: a point this near the one before repeats it
SAME_POINT = 1e-3  # m: ends this near each other close a loop
LOOP_GAP = 1.5  # median spacings: a file whose ends are this near each other is a loop
MAX_OVERRUN = 0.25  # of a loop's size, by which its recording may pass its start
LEEWAY = 1.0  # m by which a kinked end may lie aside, on a path without widths
MAX_LENGTH = 200e3  # m
MAX_COORDINATE = 1e8  # m
MAX_WIDTH = 200.0  # m
RANGES = {"x": MAX_COORDINATE, "y": MAX_COORDINATE, "speed": np.inf, "yaw": MAX_COORDINATE}


@dataclass
class Rows:
    """A path's columns while they are cleaned. Each step refuses what it cannot mend."""

    source: str
    columns: dict[str, np.ndarray]
    place: Callable[[int], str]  # names a row as it was given
    given: np.ndarray = field(init=False)  # the row as which each was given

    def __post_init__(self) -> None:
        self.given = np.arange(len(self.columns["x"]))
        if len(self.given) > MAX_POINTS:
            raise SuspkinError(f"{self.source}: more than the limit of {MAX_POINTS} points")
        for name, values in self.columns.items():
            low, high = (-RANGES[name], RANGES[name]) if name in RANGES else (0.0, MAX_WIDTH)
            if not (valid := (values >= low) & (values <= high)).all():
                value = values[row := int(valid.argmin())]
                cause = f"must be from {low:g} to {high:g}, not {value:g}"
                cause = "is missing or not a number" if np.isnan(value) else cause
                raise SuspkinError(f"{self.place(row)}: {name} {cause}")

    @property
    def points(self) -> np.ndarray:
        """The positions, as complex numbers."""
        return self.columns["x"] + 1j * self.columns["y"]

    def drop_repeats(self) -> None:
        """Of repeated points, keep the least widths and speed, and the first one's sign."""
        firsts = np.flatnonzero(np.abs(np.diff(self.points, prepend=np.inf)) > REPEAT)
        if len(firsts) < 2:
            raise SuspkinError(
                f"{self.source}: a path needs 2 distinct points, and this has {len(firsts)}"
            )
        for name, values in self.columns.items():
            least = np.minimum.reduceat(np.abs(values), firsts)
            self.columns[name] = np.copysign(least, values[firsts])
        self.given = self.given[firsts]
        if (length := np.abs(np.diff(self.points)).sum()) > MAX_LENGTH:
            raise SuspkinError(
                f"{self.source}: {length / 1e3:.0f} km is above the limit of "
                f"{MAX_LENGTH / 1e3:.0f} km; are x and y in metres?"
            )

    def sort_disorder(self) -> None:
        """Put a few points that step back in order, unless their speeds say that the car does."""
        order = in_order(self.points)
        moved = np.flatnonzero(order != np.arange(len(order)))
        signs = np.sign(self.columns.get("speed", np.ones(len(order))))
        for group in np.split(moved, np.flatnonzero(np.diff(moved) > FEW_POINTS) + 1):
            if len(group) and np.ptp(signs[max(group[0] - 1, 0) : group[-1] + 2]) == 2:
                order[group] = group
        if len(moved := np.flatnonzero(order != np.arange(len(order)))):
            first = self.place(self.given[moved[0]])
            note(f"{first}: {len(moved)} points from here on were out of order; sorted them")
            self._keep(order)

    def find_cusps(self) -> tuple[int, tuple[int, ...]]:
        """Give the first direction and the cusps: by the speeds, else the yaws, else the shape."""
        points, yaw = self.points, self.columns.pop("yaw", None)
        speed = self.columns.get("speed", np.full(len(points), np.inf))
        signs: np.ndarray | None = np.sign(speed)
        if "speed" not in self.columns or not speed.any():
            signs = None if yaw is None else signs_of_yaw(points, yaw)
        direction, cusps = 1, self._evident_cusps() if signs is None else []
        if signs is not None:
            direction, cusps, unfounded = cusps_of(points, signs)
            if unfounded and "speed" in self.columns:
                raise SuspkinError(
                    f"{self.place(self.given[unfounded[0]])}: the speed changes sign, but the "
                    "path does not turn back; give the points in the order in which they are driven"
                )
        if cusps or direction < 0 or "speed" in self.columns:
            leg = np.searchsorted(cusps, np.arange(len(points)))  # a cusp ends its leg
            self.columns["speed"] = np.abs(speed) * direction * (-1.0) ** leg
        return direction, tuple(cusps)

    def is_loop(self, near_ends: bool) -> bool:
        """Tell whether the ends coincide, or with `near_ends`, are about one spacing apart."""
        points = self.points
        gap = abs(points[-1] - points[0])
        enough = len(points) - (gap <= SAME_POINT) >= (4 if near_ends else 3)
        near = gap <= max(near_ends * LOOP_GAP * np.median(np.abs(np.diff(points))), SAME_POINT)
        loop = bool(enough and near and len(thin(points, True)) >= 3)
        if loop and gap > SAME_POINT:
            note(f"{self.source}: it ends {gap:.2g} m from its start; took it for a loop")
        return loop

    def close(self) -> None:
        """Drop the points at a loop's end that reach or overrun its start."""
        points = self.points
        if abs(points[-1] - points[0]) <= SAME_POINT:
            for name in self.columns.keys() - {"x", "y"}:
                self.columns[name][0] = min(self.columns[name][[0, -1]], key=abs)
        if (count := _lap(points)) < len(points) - 1:
            note(f"{self.source}: left out the last {len(points) - count} points, past the start")
        self._keep(np.arange(count))
        if (count := len(thin(self.points, True))) < 3:
            raise SuspkinError(
                f"{self.source}: a loop needs 3 distinct points, and this has {count}"
            )

    def check_legs(self, cusps: tuple[int, ...], closed: bool) -> None:
        """Refuse a stretch between cusps that goes nowhere, or doubles back."""
        points = self.points if closed or cusps else self._unkinked()
        for first, last in zip((0, *cusps), (*cusps, len(points) - 1), strict=True):
            leg = points[first : last + 1]
            if leg[0] == leg[-1] and len(thin(leg, False)) < 3:
                raise SuspkinError(
                    f"{self.source}: the path ends where it starts, without going anywhere"
                )
            if len(back := doubling_back(leg, closed)):
                raise SuspkinError(
                    f"{self.place(self.given[first + back[0]])}: the path doubles back on itself; "
                    "to reverse there, give the way back negative speeds"
                )

    def _evident_cusps(self) -> list[int]:
        """Give the places where the path doubles back, if none is a matter of a few points."""
        cusps = doubling_back(self._unkinked()).tolist()
        if not cusps or np.diff([0, *cusps, len(self.given) - 1]).min() <= FEW_POINTS / 2:
            return []
        first = self.place(self.given[cusps[0]])
        note(f"{first}: the path doubles back; assumed that the car starts forward and reverses")
        return cusps

    def _unkinked(self) -> np.ndarray:
        widths = self.columns.get("width_left"), self.columns.get("width_right")
        return without_kinks(self.points, leeway(*widths))

    def _keep(self, rows: np.ndarray) -> None:
        self.columns = {name: values[rows] for name, values in self.columns.items()}
        self.given = self.given[rows]


def leeway(*widths: np.ndarray | float | None) -> float:
    """Give how far aside (m) an end may lie and still be on the road of the rest of the path."""
    return min(
        LEEWAY if width is None else float(np.take(width, [0, -1]).min()) for width in widths
    )


def _lap(points: np.ndarray) -> int:
    """Count a loop's points, without those at its end that reach or overrun its start."""
    ahead = points[np.argmax(np.abs(points - points[0]) >= KNOT_GAP)] - points[0]
    local = (points - points[0]) * np.exp(-1j * np.angle(ahead))
    overrun = (local.real >= np.abs(local.imag)) | (np.abs(local) <= SAME_POINT)
    count = len(points) - int(overrun[::-1].argmin())
    near = np.abs(local[count:]).max(initial=0.0) <= MAX_OVERRUN * np.abs(local).max()
    crosses = count < len(points) and abs(local[count]) <= 2 * abs(local[count] - local[count - 1])
    return count if near and crosses else len(points) - int(abs(local[-1]) <= SAME_POINT)
