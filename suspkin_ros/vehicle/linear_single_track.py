"""The linear single-track (bicycle) equations, in continuous time.

    m (vy' + b r' + v r) = F_f + F_r        F_f = C_f (d_f - (vy + L r) / v)
    I r' = a F_f - b F_r                    F_r = C_r (d_r - vy / v)

`vy` is the lateral speed of the rear axle, `r` the yaw rate and `v` > 0 the forward speed. `d_f`
and `d_r` are the axles' steering angles. Left is positive. The centre of gravity is `a` behind
the front axle and `b` ahead of the rear one, and L = a + b.

The equations are singular at rest. The controller and the simulator must start and stop, so each
has a discrete form of its own. test/test_single_track.py holds both to these equations.
"""

from __future__ import annotations

import numpy as np

from suspkin_ros.vehicle.parameters import Vehicle


def state_space(
    car: Vehicle,
    speed: float | np.ndarray,
    front: float | np.ndarray,
    rear: float | np.ndarray,
    inertia_scale: float = 1.0,
) -> tuple[np.ndarray, np.ndarray]:
    """Give the 2 x 2 matrices of (vy, r)' = A (vy, r) + B (d_f, d_r).

    `front` and `rear` are the axles' cornering stiffnesses (N/rad). If they and `speed` (m/s) are
    arrays of one shape, each entry of A and B is an array of that shape.
    """
    a, b, inertia = car.cg_to_front_axle, car.cg_to_rear_axle, car.yaw_inertia * inertia_scale
    by_front = np.multiply.outer([1 / car.mass - a * b / inertia, a / inertia], front)
    by_rear = np.multiply.outer([1 / car.mass + b * b / inertia, -b / inertia], rear)
    by_vy = -(by_front + by_rear) / speed
    by_yaw_rate = -by_front * car.wheelbase / speed
    by_yaw_rate[0] -= speed
    return np.stack([by_vy, by_yaw_rate], axis=1), np.stack([by_front, by_rear], axis=1)
