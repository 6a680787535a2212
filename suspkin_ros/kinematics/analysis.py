"""The standard K&C tests of one design: parallel travel, roll, steering and loads."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from suspkin_ros.common.errors import SuspkinError, unknown
from suspkin_ros.kinematics.compliance import LOADS
from suspkin_ros.kinematics.corner import Corner
from suspkin_ros.kinematics.metrics import Wheel, bump_twist, roll_twist
from suspkin_ros.kinematics.quantities import FIGURES
from suspkin_ros.kinematics.solver import Solution
from suspkin_ros.kinematics.vectors import dot, norm

POINTS = 61  # on a curve
ACKERMANN_ANGLE = math.radians(20.0)  # of the inner wheel
FAR = 1e4  # m: an instant centre beyond this is at infinity
# The loads on one wheel scale with its size: 3 kN and 150 N m for a radius of 0.3 m.
FORCE_PER_RADIUS_CUBED = 1.1e5  # N/m^3
TORQUE_LEVER = 0.05  # m

Curves = dict[str, np.ndarray]


class Car(Protocol):
    """The part of a `Vehicle` that places an axle in it."""

    @property
    def wheelbase(self) -> float: ...
    @property
    def cg_height(self) -> float | None: ...
    @property
    def front_brake_share(self) -> float: ...
    @property
    def front_drive_share(self) -> float: ...
    @property
    def hub_motors(self) -> tuple[bool, ...]: ...


@dataclass(frozen=True)
class Placement:
    """What anti-dive, anti-squat and Ackermann need to know of the car."""

    front: bool
    wheelbase: float  # m
    cg_height: float | None  # m
    brake_share: float  # of this axle
    drive_share: float
    hub_motor: bool = False

    @classmethod
    def of(cls, car: Car, axle: str) -> Placement:
        """Place a suspension as a car's `front` or `rear` axle."""
        if axle not in ("front", "rear"):
            raise SuspkinError(unknown("axle", axle, ("front", "rear")))
        brake, drive = car.front_brake_share, car.front_drive_share
        shares = (brake, drive) if axle == "front" else (1.0 - brake, 1.0 - drive)
        hub_motor = car.hub_motors[axle == "rear"]
        return cls(axle == "front", car.wheelbase, car.cg_height, *shares, hub_motor)


