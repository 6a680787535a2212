"""The quasi-steady lap: the speeds at which a car just keeps within its limits along a line."""

from __future__ import annotations

import numpy as np

from suspkin_ros.planning.line import Line
from suspkin_ros.planning.speed import (
    Bends,
    Limits,
    cornering_speeds,
    creep_speed,
    fastest_speeds,
    steerable_speeds,
)
from suspkin_ros.track.polyline import around
from suspkin_ros.vehicle.envelope import Envelope
from suspkin_ros.vehicle.forces import body_force
from suspkin_ros.vehicle.parameters import Vehicle

APEX = 0.95  # of the lateral grip: above it, cornering limits the car, whatever its pedals do
CAUSES = (
    *("top speed", "the path's speeds", "steering", "front grip", "rear grip"),
    *("max_acceleration", "motor", "traction", "max_deceleration", "braking grip"),
)


class QuasiSteadyLap:
    """A flying lap of a loop, or a run from rest along an open line, which ends at any speed."""

    def __init__(self, car: Vehicle, line: Line, limits: Limits) -> None:
        self.car, self.line, self.limits = car, line, limits
        self.bends = Bends.of(car, line.curvature, line.spacing, line.closed)
        given = np.maximum(line.speed_limit, creep_speed(car))  # a stop would take for ever
        if not line.closed:
            given[0] = 0.0
        self.cornering = cornering_speeds(car, self.bends, limits, given)
        arguments = line.spacing, limits, self.cornering, line.closed
        self.speeds = fastest_speeds(car, self.bends, *arguments)  # m/s at each sample
        speeds = around(self.speeds, line.closed)
        # These hold an entry for the way from each sample to the next.
        self.durations = 2 * line.spacing / (speeds[1:] + speeds[:-1])  # s
        self.accelerations = np.diff(speeds**2) / (2 * line.spacing)  # m/s^2
        self.time = float(self.durations.sum())  # s

    def work(self) -> np.ndarray:
        """Give the energy (J) that the wheels put down from each sample to the next."""
        drag = body_force(self.car, self.line.spacing / self.durations).drag
        return self.car.mass * self.line.spacing * np.maximum(self.accelerations + drag, 0)

    def causes(self) -> np.ndarray:
        """Name the one of `CAUSES` that limits the car from each sample to the next."""
        limits, count = self.limits, len(self.durations)
        speeds, gains = self.speeds[:count], self.accelerations
        envelope = Envelope(self.car, speeds, limits.friction)
        lateral = speeds**2 * self.bends.curvature[:count]
        held = _reaches(speeds, self.cornering[:count]) & (speeds > 0)
        turning = held | (lateral > APEX * envelope.lateral)
        front, rear = envelope.axle_limits
        conditions = (
            _reaches(speeds, limits.speed),
            _reaches(speeds, self.line.speed_limit[:count]),
            _reaches(speeds, steerable_speeds(self.car, self.bends, limits)[:count]),
            turning & (front <= rear),
            turning,
            _reaches(gains, limits.acceleration),
            _reaches(gains, envelope.motor()),
            _reaches(gains, envelope.traction(lateral)),
            _reaches(-gains, limits.deceleration),
        )
        return np.select(conditions, CAUSES[:-1], CAUSES[-1])


def _reaches(values: np.ndarray, limit: np.ndarray | float) -> np.ndarray:
    return values >= limit - 1e-6  # m/s or m/s^2: above the rounding of a pass
