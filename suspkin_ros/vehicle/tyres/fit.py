"""The Magic Formula, in its PAC2002 form, fitted to a rig's measurements.

Each force is fitted in turn by least squares. A coefficient is free only where the measurements
vary what it describes, such as load, camber or pressure. The rest are assumed, and that is said.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import FileName
from suspkin_ros.kinematics.hardpoints import RADIUS_RANGE
from suspkin_ros.vehicle.tyres.magic_formula import Coefficients, Forces, Tyre
from suspkin_ros.vehicle.tyres.rig import Rows, read_runs
from suspkin_ros.vehicle.tyres.tir import completed

MIN_LOAD_SPAN = 0.2  # of the nominal load, for the rows to show the effect of load
MIN_PRESSURE_SPAN = 0.1  # of the nominal pressure: more than a rig's drift within one setting
MIN_CAMBER_SPAN = 0.01  # rad, for them to show the effect of camber
MIN_COMBINED_SLIP = 0.02  # rad and slip ratio at once, for them to show combined slip
PRIOR_WEIGHT = 0.002  # error that a coefficient is worth at its bound; holds those that no row sets
LIGHTEST = 0.1  # of the greatest load: lighter rows are mostly noise, and weigh no more than this
POOR_FIT = 0.05  # root mean square error, over the largest force
PEAK_REACHED = 0.9  # of the fitted peak: with less in every row, the peak is an extrapolation
ASSUMED_RADIUS = 0.3  # m: a passenger car's
ASSUMED_DEFLECTION = 0.06  # of the radius, at the nominal load: a passenger car's
DAMPING_TIME = 0.002  # s: vertical damping over stiffness, typical of a rolling tyre

# By force, and by what the rows must vary to set them: each coefficient's typical value, and the
# bounds within which the curves keep their shape.
Ranges = Mapping[str, tuple[float, float, float]]
FREE: Mapping[str, Mapping[str, Ranges]] = {
    "fy": {
        "slip": {
            **{"PCY1": (1.3, 0.8, 1.9), "PDY1": (1.0, 0.05, 5.0)},
            **{"PEY1": (0.0, -4.0, 1.0), "PKY1": (-15.0, -200.0, -0.5)},
        },
        "load": {"PDY2": (-0.1, -1.5, 0.2), "PEY2": (0, -2, 2), "PKY2": (2, 0.3, 20)},
        "side": {"PHY1": (0.0, -0.03, 0.03), "PVY1": (0.0, -0.3, 0.3)},
        "camber": {
            **{"PDY3": (0, -40, 40), "PKY3": (0, -4, 4), "PHY3": (0, -0.5, 0.5)},
            **{"PVY3": (0, -6, 6), "PVY4": (0, -4, 4)},
        },
        "pressure": dict.fromkeys(("PPY1", "PPY2", "PPY3", "PPY4"), (0.0, -1.5, 1.5)),
        "combined": {
            **{"RBY1": (12, 1, 60), "RBY2": (10, 0, 60)},
            **{"RCY1": (1.0, 0.7, 1.3), "REY1": (0, -3, 1)},
        },
    },
    "fx": {
        "slip": {
            **{"PCX1": (1.6, 1.0, 2.0), "PDX1": (1.0, 0.05, 5.0), "PEX1": (0.0, -4.0, 1.0)},
            **{"PKX1": (20.0, 1.0, 200.0), "PHX1": (0.0, -0.06, 0.06), "PVX1": (0.0, -0.3, 0.3)},
        },
        "load": {"PDX2": (-0.1, -1.5, 0.2), "PEX2": (0, -2, 2), "PKX3": (0, -2, 2)},
        "camber": {"PDX3": (0.0, -40.0, 40.0)},
        "pressure": dict.fromkeys(("PPX1", "PPX2", "PPX3", "PPX4"), (0.0, -1.5, 1.5)),
        "combined": {
            **{"RBX1": (12, 1, 60), "RBX2": (10, 0, 60)},
            **{"RCX1": (1.0, 0.7, 1.3), "REX1": (0, -3, 1)},
        },
    },
    "mz": {
        "slip": {"QBZ1": (8, 1, 40), "QCZ1": (1.2, 1, 2), "QDZ1": (0.1, 0, 1), "QEZ1": (-1, -9, 1)},
        "load": {"QBZ2": (0, -10, 10), "QBZ3": (0, -5, 5), "QDZ2": (0, -0.3, 0.3)},
        "camber": {"QDZ8": (0.0, -2.0, 2.0), "QBZ9": (5.0, 0.0, 40.0)},
        "pressure": {"PPZ1": (0.0, -1.5, 1.5)},
        "combined": dict.fromkeys(("SSZ1", "SSZ2"), (0.0, -0.2, 0.2)),
    },
}


class Fit(NamedTuple):
    """A fitted tyre, the measurements in the tyre's signs, and what they did not show."""

    tyre: Tyre
    rows: Rows  # `camber` is the inclination
    notes: list[str]