class Analysis:
    """Curves and design figures, by the names of `quantities`, in SI units.

    Each test is solved when it is first read. What a design lacks is absent.
    """

    def __init__(self, corner: Corner, placement: Placement | None = None) -> None:
        self.corner, self.placement, self.design = corner, placement, corner.design
        self._wheel = Wheel.of(corner.hardpoints, self.design.pose)
        self._half_track = float(self._wheel.patch[1, 0])

    @cached_property
    def travel(self) -> Curves:
        """Both wheels rise together, with the rack centred."""
        low, high = self.corner.default_travels()[[0, -1]]
        travels = np.linspace(low, high, POINTS)
        return {"wheel_travel": travels, **self._metrics(self.corner.solve(travels))}

    @cached_property
    @np.errstate(all="ignore")
    def extremes(self) -> Curves:
        """The `transmission` at the ends of both inputs, alone and together.

        It is (rate at design / rate there)^2, for the carrier's rate by each input and for the
        motion ratios. Toward a dead point a rate grows without bound, and this falls linearly to 0.
        """
        corner = self.corner
        travels, racks = (
            [0.0, *grid[[0, -1]]] for grid in (corner.default_travels(), corner.default_racks())
        )
        inputs = np.meshgrid(travels, travels if corner.linkage.coupled else racks)
        solution = corner.solver.solve(np.reshape(inputs, (2, -1)))
        radius, twist = corner.hardpoints.radius, bump_twist(solution)
        rates = np.array(
            [np.hypot(norm(item[:3]), radius * norm(item[3:6])) for item in solution.twists]
            + [spring.measure(solution.pose, twist)[1] for spring in corner.springs.values()]
        )
        return {"transmission": np.ravel((rates[:, :1] / rates[:, 1:]) ** 2)}

    @cached_property
    def loads(self) -> dict[str, Curves]:
        """The curves of each load, where there are bushings."""
        return {name: self._load(name) for name in LOADS} if self.corner.compliance else {}

    @np.errstate(all="ignore")
    def _metrics(self, solution: Solution) -> Curves:
        """Give the sweep's columns, and the metrics that it does not carry."""
        metrics = self.corner.measure(solution)
        if not self.corner.linkage.steerable:
            del metrics["caster"]
        wheel = Wheel.of(self.corner.hardpoints, solution.pose)
        bump, roll = bump_twist(solution), roll_twist(solution)
        in_bump, in_roll = (solution.pose.velocity(wheel.patch, twist) for twist in (bump, roll))
        slopes = wheel.angle_gradients()
        more = {
            "camber_gain": dot(slopes["camber"], bump[3:6]),
            "bump_steer": dot(slopes["toe"], bump[3:6]),
            "track_gain": bump[1],
            "roll_steer": self._half_track * dot(slopes["toe"], roll[3:6]),
            "roll_camber": 1.0 + self._half_track * dot(slopes["camber"], roll[3:6]),
        }
        for names, offsets in (
            (("front_view_center_y", "front_view_center_z"), [-in_roll[2], in_roll[1]] / roll[3]),
            (("side_view_center_x", "side_view_center_z"), [in_bump[2], -in_bump[0]] / bump[4]),
        ):
            more.update(zip(names, np.where(abs(offsets[0]) > FAR, np.inf, offsets), strict=True))
        more["front_view_center_y"] += wheel.patch[1]
        if (car := self.placement) and car.cg_height:
            # Brakes and hub motors load the carrier at the patch, and a drive shaft at the centre.
            scale = (1.0 if car.front else -1.0) * car.wheelbase / car.cg_height
            braking = scale * car.brake_share * in_bump[0] / in_bump[2]
            more["anti_dive" if car.front else "anti_lift_braking"] = braking
            if car.drive_share:
                slope = in_bump[0] / in_bump[2] if car.hub_motor else bump[0]
                driving = scale * car.drive_share * slope
                more["anti_lift_driving" if car.front else "anti_squat"] = driving
        return metrics | {name: values + 0.0 * metrics["toe"] for name, values in more.items()}

    @cached_property
    def roll(self) -> Curves:
        """The body rolls toward this wheel, by equal and opposite travel."""
        reach = abs(self.corner.default_travels()[[0, -1]]).min()
        travels = np.linspace(-reach, reach, POINTS)
        columns = self.corner.measure(self.corner.solve(travels, opposite=-travels))
        roll = np.arctan(travels / self._half_track)
        return {"roll": roll, "toe": columns["toe"], "ground_camber": columns["camber"] + roll}

    @cached_property
    @np.errstate(all="ignore")
    def steering(self) -> Curves:
        """The rack moves at design height. Angles are to the left, without the static toe."""
        if not self.corner.steered:
            return {}
        reach = abs(self.corner.default_racks()[[0, -1]]).min()
        racks = np.linspace(-reach, reach, POINTS)
        curves = self.corner.measure(self.corner.solve(0.0, racks))
        left = curves["toe"][POINTS // 2] - curves["toe"]
        right = -left[::-1]
        curves |= {"steer_rack_dy": racks, "steer": left}
        curves["center_steer"] = np.arctan(2.0 / (1.0 / np.tan(left) + 1.0 / np.tan(right)))
        if self.placement:
            spacing = 2.0 * (self._half_track - curves["scrub_radius"][POINTS // 2])
            difference = 1.0 / np.tan(right) - 1.0 / np.tan(left)
            curves["ackermann"] = self.placement.wheelbase * difference / spacing
        return curves

    @np.errstate(all="ignore")
    def _load(self, name: str) -> Curves:
        """Give the changes of toe and camber in full equilibrium, not from their slopes."""
        hardpoints, compliance = self.corner.hardpoints, self.corner.compliance
        assert compliance is not None
        force, moment = LOADS[name]
        peak = FORCE_PER_RADIUS_CUBED * hardpoints.radius**3 * (TORQUE_LEVER if moment.any() else 1)
        loads = np.linspace(-peak, peak, POINTS)
        wheel = Wheel.of(hardpoints, compliance.deflect(force * loads, moment * loads))
        toe, camber, middle = wheel.toe, wheel.camber, POINTS // 2
        return {
            name: loads,
            "toe_change": toe - toe[middle],
            "camber_change": camber - camber[middle],
        }

    @cached_property
    @np.errstate(all="ignore")
    def figures(self) -> dict[str, float]:
        """The figures at the design position."""
        metrics = self._metrics(self.design)
        figures = {name: values[0] for name, values in metrics.items() if name in FIGURES}
        if self.steering:
            slope = self._wheel.angle_gradients()["toe"]
            figures["steer_per_rack"] = -dot(slope, self.design.twists[1, 3:6])[0]
            inner = np.flatnonzero(self.steering["center_steer"] > 0)
            inner = inner[np.argsort(self.steering["steer"][inner])]
            if len(inner):
                figures["lock"] = self.steering["center_steer"][inner[-1]]
            if len(inner) and self.placement:
                angles, shares = self.steering["steer"][inner], self.steering["ackermann"][inner]
                figures["ackermann_at_lock"] = shares[-1]
                if angles[-1] >= ACKERMANN_ANGLE:
                    figures["ackermann_at_20_deg"] = np.interp(ACKERMANN_ANGLE, angles, shares)
        if self.corner.compliance:
            along, across, *_ = self.corner.compliance.matrix(self.design.pose)[:, :, 0].diagonal()
            figures |= {"longitudinal_compliance": along, "lateral_compliance": across}
        return {name: float(value) + 0.0 for name, value in figures.items()}
