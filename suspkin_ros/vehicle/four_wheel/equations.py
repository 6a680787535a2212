"""The four-wheel car's equations of motion, by Kane's method in the body's axes.

The speeds u are the body's velocity v and turn w, and the rates of the four travels. A mass m at
p then moves at G u, with G = [I, -[p]x, dp/dz], and accelerates by G u' + b:

    b = w x v + w x (w x p) + 2 w x (dp/dz z')
    (sum of m G'G + the body's inertia) u' = sum of m G'(g - b) - w x I w + Q

Q is the virtual work of tyres, springs and air per unit of each speed. It holds jacking, anti-dive
and the like, so no roll centre appears. The body's origin is the car's centre of gravity at design.
Drag acts there, and each axle's downforce acts on the body above that axle.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import casadi as ca
import numpy as np

from suspkin_ros.common.compiled import Compiled, Workspace
from suspkin_ros.common.units import GRAVITY
from suspkin_ros.vehicle.four_wheel.layout import AxleLayout, Layout
from suspkin_ros.vehicle.four_wheel.springing import MIRROR_POSE, springing
from suspkin_ros.vehicle.four_wheel.surfaces import Surfaces
from suspkin_ros.vehicle.four_wheel.wheel import wheel

# The state. Wheels come in the order of CORNERS, each in its own outboard sense.
HEIGHT, ROLL, PITCH, TRAVELS = 0, 1, 2, slice(3, 7)
VELOCITY, TURN, TRAVEL_RATES = slice(7, 10), slice(10, 13), slice(13, 17)
LAGGING, SIZE = slice(17, 33), 33  # four for each wheel; see `wheel.INPUTS`
SLIP_ANGLES, SLIP_RATIOS = (slice(LAGGING.start + i, LAGGING.stop, 4) for i in range(2))
FORWARD = VELOCITY.start

_MIRROR = ca.diag(ca.DM([1, -1, 1]))


class Controls(NamedTuple):
    """What acts on the car."""

    rack: float = 0.0  # m, to the left
    traction: float = 0.0  # m/s^2: the forward force asked of the wheels, over the mass
    braking: float = 0.0  # 1 if the brakes give it, 0 if the drive does
    ax: float = 0.0  # m/s^2, forward: of a field that acts like gravity
    ay: float = 0.0  # m/s^2, to the left
    moment: float = 0.0  # N m, to the left
    grip: float = 1.0  # factor on the friction
    air: float = 1.0  # factor on the air's density


@dataclass(frozen=True)
class Instant:
    """The car at one moment."""

    state: np.ndarray
    controls: Controls
    motion: np.ndarray  # vx and vy at the rear axle, and the yaw rate, all in the road's plane
    tyres: np.ndarray  # a row for each, as a left one: load, side force, camber to the road
    patches: np.ndarray  # likewise, in the body's axes: force, torque, place from the wheel centre
    rack_force: np.ndarray  # (1,): N to the left, that holds the rack
    bar_torques: np.ndarray  # N m, front and rear
    air: np.ndarray  # N: the drag, and the front and the rear downforce
    ride_heights: np.ndarray  # m, front and rear

    @property
    def lateral_acceleration(self) -> float:
        """The speed times the yaw rate (m/s^2)."""
        return float(self.motion[0] * self.motion[2])


class Equations:
    """Evaluates one car in place. `motion` and `air` are those of `Instant` at the last `rates`."""

    def __init__(self, layout: Layout) -> None:
        self._workspace = workspace = Workspace()
        self._state, state = workspace.declare("state", SIZE)
        self._controls, controls = workspace.declare("controls", len(Controls._fields))
        body = _Body(layout, state, Controls(*ca.vertsplit(controls)))
        self.springing = [body.mount(index, axle) for index, axle in enumerate(layout.axles)]
        outputs = body.outputs()
        merged = ca.cse(list(outputs.values()))  # the corners repeat a seventh of the operations
        self._outputs = dict(zip(outputs, merged, strict=True))
        self._evaluate = workspace.compile(self._outputs)
        self.motion, self.air = (self._evaluate.results[name] for name in ("motion", "air"))

    def rates(self, state: np.ndarray, controls: Controls | None = None) -> np.ndarray:
        """Give the state's rate of change. Without `controls`, the last ones hold."""
        self._state[:] = state
        if controls is not None:
            self._controls[:] = controls
        self._evaluate()
        return self._evaluate.results["rates"].copy()

    def instant(self, state: np.ndarray, controls: Controls) -> Instant:
        """Give all that can be read of a state."""
        self.rates(state, controls)
        found = {name: a.copy() for name, a in self._evaluate.results.items() if name != "rates"}
        return Instant(state.copy(), controls, **found)

    def linearised(self, state: np.ndarray, controls: Controls) -> tuple[np.ndarray, np.ndarray]:
        """Give the rates followed by `motion`, and their Jacobian by state, rack and traction."""
        self._state[:], self._controls[:] = state, controls
        self._linearise()
        return self._linearise.results["values"].copy(), self._linearise.results["slopes"].copy()

    def poles(self, state: np.ndarray, controls: Controls) -> np.ndarray:
        """Give the eigenvalues (1/s) of small motions about a state."""
        return np.linalg.eigvals(self.linearised(state, controls)[1][:SIZE, :SIZE])

    @cached_property
    def _linearise(self) -> Compiled:
        state, controls = self._workspace.symbols.values()
        values = ca.vertcat(self._outputs["rates"], self._outputs["motion"])
        slopes = ca.jacobian(values, ca.vertcat(state, controls[:2]))
        return self._workspace.compile({"values": values, "slopes": slopes.T})


