"""What one force does to the body."""

from __future__ import annotations

from typing import Any, NamedTuple


class BodyForce(NamedTuple):
    """Forces per unit of the car's mass (m/s^2)."""

    drag: Any = 0.0  # against the travel, at the height of the centre of gravity
    front: Any = 0.0  # down on the front axle, while the car coasts
    rear: Any = 0.0
    front_slope: Any = 0.0  # the gain of `front` per m/s^2 of traction, as the body pitches
    rear_slope: Any = 0.0
