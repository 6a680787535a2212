"""One batched Newton solver for every linkage, which stays on the design position's branch.

A linkage has two inputs, (2, n): the wheel's travel, and either the rack's travel or, on a
coupled axle, the opposite wheel's. The solver walks outward from design over a fixed lattice of
inputs, and solves any pose from the nearest lattice point. A result therefore does not depend on
which other poses are asked for. A pose is out of reach if the Jacobian's determinant would have
to change sign on the way, which is what a dead point is.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.kinematics.linkage import RACK, Deflections, Linkage, Pose
from suspkin_ros.kinematics.vectors import cross, dot, norm

TOLERANCE = 1e-11  # m, on every constraint
MAX_ITERATIONS = 25
MAX_TURN = 0.2  # rad in one iteration
MAX_CONDITION = 1e5  # of the Jacobian at design: beyond it, the linkage counts as singular
# A singular linkage is blamed on the constraints with more than this weight in the null vector.
INVOLVED = 0.02
LATTICE_STEP = 0.03  # The spacing of the lattice, as a share of the linkage's size.
LATTICE_REACH = 70  # The lattice ends this many steps from design, which bounds the work.
_NEIGHBOURS = sorted(product((-1, 0, 1), repeat=2), key=np.linalg.norm)[1:]


@dataclass(frozen=True)
class Solution:
    """Poses, and their twists for a unit rate of each input: (2, 6 x carriers, n).

    A twist is the wheel centre's velocity, then the angular velocity. Out of reach all is NaN.
    """

    pose: Pose
    twists: np.ndarray


class Solver:
    """Solves one linkage. `reaches` tells which poses its rocker and anti-roll bar can follow."""

    def __init__(
        self, linkage: Linkage, reaches: Callable[[Pose], np.ndarray] | None = None
    ) -> None:
        self.linkage, self.reaches = linkage, reaches
        count = 6 * len(linkage.centres)
        self.heights = list(range(2, count, 6))  # of the wheel centres: prescribed
        self.free = [index for index in range(count) if index not in self.heights]
        centre = linkage.centres[0].position
        distances = [np.linalg.norm(point.position - centre) for point in linkage.mounts.values()]
        self.size = float(min(np.mean(distances), centre[1, 0]))
        design = self.pose(np.zeros((count, 1)), np.zeros((2, 1)))
        jacobian = self.equations(design)[:, : len(self.free), 0]
        self._check_design(jacobian)
        self.design_inverse = np.linalg.inv(jacobian)

    def pose(self, state: np.ndarray, inputs: np.ndarray, deflections: Deflections = None) -> Pose:
        """Give the poses of a state."""
        return Pose(self.linkage, state, inputs[1], deflections)

    def equations(self, pose: Pose) -> np.ndarray:
        """Give each constraint's derivatives by the free motions and the inputs, then residual.

        The shape is (constraints, constraints + 3, n).
        """
        size = len(self.free)
        rows = np.zeros((size, size + 3, pose.state.shape[1]))
        for row, constraint in zip(rows, self.linkage.constraints, strict=True):
            row[-1], direction = constraint.evaluate(pose)
            place = pose.point(constraint.first)
            for body, force in (
                (constraint.first.body, direction),
                (constraint.second.body, -direction),
            ):
                if body == RACK:
                    row[size + 1] = force[1]
                elif body >= 0:
                    row[5 * body : 5 * body + 2] = force[:2]
                    row[5 * body + 2 : 5 * body + 5] = cross(place - pose.centres[body], force)
                    row[size + body] = force[2]
        return rows

    def solve(self, inputs: np.ndarray) -> Solution:
        """Solve one batch of inputs."""
        return Continuation(self, inputs.min(axis=1), inputs.max(axis=1)).solve(inputs)

    @np.errstate(all="ignore")
    def newton(
        self, state: np.ndarray, inputs: np.ndarray, deflections: Deflections = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give the states that meet the constraints, from guesses, and their twists."""
        states = np.full_like(state, np.nan)
        twists = np.full((2, *state.shape), np.nan)
        active = np.arange(state.shape[1])
        state = state.copy()
        state[self.heights] = inputs[: len(self.heights)]
        for _ in range(MAX_ITERATIONS):
            rows = self.equations(self.pose(state, inputs, deflections))
            met = abs(rows[:, -1]).max(axis=0) < TOLERANCE
            answers, determinant = eliminate(self.design_inverse, rows)
            motions = np.zeros((3, *state.shape))
            motions[:, self.free] = -answers.swapaxes(0, 1)
            for index, height in enumerate(self.heights):
                motions[index, height] = 1.0
            on_branch = determinant > 0
            done, going = met & on_branch, ~met & on_branch
            if done.all() and len(active) == states.shape[1]:
                return state, motions[:2]
            if not going.all():
                states[:, active[done]] = state[:, done]
                twists[:, :, active[done]] = motions[:2, :, done]
                active, state, inputs = active[going], state[:, going], inputs[:, going]
                motions = motions[:, :, going]
                deflections = {key: one[:, going] for key, one in (deflections or {}).items()}
            if not len(active):
                break
            state = advance(state, motions[2])
        return states, twists

    def _check_design(self, jacobian: np.ndarray) -> None:
        """Refuse constraints that leave the carrier loose, naming those that repeat each other."""
        scale = np.where(np.array(self.free) % 6 < 3, 1.0, self.size)
        left, values, _ = np.linalg.svd(jacobian / scale)
        if values[0] > MAX_CONDITION * values[-1]:
            weights = zip(self.linkage.constraints, abs(left[:, -1]), strict=True)
            names = dict.fromkeys(
                end.name for item, weight in weights if weight > INVOLVED
                for end in (item.first, item.second)
            )  # fmt: skip
            raise SuspkinError(
                "the linkage is singular at design, so the wheel is loose or cannot rise; "
                f"check {', '.join(names)}"
            )


