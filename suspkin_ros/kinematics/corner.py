"""One corner put together from its hardpoints: linkage, springs and bushings."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from suspkin_ros.common.documents import read_document
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import FileName
from suspkin_ros.kinematics.compliance import Compliance
from suspkin_ros.kinematics.hardpoints import parse_hardpoints
from suspkin_ros.kinematics.linkage import Pose
from suspkin_ros.kinematics.metrics import measure
from suspkin_ros.kinematics.solver import Solution, Solver
from suspkin_ros.kinematics.springs import mount_springs
from suspkin_ros.kinematics.topologies import TOPOLOGIES

DEFAULT_TRAVEL = 0.25  # of the wheel's radius, each way
DEFAULT_LOCK = 0.7  # rad, mean of the two wheels
STEPS = 20  # of the default grid, from design to the further end


class Corner:
    """The model behind a `Suspension`."""

    def __init__(self, document: dict[str, Any], source: FileName) -> None:
        self.name = Path(source).stem
        try:
            self.hardpoints = parse_hardpoints(document)
            self.linkage = TOPOLOGIES[self.hardpoints.type].build(self.hardpoints.points)
            self.springs = mount_springs(self.hardpoints.points, self.linkage)
            has_rocker = "rocker.pivot" in self.hardpoints.points
            self.solver = Solver(self.linkage, self._rocker_reaches if has_rocker else None)
        except SuspkinError as error:
            raise SuspkinError(f"{source}: {error}") from error
        self.compliance = (
            Compliance(self.hardpoints, self.solver) if self.hardpoints.bushings else None
        )

    @classmethod
    def load(cls, file: FileName) -> Corner:
        """Read a hardpoint YAML file."""
        return cls(read_document(file), file)

    @property
    def steered(self) -> bool:
        """Whether there is a tie rod that the file's `rack_range` does not hold still."""
        return self.linkage.steerable and self.hardpoints.rack_range != (0.0, 0.0)

    @np.errstate(all="ignore")
    def measure(self, solution: Solution) -> dict[str, np.ndarray]:
        """Give the sweep's columns. All are NaN where the linkage or its rocker cannot reach."""
        columns = measure(self.hardpoints, self.springs, solution)
        if self.compliance:
            columns |= self.compliance.columns(solution.pose)
        blank = 0.0 * sum(columns.values())
        return {name: values + blank for name, values in columns.items()}

    @np.errstate(all="ignore")
    def _rocker_reaches(self, pose: Pose) -> np.ndarray:
        lengths = [spring.measure(pose, 0.0 * pose.state)[0] for spring in self.springs.values()]
        return np.isfinite(np.sum(lengths, axis=0))

    def default_travels(self) -> np.ndarray:
        """Give a grid over `travel_range`, or over a quarter of the wheel's radius each way."""
        reach = float(f"{DEFAULT_TRAVEL * self.hardpoints.radius:.1g}")
        return _grid(*self.hardpoints.travel_range or (-reach, reach))

    def default_racks(self) -> np.ndarray:
        """Give a grid over `rack_range`, or else to a generous lock short of the dead point."""
        if not self.linkage.steerable:
            return np.zeros(1)
        if self.hardpoints.rack_range:
            return _grid(*self.hardpoints.rack_range)
        racks = np.linspace(0.0, 0.4 * self.solver.size, 201)
        travels = [0.0, *self.default_travels()[[0, -1]]]
        inputs = np.reshape(np.meshgrid(travels, [*racks, *-racks], indexing="ij"), (2, -1))
        toes = self.measure(self.solver.solve(inputs))["toe"].reshape(len(travels), 2, -1)
        toes = toes[np.isfinite(toes[:, 0, 0])]
        reach = 0.92 * racks[np.isfinite(toes).all(axis=(0, 1))].max()
        reach = min(reach, racks[abs(toes[0, 0] - toes[0, 1]) <= 2 * DEFAULT_LOCK].max())
        reach = float(f"{reach:.2g}")
        return _grid(-reach, reach)


def _grid(low: float, high: float) -> np.ndarray:
    """Give nearly even steps that include 0, so that the design position is exact."""
    step = max(-low, high) / STEPS or 1.0
    sides = [np.linspace(0.0, end, 1 + int(np.ceil(abs(end) / step - 1e-9))) for end in (low, high)]
    return np.unique(np.concatenate(sides)) + 0.0
