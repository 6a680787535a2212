"""The quasi-steady lap: the speeds at which a car just keeps within its limits along a line."""

from __future__ import annotations

import numpy as np

from suspkin_ros.planning.line import Line
from suspkin_ros.planning.speed import Bends, Limits, cornering_speeds, creep_speed, fastest_speeds
from suspkin_ros.track.polyline import around
from suspkin_ros.vehicle.parameters import Vehicle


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
        # The time (s) at each sample, and for a loop also back at the first.
        self.times = np.r_[0, np.cumsum(2 * line.spacing / (speeds[1:] + speeds[:-1]))]

    @property
    def time(self) -> float:
        """The time (s) of the whole line."""
        return float(self.times[-1])
