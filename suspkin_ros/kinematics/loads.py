"""The forces in a linkage that holds a load on its wheel, with rigid parts and free joints.

A force on an arm or a rocker is passed inward to its hinge and outward to the wheel carrier. Each
carrier then has six equations of balance, for its five constraints' forces and its spring's.
A wrench here is a force and its moment about the origin, in the axes of the left corner.
"""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import block_diag

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.kinematics.corner import Corner
from suspkin_ros.kinematics.linkage import CARRIER, Arm, Guide, Link, Point, Pose
from suspkin_ros.kinematics.metrics import Wheel
from suspkin_ros.kinematics.springs import Crank, Follower, OnArm, OnCarrier

MIRROR_WRENCH = np.array([1.0, -1.0, 1.0, -1.0, 1.0, -1.0])
MAX_CONDITION = 1e6  # of the equations of balance: beyond it, a part stands at a dead point
KINDS = ("applied", "chassis", "carrier", "lever")
BEAM, OPPOSITE = "beam.shear_center", "opposite "  # in the names of a twist beam's points
_, _Y, _Z = np.eye(3)


@dataclass(frozen=True)
class WheelLoad:
    """What acts on a left wheel, in the body's axes. A right wheel's is its mirror image."""

    force: ArrayLike  # N, at the contact patch
    moment: ArrayLike = (0.0, 0.0, 0.0)  # N m
    travel: float = 0.0  # m
    shaft: bool = False  # a drive shaft, not the carrier, takes the torque about the axle
    centre_force: ArrayLike = (0.0, 0.0, 0.0)  # N, at the wheel centre
    patch: ArrayLike | None = None  # m from the wheel centre; unset, at the static radius


class Joint(NamedTuple):
    """The load at one point. `kind` is what it acts on, or `applied` for one from outside."""

    kind: str
    name: str
    place: np.ndarray  # m
    force: np.ndarray  # N
    moment: np.ndarray  # N m, about `place`

    def mirrored(self) -> Joint:
        """Give it for the other side of the car."""
        polar, axial = MIRROR_WRENCH[:3], MIRROR_WRENCH[3:]
        return Joint(*self[:2], polar * self.place, polar * self.force, axial * self.moment)


class CornerLoads(NamedTuple):
    """All that a load does to one corner."""

    joints: list[Joint]
    tensions: dict[str, float]  # N, by link; compression is negative


def corner_loads(
    corner: Corner,
    load: WheelLoad,
    rack: float = 0.0,
    bar_torque: float = 0.0,
    opposite: WheelLoad | None = None,
) -> CornerLoads:
    """Balance the left corner at a rack travel (m), under a bar's torque (N m) that resists bump.

    `opposite` matters only to a twist beam, and defaults to the mirror image of `load`.
    """
    opposite = opposite or load
    own, spring = _loaded(corner, load, rack, opposite.travel, bar_torque)
    loads, springs = own.on_carrier(), [spring]
    if corner.linkage.coupled:  # the right half is the mirror image of a left one
        other, its_spring = _loaded(corner, opposite, rack, load.travel, -bar_torque)
        loads = np.r_[loads, MIRROR_WRENCH * other.on_carrier()]
        springs.append(MIRROR_WRENCH * its_spring)
    constraints = corner.linkage.constraints
    matrix = np.vstack([*map(own.unit_wrenches, constraints), block_diag(*springs)])
    if np.linalg.cond(matrix) > MAX_CONDITION:
        raise SuspkinError("the spring has no lever on the wheel in this pose")
    forces = np.linalg.solve(matrix.T, -loads)
    for constraint, tension in zip(constraints, forces, strict=False):
        own.pull(constraint, tension)
    own.compress_spring(forces[len(constraints)])
    return own.results()


def _loaded(
    corner: Corner, load: WheelLoad, rack: float, opposite_travel: float, bar_torque: float
) -> tuple[_Side, np.ndarray]:
    """Give a left side under its load, and the wrench on its carrier per newton of its spring."""
    pose = corner.solve(load.travel, rack, opposite_travel).pose
    if not np.isfinite(pose.state).all():
        travel = f"{1e3 * load.travel:g} mm"
        raise SuspkinError(f"the linkage cannot reach this pose, at {travel} of travel")
    side, spring = _Side(corner, pose), _Side(corner, pose)
    side.apply(load, bar_torque)
    spring.compress_spring(1.0)
    return side, spring.on_carrier()


