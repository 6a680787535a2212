"""What the car can do at one speed: its g-g diagram, for the lap, the racing line and the MPC.

Per unit of the car's mass, an axle with the share w of the weight and the share s of the tyres'
traction t keeps within its friction circle

    (s t)^2 + (w a_y)^2 <= mu^2 (N + k t)^2

where N is its load with the downforce, and k t the load that the traction shifts onto it. The car's
acceleration is the traction less the drag.
"""

from __future__ import annotations

from typing import Any

from suspkin_ros.common.compiled import maths_of
from suspkin_ros.vehicle.forces import body_force
from suspkin_ros.vehicle.forces.drive import motor_limit
from suspkin_ros.vehicle.forces.load_transfer import axle_loads
from suspkin_ros.vehicle.parameters import GRAVITY, Vehicle

LEAST_STABLE_BRAKING = 0.3  # of the grip: even a car above its critical speed has to slow
UNLIMITED = 1e-9  # stands for a zero denominator, where the load gained outgrows the force asked


class Envelope:
    """Limits of acceleration over the ground, in m/s^2 and in the direction that each one names.

    `friction` is what the front and the rear axle may use. It, the speed (m/s) and a lateral
    acceleration may be numbers, arrays or CasADi expressions.
    """

    def __init__(self, car: Vehicle, speed: Any, friction: tuple[Any, Any]) -> None:
        self._car, self._speed, self._friction = car, speed, friction
        self.maths, body = maths_of(speed, *friction), body_force(car, speed)
        self._loads, self.drag = axle_loads(car, body), body.drag
        # The lateral acceleration at which each axle would slide, while the car coasts.
        self.axle_limits = [
            mu * (GRAVITY / load.static * load.coasting)
            for mu, load in zip(friction, self._loads, strict=True)
        ]
        self.lateral = self.maths.fmin(*self.axle_limits)

    def motor(self) -> Any:
        """Give the acceleration that the motor allows, whatever the tyres."""
        pulled = motor_limit(self._car, self._speed) - self.drag
        return self.maths.fmin(pulled, self._car.max_acceleration)

    def traction(self, lateral: Any) -> Any:
        """Give the acceleration that the tyres allow in a bend, whatever the motor."""
        share = self._car.front_drive_share
        front, rear = self._losing(0, share, lateral, 1), self._gaining(1, 1 - share, lateral, 1)
        return self.maths.fmin(front, rear) - self.drag

    def braking(self, lateral: Any) -> Any:
        """Give the deceleration at which no wheel locks, whatever the brakes.

        Both sides get the same torque, and a bend leaves the inner wheels the share
        1 - 2 h a_y / (N track) of the car's load N.
        """
        car, maths, share = self._car, self.maths, self._car.front_brake_share
        front, rear = self._gaining(0, share, lateral, -1), self._losing(1, 1 - share, lateral, -1)
        tipping = 2 * car.height_ratio * car.wheelbase / car.typical_track
        inner = 1 - tipping / sum(load.coasting for load in self._loads) * maths.fabs(lateral)
        return maths.fmin(front, rear) * maths.fmax(inner, 0) + self.drag

    def stable_braking(self) -> Any:
        """Give the deceleration at which the load shifted forward makes this speed critical.

        With each axle's cornering compliance D = m / C inversely as its load, to first order

            D_rear - D_front + t (D_front |k_front| / N_front + D_rear |k_rear| / N_rear) = L / v^2
        """
        car, (front_load, rear_load) = self._car, self._loads
        front, rear = (
            sum(budget) * load.static / load.coasting
            for budget, load in zip(car.budgets, self._loads, strict=True)
        )
        per_braking = rear * rear_load.slope / rear_load.coasting
        per_braking -= front * front_load.slope / front_load.coasting
        spare = car.wheelbase / (self._speed**2 + UNLIMITED) + front - rear
        braking = spare / self.maths.fmax(per_braking, UNLIMITED)
        return self.maths.fmax(braking, LEAST_STABLE_BRAKING * self.lateral) + self.drag

    def _losing(self, axle: int, share: float, lateral: Any, way: int) -> Any:
        """Give the traction that the axle which loses load allows."""
        a, b, c = self._quadratic(axle, share, lateral, way)
        root = self.maths.sqrt(self.maths.fmax(b * b + a * c, 0))
        return c / self.maths.fmax(root - b, UNLIMITED)

    def _gaining(self, axle: int, share: float, lateral: Any, way: int) -> Any:
        """Give the traction that the axle which gains load allows."""
        a, b, c = self._quadratic(axle, share, lateral, way)
        a = self.maths.fmax(a, UNLIMITED)
        return (self.maths.sqrt(b * b + a * c) + b) / a

    def _quadratic(self, axle: int, share: float, lateral: Any, way: int) -> tuple[Any, Any, Any]:
        """Give the friction circle as a t^2 - 2 b t = c, for drive (`way` 1) or brakes (-1)."""
        friction, load = self._friction[axle], self._loads[axle]
        grip, shift = friction * load.coasting, friction * (way * load.slope)
        spare = self.maths.fmax(grip**2 - (load.static / GRAVITY * lateral) ** 2, 0)
        return share**2 - shift**2, grip * shift, spare
