"""Both wheels of an axle on level ground, while the body heaves and rolls and the rack moves.

Heave lowers the body, and roll lifts its left side, both about the ground's point midway between
the wheels. Each wheel, a rigid disc, takes the travel at which it touches the ground. The roll
centre is where the normals to the two contact patches' paths meet, seen along the road.
"""

from __future__ import annotations

import numpy as np

from suspkin_ros.kinematics.corner import Corner
from suspkin_ros.kinematics.linkage import CARRIER
from suspkin_ros.kinematics.metrics import Wheel, roll_twist
from suspkin_ros.kinematics.vectors import X, cross, dot, unit

MAX_ITERATIONS = 20
TOLERANCE = 1e-9  # m, of a wheel above the ground
SIDES = ("left", "right")


@np.errstate(all="ignore")
def axle_motion(
    corner: Corner, heave: np.ndarray, roll: np.ndarray, rack: np.ndarray
) -> dict[str, np.ndarray]:
    """Give columns in SI for n poses, NaN where out of reach. Angles are to the ground."""
    design = Wheel.of(corner.hardpoints, corner.design.pose).patch
    origin, count = design * [[1.0], [0.0], [1.0]], len(heave)
    # The right wheels follow the left ones in the batch, as their mirror images.
    side, swap = np.repeat([1.0, -1.0], count), np.roll(np.arange(2 * count), count)
    lean, drop = side * np.tile(roll, 2), np.tile(heave, 2)
    up = np.array([0.0 * lean, np.sin(lean), np.cos(lean)])
    outboard = cross(up, X)
    travel = drop - design[1, 0] * np.tan(lean)
    for _ in range(MAX_ITERATIONS):
        known = np.nan_to_num(travel)
        solution = corner.solve(known, side * np.tile(rack, 2), known[swap])
        pose, axis = solution.pose, Wheel.of(corner.hardpoints, solution.pose).axis
        patch = pose.centres[CARRIER] + corner.hardpoints.radius * unit(axis * dot(axis, up) - up)
        gap = dot(up, patch - origin) - drop + 0.0 * travel  # NaN once it is out of reach
        if not (abs(gap) > TOLERANCE).any():
            break
        travel = travel - gap / dot(up, pose.velocity(patch, solution.twists[0]))
    blank = np.where(abs(gap) <= TOLERANCE, 0.0, np.nan)
    velocity = pose.velocity(patch, roll_twist(solution))
    by_wheel = {
        "travel": travel,
        "ground_camber": np.arcsin(-dot(axis, up)),
        "toe": np.arctan2(axis[0], dot(axis, outboard)),
        "half_track": dot(outboard, patch - origin),
        "jacking": dot(outboard, velocity) / dot(up, velocity),  # the normal's slope, inboard
    }
    columns = {"heave": heave, "roll": roll, "rack": rack}
    for name, values in by_wheel.items():
        parts = np.split(values + blank + blank[swap], 2)
        columns |= {f"{name}_{label}": part for label, part in zip(SIDES, parts, strict=True)}
    left, right, left_slope, right_slope = (
        columns[f"{name}_{label}"] for name in ("half_track", "jacking") for label in SIDES
    )
    y = (left_slope * left - right_slope * right) / (left_slope + right_slope)
    return columns | {"roll_center_y": y, "roll_center_height": left_slope * (left - y)}
