"""What the air does to a whole car, in the terms of the single-track model.

That model's grip is a constant friction times an axle's load. Real tyres lose friction with load,
and downforce changes camber and ride height. An axle is therefore given the downforce that would
bring that model to the whole car's grip:

    effective downforce = static load (grip with the air / grip without it - 1)

Every state is solved at the test speed, in air that is denser by the square of the ratio of the
speeds. The steering then has the same part in each, and the grips differ by the air alone.
"""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.units import GRAVITY
from suspkin_ros.vehicle.curves import Curve
from suspkin_ros.vehicle.four_wheel.car import TEST_SPEED, WholeCar
from suspkin_ros.vehicle.four_wheel.layout import Layout

MOST_DOWNFORCE, MOST_LIFT = 2.0, 0.3  # of the weight, at the last point of the curves
HIGHEST_SPEED = 70.0  # m/s, of the last point, for a car that never reaches those
SHARES = (0.125, 0.35, 1.0)  # of the last point's squared speed; each costs the MPC time
BRAKING = 0.6  # of the grip, at which the pitch is measured: brakes of any balance reach that


def highest_speed(layout: Layout) -> float:
    """Give the speed (m/s) up to which the air's forces on a car are worked out."""
    per_square = layout.air_density / 2 * layout.aero.downforce_area / (layout.mass * GRAVITY)
    return max(per_square / MOST_DOWNFORCE, -per_square / MOST_LIFT, HIGHEST_SPEED**-2) ** -0.5


@lru_cache(maxsize=16)
def air_curves(car: WholeCar) -> tuple[Curve, ...]:
    """Give the fields of `BodyForce`, each as a curve over the squared speed."""
    points = {0.0: np.zeros(5)}
    for square in (share * highest_speed(car.layout) ** 2 for share in SHARES):
        try:
            points[square] = _forces(car, square / TEST_SPEED**2)
        except SuspkinError as error:
            if len(points) > 1:
                break  # such as on its end stops; the curves go on straight
            raise SuspkinError(f"the car cannot carry its downforce: {error}") from error
    columns = np.array(list(points.values())).T.tolist()
    return tuple(tuple(zip(points, column, strict=True)) for column in columns)


def _forces(car: WholeCar, air: float) -> np.ndarray:
    """Give the fields of `BodyForce` while the car coasts, with a factor on the air's density."""
    layout = car.layout
    static = np.array([2 * axle.load for axle in layout.axles]) / layout.mass
    coasting = -car.nominal_drag(TEST_SPEED, air)
    level, grips = car.straight(TEST_SPEED, coasting, air), car.grips(coasting, air)
    slopes = np.zeros(2)
    if layout.aero.varies:
        traction = -BRAKING * GRAVITY * min(grips)
        with suppress(SuspkinError):
            pitched = car.straight(TEST_SPEED, coasting + traction, air)
            slopes = (pitched.air - level.air)[1:] / (layout.mass * traction)
    downforce = static * (np.divide(grips, car.axle_friction) - 1)
    return np.r_[level.air[0] / layout.mass, downforce, slopes]
