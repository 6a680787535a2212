"""One budget of grip for braking, driving and turning, on each axle.

Per unit of the car's mass, an axle with the share w of the weight and the share s of the drive or
the brakes keeps within its friction circle

    (s a_x)^2 + (w a_y)^2 <= mu^2 (w g +- a_x h / L)^2

where the sign is that of the load which a_x shifts onto it.
"""

from __future__ import annotations

from types import ModuleType
from typing import Any

import numpy as np

from suspkin_ros.vehicle.parameters import GRAVITY, Vehicle

LEAST_STABLE_BRAKING = 0.3  # of the grip: even a car above its critical speed has to slow
UNLIMITED = 1e-9  # stands for a zero denominator, where the load gained outgrows the force asked


class GripBudget:
    """The accelerations (m/s^2, all unsigned) that the tyres allow, whatever the motor and brakes.

    `friction` is what the front and the rear axle may use. With `maths=casadi`, it and the
    methods' arguments may be expressions; otherwise the arguments may be arrays.
    """

    def __init__(self, car: Vehicle, friction: tuple[Any, Any], maths: ModuleType = np) -> None:
        self._car, self._friction, self._maths = car, friction, maths
        self._weights = [mass / car.mass for mass in car.axle_masses]
        self._height = car.height_ratio
        self.lateral = maths.fmin(*friction) * GRAVITY  # at a steady speed

    @classmethod
    def of(cls, car: Vehicle, usage: float) -> GripBudget:
        """Give the budget for a share of the friction in the car's file."""
        front, rear = car.axle_friction
        return cls(car, (usage * front, usage * rear))

    def driving(self, lateral: Any) -> Any:
        """Give the acceleration that a lateral acceleration leaves."""
        share = self._car.front_drive_share
        return self._maths.fmin(
            self._losing(0, share, lateral), self._gaining(1, 1 - share, lateral)
        )

    def braking(self, lateral: Any) -> Any:
        """Give the deceleration that a lateral acceleration leaves to the two axles."""
        share = self._car.front_brake_share
        return self._maths.fmin(
            self._gaining(0, share, lateral), self._losing(1, 1 - share, lateral)
        )

    def unlocked_braking(self, lateral: Any) -> Any:
        """Give the part of `braking` that the inner wheels can take.

        Both sides get the same torque, and the inner ones keep 1 - 2 h a_y / (g track) of their
        load. A locked wheel no longer steers.
        """
        track = self._car.typical_track
        lifted = 2 * self._height * self._car.wheelbase / (GRAVITY * track)
        return self.braking(lateral) * self._maths.fmax(1 - lifted * self._maths.fabs(lateral), 0)

    def stable_braking(self, speed: Any) -> Any:
        """Give the deceleration at which the load shifted forward makes `speed` (m/s) critical.

        With each axle's cornering compliance D = m / C inversely as its load, to first order

            D_rear - D_front + (a_x h / g L) (D_front / w_front + D_rear / w_rear) = L / v^2
        """
        car, maths = self._car, self._maths
        front, rear = np.divide(car.axle_masses, car.effective_stiffness).tolist()
        per_braking = self._height / GRAVITY * (front / self._weights[0] + rear / self._weights[1])
        spare = car.wheelbase / (speed**2 + UNLIMITED) + front - rear
        return maths.fmax(spare / per_braking, LEAST_STABLE_BRAKING * self.lateral)

    def _losing(self, axle: int, share: float, lateral: Any) -> Any:
        """Give the limit of the axle that loses load."""
        a, b, c = self._quadratic(axle, share, lateral)
        return c / (self._maths.sqrt(self._maths.fmax(b * b + a * c, 0)) + b)

    def _gaining(self, axle: int, share: float, lateral: Any) -> Any:
        """Give the limit of the axle that gains load."""
        a, b, c = self._quadratic(axle, share, lateral)
        a = self._maths.fmax(a, UNLIMITED)
        return (self._maths.sqrt(b * b + a * c) + b) / a

    def _quadratic(self, axle: int, share: float, lateral: Any) -> tuple[Any, Any, Any]:
        """Give the friction circle as a a_x^2 -+ 2 b a_x = c."""
        friction, weight = self._friction[axle], self._weights[axle]
        grip, shift = friction * weight * GRAVITY, friction * self._height
        spare = self._maths.fmax(grip**2 - (weight * lateral) ** 2, 0)
        return share**2 - shift**2, grip * shift, spare
