"""A first-order lag, as of an actuator or the body's roll."""

from __future__ import annotations

import math


def lag_share(duration: float, time_constant: float) -> float:
    """Give the part of its remaining way that a first-order lag covers in `duration`."""
    return 1 - math.exp(-duration / time_constant) if time_constant else 1.0
