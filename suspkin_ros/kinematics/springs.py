"""Springs, dampers and anti-roll bars, and the arms, rods and levers by which they follow."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.kinematics.linkage import (
    MIN_DISTANCE,
    Arm,
    Link,
    Linkage,
    Point,
    Pose,
    require_apart,
    require_triangle,
)
from suspkin_ros.kinematics.vectors import Y, cross, dot, norm, unit

Motion = tuple[np.ndarray, np.ndarray]  # positions in some poses, and velocities for their twists


@dataclass(frozen=True)
class OnCarrier:
    """A point of the wheel carrier."""

    point: Point

    def __call__(self, pose: Pose, twist: np.ndarray) -> Motion:
        return pose.point(self.point), pose.velocity(pose.point(self.point), twist)


class OnArm:
    """A point of a part that swings with its tip.

    With e the axis and r the tip from the pivot, the point stays at a e + b r + c (e x r).
    """

    def __init__(self, point: Point, arm: Arm, tip: Follower) -> None:
        self.point, self.arm, self.tip = point, arm, tip
        pivot, reach = arm.pivot.position, arm.tip.position - arm.pivot.position
        basis = np.hstack([arm.axis, reach, cross(arm.axis, reach)])
        a, b, c = np.linalg.solve(basis, point.position - pivot)[:, 0]
        self._base = pivot + a * arm.axis
        self.matrix = b * np.eye(3) + c * cross(arm.axis, np.eye(3))

    def __call__(self, pose: Pose, twist: np.ndarray) -> Motion:
        position, velocity = self.tip(pose, twist)
        reach = position - self.arm.pivot.position
        return self._base + self.matrix @ reach, self.matrix @ velocity


class Crank:
    """The tip of a lever that a rod turns: of a rocker, or of an anti-roll bar.

    It lies where the lever's circle meets the sphere about the rod's outer end; NaN if nowhere.
    """

    def __init__(self, arm: Arm, outer: Follower) -> None:
        self.point, self.arm, self.outer = arm.tip, arm, outer
        pivot, tip = arm.pivot.position, arm.tip.position
        self._length = Link(arm.tip, outer.point).length
        self.hub = pivot + arm.axis * dot(arm.axis, tip - pivot)
        self._spoke = tip - self.hub
        self._tangent = cross(arm.axis, self._spoke)
        lever = dot(self._tangent, outer.point.position - tip)[0] / self._length
        if abs(lever) < MIN_DISTANCE * norm(self._spoke)[0]:
            raise SuspkinError(
                f"the line from {outer.point.name} to {arm.tip.name} meets the "
                f"{arm.pivot.name.partition('.')[0]}'s axis"
            )
        self._branch = np.sign(lever)

    def __call__(self, pose: Pose, twist: np.ndarray) -> Motion:
        position, velocity = self.outer(pose, twist)
        spoke, span = self._spoke, position - self.hub
        along, beside = dot(spoke, span), dot(self._tangent, span)
        squares = dot(spoke, spoke) + dot(span, span) - self._length**2
        opening = np.arccos(squares / (2 * np.hypot(along, beside)))
        angle = np.arctan2(beside, along) - self._branch * opening
        turned = spoke * np.cos(angle) + self._tangent * np.sin(angle)
        rod, sideways = turned - span, cross(self.arm.axis, turned)
        return self.hub + turned, sideways * (dot(rod, velocity) / dot(rod, sideways))

    def angle(self, pose: Pose, twist: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the lever's turn about its axis from design (rad), and its rate."""
        position, velocity = self(pose, twist)
        turned = position - self.hub
        rate = dot(cross(self.arm.axis, turned), velocity) / dot(turned, turned)
        return np.arctan2(dot(self._tangent, turned), dot(self._spoke, turned)), rate


Follower = OnCarrier | OnArm | Crank


