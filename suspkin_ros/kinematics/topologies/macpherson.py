"""MacPherson strut: a lower arm, a tie rod, and a tube whose line passes through the top mount."""

from __future__ import annotations

from suspkin_ros.kinematics.linkage import (
    CARRIER,
    CHASSIS,
    RACK,
    Link,
    Linkage,
    Point,
    require_apart,
    require_lever,
    slide,
    wishbone,
)

POINTS = {
    "lca.chassis_front": CHASSIS,
    "lca.chassis_rear": CHASSIS,
    "lca.knuckle": CARRIER,
    "strut.top": CHASSIS,
    "strut.bottom": CARRIER,
    "tie_rod.rack": RACK,
    "tie_rod.knuckle": CARRIER,
}
CARRIER_NAME = "knuckle"
ARMS = ("lca",)


def build(points: dict[str, Point]) -> Linkage:
    """The tube is rigid on the knuckle and free in length. It may lie off the steering axis."""
    front, rear, ball, top, bottom, rack, steering_arm = (points[name] for name in POINTS)
    centre = points["wheel.center"]
    links, arm, spacer = wishbone(front, rear, ball)
    require_apart(top, bottom)
    tie_rod = Link(steering_arm, rack)
    require_lever(ball, top, tie_rod)
    return Linkage(
        [centre],
        [*links, *slide(top, bottom, top.position - bottom.position), tie_rod],
        outline={
            "lca": [front, ball, rear],
            "strut": [top, bottom],
            "tie_rod": [rack, steering_arm],
            "knuckle": [ball, centre, bottom, centre, steering_arm],
        },
        arms={"lca": arm},
        spacers=[spacer],
        steering_axis=(ball, top),
        strut=(top, bottom),
    )
