"""Static equilibrium of a linkage on its bushings, under loads at the contact patch.

The parts are rigid and the wheel centre's height is held, as on a K&C rig. With J the
constraints' Jacobian, a wrench w on the carrier needs constraint forces J' f = w. Those load the
bushings, whose deflections move the constraints' ends and so the carrier.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from suspkin_ros.kinematics.hardpoints import Hardpoints
from suspkin_ros.kinematics.linkage import CARRIER, MIRROR, Guide, Link, Pose
from suspkin_ros.kinematics.metrics import Wheel
from suspkin_ros.kinematics.solver import Solver, eliminate
from suspkin_ros.kinematics.vectors import X, Y, Z, cross

LOADS = {"fy": (Y, 0 * Z), "fx": (X, 0 * Z), "mz": (0 * X, Z)}  # force and moment of unit loads
MAX_ITERATIONS = 60
TOLERANCE = 1e-12  # m, on the deflections


class Compliance:
    """The bushings of one linkage. Both wheels of a coupled axle carry the same load."""

    def __init__(self, hardpoints: Hardpoints, solver: Solver) -> None:
        self._hardpoints, self._solver = hardpoints, solver
        stiffness = dict(hardpoints.bushings)
        if solver.linkage.coupled:
            stiffness |= {f"opposite {key}": MIRROR * k * MIRROR.T for key, k in stiffness.items()}
        self._rows = {name: slice(3 * i, 3 * i + 3) for i, name in enumerate(stiffness)}
        self._flexibility = np.zeros((3 * len(stiffness),) * 2)
        for name, rows in self._rows.items():
            self._flexibility[rows, rows] = np.linalg.inv(stiffness[name])
        self._spacers = [
            spacer
            for spacer in solver.linkage.spacers
            if spacer.first.name in stiffness or spacer.second.name in stiffness
        ]

    def columns(self, pose: Pose) -> dict[str, np.ndarray]:
        """Give the sweep's compliance columns: the slopes of toe and camber at zero load."""
        gradients = Wheel.of(self._hardpoints, pose).angle_gradients()
        probes = [self._wrench(pose, 0 * Z, moment, [CARRIER]) for moment in gradients.values()]
        loads = [self._wrench(pose, *load) for load in LOADS.values()]
        slopes = self._influence(pose, probes, loads)
        return {
            f"{angle}_per_{load}": slopes[row, column]
            for column, load in enumerate(LOADS)
            for row, angle in enumerate(gradients)
        }

    def matrix(self, pose: Pose) -> np.ndarray:
        """Give (6, 6, n): the left patch's shift and turn per unit force and moment on it."""
        units = np.eye(6)[:, :, None]
        wrenches = [self._wrench(pose, unit[:3], unit[3:], [CARRIER]) for unit in units]
        return self._influence(pose, wrenches, wrenches)

    @np.errstate(all="ignore")
    def deflect(self, force: np.ndarray, moment: np.ndarray) -> Pose:
        """Give the equilibria at design height under finite loads, (3, n) each, in N and N m.

        A pose is NaN if the bushings are too soft to hold its load.
        """
        count = force.shape[1]
        inputs, deflections = np.zeros((2, count)), np.zeros((len(self._flexibility), count))
        pose = self._solver.pose(np.zeros((6 * len(self._solver.linkage.centres), count)), inputs)
        for _ in range(MAX_ITERATIONS):
            forces = self._bushing_forces(pose, [self._wrench(pose, force, moment)])[0]
            previous, deflections = deflections, self._deflections(pose, forces, deflections)
            named = {name: deflections[rows] for name, rows in self._rows.items()}
            state, _ = self._solver.newton(pose.state, inputs, named)
            pose = self._solver.pose(state, inputs, named)
            unsettled = abs(deflections - previous).max(axis=0) > TOLERANCE
            if not unsettled.any():
                break
        return self._solver.pose(np.where(unsettled, np.nan, state), inputs, named)

    def _wrench(
        self, pose: Pose, force: np.ndarray, moment: np.ndarray, bodies: Sequence[int] = ()
    ) -> np.ndarray:
        """Give the load on the free motions, from one at the patch of `bodies` or of all."""
        wrench = np.zeros_like(pose.state)
        for body in bodies or range(len(pose.centres)):
            arm = Wheel.of(self._hardpoints, pose, body).patch - pose.centres[body]
            wrench[6 * body : 6 * body + 3] = force
            wrench[6 * body + 3 : 6 * body + 6] = moment + cross(arm, force)
        return wrench[self._solver.free]

    def _influence(
        self, pose: Pose, probes: list[np.ndarray], loads: list[np.ndarray]
    ) -> np.ndarray:
        """Give the motion along each probe under each load, by virtual work in the bushings."""
        forces = self._bushing_forces(pose, probes + loads)
        deflections = np.array([self._deflections(pose, load) for load in forces[len(probes) :]])
        return np.einsum("pbn,lbn->pln", forces[: len(probes)], deflections)

    def _bushing_forces(self, pose: Pose, wrenches: list[np.ndarray]) -> np.ndarray:
        """Give the forces on the bushings, (wrenches, 3 x bushings, n), without the spacers'."""
        jacobian = self._solver.equations(pose)[:, : len(self._solver.free)]
        system = np.concatenate([jacobian.swapaxes(0, 1), np.stack(wrenches, axis=1)], axis=1)
        tensions, _ = eliminate(self._solver.design_inverse.T, system)
        forces = np.zeros((len(wrenches), len(self._flexibility), pose.state.shape[1]))
        for constraint, tension in zip(self._solver.linkage.constraints, tensions, strict=True):
            for rows, direction in self._ends(constraint, pose):
                forces[:, rows] -= tension[:, None] * direction
        return forces

    def _deflections(
        self, pose: Pose, forces: np.ndarray, present: np.ndarray | float = 0.0
    ) -> np.ndarray:
        """Give the deflections, with the force in each spacer that keeps its length."""
        deflections = self._flexibility @ forces
        for spacer in self._spacers:
            gradient = np.zeros_like(deflections)
            for rows, direction in self._ends(spacer, pose):
                gradient[rows] = direction
            response = self._flexibility @ gradient
            stretch = spacer.evaluate(pose)[0] + (gradient * (deflections - present)).sum(axis=0)
            deflections -= response * (stretch / (gradient * response).sum(axis=0))
        return deflections

    def _ends(self, constraint: Link | Guide, pose: Pose) -> list[tuple[slice, np.ndarray]]:
        """Give the constraint's gradient by the deflection of each bushing that it ends on."""
        return [
            (self._rows[end.name], sign * constraint.evaluate(pose)[1])
            for end, sign in ((constraint.first, 1.0), (constraint.second, -1.0))
            if end.body < 0 and end.name in self._rows
        ]
