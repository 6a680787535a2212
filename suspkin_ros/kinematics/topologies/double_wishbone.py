"""Double wishbone: two triangular arms and a tie rod."""

from __future__ import annotations

from suspkin_ros.kinematics.linkage import (
    CARRIER,
    CHASSIS,
    RACK,
    Link,
    Linkage,
    Point,
    require_lever,
    wishbone,
)

POINTS = {
    "lca.chassis_front": CHASSIS,
    "lca.chassis_rear": CHASSIS,
    "lca.knuckle": CARRIER,
    "uca.chassis_front": CHASSIS,
    "uca.chassis_rear": CHASSIS,
    "uca.knuckle": CARRIER,
    "tie_rod.rack": RACK,
    "tie_rod.knuckle": CARRIER,
}
CARRIER_NAME = "knuckle"
ARMS = ("lca", "uca")


def build(points: dict[str, Point]) -> Linkage:
    """The knuckle steers about the line through its two ball joints."""
    ordered = [points[name] for name in POINTS]
    lower, upper, (rack, steering_arm) = ordered[:3], ordered[3:6], ordered[6:]
    centre = points["wheel.center"]
    lower_links, lower_arm, lower_spacer = wishbone(*lower)
    upper_links, upper_arm, upper_spacer = wishbone(*upper)
    tie_rod = Link(steering_arm, rack)
    require_lever(lower_arm.tip, upper_arm.tip, tie_rod)
    return Linkage(
        [centre],
        [*lower_links, *upper_links, tie_rod],
        outline={
            "lca": [lower[0], lower_arm.tip, lower[1]],
            "uca": [upper[0], upper_arm.tip, upper[1]],
            "tie_rod": [rack, steering_arm],
            "knuckle": [lower_arm.tip, centre, upper_arm.tip, centre, steering_arm],
        },
        arms={"lca": lower_arm, "uca": upper_arm},
        spacers=[lower_spacer, upper_spacer],
        steering_axis=(lower_arm.tip, upper_arm.tip),
    )