@dataclass(frozen=True)
class Spring:
    """A spring or damper between the chassis and a moving point."""

    chassis: Point
    end: Follower

    def measure(self, pose: Pose, twist: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the length (m) and its rate of shortening; NaN past a rocker's reach."""
        position, velocity = self.end(pose, twist)
        span = position - self.chassis.position
        length = norm(span)
        return length, -dot(span, velocity) / length


def mount_springs(points: dict[str, Point], linkage: Linkage) -> dict[str, Spring]:
    """Give those of `spring_damper` and `spring` that the points describe. A strut is the first."""
    springs = {}
    if linkage.strut:
        springs["spring_damper"] = Spring(linkage.strut[0], OnCarrier(linkage.strut[1]))
    ends = {name: moving_end(points, name, "chassis") for name in ("spring_damper", "spring")}
    for name, end in ends.items():
        if end:
            require_apart(points[f"{name}.chassis"], end)
            springs[name] = Spring(points[f"{name}.chassis"], follower(end, points, linkage))
    rocker_used = any(end and end.name.endswith(".rocker") for end in ends.values())
    if not rocker_used and any(name.startswith(("rod.", "rocker.")) for name in points):
        raise SuspkinError("missing spring_damper.rocker: the rod and rocker drive nothing")
    return springs


def mount_bar(points: dict[str, Point], linkage: Linkage) -> Crank | None:
    """Give the anti-roll bar's lever, if the points describe one. By default its axis is y."""
    if not any(name.startswith(("bar.", "drop_link.")) for name in points):
        return None
    pivot, tip = _required(points, "bar.pivot", "drop_link.bar")
    along_y = Point("the bar's axis", pivot.position + Y, pivot.body)
    return _crank(pivot, points.get("bar.axis_point", along_y), tip, points, linkage)


def moving_end(points: dict[str, Point], block: str, fixed: str) -> Point | None:
    """Give the point of a two-point block that is not named `fixed`; None without the block."""
    names = [name for name in points if name.startswith(block + ".")]
    others = [name for name in names if name != f"{block}.{fixed}"]
    if names and len(others) == len(names):
        raise SuspkinError(f"missing {block}.{fixed}")
    if names and len(others) != 1:
        raise SuspkinError(
            f"{block} needs one point beside {fixed}, named after the part that carries it; "
            f"it has {' and '.join(others) or 'none'}"
        )
    return points[others[0]] if others else None


def follower(point: Point, points: dict[str, Point], linkage: Linkage) -> Follower:
    """Give the motion of a point, whose name ends in that of the part which carries it."""
    part = point.name.partition(".")[2]
    if part == "rocker":
        pivot, axis, tip = _required(points, "rocker.pivot", "rocker.axis_point", "rod.rocker")
        crank = _crank(pivot, axis, tip, points, linkage)
        require_triangle(pivot, axis, point)
        return OnArm(point, crank.arm, crank)
    if part == "bar" and (bar := mount_bar(points, linkage)):
        return bar
    if part in linkage.arms:
        arm = linkage.arms[part]
        return OnArm(point, arm, OnCarrier(arm.tip))
    return OnCarrier(point)


def _required(points: dict[str, Point], *names: str) -> list[Point]:
    if missing := [name for name in names if name not in points]:
        raise SuspkinError(f"missing {', '.join(missing)}")
    return [points[name] for name in names]


def _crank(
    pivot: Point, axis_point: Point, tip: Point, points: dict[str, Point], linkage: Linkage
) -> Crank:
    outer = moving_end(points, *tip.name.split("."))
    assert outer is not None
    require_triangle(pivot, axis_point, tip)
    arm = Arm(pivot, unit(axis_point.position - pivot.position), tip)
    return Crank(arm, follower(outer, points, linkage))


def spring_outline(points: dict[str, Point], linkage: Linkage) -> dict[str, list[Point]]:
    """Give lines that draw the springs, rods, rocker and bar, and the brackets that hold them."""
    outline = {}
    blocks = {"spring_damper": "chassis", "spring": "chassis", "rod": "rocker", "drop_link": "bar"}
    for block, fixed in blocks.items():
        if end := moving_end(points, block, fixed):
            outline[block] = [points[f"{block}.{fixed}"], end]
            part = end.name.partition(".")[2]
            if part == "rocker":
                corners = [end, points["rocker.pivot"], points["rod.rocker"], end]
                outline["rocker"] = outline.get("rocker", []) + corners
            else:
                anchor = linkage.arms[part].tip if part in linkage.arms else linkage.centres[0]
                outline[f"{block} bracket"] = [anchor, end]
    if "drop_link" in outline:
        outline["bar"] = [points["bar.pivot"], points["drop_link.bar"]]
    return outline
