"""What every topology is made of: rigid wheel carriers held by two kinds of constraint.

Each constraint is one equation between two points. It gives its residual (m) and its line of
action: the residual grows as `first` moves along that line, or `second` against it.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.kinematics.vectors import X, Y, Z, across, cross, dot, norm, unit

CARRIER, OPPOSITE_CARRIER, CHASSIS, RACK = 0, 1, -1, -2
MIN_DISTANCE = 1e-3  # m: points that are closer count as one
MIRROR = np.array([[1.0], [-1.0], [1.0]])
Deflections = dict[str, np.ndarray] | None


@dataclass(frozen=True, eq=False)
class Point:
    """A hardpoint, and the body that carries it."""

    name: str
    position: np.ndarray  # (3, 1), at design
    body: int

    def on(self, body: int) -> Point:
        """Give the point of another body that lies here at design."""
        return replace(self, body=body)


class Pose:
    """A batch of n positions of the carriers.

    `state` is (6 x carriers, n): each wheel centre's shift, then the carrier's rotation as a
    Gibbs vector, tan(angle / 2) along the axis. `deflections` are those of bushings, by name.
    """

    def __init__(
        self, linkage: Linkage, state: np.ndarray, rack: np.ndarray, deflections: Deflections = None
    ) -> None:
        self.linkage, self.state, self.rack = linkage, state, rack
        self.deflections = deflections or {}
        carriers = state.reshape(len(linkage.centres), 2, 3, state.shape[1])
        self._rotations = [_rotation(gibbs) for gibbs in carriers[:, 1]]
        self.centres = [c.position + carriers[c.body, 0] for c in linkage.centres]
        self._points: dict[Point, np.ndarray] = {}

    def direction(self, body: int, vector: np.ndarray) -> np.ndarray:
        """Give a vector (3, 1) that is fixed in a body, in vehicle axes."""
        return vector if body < 0 else vector[:, 0] @ self._rotations[body]

    def point(self, point: Point) -> np.ndarray:
        """Give a point's positions."""
        if point not in self._points:
            if point.body < 0:
                position = point.position + self.deflections.get(point.name, 0.0)
            else:
                arm = point.position - self.linkage.centres[point.body].position
                position = self.centres[point.body] + self.direction(point.body, arm)
            self._points[point] = position + Y * self.rack if point.body == RACK else position
        return self._points[point]

    def velocity(self, position: np.ndarray, twist: np.ndarray) -> np.ndarray:
        """Give the left carrier's velocity at `position`, from its wheel centre's twist."""
        return twist[:3] + cross(twist[3:6], position - self.centres[CARRIER])


def _rotation(gibbs: np.ndarray) -> np.ndarray:
    """Give (3, 3, n) from Gibbs vectors g: ((1 - g.g) I + 2 g g' + 2 [g]) / (1 + g.g)."""
    scale = 2.0 / (1.0 + dot(gibbs, gibbs))
    scaled = gibbs * scale
    matrix = scaled[:, None] * gibbs
    scale -= 1.0
    for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        matrix[i, i] += scale
        matrix[i, j] -= scaled[k]
        matrix[j, i] += scaled[k]
    return matrix


@dataclass(frozen=True)
class Link:
    """Two points keep their distance."""

    first: Point
    second: Point

    def __post_init__(self) -> None:
        require_apart(self.first, self.second)

    @cached_property
    def length(self) -> float:
        """The distance at design (m)."""
        return float(np.linalg.norm(self.first.position - self.second.position))

    def evaluate(self, pose: Pose) -> tuple[np.ndarray, np.ndarray]:
        """Give the residuals and the directions of the line of action through `first`."""
        span = pose.point(self.first) - pose.point(self.second)
        length = norm(span)
        return length - self.length, span / length


