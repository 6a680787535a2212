"""A suspension from its hardpoints: its copies, its figures, and its sweep over a grid."""

from __future__ import annotations

import math
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from suspkin_ros.common.documents import FORMAT, document_text, read_document
from suspkin_ros.common.errors import SuspkinError, unknown
from suspkin_ros.common.files import FileName, write_text
from suspkin_ros.common.notes import note
from suspkin_ros.kinematics.analysis import Analysis, Car, Placement
from suspkin_ros.kinematics.corner import Corner, reversals
from suspkin_ros.kinematics.hardpoints import UNITS, locate
from suspkin_ros.kinematics.solver import Continuation
from suspkin_ros.kinematics.sweep import Sweep
from suspkin_ros.kinematics.sweep_file import MAX_MOTION, MAX_POSES, MIN_STEP, batches

DECIMALS = 12  # A changed number is rounded to this, which drops the noise of converting units.


class Suspension:
    """One corner's linkage, or both of a twist beam. It never changes; `moved` gives a copy.

    `document` is the content of a hardpoint file, and `source` names it in errors.
    """

    def __init__(self, document: Mapping[str, Any], source: FileName = "suspension") -> None:
        self._document, self.source = _plain(document), source
        self._document.pop("format", None)
        self.corner = Corner(self._document, source)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._document, self.source)

    @classmethod
    def load(cls, file: FileName) -> Suspension:
        """Read a hardpoint YAML file."""
        return cls(read_document(file), file)

    def save(self, file: FileName) -> None:
        """Write a hardpoint YAML file, with the document's units, side and order."""
        write_text(file, document_text(self._document))

    @property
    def document(self) -> dict[str, Any]:
        """A copy of the content of its hardpoint file."""
        return {"format": FORMAT, **deepcopy(self._document)}

    @property
    def points(self) -> dict[str, np.ndarray]:
        """Each hardpoint's x, y and z (m), on the side that the document describes."""
        hardpoints = self.corner.hardpoints
        mirror = [1.0, -1.0 if hardpoints.side == "right" else 1.0, 1.0]
        return {name: point.position[:, 0] * mirror for name, point in hardpoints.points.items()}

    def moved(
        self, offsets: Mapping[str, ArrayLike], camber: float = 0.0, toe: float = 0.0
    ) -> Suspension:
        """Give a copy with points moved by (x, y, z) in m, and the static angles changed (rad)."""
        document, points, hardpoints = self.document, self.points, self.corner.hardpoints
        for name, offset in offsets.items():
            if name not in points:
                raise SuspkinError(f"{self.source}: " + unknown("point", name, points))
            if np.shape(offset) != (3,):
                raise SuspkinError(f"{self.source}: the offset of {name} must be (x, y, z)")
            block, key = locate(document, name)
            block[key] = np.round((points[name] + offset) / UNITS[hardpoints.units], DECIMALS)
        if camber or toe:
            block, key = locate(document, "wheel.spin_axis")
            block.pop(key, None)
            static_camber, static_toe = hardpoints.static_angles
            for name, angle in (("camber", static_camber + camber), ("toe", static_toe + toe)):
                block, key = locate(document, f"wheel.{name}_deg")
                block[key] = round(math.degrees(angle), DECIMALS)
        return Suspension(document, self.source)

    def analyse(self, vehicle: Car | None = None, axle: str | None = None) -> Analysis:
        """Give the K&C tests. Unless `axle` says, a design that steers is the vehicle's front."""
        axle = axle or ("front" if self.corner.steered else "rear")
        return Analysis(self.corner, Placement.of(vehicle, axle) if vehicle else None)

    def figures(self, vehicle: Car | None = None, axle: str | None = None) -> dict[str, float]:
        """Give the figures at design, in SI. The anti figures and Ackermann need a vehicle."""
        return self.analyse(vehicle, axle).figures

    def sweep(self, travels: ArrayLike | None = None, racks: ArrayLike | None = None) -> Sweep:
        """Solve the left corner at every wheel travel and rack travel (m), in any order.

        Left out, each covers the range that the file gives or that suits the linkage. A twist
        beam is also solved at each of `travels` for the opposite wheel. Poses out of reach are
        invalid.
        """
        corner = self.corner
        travels = corner.default_travels() if travels is None else _axis(travels, "travels")
        racks = corner.default_racks() if racks is None else _axis(racks, "racks")
        axes = [travels, racks, travels] if corner.linkage.coupled else [travels, racks]
        shape = tuple(map(len, axes))
        count = check_size(*shape)
        second = axes[-1] if corner.linkage.steerable or corner.linkage.coupled else 0.0 * racks
        continuation = Continuation(corner.solver, *np.c_[travels[[0, -1]], second[[0, -1]]])
        columns: dict[str, np.ndarray] = {}
        for batch in batches(count, "solving"):
            index = np.unravel_index(np.arange(batch.start, batch.stop), shape)
            solution = continuation.solve(np.array([travels[index[0]], second[index[-1]]]))
            for name, values in corner.measure(solution).items():
                if name not in columns:
                    columns[name] = np.empty(count)
                columns[name][batch] = values
        for text in reversals(travels, columns):
            note(f"{self.source}: {text}")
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


def _plain(value: Any) -> Any:
    """Copy a document, with tuples and NumPy's types turned into those that YAML has."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