def fit_tyre(*files: FileName, radius: float | None = None) -> Fit:
    """Fit the runs of one tyre. `radius` (m) is its unloaded radius, if they do not hold one."""
    rows, name = read_runs(files), ", ".join(Path(file).name for file in files)
    varied = _varied(rows)
    notes: list[str] = []
    load = float(np.median(rows["fz"]))
    tyre = Tyre(Coefficients({key: item[0] for key, item in FREE["fy"]["load"].items()}))
    tyre = tyre.changed({"FNOMIN": load, **_pressures(rows, varied, notes)})
    if "load" not in varied:
        notes.append("it has one load; assumed a typical tyre's sensitivity to load")
    tyre = _fitted(_with_vertical(tyre, rows, varied, radius, name, notes), rows, "fy", varied)
    if tyre.at(load, MIN_CAMBER_SPAN).forces(0.0).fy > tyre.at(load).forces(0.0).fy:
        rows["camber"] = -rows["camber"]  # thrust acts toward the lean, whatever the rig's sign
        tyre = _fitted(tyre, rows, "fy", varied)
    for force in ("fx", "mz"):
        if force in rows:
            tyre = _fitted(tyre, rows, force, varied)
    notes = [*_quality(tyre, rows), *notes]
    if "camber" not in varied:
        tyre = _with_camber_thrust(tyre, notes)
    tyre, assumptions = completed(tyre)
    return Fit(tyre, rows, [f"{name}: {text}" for text in notes + assumptions])


def modelled(tyre: Tyre, rows: Rows) -> Forces:
    """Give the tyre's forces under the conditions of each row."""
    if "pressure" in rows:
        tyre = tyre.changed({"INFLPRES": rows["pressure"]})
    return tyre.at(rows["fz"], rows["camber"]).forces(rows["slip_angle"], rows["slip_ratio"])


def _varied(rows: Rows) -> set[str]:
    """Give the groups of FREE that the rows can set."""
    angles, pressures = rows["slip_angle"], rows.get("pressure", np.ones(1))
    shown = {
        "slip": True,
        "load": np.ptp(rows["fz"]) > MIN_LOAD_SPAN * np.median(rows["fz"]),
        "side": min(angles.max(), -angles.min()) > np.std(angles),
        "camber": np.ptp(rows["camber"]) > MIN_CAMBER_SPAN,
        "pressure": np.ptp(pressures) > MIN_PRESSURE_SPAN * np.median(pressures),
        "combined": np.minimum(abs(angles), abs(rows["slip_ratio"])).max() > MIN_COMBINED_SLIP,
    }
    return {name for name, varies in shown.items() if varies}


def _pressures(rows: Rows, varied: set[str], notes: list[str]) -> dict[str, float]:
    """Give the nominal pressure, which is the rows' median, and the range that they cover."""
    if "pressure" not in rows:
        return {}
    low, nominal, high = np.percentile(rows["pressure"], [0, 50, 100]).tolist()
    if "pressure" in varied:
        notes.append(f"fitted pressures from {low / 1e3:.0f} to {high / 1e3:.0f} kPa")
    return {"INFLPRES": nominal, "NOMPRES": nominal, "PRESMIN": low, "PRESMAX": high}


