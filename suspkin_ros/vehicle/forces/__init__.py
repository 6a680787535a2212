"""The forces on a single-track car, each per unit of its mass (m/s^2).

The model, its plant and the envelope all take them from here. A speed may be a number, an array or
a CasADi expression. A force that a car lacks is the number 0, and adds nothing to an expression.
"""

from __future__ import annotations

from typing import Any

from suspkin_ros.vehicle.forces.air import air
from suspkin_ros.vehicle.forces.base import BodyForce
from suspkin_ros.vehicle.parameters import Vehicle

BODY_FORCES = (air,)


def body_force(car: Vehicle, speed: Any) -> BodyForce:
    """Give the sum of all that acts on the body at a speed (m/s), beside its weight and tyres."""
    return BodyForce(*map(sum, zip(*(force(car, speed) for force in BODY_FORCES), strict=True)))
