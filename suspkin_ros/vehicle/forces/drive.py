"""The greatest force of the motor: the lesser of its power over the speed, and its drive curve."""

from __future__ import annotations

import math
from typing import Any

from suspkin_ros.common.compiled import maths_of
from suspkin_ros.vehicle.curves import along_curve
from suspkin_ros.vehicle.specification import Specification

LEAST_SPEED = 0.01  # m/s: keeps the force finite at rest
CUT_OFF = 0.01  # of a drive curve's last speed, over which its force falls to zero


def motor_limit(car: Specification, speed: Any) -> Any:
    """Give the motor's greatest force per mass (m/s^2) at a speed (m/s) in either gear.

    A drive curve holds its first force down to rest, and ends at the motor's top speed.
    """
    maths, limit = maths_of(speed), math.inf
    if car.max_power:
        limit = car.max_power / car.mass / maths.fmax(maths.fabs(speed), LEAST_SPEED)
    if curve := car.drive_curve:
        curve += (((1 + CUT_OFF) * curve[-1][0], 0.0),)
        force = along_curve(curve, maths.fmax(maths.fabs(speed), curve[0][0]))
        limit = maths.fmin(limit, maths.fmax(force, 0) / car.mass)
    return limit
