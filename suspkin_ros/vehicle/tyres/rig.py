"""A tyre rig's measurements, from tables or the Tire Test Consortium's MATLAB files."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.io import loadmat, whosmat

from suspkin_ros.common.columns import Columns
from suspkin_ros.common.errors import SuspkinError, naming
from suspkin_ros.common.files import FileName
from suspkin_ros.common.guard import reading
from suspkin_ros.common.notes import note
from suspkin_ros.common.tables import column_name
from suspkin_ros.common.units import SUFFIXES

Rows = dict[str, np.ndarray]  # SI, in the tyre's signs; NaN where a run did not measure a force
COLUMNS = {  # each with its unit, and its channel on a flat-belt rig
    "slip_angle": ("rad", "SA"),
    "fz": ("N", "FZ"),
    "fy": ("N", "FY"),
    "fx": ("N", "FX"),
    "mz": ("N m", "MZ"),
    "loaded_radius": ("m", "RL"),
    "camber": ("rad", "IA"),
    "pressure": ("Pa", "P"),
    "slip_ratio": ("", "SL"),
}
OLDER_SLIP_RATIO = "SR"  # counted on the loaded radius; read only where a run has no SL
REQUIRED = ("slip_angle", "fz", "fy")
SYNONYMS = {
    "slip_angle": ("alpha",),
    "fz": ("load", "vertical_load", "normal_load", "vertical_force", "normal_force"),
    "fy": ("lateral_force", "side_force"),
    "fx": ("longitudinal_force",),
    "mz": ("aligning_torque", "aligning_moment"),
    "camber": ("gamma", "camber_angle", "inclination", "inclination_angle"),
    "pressure": ("inflation_pressure",),
    "slip_ratio": ("kappa", "longitudinal_slip", OLDER_SLIP_RATIO.lower()),
}
RANGES = {  # what a rig can reach, and how to head a column that lies outside it
    "slip_angle": (-0.8, 0.8, "slip_angle_deg"),
    "camber": (-0.35, 0.35, "camber_deg"),
    "slip_ratio": (-1.5, 1.5, "slip_ratio_percent"),
    "pressure": (1e4, 2e6, "pressure_kpa, pressure_bar or pressure_psi"),
}
MIN_ROWS, MAX_ROWS = 12, 200_000
MIN_SLIP_ANGLES = 3  # a run of driving and braking has no more
FITTED_ROWS = 3000  # of a longer run, drawn at random: more would slow the fit and not move it
FRICTION_RANGE = (0.05, 5.0)  # beyond it, the two forces are in different units
PEAK_PERCENTILE = 95  # of the rows' friction, taken for the peak: the rest may be spikes
MIN_TRACTION = 0.25  # fx over fz in a driven run; a free-rolling tyre's drag stays below it


def read_runs(files: Sequence[FileName]) -> Rows:
    """Join the runs of one tyre, such as one of cornering and one of driving and braking."""
    runs = [_run(file) for file in files]
    for name in ("pressure", "loaded_radius"):
        if len({name in run for run in runs}) > 1:
            raise SuspkinError(f"give {name} in all of {', '.join(map(str, files))}, or in none")
    rows = {
        name: np.concatenate([run.get(name, np.nan * run["fz"]) for run in runs])
        for name in COLUMNS
        if any(name in run for run in runs)
    }
    if len(rows["fz"]) < MIN_ROWS or len(np.unique(rows["slip_angle"])) < MIN_SLIP_ANGLES:
        raise SuspkinError(
            f"{files[0]}: a fit needs {MIN_ROWS} rows and {MIN_SLIP_ANGLES} slip angles"
        )
    return rows


def _run(file: FileName) -> Rows:
    if Path(file).suffix.lower() == ".mat":
        rows = _matlab(file)
    else:
        units = {name: unit for name, (unit, _) in COLUMNS.items()}
        names = {n: (own.lower(), *SYNONYMS.get(n, ())) for n, (_, own) in COLUMNS.items()}
        rows = dict(Columns(file, units, REQUIRED, MAX_ROWS, names))
    rows["fz"] = rows["fz"] * np.sign(np.median(rows["fz"]))
    if not (loaded := rows["fz"] > 0).all():
        note(f"{file}: left out {np.sum(~loaded)} rows in which the tyre carries no load")
    kept = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(loaded))[:FITTED_ROWS])
    with naming(file):
        if not len(kept):
            raise SuspkinError("the tyre carries no load in any row")
        rows = _with_slip_ratio(
            {name: values[kept] for name, values in rows.items() if _used(name, values)}
        )
        rows.setdefault("camber", np.zeros(len(kept)))
        _check_ranges(rows)
    return _in_iso_signs(rows)


def _used(name: str, values: np.ndarray) -> bool:
    """Rigs write zeros for an optional channel that they did not measure."""
    return name in REQUIRED or bool(values.any())


def _with_slip_ratio(rows: Rows) -> Rows:
    """Give the run one slip ratio: zero, with no `fx`, if the tyre rolled freely."""
    driven = _peak_friction(rows, "fx") > MIN_TRACTION if "fx" in rows else "slip_ratio" in rows
    if driven and "slip_ratio" not in rows:
        raise SuspkinError("its fx shows driving or braking, so it needs a column slip_ratio")
    if driven:
        return rows
    return {name: rows[name] for name in rows if name != "fx"} | {"slip_ratio": 0.0 * rows["fz"]}


def _check_ranges(rows: Rows) -> None:
    for name, (low, high, heading) in RANGES.items():
        if name in rows and (wrong := (rows[name] < low) | (rows[name] > high)).any():
            value = rows[name][wrong][0]
            raise SuspkinError(f"{name} of {value:g} is not in SI units; head it {heading}")
    for name in rows.keys() & {"fx", "fy"}:
        if not FRICTION_RANGE[0] < (peak := _peak_friction(rows, name)) < FRICTION_RANGE[1]:
            raise SuspkinError(f"{name} reaches {peak:.3g} times fz; are both in newtons?")


def _peak_friction(rows: Rows, force: str) -> float:
    return float(np.percentile(abs(rows[force]) / rows["fz"], PEAK_PERCENTILE))


def _in_iso_signs(rows: Rows) -> Rows:
    """Turn each force so that it answers its slip as in ISO axes, whichever the rig uses."""
    angles = rows["slip_angle"]
    gentle = abs(angles) <= np.median(np.unique(abs(angles)))  # further out, mz turns round
    for name, slips in (("fy", -angles), ("fx", rows["slip_ratio"]), ("mz", angles * gentle)):
        if name in rows:
            rows[name] = rows[name] * math.copysign(1.0, rows[name] @ slips)
    return rows


def _matlab(file: FileName) -> Rows:
    """Read a run as the consortium stores it: a vector for each channel, and their units.

    Its struct `channel` holds first the channels' names, and then their units.
    """
    reading(file)
    wanted = ["channel", OLDER_SLIP_RATIO, *(channel for _, channel in COLUMNS.values())]
    try:
        if any(name in wanted and math.prod(size) > MAX_ROWS for name, size, _ in whosmat(file)):
            raise ValueError(f"it is above the limit of {MAX_ROWS} rows")
        content = loadmat(file, variable_names=wanted, simplify_cells=True)
        names, units, *_ = content["channel"].values()
        stated = {str(n).strip(): str(u).strip().lower() for n, u in zip(names, units, strict=True)}
        found = {name: np.ravel(content[name]).astype(float) for name in stated if name in content}
    except NotImplementedError as error:
        raise SuspkinError(f"{file}: save it again in MATLAB with the option -v7") from error
    except Exception as error:  # a damaged file raises errors of many kinds
        raise SuspkinError(
            f"{file}: cannot read it as a run of the Tire Test Consortium, a MATLAB file whose "
            f"struct 'channel' names each vector's unit ({error})"
        ) from error
    rows = {}
    for name, (unit, channel) in COLUMNS.items():
        channel = OLDER_SLIP_RATIO if name == "slip_ratio" and channel not in found else channel
        if channel not in found:
            if name in REQUIRED:
                raise SuspkinError(f"{file}: missing the channel {channel}")
            continue
        size = SUFFIXES[unit].get(column_name(stated[channel]), None if unit else 1.0)
        if size is None:
            raise SuspkinError(f"{file}: {channel} has the unknown unit {stated[channel]!r}")
        if len(found[channel]) != len(found["SA"]) or not np.isfinite(found[channel]).all():
            raise SuspkinError(f"{file}: {channel} needs a number for each of SA")
        rows[name] = size * found[channel]
    return rows
