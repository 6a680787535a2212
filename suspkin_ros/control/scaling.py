"""Tuned lengths and times are given for a saloon, and scale with the size of the car."""

from __future__ import annotations

from suspkin_ros.vehicle.parameters import Vehicle

SALOON_WHEELBASE = 2.7  # m


def size(car: Vehicle) -> float:
    """Give the car's size over a saloon's. Its lengths scale by this, and its times by the root."""
    return car.wheelbase / SALOON_WHEELBASE
