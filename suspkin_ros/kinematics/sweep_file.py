"""The sweep CSV: one header line, then one row a pose of the left corner."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from tqdm import tqdm

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import FileName, replacing
from suspkin_ros.common.tables import Table
from suspkin_ros.kinematics.quantities import QUANTITIES

AXES = ("wheel_travel", "steer_rack_dy", "opposite_travel")
ALIGNMENT = ("camber", "toe", "track_change", "caster")
FIXED = (*AXES[:2], *ALIGNMENT, "valid")
MAX_POSES = 1_100_000
MAX_MOTION = 1.0  # m of travel or rack
MIN_STEP = 1e-7  # m between two grid values; closer ones in a file are float noise
# A larger median (rad) means that the column is in degrees.
MAX_TYPICAL = {"camber": 0.5, "toe": 1.0, "caster": 1.2, "camber gain per metre": 10.0}
BATCH = 2048  # The arrays of this many poses stay in the processor's cache.

Grid = tuple[list[np.ndarray], dict[str, np.ndarray]]  # the axes, and the columns over them


def batches(count: int, task: str) -> Iterator[slice]:
    """Cut `count` poses into batches, with a progress bar on a terminal if they take long."""
    with tqdm(desc=task, total=count, unit="pose", delay=1.0, leave=False, disable=None) as bar:
        for start in range(0, count, BATCH):
            yield slice(start, min(start + BATCH, count))
            bar.update(BATCH)


def write_sweep(file: FileName, axes: list[np.ndarray], columns: dict[str, np.ndarray]) -> None:
    """Write nine significant digits. An invalid row keeps only its grid coordinates."""
    shape = tuple(map(len, axes))
    flat = {name: values.reshape(-1) for name, values in columns.items()}
    names = list(dict.fromkeys([*FIXED, *AXES[: len(axes)], *columns]))
    # Each grid coordinate is formatted once, not once a row.
    labels = [np.array([f"{value + 0.0:.10g}" for value in axis], dtype=object) for axis in axes]
    row = ",".join("%.9g" if name in flat else "%s" for name in names) + "\n"
    with replacing(file) as draft, open(draft, "w", encoding="utf-8", newline="") as stream:
        stream.write(",".join(names) + "\n")
        for batch in batches(math.prod(shape), "writing"):
            index = np.unravel_index(np.arange(batch.start, batch.stop), shape)
            cells = {name: values[batch] + 0.0 for name, values in flat.items()}
            cells |= {name: label[i] for name, label, i in zip(AXES, labels, index, strict=False)}
            cells["valid"] = np.where(np.isnan(cells["camber"]), "0", "1")
            rows = zip(*(cells[name].tolist() for name in names), strict=True)
            stream.write("".join(map(row.__mod__, rows)).replace("nan", ""))


def read_sweep(file: FileName) -> Grid:
    """Read the known columns, in any row order and with float noise in the grid.

    Invalid poses become NaN.
    """
    table = Table.find(file, lambda names: len(set(names) & set(FIXED)) > 2, ",".join(FIXED))
    names = [name for name in table.names if name in FIXED or name in QUANTITIES]
    if missing := [name for name in FIXED if name not in names]:
        raise SuspkinError(f"{file}: missing column {', '.join(missing)}")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise SuspkinError(f"{file}: column {repeated[0]} is given twice")
    names = list(dict.fromkeys([*FIXED, *names]))
    lines, numbers = table.numbers([table.names.index(name) for name in names], MAX_POSES)
    cells = dict(zip(names, numbers.T, strict=True))

    def refuse(wrong: np.ndarray, cause: str) -> None:
        if wrong.any():
            raise SuspkinError(f"{table.place(lines[wrong.argmax()])}: {cause}")

    flags = cells.pop("valid")
    valid = flags == 1
    refuse(~valid & (flags != 0), "valid must be 1 or 0")
    if not valid.any():
        raise SuspkinError(f"{file}: it has no valid row")
    coordinates = {name: cells.pop(name) for name in AXES if name in cells}
    cells = {name: one for name, one in cells.items() if name in FIXED or not np.isnan(one).all()}
    for name, values in (coordinates | cells).items():
        refuse(valid & ~np.isfinite(values), f"a valid row needs a number in {name}")
    placed = np.isfinite(list(coordinates.values())).all(axis=0)  # VDSim leaves invalid rows blank
    axes, index = zip(*(_grid_axis(values[placed]) for values in coordinates.values()), strict=True)
    shape = tuple(map(len, axes))
    if math.prod(shape) > len(lines):
        raise SuspkinError(
            f"{file}: its {len(lines)} rows do not fill a grid of "
            + " by ".join(f"{size} {name}" for size, name in zip(shape, AXES, strict=False))
        )
    position = np.ravel_multi_index(index, shape)
    lines = lines[placed]
    refuse(np.bincount(position)[position] > 1, "this pose is given again further down")
    columns = {}
    for name, values in cells.items():
        columns[name] = np.full(shape, np.nan)
        columns[name].flat[position] = np.where(valid, values, np.nan)[placed]
    _check_units(file, list(axes), columns)
    return list(axes), columns


def _grid_axis(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the distinct values, with float noise merged, and each row's index among them."""
    distinct, index = np.unique(values, return_inverse=True)
    starts = np.diff(distinct, prepend=-np.inf) > 0.5 * MIN_STEP
    return distinct[starts].round(12) + 0.0, (np.cumsum(starts) - 1)[index]


def _check_units(file: FileName, axes: list[np.ndarray], columns: dict[str, np.ndarray]) -> None:
    lengths = dict(zip(AXES, axes, strict=False)) | {"track_change": columns["track_change"]}
    for name, values in lengths.items():
        if (largest := np.nanmax(abs(values))) > MAX_MOTION:
            raise SuspkinError(
                f"{file}: {name} reaches {largest:g}, so it is probably in millimetres; "
                "a sweep is in metres"
            )
    gain = (np.diff(columns["camber"], axis=0).T / np.diff(axes[0])).T
    for name, values in (columns | {"camber gain per metre": gain}).items():
        if name in MAX_TYPICAL and (solved := abs(values[np.isfinite(values)])).size:
            typical = np.median(solved)  # near a dead point, true angles grow large
            if typical > MAX_TYPICAL[name]:
                raise SuspkinError(
                    f"{file}: {name} is typically {typical:.3g}, so it is probably in degrees; "
                    "a sweep is in radians"
                )
