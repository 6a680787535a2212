"""A whole car's steady states, and what the simpler models take from them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.units import GRAVITY
from suspkin_ros.kinematics.axle import CORNERS, Rack
from suspkin_ros.vehicle.four_wheel.equations import (
    HEIGHT,
    PITCH,
    ROLL,
    SIZE,
    SLIP_ANGLES,
    SLIP_RATIOS,
    TRAVELS,
    Controls,
    Equations,
    Instant,
)
from suspkin_ros.vehicle.four_wheel.layout import Layout
from suspkin_ros.vehicle.four_wheel.steady import Trimmer, unknowns_of

WALKING_PACE = 1.0  # m/s: a car settles only once it rolls, since its tyres scrub
TEST_SPEED = 15.0  # m/s, of the bends that give the understeer and the grip
TEST_ACCELERATION = 3.0  # m/s^2, of the first: ordinary driving
LINEAR_SHARE = 0.5  # of the grip: on a slippery road, the test bend is no harder than this
SPEED_RANGE = (0.1, 150.0)  # m/s
ROWS_TO_LIMIT = 20
SPINNING = 0.99  # of the greatest slip ratio: traction control is then holding the wheel back
SLIP_FACTORS = np.geomspace(1.0, 10.0, 80)  # on an axle's slip, among which its peak is sought
LEFTWARD = np.array([1.0, -1.0])  # from the outboard sense of a left and a right wheel


class WholeCar:
    """The four-wheel model of one layout."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.equations = layout, Equations(layout)
        self._curves: dict[tuple[float, float, float], list[Instant]] = {}
        self.rest = self._settle()
        drag = self.equations.instant(self.rest.state, Controls()).air[0]
        self._drag_per_square = float(drag) / (layout.mass * WALKING_PACE**2)  # 1/m
        self.rack = Rack(layout.axles[0].sweep, self.rest.state[TRAVELS][0])
        if not self.rack.at(layout.max_steer):
            raise SuspkinError("the front suspension must steer; is its rack_range [0, 0]?")

    def straight(self, speed: float, acceleration: float = 0.0, air: float = 1.0) -> Instant:
        """Give straight running at a speed (m/s) and a steady forward acceleration (m/s^2).

        `air` is a factor on the air's density.
        """
        if trim := self._trimmer(speed, acceleration, air).straight(self.rest.state):
            return trim
        raise SuspkinError(
            f"the car cannot run straight at {speed:g} m/s and {acceleration:g} m/s^2"
        )

    def bends(
        self, speed: float, accelerations: Sequence[float] | None = None, forward: float = 0.0
    ) -> list[Instant]:
        """Give steady left bends at these accelerations (m/s^2), or from straight to the limit.

        A `forward` acceleration (m/s^2) loads the car as if it gained speed, while it holds it.
        """
        if not SPEED_RANGE[0] <= speed <= SPEED_RANGE[1]:
            raise SuspkinError("the speed must be from {:g} to {:g} m/s".format(*SPEED_RANGE))
        curve = self._curve(speed, forward, 1.0)
        reached = [0.0, *(trim.lateral_acceleration for trim in curve[1:])]
        if accelerations is None:  # closer together toward the limit, where the curves bend
            shares = np.sin(np.linspace(0.0, math.pi / 2, ROWS_TO_LIMIT + 1)[:-1])
            return [*self._along(curve, speed, forward, list(reached[-1] * shares)), curve[-1]]
        for wanted in accelerations:
            if not 0 <= wanted <= reached[-1]:
                raise SuspkinError(
                    f"at {speed:g} m/s this car holds left bends from 0 to "
                    f"{math.floor(100 * reached[-1]) / 100:g} m/s^2, not {wanted:g}"
                )
        return self._along(curve, speed, forward, accelerations)

    def is_stable(self, trim: Instant) -> bool:
        """Tell whether small disturbances of a steady state die away, with the steering held."""
        poles = self.equations.poles(trim.state, trim.controls)
        # One pole is the speed's, which is near zero since nothing holds the speed.
        return bool(np.delete(poles, abs(poles).argmin()).real.max() < 0)

    def readings(self, instant: Instant) -> dict[str, float]:
        """Give what a test engineer would log, in SI."""
        state, controls, rack_force = instant.state, instant.controls, instant.rack_force[0]
        vx, vy, yaw_rate = instant.motion
        found = {
            "speed": vx,
            "steer": self.rack.steer(controls.rack),
            "yaw_rate": yaw_rate,
            "lateral_acceleration": vx * yaw_rate,
            "rear_slip": math.atan(-vy / vx) if vx else 0.0,
            "roll": state[ROLL],
        }
        by_wheel = {
            "load": instant.tyres[:, 0],
            "travel": state[TRAVELS],
            "camber": instant.tyres[:, 2],
            "slip_angle": state[SLIP_ANGLES] * [1, -1, 1, -1],
        }
        for name, values in by_wheel.items():
            found |= {f"{name}_{corner}": v for corner, v in zip(CORNERS, values, strict=True)}
        found |= {"pitch": state[PITCH], "cg_height": state[HEIGHT]}
        found |= {"rack": controls.rack, "rack_force": rack_force}
        if self.layout.aero.acts:
            names = "drag", "downforce_front", "downforce_rear"
            found |= dict(zip(names, instant.air, strict=True))
        if self.layout.aero.varies:
            found["ride_height_front"], found["ride_height_rear"] = instant.ride_heights
        if self.layout.rack_per_turn:
            radius = math.copysign(self.layout.rack_per_turn / math.tau, self.rack.at(1.0))
            found["hand_wheel_angle"] = controls.rack / radius
            found["hand_wheel_torque"] = rack_force * radius
        return {name: float(value) + 0.0 for name, value in found.items()}

    @cached_property
    def test_bend(self) -> Instant:
        """The bend in which the understeer and the roll are measured, without the air's forces."""
        grip = min(axle.tyre.friction(axle.load) for axle in self.layout.axles) * GRAVITY
        wanted = min(TEST_ACCELERATION, LINEAR_SHARE * grip)
        trimmer = self._trimmer(TEST_SPEED, air=0.0)
        straight = trimmer.straight(self.rest.state)
        if straight and (trim := trimmer.bend(unknowns_of(straight), wanted)):
            return trim
        raise SuspkinError(
            f"the car cannot hold a bend of {wanted:.2g} m/s^2; check cg_height and its rates"
        )

    @property
    def roll_gradient(self) -> float:
        """The body's roll per lateral acceleration in the test bend, in rad/(m/s^2)."""
        return float(self.test_bend.state[ROLL]) / self.test_bend.lateral_acceleration

    @cached_property
    def cornering_compliance(self) -> tuple[float, float]:
        """Each axle's slip angle per lateral acceleration in the test bend, in rad/(m/s^2)."""
        bend = self.test_bend
        found = self.readings(bend)
        understeer = found["steer"] - self.layout.wheelbase * found["yaw_rate"] / TEST_SPEED
        slips = np.array([understeer + found["rear_slip"], found["rear_slip"]])
        front, rear = (slips / bend.lateral_acceleration).tolist()
        return front, rear

    @property
    def limit(self) -> Instant:
        """The hardest steady bend at the test speed."""
        return self._curve(TEST_SPEED, 0.0, 1.0)[-1]

    @cached_property
    def axle_friction(self) -> tuple[float, float]:
        """The `grips` without the air's forces."""
        return self.grips(air=0.0)

    def grips(self, forward: float = 0.0, air: float = 1.0) -> tuple[float, float]:
        """Give the lateral acceleration over g at which each axle would slide, at the test speed.

        The axle that uses more of its tyres' peak force at the limit sets that limit. The other
        could go further by the ratio of their uses.
        """
        last = self._curve(TEST_SPEED, forward, air)[-1]
        reach = self._side_forces(last, SLIP_FACTORS).max(axis=1)
        uses = self._side_forces(last, np.ones(1))[:, 0] / reach
        limit = last.lateral_acceleration / GRAVITY
        return float(limit * max(uses) / uses[0]), float(limit * max(uses) / uses[1])

    def nominal_drag(self, speed: float, air: float = 1.0) -> float:
        """Give the drag over the mass (m/s^2) at a speed (m/s), at the ride heights of rest."""
        return air * self._drag_per_square * speed**2

    def _curve(self, speed: float, forward: float, air: float) -> list[Instant]:
        """Give bends from straight running to the limit. Those at the test speed are kept."""
        key = speed, forward, air if self.layout.aero.acts else 1.0
        curve = self._curves.get(key) or self._solve_curve(*key)
        if speed == TEST_SPEED:
            self._curves[key] = curve
        return curve

    def _solve_curve(self, speed: float, forward: float, air: float) -> list[Instant]:
        tyre, load = self.layout.axles[0].tyre, self.layout.axles[0].load
        peak_slip = tyre.friction(load) * load / tyre.cornering_stiffness(load)
        lock = abs(self.rack.at(self.layout.max_steer))
        tightest = math.tan(self.layout.max_steer) / self.layout.wheelbase

        def holds(trim: Instant) -> bool:
            """Leave out the bends that only the drive holds, since nobody corners that way.

            A driven front axle pulls past its tyres' peak, and a driven rear axle drifts.
            """
            now, further = self._side_forces(trim, SLIP_FACTORS[:2]).T
            sliding = (further < now) & (trim.state[SLIP_ANGLES][1::2] > peak_slip / 2)
            spinning = (
                trim.state[SLIP_RATIOS][2:].max() > SPINNING * self.layout.axles[1].slip_limit
            )
            drifting = spinning and not self.is_stable(trim)
            return abs(trim.controls.rack) <= lock and not sliding.any() and not drifting

        return self._trimmer(speed, forward, air).to_limit(
            self.straight(speed, forward, air), peak_slip, tightest, holds
        )

    def _side_forces(self, trim: Instant, factors: np.ndarray) -> np.ndarray:
        """Give each axle's leftward force (N), had its tyres' mean slip these factors on it."""
        forces = []
        for axle, own in zip(self.layout.axles, (slice(2), slice(2, 4)), strict=True):
            load, _, camber = trim.tyres[own].T
            slips = trim.state[SLIP_ANGLES][own]
            slips = slips + np.outer(factors - 1, LEFTWARD) * (slips @ LEFTWARD) / 2
            curves = axle.tyre.at(load, -camber)
            forces.append(curves.forces(slips, trim.state[SLIP_RATIOS][own]).fy @ LEFTWARD)
        return np.array(forces)

    def _along(
        self, curve: list[Instant], speed: float, forward: float, wanted: Sequence[float]
    ) -> list[Instant]:
        trimmer, trims = self._trimmer(speed, forward), []
        reached = [trim.lateral_acceleration for trim in curve]
        unknowns = np.array([unknowns_of(trim) for trim in curve]).T
        for value in wanted:
            guess = np.array([np.interp(value, reached, column) for column in unknowns])
            # Across a kink, such as a wheel's lifting, the guess must lie on the right side of it.
            above = int(np.searchsorted(reached, value))
            guesses = guess, *unknowns.T[max(above - 1, 0) : above + 1]
            if not (trim := next(filter(None, (trimmer.bend(g, value) for g in guesses)), None)):
                raise SuspkinError(f"found no steady bend of {value:g} m/s^2 at {speed:g} m/s")
            trims.append(trim)
        return trims

    def _trimmer(self, speed: float, acceleration: float = 0.0, air: float = 1.0) -> Trimmer:
        traction = acceleration + math.copysign(self.nominal_drag(speed, air), speed)
        controls = Controls(0.0, traction, float(traction * speed < 0), ax=-acceleration, air=air)
        return Trimmer(self.equations, self.layout.travel, speed, controls)

    def _settle(self) -> Instant:
        """Find where the car rests, from the design position with both tyres at their load."""
        front, rear = self.layout.axles
        heights = [axle.tyre.loaded_radius(axle.load) - axle.centre[2] for axle in (front, rear)]
        state = np.zeros(SIZE)
        state[PITCH] = (heights[1] - heights[0]) / self.layout.wheelbase
        state[HEIGHT] = heights[0] + state[PITCH] * front.centre[0]
        trimmer = Trimmer(self.equations, self.layout.travel, WALKING_PACE, Controls(air=0.0))
        if not (rest := trimmer.straight(state)):
            raise SuspkinError("the car finds no ride height; check its mass, springs and preload")
        for axle, travel in zip(self.layout.axles, rest.state[TRAVELS][::2], strict=True):
            low, high = axle.travel_range
            if not low < travel < high:
                raise SuspkinError(
                    f"the {axle.name} settles beyond its travel of {1e3 * low:.0f} to "
                    f"{1e3 * high:.0f} mm; check its spring's rate (N/m) and preload"
                )
        return rest


@lru_cache(maxsize=16)
def whole_car(layout: Layout) -> WholeCar:
    """Give the model of a layout. Copies of a vehicle that differ in other keys share it."""
    return WholeCar(layout)
