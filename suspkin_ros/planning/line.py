"""A smooth line sampled evenly by arc length, with the room to each side of it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from suspkin_ros.track.corridor import resample
from suspkin_ros.vehicle.parameters import Vehicle

SAMPLES = 10  # of a line, in a wheelbase
INNER_ROOM = 0.8  # of a bend's radius: nearer its centre, an offset has no one meaning
WALL_GAP = 0.06  # m kept from a wall or an obstacle beside the margin, since a touch ends a drive
NO_LIMIT = 1e4  # m/s: any speed above this stands for none


@dataclass(frozen=True)
class Line:
    """Sample i lies `i * spacing` along the line. A loop does not repeat its first sample."""

    spacing: float  # m
    closed: bool
    x: np.ndarray  # m
    y: np.ndarray  # m
    heading: np.ndarray  # rad, without jumps
    curvature: np.ndarray  # 1/m, left positive
    left: np.ndarray  # m along the normal to the left edge; negative if the line is beyond it
    right: np.ndarray  # m along the normal to the right edge
    speed_limit: np.ndarray  # m/s that came with the reference; infinite where none did
    notes: tuple[str, ...] = ()  # one line each, on what went amiss in making the line

    @property
    def length(self) -> float:
        """Length of one lap, or from the first sample to the last (m)."""
        return self.spacing * (len(self.x) - (not self.closed))


class Demands(NamedTuple):
    """What the controller's settings ask of the drive along a line."""

    top_speed: float  # m/s
    lateral: float  # m/s^2
    deceleration: float  # m/s^2
    floor: float  # m: the margin without which the car may not drive
    margin: float  # m: the usual margin at the lateral limit


def swept(car: Vehicle, curvature: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give how far the body reaches to the left and right of a line (m). The nose swings wide."""
    swing = curvature * car.nose**2 / (2 + abs(curvature) * (car.width + car.nose / 2))
    return car.width / 2 - np.minimum(swing, 0), car.width / 2 + np.maximum(swing, 0)


def body_points(car: Vehicle, direction: int = 1) -> tuple[float, ...]:
    """Give the places that are kept inside the corridor: ahead of the rear axle, as it travels."""
    return tuple(direction * ahead for ahead in (0.0, -car.rear_overhang, car.nose / 2, car.nose))


def tightest(vehicle: Vehicle) -> float:
    """Give the rear axle's curvature at full lock (1/m)."""
    return float(np.tan(vehicle.lock)) / vehicle.wheelbase


def make_line(
    points: np.ndarray,
    tangents: np.ndarray,
    spacing: float,
    closed: bool,
    room: list[np.ndarray],
    speeds: np.ndarray,
) -> Line:
    """Make a line from even samples, in which a loop's first is repeated at its end."""
    heading = np.unwrap(np.angle(tangents))
    curvature = np.gradient(heading, spacing)
    if closed:
        curvature[0] = (curvature[0] + curvature[-1]) / 2
        speeds = np.concatenate([[min(speeds[0], speeds[-1])], speeds[1:]])
    columns = (points.real, points.imag, heading, curvature, *room, speeds)
    x, y, heading, curvature, left, right, speeds = (c[: len(points) - closed] for c in columns)
    return Line(spacing, closed, x.copy(), y.copy(), heading, curvature, left, right, speeds)


def carry_speeds(speeds: np.ndarray, at: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Resample speeds by their squares, as under steady acceleration. Stops stay exact zeros."""
    squares = resample(np.minimum(speeds, 100 * NO_LIMIT) ** 2, at, wanted)
    return np.where(squares < NO_LIMIT**2, np.sqrt(squares), np.inf)
