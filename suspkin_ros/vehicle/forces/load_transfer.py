"""The axles' loads. The tyres' traction t acts at the ground, so it shifts load between them:

    N_front = w_front g + down_front - t h / L        N_rear = w_rear g + down_rear + t h / L

Here w is an axle's share of the weight, and every force is per unit of the car's mass.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from suspkin_ros.common.compiled import maths_of
from suspkin_ros.vehicle.forces.base import BodyForce
from suspkin_ros.vehicle.parameters import GRAVITY, Vehicle

LEAST_LOAD = 0.2  # of an axle's load while coasting: the model has no pitch, and lifts no axle


class AxleLoad(NamedTuple):
    """An axle's load (m/s^2), which is `coasting + slope * traction`."""

    static: float  # at rest
    coasting: Any  # with the downforce
    slope: Any

    def transfer(self, traction: Any) -> Any:
        """Give the load that a forward traction (m/s^2) adds, as a share of `coasting`."""
        share = self.slope / self.coasting * traction
        maths = maths_of(share)
        return maths.fmin(maths.fmax(share, LEAST_LOAD - 1), 1 - LEAST_LOAD)


def axle_loads(car: Vehicle, body: BodyForce) -> tuple[AxleLoad, AxleLoad]:
    """Give the front and the rear axle's load under the forces on the body."""

    def load(mass: float, down: Any, slope: Any) -> AxleLoad:
        static = GRAVITY * mass / car.mass
        return AxleLoad(static, maths_of(down).fmax(static + down, LEAST_LOAD * static), slope)

    front, rear = car.axle_masses
    return (
        load(front, body.front, body.front_slope - car.height_ratio),
        load(rear, body.rear, body.rear_slope + car.height_ratio),
    )
