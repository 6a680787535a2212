"""A suspension from its hardpoints, and its sweep over a grid."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import FileName
from suspkin_ros.kinematics.corner import Corner
from suspkin_ros.kinematics.sweep import Sweep
from suspkin_ros.kinematics.sweep_file import MAX_MOTION, MAX_POSES, MIN_STEP, batches


class Suspension:
    """One corner's linkage, or both of a twist beam."""

    def __init__(self, corner: Corner) -> None:
        self._corner = corner

    @classmethod
    def load(cls, file: FileName) -> Suspension:
        """Read a hardpoint YAML file."""
        return cls(Corner.load(file))

    def sweep(self, travels: ArrayLike | None = None, racks: ArrayLike | None = None) -> Sweep:
        """Solve the left corner at every wheel travel and rack travel (m), in any order.

        Left out, each covers the range that the file gives or that suits the linkage. A twist
        beam is also solved at each of `travels` for the opposite wheel. Poses out of reach are
        invalid.
        """
        corner = self._corner
        travels = corner.default_travels() if travels is None else _axis(travels, "travels")
        racks = corner.default_racks() if racks is None else _axis(racks, "racks")
        axes = [travels, racks, travels] if corner.linkage.coupled else [travels, racks]
        shape = tuple(map(len, axes))
        count = check_size(*shape)
        second = axes[-1] if corner.linkage.steerable or corner.linkage.coupled else 0.0 * racks
        continuation = corner.solver.continuation(
            np.array([travels[0], second[0]]), np.array([travels[-1], second[-1]])
        )
        columns: dict[str, np.ndarray] = {}
        for batch in batches(count, "solving"):
            index = np.unravel_index(np.arange(batch.start, batch.stop), shape)
            solution = continuation.solve(np.array([travels[index[0]], second[index[-1]]]))
            for name, values in corner.measure(solution).items():
                if name not in columns:
                    columns[name] = np.empty(count)
                columns[name][batch] = values
        return Sweep(axes, {name: values.reshape(shape) for name, values in columns.items()})


def check_size(*shape: int) -> int:
    """Give a grid's number of poses, or refuse it."""
    count = math.prod(shape)
    if count > MAX_POSES:
        grid = " x ".join(map(str, shape))
        raise SuspkinError(f"a grid of {grid} is above the limit of {MAX_POSES:,} poses")
    return count


def _axis(values: ArrayLike, name: str) -> np.ndarray:
    try:
        axis = np.unique(np.asarray(values, dtype=float))
    except (TypeError, ValueError) as error:
        raise SuspkinError(f"{name} must be numbers") from error
    if not len(axis) or not np.isfinite(axis).all():
        raise SuspkinError(f"{name} must be one or more finite numbers")
    if (largest := abs(axis).max()) > MAX_MOTION:
        raise SuspkinError(f"{name} reach {largest:g} m; are they in millimetres?")
    if (np.diff(axis) < MIN_STEP).any():
        raise SuspkinError(f"{name} must be at least {MIN_STEP:g} m apart")
    return axis
