"""Downforce and drag: each is the dynamic pressure, rho v^2 / 2, times an area."""

from __future__ import annotations

from typing import Any

from suspkin_ros.vehicle.forces.base import BodyForce
from suspkin_ros.vehicle.parameters import Vehicle


def air(car: Vehicle, speed: Any) -> BodyForce:
    """Give the force of still air at a speed (m/s)."""
    front = car.front_downforce_share * car.downforce_area
    areas = car.drag_area, front, car.downforce_area - front
    per_area = car.air_density / (2 * car.mass)
    return BodyForce(*(area * per_area * speed**2 if area else 0.0 for area in areas))