def _with_vertical(
    tyre: Tyre, rows: Rows, varied: set[str], radius: float | None, name: str, notes: list[str]
) -> Tyre:
    """Add the radius and the vertical rates, from the line through the loaded radii."""
    loads, c = rows["fz"], tyre.coefficients
    if "loaded_radius" in rows and "load" in varied:
        excess = rows["pressure"] / c.NOMPRES - 1 if "pressure" in varied else 0.0
        terms = np.column_stack([np.ones(len(loads)), -loads, loads * excess])
        unloaded, compliance, by_pressure = np.linalg.lstsq(terms, rows["loaded_radius"], None)[0]
        if not (compliance > 0 and RADIUS_RANGE[0] < unloaded < RADIUS_RANGE[1]):
            raise SuspkinError(f"{name}: loaded_radius must be in metres, and fall as fz rises")
        stiffness = 1 / compliance
        if "pressure" in varied:
            tyre = tyre.changed({"PFZ1": float(by_pressure / compliance)})
    else:
        measured = np.median(rows.get("loaded_radius", 0.0)) / (1 - ASSUMED_DEFLECTION)
        unloaded = radius or float(measured) or ASSUMED_RADIUS
        stiffness = c.FNOMIN / (ASSUMED_DEFLECTION * unloaded)
        notes.append(
            f"it has no loaded_radius at several loads; assumed an UNLOADED_RADIUS of "
            f"{unloaded:.3f} m and a VERTICAL_STIFFNESS of {stiffness:.3g} N/m"
        )
    notes.append(f"assumed a VERTICAL_DAMPING of {DAMPING_TIME * stiffness:.0f} N s/m")
    rates = {"VERTICAL_STIFFNESS": stiffness, "VERTICAL_DAMPING": DAMPING_TIME * stiffness}
    return tyre.changed({k: float(v) for k, v in {"UNLOADED_RADIUS": unloaded, **rates}.items()})


def _fitted(tyre: Tyre, rows: Rows, force: str, varied: set[str]) -> Tyre:
    """Give the tyre that meets the measurements of one force best.

    Errors count per unit of load, or the heavy rows would drown those of an inner wheel.
    """
    rows = {name: values[np.isfinite(rows[force])] for name, values in rows.items()}
    free = {
        k: item for key, group in FREE[force].items() if key in varied for k, item in group.items()
    }
    scale = abs(rows[force]).max() * np.maximum(rows["fz"] / rows["fz"].max(), LIGHTEST)
    typical, low, high = np.array(list(free.values()), dtype=float).T

    def changed(values: np.ndarray) -> Tyre:
        return tyre.changed(dict(zip(free, values.tolist(), strict=True)))

    def errors(values: np.ndarray) -> np.ndarray:
        error = (getattr(modelled(changed(values), rows), force) - rows[force]) / scale
        prior = PRIOR_WEIGHT * (values - typical) / (high - low)
        return np.r_[error / math.sqrt(len(error)), prior]

    return changed(least_squares(errors, typical, bounds=(low, high), x_scale=high - low).x)


def _quality(tyre: Tyre, rows: Rows) -> list[str]:
    forces = modelled(tyre, rows)._asdict()
    errors = {
        name: math.sqrt(np.nanmean((forces[name] - rows[name]) ** 2)) / np.nanmax(abs(rows[name]))
        for name in FREE
        if name in rows
    }
    shown = ", ".join(f"{name} within {100 * error:.1f} %" for name, error in errors.items())
    poor = max(errors["fy"], errors.get("fx", 0.0)) > POOR_FIT
    lines = [f"fitted {shown} of the largest value (root mean square)"]
    lines[0] += "; that is poor, so check the table" if poor else ""
    if (abs(forces["fy"] / tyre.at(rows["fz"]).muy) / rows["fz"]).max() < PEAK_REACHED:
        lines.append("no row comes near the peak side force; add a run at larger slip angles")
    return lines


def _with_camber_thrust(tyre: Tyre, notes: list[str]) -> Tyre:
    """Add the brush model's thrust: a / 3R of the cornering stiffness, for a patch 2a long.

    Half acts as a slip angle and fades toward the peak, and half stays as a force.
    """
    c = tyre.coefficients
    ratio = math.sqrt(c.FNOMIN / tyre.vertical_stiffness / c.UNLOADED_RADIUS) / 3
    notes.append(f"it has no camber; assumed a thrust of {ratio:.2f} of the cornering stiffness")
    per_load = tyre.cornering_stiffness(c.FNOMIN) / c.FNOMIN
    return tyre.changed({"PHY3": ratio / 2, "PVY3": -ratio / 2 * per_load})
