"""One corner put together from its hardpoints: linkage, springs, anti-roll bar and bushings."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from suspkin_ros.common.errors import naming
from suspkin_ros.common.files import FileName
from suspkin_ros.kinematics.compliance import Compliance
from suspkin_ros.kinematics.hardpoints import parse_hardpoints
from suspkin_ros.kinematics.linkage import Pose
from suspkin_ros.kinematics.metrics import bump_twist, measure
from suspkin_ros.kinematics.solver import Solution, Solver
from suspkin_ros.kinematics.springs import mount_bar, mount_springs
from suspkin_ros.kinematics.topologies import TOPOLOGIES

DEFAULT_TRAVEL = 0.25  # The default travel each way, as a share of the wheel's radius.
DEFAULT_LOCK = 0.7  # rad. The default rack range gives this mean angle of the two wheels.
# Rack travels that are tried, as shares of the linkage's size. No steering arm reaches the last.
SEARCHED_RACKS = np.linspace(0.0, 0.4, 201)
# The rack stops at this share of its travel to a dead point, since toe grows without bound there.
USED_REACH = 0.92
STEPS = 20  # The default grid has this many steps from design to its further end.


class Corner:
    """The model behind a `Suspension`."""

    def __init__(self, document: dict[str, Any], source: FileName) -> None:
        self.name, self.source = Path(source).stem, source
        with naming(source):
            self.hardpoints = parse_hardpoints(document)
            self.linkage = TOPOLOGIES[self.hardpoints.type].build(self.hardpoints.points)
            self.springs = mount_springs(self.hardpoints.points, self.linkage)
            self.bar = mount_bar(self.hardpoints.points, self.linkage)
            has_levers = self.bar or "rocker.pivot" in self.hardpoints.points
            self.solver = Solver(self.linkage, self._levers_reach if has_levers else None)
        bushings = self.hardpoints.bushings
        self.compliance = Compliance(self.hardpoints, self.solver) if bushings else None

    def solve(
        self, travel: ArrayLike, rack: ArrayLike = 0.0, opposite: ArrayLike | None = None
    ) -> Solution:
        """Solve poses (m). Only a twist beam feels the `opposite` travel, by default the same."""
        second = (travel if opposite is None else opposite) if self.linkage.coupled else rack
        return self.solver.solve(np.reshape(np.broadcast_arrays(travel, second), (2, -1)))

    @cached_property
    def design(self) -> Solution:
        """The design position."""
        return self.solve(0.0)

    @property
    def steered(self) -> bool:
        """Whether there is a tie rod that the file's `rack_range` does not hold still."""
        return self.linkage.steerable and self.hardpoints.rack_range != (0.0, 0.0)

    @np.errstate(all="ignore")
    def measure(self, solution: Solution) -> dict[str, np.ndarray]:
        """Give the sweep's columns. All are NaN where the linkage or a lever cannot reach."""
        columns = measure(self.hardpoints, self.springs, solution)
        if self.bar:
            angle, _ = self.bar.angle(solution.pose, bump_twist(solution))
            columns["bar_angle"] = self.bar_sense * angle
        if self.compliance:
            columns |= self.compliance.columns(solution.pose)
        blank = 0.0 * sum(columns.values())
        return {name: values + blank for name, values in columns.items()}

    @cached_property
    def bar_sense(self) -> float:
        """1 if bump turns the bar's lever in the right-hand sense about its axis, or else -1."""
        assert self.bar is not None
        _, rate = self.bar.angle(self.design.pose, bump_twist(self.design))
        return float(np.copysign(1.0, rate[0]))

    @np.errstate(all="ignore")
    def _levers_reach(self, pose: Pose) -> np.ndarray:
        ends = filter(None, (self.bar, *(spring.end for spring in self.springs.values())))
        return np.isfinite(sum(end(pose, 0.0 * pose.state)[0][0] for end in ends))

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
        racks = SEARCHED_RACKS * self.solver.size
        travels = np.r_[0.0, self.default_travels()[[0, -1]]]
        solution = self.solve(travels[:, None], np.r_[racks, -racks])
        toes = self.measure(solution)["toe"].reshape(len(travels), 2, -1)  # by the rack's direction
        toes = toes[np.isfinite(toes[:, 0, 0])]
        reach = USED_REACH * racks[np.isfinite(toes).all(axis=(0, 1))].max()
        reach = min(reach, racks[abs(toes[0, 0] - toes[0, 1]) <= 2 * DEFAULT_LOCK].max())
        reach = float(f"{reach:.2g}")
        return _grid(-reach, reach)


def reversals(travels: np.ndarray, columns: dict[str, np.ndarray]) -> Iterator[str]:
    """Describe each motion ratio that changes sign. The columns' first axis is `travels`."""
    for name in filter(columns.__contains__, ("motion_ratio", "spring_motion_ratio")):
        ratios = columns[name].reshape(len(travels), -1)
        rows, others = np.nonzero(ratios[:-1] * ratios[1:] < 0)
        if len(rows):
            before, after = ratios[rows, others], ratios[rows + 1, others]
            places = travels[rows] + np.diff(travels)[rows] * before / (before - after)
            yield (
                f"{name} changes sign at {1e3 * np.median(places):.0f} mm of wheel travel, so "
                "beyond it the spring moves the wrong way; check its levers."
            )


def _grid(low: float, high: float) -> np.ndarray:
    """Give nearly even steps that include 0, so that the design position is exact."""
    step = max(-low, high) / STEPS or 1.0
    sides = [np.linspace(0.0, end, 1 + int(np.ceil(abs(end) / step - 1e-9))) for end in (low, high)]
    return np.unique(np.concatenate(sides)) + 0.0