def _wrench(place: np.ndarray, force: ArrayLike, moment: ArrayLike = 0.0) -> np.ndarray:
    return np.r_[force, np.cross(place, np.asarray(force)) + moment]


def _moment(wrench: np.ndarray, place: np.ndarray) -> np.ndarray:
    return wrench[3:] - np.cross(place, wrench[:3])


def _towards(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    return (end - start) / np.linalg.norm(end - start)


class _Side:
    """Sums up the wrenches at the points of a left corner in one pose."""

    def __init__(self, corner: Corner, pose: Pose) -> None:
        self._corner, self._pose = corner, pose
        self._wrenches: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros(6))
        self._places: dict[tuple[str, str], np.ndarray] = {}
        self._tensions: dict[str, float] = defaultdict(float)
        self._centre, self._outside = self._pose.centres[CARRIER][:, 0], np.zeros(6)

    def apply(self, load: WheelLoad, bar_torque: float) -> None:
        """Add the loads from outside."""
        corner, centre = self._corner, self._centre
        wheel = Wheel.of(corner.hardpoints, self._pose)
        patch = wheel.patch[:, 0] if load.patch is None else centre + load.patch
        tyre, axle = _wrench(patch, load.force, load.moment), wheel.axis[:, 0]
        shaft = -load.shaft * (axle @ _moment(tyre, centre)) * axle
        self._load_carrier("contact_patch", patch, tyre)
        self._load_carrier("wheel.center", centre, _wrench(centre, load.centre_force, shaft))
        if corner.bar:
            twist = np.r_[0, 0, 0, -bar_torque * corner.bar_sense * corner.bar.arm.axis[:, 0]]
            self._add("applied", "bar.pivot", self._at(corner.bar.arm.pivot), twist)
            self._turn(corner.bar, twist)
        elif corner.linkage.coupled:
            beam = self._at(corner.hardpoints.points[BEAM])
            self._load_carrier(BEAM, beam, np.r_[0, 0, 0, -bar_torque * _Y])
        elif bar_torque:
            raise SuspkinError("bar_torque needs an anti-roll bar among the hardpoints")

    def compress_spring(self, force: float) -> None:
        """Add the spring's push (N). Without a spring, the wheel centre is held down."""
        springs = self._corner.springs
        if not springs:
            self._load_carrier("wheel.center", self._centre, _wrench(self._centre, -force * _Z))
            return
        name = "spring" if "spring" in springs else "spring_damper"
        base, end = self._at(springs[name].chassis), springs[name].end
        push = force * _towards(base, self._place(end))
        self._tensions[name] -= force
        self._load(springs[name].chassis, _wrench(base, -push))
        self._push(end, push)

    def on_carrier(self) -> np.ndarray:
        """Give the wrench on the carrier so far."""
        joints = (wrench for (kind, _), wrench in self._wrenches.items() if kind == "carrier")
        return sum(joints, self._outside)

    def unit_wrenches(self, constraint: Link | Guide) -> np.ndarray:
        """Give the wrench on each carrier, per newton of a constraint's tension."""
        bodies = np.arange(len(self._pose.centres))
        signs = 1.0 * (bodies == constraint.second.body) - (bodies == constraint.first.body)
        return np.outer(signs, self._line(constraint)).ravel()

    def pull(self, constraint: Link | Guide, tension: float) -> None:
        """Add a constraint's force (N) at both of its ends."""
        self._load(constraint.first, -tension * self._line(constraint))
        self._load(constraint.second, tension * self._line(constraint))

    def results(self) -> CornerLoads:
        """Give the joints, and each link's tension at its chassis end."""
        tensions = {}
        for link in self._corner.linkage.constraints:
            if isinstance(link, Link):
                force = self._wrenches["chassis", link.second.name][:3]
                name = re.sub(r"\.(chassis|rack)", "", link.second.name)
                tensions[name] = force @ self._line(link)[:3]
        for spacer in self._corner.linkage.spacers:
            self._share_by_bushings(spacer)
        joints = [
            Joint(*key, place, self._wrenches[key][:3], _moment(self._wrenches[key], place))
            for key, place in self._places.items()
        ]
        joints.sort(key=lambda joint: (KINDS.index(joint.kind), joint.name))
        return CornerLoads(joints, {k: float(v) for k, v in (tensions | self._tensions).items()})

    def _share_by_bushings(self, spacer: Link) -> None:
        """Add the force along a hinge that keeps its two bushings at their distance."""
        line, stretch, softness = self._line(spacer), 0.0, 0.0
        for end, sign in ((spacer.first, 1.0), (spacer.second, -1.0)):
            name = end.name.removeprefix(OPPOSITE)
            if (stiffness := self._corner.hardpoints.bushings.get(name)) is not None:
                view = np.ones(3) if name == end.name else MIRROR_WRENCH[:3]
                deflection = view * np.linalg.solve(stiffness, view * line[:3])
                stretch += sign * deflection @ self._wrenches["chassis", end.name][:3]
                softness += deflection @ line[:3]
        tension = stretch / softness if softness else 0.0
        self.pull(spacer, tension)
        if ("carrier", spacer.first.name) in self._places:  # the hinged part is the carrier itself
            far = BEAM if self._corner.linkage.coupled else spacer.second.name
            self._wrenches["carrier", spacer.first.name] += tension * line
            self._wrenches["carrier", far] -= tension * line

    def _push(self, follower: Follower, force: np.ndarray) -> None:
        place = self._place(follower)
        load = _wrench(place, force)
        if isinstance(follower, OnCarrier):
            self._add("carrier", follower.point.name, place, load)
            return
        self._add("lever", follower.point.name, place, load)
        self._pass_on(follower, load)

    def _pass_on(self, follower: OnArm | Crank, load: np.ndarray) -> None:
        """Share a load on a swinging part between its hinge and its tip, by virtual work."""
        if isinstance(follower, Crank):
            self._turn(follower, load)
        elif isinstance(follower.tip, Crank):
            self._turn(follower.tip, load)
        else:
            force = follower.matrix.T @ load[:3]
            self._push(follower.tip, force)
            self._hinge(follower.arm, load - _wrench(self._place(follower.tip), force))

    def _turn(self, crank: Crank, load: np.ndarray) -> None:
        """The rod takes a lever's moment about its axis."""
        tip, pivot, axis = self._place(crank), self._at(crank.arm.pivot), crank.arm.axis[:, 0]
        line = _wrench(tip, _towards(tip, self._place(crank.outer)))
        tension = -(axis @ _moment(load, pivot)) / (axis @ _moment(line, pivot))
        self._tensions[crank.point.name.partition(".")[0]] += tension
        self._add("lever", crank.point.name, tip, tension * line)
        self._push(crank.outer, -tension * line[:3])
        self._hinge(crank.arm, load + tension * line)

    def _hinge(self, arm: Arm, load: np.ndarray) -> None:
        """Two bearings share a load by the lever rule, and its part along their axis equally."""
        for spacer in self._corner.linkage.spacers:
            if spacer.first is arm.pivot:
                first, second = self._at(spacer.first), self._at(spacer.second)
                span = second - first
                force = np.cross(_moment(load, first), span) + span * (span @ load[:3]) / 2
                self._load(spacer.second, share := _wrench(second, force / (span @ span)))
                load = load - share
        self._load(arm.pivot, load)

    def _load_carrier(self, name: str, place: np.ndarray, wrench: np.ndarray) -> None:
        self._add("applied", name, place, wrench)
        self._outside = self._outside + wrench

    def _load(self, point: Point, wrench: np.ndarray) -> None:
        kind = "carrier" if point.body >= 0 else "chassis"
        if point.body > CARRIER or point.name.startswith(OPPOSITE):
            self._wrenches["other side" if point.body >= 0 else kind, point.name] += wrench
        else:
            self._add(kind, point.name, self._at(point), wrench)

    def _add(self, kind: str, name: str, place: np.ndarray, wrench: np.ndarray) -> None:
        self._places.setdefault((kind, name), place)
        self._wrenches[kind, name] += wrench

    def _line(self, constraint: Link | Guide) -> np.ndarray:
        return _wrench(self._at(constraint.first), constraint.evaluate(self._pose)[1][:, 0])

    def _at(self, point: Point) -> np.ndarray:
        return self._pose.point(point)[:, 0]

    def _place(self, follower: Follower) -> np.ndarray:
        return follower(self._pose, 0.0 * self._pose.state)[0][:, 0]
