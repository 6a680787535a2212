"""What a simulated car's sensors make of its true state."""

from __future__ import annotations

import cmath
import math
from collections import deque
from itertools import compress
from random import Random
from typing import Any

from suspkin_ros.simulation.settings import SimulatorSettings
from suspkin_ros.vehicle.state import VehicleState

NOISE = {  # standard deviations in SI units, as of a good satellite and inertial system
    "x": 0.01,
    "y": 0.01,
    "yaw": 0.002,
    "vx": 0.03,
    "vy": 0.03,
    "yaw_rate": 0.005,
    "steer": 0.001,
}
SECONDS_BETWEEN_JUMPS = (1.0, 5.0)  # the range of the intervals at which a map is corrected
DRIFT_TIME = 3.0  # s in which the position drifts by its whole bound
CORRELATION_TIME = 20.0  # s, of the error that `position_sigma` states: it outlasts any plan
MIN_STAMP_RATE = 0.2  # s of stamp per s of time, so that jitter never repeats or reorders stamps

Sample = tuple[float, ...]  # a time (s), and then signals that are continuous in time


class Latency:
    """Remembers the car's motion, to give it as it was a random while ago."""

    def __init__(self, settings: SimulatorSettings, first: Sample) -> None:
        self._latency, self._jitter = settings.odometry_latency, settings.odometry_jitter
        self._source = Random(f"jitter {settings.seed}")
        self.history, self._stamp = deque([first]), first[0]

    def advance(self, now: float, duration: float) -> None:
        """Draw the stamp of the sample that arrives `now`, `duration` after the last."""
        drawn = now - self._latency - self._jitter * self._source.random()
        self._stamp = round(max(drawn, self._stamp + MIN_STAMP_RATE * duration), 6)
        while len(self.history) > 2 and self.history[1][0] <= self._stamp:
            self.history.popleft()

    def sample(self) -> Sample:
        """Interpolate the history at that stamp."""
        if len(self.history) == 1:
            return self.history[0]
        (start, *early), (end, *late) = self.history[0], self.history[1]
        share = (self._stamp - start) / (end - start)
        return self._stamp, *(a + share * (b - a) for a, b in zip(early, late, strict=True))


class Sensors:
    """Biases, seeded white noise, three kinds of position error, and missing or false signals.

    Positions are x + iy, in metres. Each kind of error has a random source of its own, so that
    adding one leaves the others as they were.
    """

    def __init__(self, settings: SimulatorSettings) -> None:
        self._settings = settings
        self._noise_source = Random(2 * settings.seed)
        sizes = settings.pose_error, settings.position_sigma, settings.outlier_size
        errors = Drift(settings), StatedError(settings), Outliers(settings)
        self._errors: list[Drift | StatedError | Outliers] = list(compress(errors, sizes))

    def advance(self, duration: float) -> None:
        """Draw the errors of the next sample."""
        for error in self._errors:
            error.advance(duration)

    def read(self, truth: VehicleState, commanded_yaw_rate: float = 0.0) -> VehicleState:
        """Give the measured state. A wheel at rest reads a speed of exactly zero."""
        settings = self._settings
        values: dict[str, Any] = {name: getattr(truth, name) for name in NOISE}
        error = sum(error.value for error in self._errors)
        values["x"] += error.real
        values["y"] += error.imag
        values["yaw"] = math.remainder(truth.yaw + settings.heading_bias, math.tau)
        values["vy"] += settings.vy_bias
        if settings.sensor_noise:
            for name, deviation in NOISE.items():
                values[name] += self._noise_source.gauss(0.0, settings.sensor_noise * deviation)
            if truth.vx == 0:
                values["vx"] = 0.0
        share = settings.yaw_rate_from_command
        yaw_rate = (1 - share) * values["yaw_rate"] + share * commanded_yaw_rate
        values["yaw_rate"] = settings.yaw_rate_scale * yaw_rate
        values.update(dict.fromkeys(settings.missing))
        return VehicleState(truth.time, **values, position_sigma=settings.position_sigma)


class Drift:
    """An error that drifts within a bound, and now and then jumps as a corrected map does."""

    def __init__(self, settings: SimulatorSettings) -> None:
        self._bound, self._source = settings.pose_error, Random(2 * settings.seed + 1)
        self.value = 0j
        self._start_drift()

    def advance(self, duration: float) -> None:
        self.value += self._drift * duration
        self._until_jump -= duration
        if self._until_jump <= 0:
            self.value += _any_direction(self._bound, self._source)
            self._start_drift()
        if abs(self.value) > self._bound:
            self.value *= self._bound / abs(self.value)

    def _start_drift(self) -> None:
        self._drift = _any_direction(self._bound, self._source) / DRIFT_TIME
        self._until_jump = self._source.uniform(*SECONDS_BETWEEN_JUMPS)


class StatedError:
    """A first-order Gauss-Markov error, whose standard deviation the odometry states truly."""

    def __init__(self, settings: SimulatorSettings) -> None:
        self._sigma, self._source = settings.position_sigma, Random(f"sigma {settings.seed}")
        self.value = 0j
        self.advance(math.inf)

    def advance(self, duration: float) -> None:
        kept = math.exp(-duration / CORRELATION_TIME)
        draw = complex(self._source.gauss(0.0, 1.0), self._source.gauss(0.0, 1.0))
        self.value = kept * self.value + math.sqrt(1 - kept**2) * self._sigma * draw


class Outliers:
    """An error in one sample now and then."""

    def __init__(self, settings: SimulatorSettings) -> None:
        self._size, self._interval = settings.outlier_size, settings.outlier_interval
        self._source = Random(f"outliers {settings.seed}")
        self.value, self._until_next = 0j, self._interval

    def advance(self, duration: float) -> None:
        self.value = 0j
        self._until_next -= duration
        if self._until_next <= 0:
            self.value = _any_direction(self._size, self._source)
            self._until_next = self._interval * self._source.uniform(0.5, 1.5)


def _any_direction(length: float, source: Random) -> complex:
    return cmath.rect(length, source.uniform(0, math.tau))
