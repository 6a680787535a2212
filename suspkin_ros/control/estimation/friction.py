"""The friction that the speeds are planned on: what the car has shown, up to its file's.

It starts below the file's, and moves toward the filter's estimate while the car corners near it.
So the first bends are taken with grip to spare, and show whether the rest is there.
"""

from __future__ import annotations

import math

from suspkin_ros.vehicle.parameters import GRAVITY, Vehicle

FIRST = -0.2  # logarithm of the file's share: a data sheet's friction is often a fifth too high
SMOOTHING = 1.5  # s near the limit: within one bend the estimate swings with the model's errors
USAGE_EXPONENT = 6  # power of the grip in use: only a bend near the limit shows where that lies
SWING = 0.25  # of the friction: a fall beyond that is the road's, and is followed at once


class FrictionEstimate:
    """`friction` holds the front and the rear axle's."""

    def __init__(self, car: Vehicle) -> None:
        self._stated = car.axle_friction
        self._keep([FIRST, FIRST])

    def learn(self, estimates: list[float], lateral: float, duration: float) -> None:
        """Take the filter's logarithms of the file's share, after a time at `lateral` (m/s^2)."""
        usage = min(abs(lateral) / (GRAVITY * min(self.friction)), 1.0)
        follow = min(usage**USAGE_EXPONENT * duration / SMOOTHING, 1.0)
        self._keep(
            [
                min(before + follow * (estimate - before), estimate + SWING, SWING)
                for before, estimate in zip(self._logarithms, estimates, strict=True)
            ]
        )

    def _keep(self, logarithms: list[float]) -> None:
        front, rear = self._logarithms = logarithms
        self.friction: tuple[float, float] = (
            self._stated[0] * math.exp(min(front, 0.0)),
            self._stated[1] * math.exp(min(rear, 0.0)),
        )
