"""Downforce and drag: each is the dynamic pressure, rho v^2 / 2, times an area.

A whole car's forces are those of its four-wheel model, which holds its aero map and its tyres' loss
of friction with load.
"""

from __future__ import annotations

from typing import Any

from suspkin_ros.vehicle.curves import along_curve
from suspkin_ros.vehicle.forces.base import BodyForce
from suspkin_ros.vehicle.four_wheel.air_forces import air_curves
from suspkin_ros.vehicle.parameters import Vehicle


def air(car: Vehicle, speed: Any) -> BodyForce:
    """Give the force of still air at a speed (m/s)."""
    if (whole := car.whole_car) and (car.downforce_area or whole.layout.aero.varies):
        return BodyForce(*(along_curve(curve, speed**2) for curve in air_curves(whole)))
    front = car.front_downforce_share * car.downforce_area
    areas = car.drag_area, front, car.downforce_area - front
    per_area = car.air_density / (2 * car.mass)
    return BodyForce(*(area * per_area * speed**2 if area else 0.0 for area in areas))
