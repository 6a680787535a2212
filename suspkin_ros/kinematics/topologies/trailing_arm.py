"""Trailing or semi-trailing arm: the wheel turns about the line through two pivots."""

from __future__ import annotations

from suspkin_ros.kinematics.linkage import (
    CARRIER,
    CHASSIS,
    Link,
    Linkage,
    Point,
    ball_joint,
    require_triangle,
    slide,
)

POINTS = {"arm_pivot.chassis_inboard": CHASSIS, "arm_pivot.chassis_outboard": CHASSIS}
CARRIER_NAME = "arm"
ARMS = ()


def build(points: dict[str, Point]) -> Linkage:
    """A hinge is a ball joint at one pivot and a slide at the other."""
    inboard, outboard = (points[name] for name in POINTS)
    centre = points["wheel.center"]
    require_triangle(inboard, outboard, centre)
    axis = outboard.position - inboard.position
    return Linkage(
        [centre],
        [*ball_joint(inboard, CARRIER), *slide(outboard, outboard.on(CARRIER), axis)],
        outline={"arm": [inboard, centre, outboard, inboard]},
        spacers=[Link(inboard, outboard)],
    )
