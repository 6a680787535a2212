"""The friction that the speeds are planned on: what the car has shown, up to its file's.

It starts below the file's, so that the first bends are taken with grip to spare. It then moves
toward the filter's estimate while the car corners near it, and rises with the friction that
driving and braking are seen to use.
"""

from __future__ import annotations

import math

import casadi as ca

from suspkin_ros.common.compiled import Workspace
from suspkin_ros.vehicle.forces import body_force
from suspkin_ros.vehicle.forces.load_transfer import axle_loads
from suspkin_ros.vehicle.parameters import GRAVITY, Vehicle
from suspkin_ros.vehicle.single_track import parts, traction_shares

FIRST = -0.2  # logarithm of the file's share: a data sheet's friction is often a fifth too high
SMOOTHING = 1.5  # s near the limit: within one bend the estimate swings with the model's errors
USAGE_EXPONENT = 6  # power of the grip in use: only a bend near the limit shows where that lies
SWING = 0.25  # of the friction: a fall beyond that is the road's, and is followed at once
TRACTION_USED = 0.9  # of the friction, that tyres which neither spin nor lock are taken to use


class FrictionEstimate:
    """`friction` holds the front and the rear axle's."""

    def __init__(self, car: Vehicle) -> None:
        self._stated, workspace = car.axle_friction, Workspace()
        self._motion, motion = workspace.declare("motion", 3)
        self._used = workspace.compile({"used": _friction_used(car, *parts(motion))})
        self.reset()

    def reset(self) -> None:
        """Take the car for one that has shown nothing."""
        self._keep([FIRST, FIRST])

    def learn(
        self, estimates: list[float], speed: float, along: float, lateral: float, duration: float
    ) -> None:
        """Take the filter's logarithms of the file's share, after a time at some accelerations."""
        self._motion[:] = speed, along, lateral
        self._used()
        front, rear, traction = self._used.results["used"].tolist()
        usage = min(max(front / self.friction[0], rear / self.friction[1]), 1.0)
        follow = min(usage**USAGE_EXPONENT * duration / SMOOTHING, 1.0)
        shown = math.log(max(traction / TRACTION_USED, 1e-3))
        logarithms = []
        for before, estimate in zip(self._logarithms, estimates, strict=True):
            after = max(before + follow * (estimate - before), min(shown, estimate))
            logarithms.append(min(after, estimate + SWING, SWING))
        self._keep(logarithms)

    def _keep(self, logarithms: list[float]) -> None:
        front, rear = self._logarithms = logarithms
        self.friction: tuple[float, float] = (
            self._stated[0] * math.exp(min(front, 0.0)),
            self._stated[1] * math.exp(min(rear, 0.0)),
        )


def _friction_used(car: Vehicle, speed: ca.SX, along: ca.SX, lateral: ca.SX) -> ca.SX:
    """Give each axle's friction in use for cornering, and the share of the file's for traction."""
    body = body_force(car, speed)
    loads, traction = axle_loads(car, body), along + ca.sign(speed) * body.drag
    cornering = [ca.fabs(lateral) * load.static / (GRAVITY * load.coasting) for load in loads]
    axles = zip(loads, traction_shares(car, traction * speed > 0), car.axle_friction, strict=True)
    front, rear = (
        share * ca.fabs(traction) / (friction * load.coasting * (1 + load.transfer(traction)))
        for load, share, friction in axles
    )
    return ca.vertcat(*cornering, ca.fmax(front, rear))
