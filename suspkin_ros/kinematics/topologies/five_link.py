"""Five-link: five rods, of which the rack moves the toe link. Its steering axis is virtual."""

from __future__ import annotations

from suspkin_ros.kinematics.linkage import CARRIER, CHASSIS, RACK, Arm, Link, Linkage, Point
from suspkin_ros.kinematics.vectors import Z, across, cross, norm, unit

CARRIER_NAME = "knuckle"
ARMS = ("upper_fore", "upper_aft", "lower_fore", "lower_aft")
_LINKS = (*ARMS, "toe_link")
POINTS = {
    f"links.{name}.{end}": body
    for name in _LINKS
    for end, body in (("chassis", CHASSIS if name in ARMS else RACK), ("knuckle", CARRIER))
}


def build(points: dict[str, Point]) -> Linkage:
    """Two links may share a knuckle point, which makes a wishbone of them."""
    centre = points["wheel.center"]
    links = {
        name: Link(points[f"links.{name}.knuckle"], points[f"links.{name}.chassis"])
        for name in _LINKS
    }
    outline = {name: [link.second, link.first] for name, link in links.items()}
    outline["knuckle"] = [point for link in links.values() for point in (centre, link.first)]
    arms = {name: _swinging(links[name]) for name in ARMS}
    return Linkage([centre], list(links.values()), outline, arms)


def _swinging(link: Link) -> Arm:
    """Treat a rod as an arm that does not spin about itself: its axis is level and square to it."""
    span = link.first.position - link.second.position
    level = cross(Z, span)
    return Arm(link.second, unit(level) if norm(level) > 0 else across(span)[0], link.first)