class Continuation:
    """The solved lattice around the inputs between the corners `low` and `high`."""

    def __init__(self, solver: Solver, low: np.ndarray, high: np.ndarray) -> None:
        self._solver = solver
        # The rack turns the wheel on a short lever, so it takes shorter steps.
        second = 0.5 if solver.linkage.steerable else 1.0
        self._step = LATTICE_STEP * solver.size * np.array([[1.0], [second]])
        ends = np.rint(np.column_stack([low, high]) / self._step)
        self._first = np.clip(ends[:, :1], -LATTICE_REACH, 0).astype(int) - 1
        last = np.clip(ends[:, 1:], 0, LATTICE_REACH).astype(int) + 1
        self._shape = tuple((last - self._first + 1)[:, 0])
        self._inputs = (np.indices(self._shape).reshape(2, -1) + self._first) * self._step
        count = self._inputs.shape[1]
        self._states = np.zeros((6 * len(solver.linkage.centres), count))
        self._twists = np.zeros((2, *self._states.shape))
        self._seeds = np.full(count, -1)  # the solved point to start from; -1 if none is near
        self._flood()

    def solve(self, inputs: np.ndarray) -> Solution:
        """Solve a batch of inputs within the range."""
        cells = np.rint(inputs / self._step) - self._first
        cells = np.clip(cells, 0, np.array(self._shape)[:, None] - 1).astype(int)
        seeds = self._seeds[cells[0] * self._shape[1] + cells[1]]
        state, twists = self._from(seeds, inputs)
        return Solution(self._solver.pose(state, inputs), twists)

    def _from(self, seeds: np.ndarray, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        change = inputs - self._inputs.take(seeds, axis=1)
        twists = self._twists.take(seeds, axis=2)
        motion = twists[0] * change[0] + twists[1] * change[1]
        guess = advance(self._states.take(seeds, axis=1), motion)
        guess[:, seeds < 0] = np.nan
        return self._solver.newton(guess, inputs)

    def _flood(self) -> None:
        """Solve the lattice in rings, each point from a neighbour of the ring before."""
        ring = parents = np.array([np.ravel_multi_index(tuple(-self._first[:, 0]), self._shape)])
        limits = np.array(self._shape)[:, None]
        while len(ring):
            states, twists = self._from(parents, self._inputs[:, ring])
            solved = np.isfinite(states[0])
            if self._solver.reaches:
                solved &= self._solver.reaches(self._solver.pose(states, self._inputs[:, ring]))
            self._seeds[ring] = np.where(solved, ring, parents)
            ring = ring[solved]
            self._states[:, ring], self._twists[:, :, ring] = states[:, solved], twists[..., solved]
            cells = np.array(np.unravel_index(ring, self._shape))
            around = np.hstack([cells + np.array(step)[:, None] for step in _NEIGHBOURS])
            inside = ((around >= 0) & (around < limits)).all(axis=0)
            parents = np.tile(ring, len(_NEIGHBOURS))[inside]
            ring, first = np.unique(around[0, inside] * limits[1] + around[1, inside], True)
            fresh = self._seeds[ring] < 0
            ring, parents = ring[fresh], parents[first[fresh]]


def advance(state: np.ndarray, motion: np.ndarray) -> np.ndarray:
    """Move each carrier by a small shift and turn, shortened to at most MAX_TURN."""
    motion = motion * (MAX_TURN / np.maximum(norm(motion[3:6]), MAX_TURN))
    moved = state + motion
    for start in range(3, len(state), 6):
        gibbs, half = state[start : start + 3], 0.5 * motion[start : start + 3]
        moved[start : start + 3] = (gibbs + half + cross(half, gibbs)) / (1.0 - dot(half, gibbs))
    return moved


def eliminate(design_inverse: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Solve n systems [A | B], (m, m + k, n). Give A^-1 B and det A over its design value.

    Multiplied by the design inverse, every A is near the identity and needs no pivoting. The
    whole batch is then eliminated at once, five times faster than LAPACK does it one by one.
    """
    size = len(rows)
    rows = (design_inverse @ rows.reshape(size, -1)).reshape(rows.shape)
    determinant = np.ones(rows.shape[2])
    for index in range(size):
        determinant *= rows[index, index]
        pivot_row = rows[index, index + 1 :]
        pivot_row *= 1.0 / rows[index, index]
        rows[index + 1 :, index + 1 :] -= rows[index + 1 :, index, None] * pivot_row
    for index in range(size - 1, 0, -1):
        rows[:index, size:] -= rows[:index, index, None] * rows[index, size:]
    return rows[:, size:], determinant
