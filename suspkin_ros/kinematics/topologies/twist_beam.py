"""Twist beam: two arms, each on one bush, joined by a beam that twists but does not bend."""

from __future__ import annotations

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.kinematics.linkage import (
    CARRIER,
    CHASSIS,
    MIN_DISTANCE,
    MIRROR,
    OPPOSITE_CARRIER,
    Link,
    Linkage,
    Point,
    ball_joint,
    require_triangle,
    slide,
)
from suspkin_ros.kinematics.vectors import Y

POINTS = {"arm.chassis": CHASSIS, "beam.shear_center": CARRIER}
CARRIER_NAME = "arm"
ARMS = ()


def build(points: dict[str, Point]) -> Linkage:
    """The arms share the beam's shear axis, about which they turn freely against each other.

    Twist draws the bushes apart by a second-order amount, which a real axle takes up in its
    rubber. The rigid model lets the halves slide along the axis instead; under load, the spacer
    between the bushes carries the beam's axial force.
    """
    bush, shear_centre = (points[name] for name in POINTS)
    centre = points["wheel.center"]
    if abs(offset := shear_centre.position[1, 0]) > MIN_DISTANCE:
        raise SuspkinError(f"{shear_centre.name} must lie at y = 0, not {1e3 * offset:g} mm")
    other_bush = Point(f"opposite {bush.name}", MIRROR * bush.position, CHASSIS)
    other_centre = Point(f"opposite {centre.name}", MIRROR * centre.position, OPPOSITE_CARRIER)
    require_triangle(bush, other_bush, centre)
    middle = shear_centre.position * (1 - Y)
    left = Point(shear_centre.name, middle + Y * bush.position, CARRIER)
    right = Point(shear_centre.name, middle - Y * bush.position, OPPOSITE_CARRIER)
    return Linkage(
        [centre, other_centre],
        [
            *ball_joint(bush, CARRIER),
            *ball_joint(other_bush, OPPOSITE_CARRIER),
            *slide(left, right, Y),
            *slide(right.on(CARRIER), right, Y),
        ],
        outline={
            "arm": [bush, left, centre],
            "beam": [left, right],
            "opposite arm": [other_bush, right, other_centre],
        },
        spacers=[Link(bush, other_bush)],
    )
