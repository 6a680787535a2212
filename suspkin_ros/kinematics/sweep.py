"""A table of poses, and the lookup that the runtime uses without knowing the topology."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from struct import Struct

import numpy as np

from suspkin_ros.common.errors import SuspkinError, unknown
from suspkin_ros.common.files import FileName
from suspkin_ros.kinematics.sweep_file import ALIGNMENT, read_sweep, write_sweep

EDGE = 1e-9  # m: this far beyond a grid value counts as on it


class Alignment(Mapping[str, float]):
    """One wheel at one pose, in its own outboard and toe-in sense (m, rad).

    Every column of the sweep can be read by name: `alignment.kpi` or `alignment["kpi"]`. `valid`
    is false if the values are held at the nearest solved pose, and `clamped` is true if that is
    because the pose lies outside the grid.
    """

    __slots__ = ("_poses", "_table", "_weights", "clamped", "valid", *ALIGNMENT)
    camber: float
    toe: float
    track_change: float
    caster: float
    valid: bool
    clamped: bool
    _table: dict[str, Sequence[float]]
    _poses: Sequence[int]
    _weights: Sequence[float]

    def __getitem__(self, name: str) -> float:
        column, total = self._table[name], 0.0
        for pose, weight in zip(self._poses, self._weights):  # noqa: B905 (strict is slow)
            total += weight * column[pose]
        return total

    def __getattr__(self, name: str) -> float:
        if name.startswith("_") or name not in self._table:
            raise AttributeError(f"the sweep has no column {name!r}")
        return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._table)

    def __len__(self) -> int:
        return len(self._table)

    def __repr__(self) -> str:
        shown = (f"{name}={getattr(self, name)!r}" for name in (*ALIGNMENT, "valid", "clamped"))
        return f"Alignment({', '.join(shown)})"


class Sweep:
    """The left corner over a grid of `travels` and `racks` (m, ascending).

    `columns` holds each metric as an array (travels, racks), NaN where the pose is invalid. A
    twist beam's arrays have the opposite wheel's travel as a third axis.
    """

    def __init__(self, axes: list[np.ndarray], columns: dict[str, np.ndarray]) -> None:
        self.travels, self.racks, self.columns = axes[0], axes[1], columns
        self._axes: list[list[float]] = [axis.tolist() for axis in axes]
        self._coupled = len(axes) > 2
        self.opposite_travels = axes[2] if self._coupled else axes[0]

    def __reduce__(self) -> tuple[type, tuple[list[np.ndarray], dict[str, np.ndarray]]]:
        """Copy and pickle without the caches."""
        return Sweep, ([np.array(axis) for axis in self._axes], self.columns)

    @classmethod
    def load(cls, file: FileName) -> Sweep:
        """Read a sweep CSV."""
        return cls(*read_sweep(file))

    def save(self, file: FileName) -> None:
        """Write a sweep CSV."""
        write_sweep(file, [np.array(axis) for axis in self._axes], self.columns)

    def at(
        self,
        travel: float,
        rack: float = 0.0,
        side: str = "left",
        opposite_travel: float | None = None,
    ) -> Alignment:
        """Interpolate a wheel's alignment linearly. The right wheel is the left one at `-rack`.

        `opposite_travel` matters only to a twist beam, and defaults to `travel`.
        """
        if side != "left":
            rack = _mirrored(rack, side)
        if opposite_travel is None:
            opposite_travel = travel
        # The common case is unrolled for speed: inside a cell of two axes with four valid corners.
        # Their weights are p, q, r and s, and a, b, c and d are the columns of ALIGNMENT.
        travels, seconds, stride, read_cell, nodes, table = self._cells
        if self._coupled:
            second = opposite_travel if [rack] == self._axes[1] else math.nan
        else:
            second = rack
        if travels[0] <= travel < travels[-1] and seconds[0] <= second < seconds[-1]:
            i, j = bisect_right(travels, travel), bisect_right(seconds, second)
            u = (travels[i] - travel) / (travels[i] - travels[i - 1])
            v = (seconds[j] - second) / (seconds[j] - seconds[j - 1])
            p = u * v
            q, r, s = u - p, v - p, 1.0 - u - v + p
            low, wide = (i - 1) * stride + j - 1, stride > 1
            corners = read_cell(nodes, low * (32 if wide else 64))
            a0, b0, c0, d0, a1, b1, c1, d1, a2, b2, c2, d2, a3, b3, c3, d3 = corners
            camber = p * a0 + q * a1 + r * a2 + s * a3
            if camber == camber:  # not NaN
                result = Alignment()
                result.camber = camber
                result.toe = p * b0 + q * b1 + r * b2 + s * b3
                result.track_change = p * c0 + q * c1 + r * c2 + s * c3
                result.caster = p * d0 + q * d1 + r * d2 + s * d3
                result.valid, result.clamped, result._table = True, False, table
                result._poses = low, low + wide, low + stride, low + stride + wide
                result._weights = p, q, r, s
                return result
        return self._anywhere((travel, rack, opposite_travel))

    def travel_at(self, damper_length: float, rack: float = 0.0, side: str = "left") -> float:
        """Give the wheel travel at which the damper has this length (m), held to the sweep's range.

        A twist beam is taken to be in parallel travel.
        """
        if "damper_length" not in self.columns:
            raise SuspkinError("the sweep has no damper_length; give the hardpoints a damper")
        blend, _ = _bracket(self._axes[1], rack if side == "left" else _mirrored(rack, side))
        lengths = sum(weight * self._parallel_lengths[:, index] for index, weight in blend)
        solved = np.isfinite(lengths)
        lengths, travels = np.asarray(lengths)[solved], self.travels[solved]
        if len(lengths) > 1 and lengths[0] > lengths[-1]:
            lengths, travels = lengths[::-1], travels[::-1]
        if len(lengths) < 2 or (lengths[1:] <= lengths[:-1]).any():
            raise SuspkinError("damper_length does not rise or fall steadily over the sweep")
        return float(np.interp(damper_length, lengths, travels))

    @cached_property
    def _parallel_lengths(self) -> np.ndarray:
        if not self._coupled:
            return self.columns["damper_length"]
        poses = [[self.at(travel, rack) for rack in self.racks] for travel in self.travels]
        return np.array([[p["damper_length"] if p.valid else np.nan for p in row] for row in poses])

    @cached_property
    def _cells(self) -> tuple:
        """What `at` needs. One read gives the four main columns at a cell's four corners."""
        seconds, stride = self._axes[-1], len(self._axes[-1])
        nodes = np.stack([self.columns[name] for name in ALIGNMENT], axis=-1)
        if stride == 1:  # cells of no width, whose two sides are the same pose
            seconds, nodes = [seconds[0], seconds[0] + EDGE], np.tile(nodes, 2)
        cell = Struct(f"8d{32 * max(stride - 2, 0)}x8d").unpack_from
        table = {name: values.reshape(-1).data for name, values in self.columns.items()}
        return self._axes[0], seconds, stride, cell, nodes.tobytes(), table

    def _anywhere(self, pose: tuple[float, ...]) -> Alignment:
        """Look up any pose: on the grid's edge, beyond it, beside invalid poses or at NaN."""
        table, shape = self._cells[-1], self.columns["camber"].shape
        pose = pose[: len(shape)]
        blends, outside = zip(*map(_bracket, self._axes, pose), strict=True)
        corners = []
        for corner in product(*blends):
            index, weight = 0, 1.0
            for size, (position, share) in zip(shape, corner, strict=True):
                index, weight = index * size + position, weight * share
            corners.append((index, weight))
        solved = [item for item in corners if not math.isnan(table["camber"][item[0]])]
        result = Alignment()
        result.clamped = any(outside)
        result.valid = len(solved) == len(corners) and not result.clamped
        solved = solved or [(int(self._nearest[corners[0][0]]), 1.0)]
        total = sum(weight for _, weight in solved)
        result._table, result._poses = table, [index for index, _ in solved]
        result._weights = [weight / total for _, weight in solved]
        for name in ALIGNMENT:
            setattr(result, name, result[name])
        return result

    @cached_property
    def _nearest(self) -> np.ndarray:
        """The flat index of the valid pose nearest to each pose."""
        from scipy.ndimage import distance_transform_edt  # slow to import, and seldom needed

        invalid = np.isnan(self.columns["camber"])
        if invalid.all():
            raise SuspkinError("the sweep has no valid pose")
        spacing = [(axis[-1] - axis[0]) / max(len(axis) - 1, 1) or 1.0 for axis in self._axes]
        nearest = distance_transform_edt(invalid, spacing, False, True)
        return np.ravel_multi_index(tuple(nearest), invalid.shape).reshape(-1)


def _mirrored(rack: float, side: str) -> float:
    if side != "right":
        raise SuspkinError(unknown("side", side, ("left", "right")))
    return -rack


def _bracket(axis: list[float], value: float) -> tuple[list[tuple[int, float]], bool]:
    """Give the indices and weights that interpolate `value`, and whether it is off the axis.

    NaN counts as off the axis, and is looked up at the design position.
    """
    outside = not axis[0] - EDGE <= value <= axis[-1] + EDGE
    value = min(max(0.0 if math.isnan(value) else value, axis[0]), axis[-1])
    index = bisect_right(axis, value + EDGE) - 1
    if value <= axis[index] + EDGE:
        return [(index, 1.0)], outside
    share = (value - axis[index]) / (axis[index + 1] - axis[index])
    return [(index, 1.0 - share), (index + 1, share)], outside