@dataclass(frozen=True)
class Guide:
    """`first` stays in a plane through `second` that is fixed in the body of `second`."""

    first: Point
    second: Point
    normal: np.ndarray

    def evaluate(self, pose: Pose) -> tuple[np.ndarray, np.ndarray]:
        """Give the residuals and the directions of the line of action through `first`."""
        normal = pose.direction(self.second.body, self.normal)
        return dot(normal, pose.point(self.first) - pose.point(self.second)), normal


@dataclass(frozen=True)
class Arm:
    """A part that swings about an axis through `pivot`, led by its `tip`."""

    pivot: Point
    axis: np.ndarray
    tip: Point


@dataclass(frozen=True)
class Linkage:
    """A topology with its dimensions: five constraints for each carrier."""

    centres: list[Point]  # of the wheels: the left one, then the right one if they are coupled
    constraints: list[Link | Guide]
    outline: dict[str, list[Point]]  # for drawing: a line through each part's points
    arms: dict[str, Arm] = field(default_factory=dict)  # that can carry a spring or a rod
    spacers: list[Link] = field(default_factory=list)  # between two bushings of one part
    steering_axis: tuple[Point, Point] | None = None  # lower and upper point, unless virtual
    strut: tuple[Point, Point] | None = None  # its chassis end and its carrier end

    @cached_property
    def mounts(self) -> dict[str, Point]:
        """The points at which the chassis or the rack holds the linkage."""
        ends = (end for item in self.constraints for end in (item.first, item.second))
        return {end.name: end for end in ends if end.body < 0}

    @cached_property
    def steerable(self) -> bool:
        """Whether a rack can move the wheel."""
        return any(point.body == RACK for point in self.mounts.values())

    @property
    def coupled(self) -> bool:
        """Whether a wheel depends on the opposite wheel's travel."""
        return len(self.centres) > 1


def ball_joint(point: Point, body: int) -> list[Link | Guide]:
    """Pin `body` to a point."""
    held = point.on(body)
    return [Guide(point, held, normal) for normal in (X, Y, Z)]


def slide(point: Point, base: Point, axis: np.ndarray) -> list[Link | Guide]:
    """Keep `point` on the line through `base` along `axis`, fixed in the body of `base`."""
    return [Guide(point, base, normal) for normal in across(axis)]


def wishbone(front: Point, rear: Point, ball: Point) -> tuple[list[Link | Guide], Arm, Link]:
    """Give the two constraints of a triangular arm, the arm, and the spacer of its bushings."""
    require_triangle(front, rear, ball)
    arm = Arm(front, unit(rear.position - front.position), ball)
    return [Link(ball, front), Link(ball, rear)], arm, Link(front, rear)


def require_lever(lower: Point, upper: Point, tie_rod: Link) -> None:
    """Refuse a tie rod whose line meets the steering axis, and so cannot hold the wheel."""
    require_triangle(lower, upper, tie_rod.first)
    along = unit(tie_rod.second.position - tie_rod.first.position)
    moment = cross(tie_rod.first.position - lower.position, along)
    lever = abs(dot(unit(upper.position - lower.position), moment))[0]
    if lever < MIN_DISTANCE:
        raise SuspkinError(
            f"the line from {tie_rod.second.name} to {tie_rod.first.name} has a lever of only "
            f"{1e3 * lever:.2g} mm about the steering axis"
        )


def require_apart(a: Point, b: Point) -> None:
    """Refuse two points that coincide."""
    distance = np.linalg.norm(a.position - b.position)
    if distance < MIN_DISTANCE:
        raise SuspkinError(
            f"{a.name} and {b.name} coincide: they are {1e3 * distance:.2g} mm apart"
        )


def require_triangle(a: Point, b: Point, c: Point) -> None:
    """Refuse a point `c` that lies on the line through `a` and `b`."""
    for pair in ((a, b), (a, c), (b, c)):
        require_apart(*pair)
    distance = norm(cross(unit(b.position - a.position), c.position - a.position))[0]
    if distance < MIN_DISTANCE:
        raise SuspkinError(
            f"{a.name}, {b.name} and {c.name} are collinear: the last is "
            f"{1e3 * distance:.2g} mm from the line through the others"
        )
