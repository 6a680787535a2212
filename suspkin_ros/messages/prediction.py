"""The plan against Autoware's trajectory: how far it strays, and how it would go on."""

from __future__ import annotations

import numpy as np

from suspkin_ros.control.plan import Trajectory
from suspkin_ros.messages.readers import StampedPoints
from suspkin_ros.track.polyline import Polyline

# Autoware's own follower predicts this much, and its emergency braking reads the first 4.5 s.
DURATION, INTERVAL = 5.0, 0.1  # s
WRONG_WAY = 2.0  # m of distance that count like heading the other way, where a reference crosses


def predicted(plan: Trajectory, reference: StampedPoints | None) -> Trajectory:
    """Give the motion at even times from now, with both arguments in one frame.

    Beyond the plan the car keeps its last speed and its offset from the reference, as far as the
    reference's next stop or its end.
    """
    plan = plan._replace(time=plan.time - plan.time[0], yaw=np.unwrap(plan.yaw))
    if reference is not None and plan.speed[-1]:
        plan = _continued(plan, reference)
    times = np.arange(0, min(plan.time[-1], DURATION) + INTERVAL / 2, INTERVAL)
    return Trajectory(*(np.interp(times, plan.time, column) for column in plan))


def deviation(plan: Trajectory, reference: StampedPoints) -> float:
    """Give the plan's greatest distance (m) to the side of the reference."""
    points = reference.points[np.isfinite(reference.points)]
    if len(points) < 2 or not (line := Polyline(points, False)).length:
        return 0.0
    offsets = line.feet((plan.x + 1j * plan.y)[:, None])[1]
    nearest = np.take_along_axis(offsets, np.abs(offsets).argmin(axis=1)[:, None], axis=1)
    return float(np.abs(nearest.imag).max())


def _continued(plan: Trajectory, reference: StampedPoints) -> Trajectory:
    points = reference.points
    chords, end, speed = np.diff(points), complex(plan.x[-1], plan.y[-1]), plan.speed[-1]
    if not len(chords) or not np.isfinite(points).all():
        return plan
    travel = np.angle(chords * np.sign(speed) * np.exp(-1j * plan.yaw[-1]))
    misfit = np.abs(points[:-1] + chords / 2 - end) + WRONG_WAY * np.abs(travel) / np.pi
    first = int(np.where(chords != 0, misfit, np.inf).argmin())

    stops = np.flatnonzero(reference.columns["speed"][first:] * speed <= 0)
    chords = chords[first:][: stops[0] if len(stops) else None]
    if not len(chords := chords[chords != 0]):
        return plan
    tangents = chords / np.abs(chords)
    local = (end - points[first]) / tangents[0]  # along the first chord, and to its left
    ahead = points[first] + np.cumsum(chords) + 1j * local.imag * tangents
    time = plan.time[-1] + (np.cumsum(np.abs(chords)) - local.real) / abs(speed)
    yaw = np.unwrap(np.r_[plan.yaw[-1], np.angle(tangents * np.sign(speed))])[1:]

    held = Trajectory(*(np.full(len(time), column[-1]) for column in plan))
    rest = held._replace(time=time, x=ahead.real, y=ahead.imag, yaw=yaw, acceleration=0 * time)
    later = time > plan.time[-1]
    return Trajectory(*(np.r_[own, more[later]] for own, more in zip(plan, rest, strict=True)))