class _Body:
    """Sums up the mass matrix and the forces, in symbols."""

    def __init__(self, layout: Layout, state: ca.SX, controls: Controls) -> None:
        self._layout, self._state, self._controls = layout, state, controls
        sin, cos = ca.sin(state[ROLL : PITCH + 1]), ca.cos(state[ROLL : PITCH + 1])
        self._to_road = ca.blockcat(  # pitch, then roll; the road's axes share the body's heading
            [
                [cos[1], sin[1] * sin[0], sin[1] * cos[0]],
                [0, cos[0], -sin[0]],
                [-sin[1], cos[1] * sin[0], cos[1] * cos[0]],
            ]
        )
        self._up, turn = self._to_road[2, :].T, state[TURN]
        self._gravity = self._to_road.T @ ca.vertcat(controls.ax, controls.ay, -GRAVITY)
        mass, centre, inertias = layout.sprung_body()
        self._inertia = ca.SX(ca.diag(ca.DM([0, 0, 0, *inertias, 0, 0, 0, 0])))
        moment = controls.moment * self._up - ca.cross(turn, ca.DM(inertias) * turn)
        self._forces = ca.vertcat(0, 0, 0, moment, 0, 0, 0, 0)
        self._add_mass(mass, ca.DM(centre), ca.DM(3, 4))
        self._air = self._add_air()
        self._wheels: list[dict[str, ca.SX]] = []
        self._bars: list[ca.SX] = []
        self._rack_force = ca.SX(0)

    def mount(self, index: int, axle: AxleLayout) -> ca.Function:
        """Add an axle, and give its `springing`. The right wheel is the left one in a mirror."""
        state, controls, surfaces = self._state, self._controls, Surfaces(axle.sweep)
        own = ca.DM.eye(4)[2 * index : 2 * index + 2, :]  # picks its travels from all four
        pose = ca.vertcat(own @ state[TRAVELS], 0 if index else controls.rack)
        pose_rates = ca.vertcat(own @ state[TRAVEL_RATES], 0)
        springs, left_wheel = springing(axle, surfaces), wheel(axle, surfaces)
        on_pose, torque = springs(pose, pose_rates)
        share = axle.drive_share + controls.braking * (axle.brake_share - axle.drive_share)
        for side, (view, swap) in enumerate([(ca.DM.eye(3),) * 2, (_MIRROR, MIRROR_POSE)]):
            turned = -view if side else view  # a mirror reverses the sense of a rotation
            start = LAGGING.start + 4 * (2 * index + side)
            found = left_wheel(
                pose=swap @ pose,
                pose_rates=swap @ pose_rates,
                height=state[HEIGHT],
                up=view @ self._up,
                velocity=view @ state[VELOCITY],
                turn=turned @ state[TURN],
                lagging=state[start : start + 4],
                demand=share * self._layout.mass * controls.traction / 2,
                braking=controls.braking,
                grip=controls.grip,
            )
            shifts = (view @ found["shifts"] @ swap)[:, :2] @ own
            self._add_mass(axle.rates.unsprung_mass, view @ found["centre"], shifts)
            self._forces[:6] += ca.vertcat(view @ found["force"], turned @ found["moment"])
            on_pose += swap @ found["on_pose"]
            self._wheels.append(found)
        self._forces[6:] += own.T @ on_pose[:2]
        self._bars.append(torque)
        if not index:
            self._rack_force = -on_pose[2]
        return springs

    def outputs(self) -> dict[str, ca.SX]:
        """Give the rates and the readings."""
        state, turn = self._state, self._state[TURN]
        level = self._to_road @ turn  # = roll' (cos pitch, 0, -sin pitch) + (0, pitch', yaw')
        roll_rate = level[0] / ca.cos(state[PITCH])
        yaw_rate = level[2] + roll_rate * ca.sin(state[PITCH])
        rates = ca.vertcat(
            ca.dot(self._up, state[VELOCITY]),
            roll_rate,
            level[1],
            state[TRAVEL_RATES],
            ca.ldl_solve(self._forces, *ca.ldl(self._inertia, False)),
            *(found["lagging_rates"] for found in self._wheels),
        )
        x, _, z = self._layout.axles[1].centre
        rear = self._to_road @ (state[VELOCITY] + ca.cross(turn, ca.DM([x, 0, z])))
        return {
            "rates": rates,
            "motion": ca.vertcat(rear[:2], yaw_rate),
            "tyres": ca.horzcat(*(found["tyre"] for found in self._wheels)),
            "patches": ca.horzcat(*(found["patch"] for found in self._wheels)),
            "rack_force": self._rack_force,
            "bar_torques": ca.vertcat(*self._bars),
            **self._air,
        }

    def _add_air(self) -> dict[str, ca.SX]:
        layout, state = self._layout, self._state
        floors = ca.DM([axle.floor for axle in layout.axles])
        heights = state[HEIGHT] + floors @ self._up
        forward = self._to_road[0, :].T
        speed = ca.dot(forward, state[VELOCITY])
        pressure = self._controls.air * layout.air_density / 2 * speed**2
        forces = pressure * layout.aero.at(heights)
        self._forces[:3] -= ca.sign(speed) * forces[0] * forward + ca.sum1(forces[1:]) * self._up
        self._forces[3:6] -= ca.cross(ca.vertcat(ca.dot(floors[:, 0], forces[1:]), 0, 0), self._up)
        return {"air": forces, "ride_heights": heights}

    def _add_mass(self, mass: float, place: ca.SX, shifts: ca.SX) -> None:
        state, turn = self._state, self._state[TURN]
        partials = ca.horzcat(ca.DM.eye(3), -ca.skew(place), shifts)
        motion = state[VELOCITY] + ca.cross(turn, place) + 2 * shifts @ state[TRAVEL_RATES]
        self._inertia += mass * partials.T @ partials
        self._forces += mass * partials.T @ (self._gravity - ca.cross(turn, motion))
