"""The forces of an axle's springs, dampers, stops and bar on its travels, by virtual work.

An element of length l(q) that pushes with a force f gives the generalised force Q = f dl/dq. The
bar's twist is the difference of its two levers' angles.
"""

from __future__ import annotations

import casadi as ca
import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.units import GRAVITY
from suspkin_ros.vehicle.four_wheel.layout import AxleLayout
from suspkin_ros.vehicle.four_wheel.surfaces import Surfaces

END_STOP = 4.0  # tyre rates at the sweep's ends: nearly rigid, yet it hardly shortens the step
MIN_MOTION_RATIO = 0.02  # at design: a spring that moves less cannot hold the car
MIRROR_POSE = ca.DM([[0, 1, 0], [1, 0, 0], [0, 0, -1]])  # the right wheel's pose, from the left's


def springing(axle: AxleLayout, surfaces: Surfaces) -> ca.Function:
    """Give (pose, its rates) -> (the forces on the pose's three coordinates, the bar's torque).

    The pose is the left wheel's travel, the right wheel's and the rack's.
    """
    pose, rates = ca.SX.sym("pose", 3), ca.SX.sym("rates", 3)
    lengths = ca.vertcat(*surfaces.elements(pose).values())
    elements = ca.Function("elements", [pose], [lengths, ca.jacobian(lengths, pose)])
    design, slopes = (value.full() for value in elements(0))
    preload = axle.rates.spring_preload
    if preload is None:
        preload = _holding_preload(axle, -slopes[0, :2].sum())

    forces, twist = 0, []
    for side in (ca.DM.eye(3), MIRROR_POSE):
        values, jacobian = elements(side @ pose)
        spring, damper, bar = ca.vertsplit(jacobian @ side)
        forces += spring.T * (preload + axle.rates.spring_force(design[0, 0] - values[0]))
        forces += damper.T * axle.rates.damper_force(-damper @ rates)
        twist.append((values[2], bar.T))
    torque = (axle.rates.bar_rate or 0.0) * (twist[0][0] - twist[1][0])
    forces -= torque * (twist[0][1] - twist[1][1])

    roll = np.array([1.0, -1.0, 0.0]) / (2 * axle.centre[1])  # per unit of each coordinate
    forces -= axle.rates.roll_rate * ca.dot(roll, pose) * roll
    beyond = pose[:2] - ca.fmin(ca.fmax(pose[:2], axle.travel_range[0]), axle.travel_range[1])
    forces[:2] -= END_STOP * axle.tyre.vertical_stiffness * beyond
    return ca.Function("springing", [pose, rates], [forces, torque])


def _holding_preload(axle: AxleLayout, motion_ratio: float) -> float:
    """Give the spring's force (N) that holds the wheel at design under its static load."""
    if abs(motion_ratio) < MIN_MOTION_RATIO:
        raise SuspkinError(f"the {axle.name} spring's motion ratio is only {motion_ratio:.3f}")
    return (axle.load - axle.rates.unsprung_mass * GRAVITY) / motion_ratio
