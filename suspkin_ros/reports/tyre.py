"""A tyre's curves, over the rig's rows if it was fitted to them."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from suspkin_ros.common.files import FileName
from suspkin_ros.kinematics.quantities import DEGREES
from suspkin_ros.reports.colours import COLOURS, GREY
from suspkin_ros.reports.plots import legend_above, literal, panels, save_figure
from suspkin_ros.vehicle.tyres.fit import modelled
from suspkin_ros.vehicle.tyres.magic_formula import Tyre
from suspkin_ros.vehicle.tyres.rig import Rows

NOMINAL_SHARES = np.array([0.5, 1.0, 1.5])  # of the nominal load, for a tyre without a table
NEAR = 0.05  # share of its load and pressure within which a row belongs to a curve
NEAR_ZERO = 0.005  # likewise for its camber (rad) and its other slip
SLIP = 0.3  # rad or slip ratio each way, where no rows give the range
PLOTS = {  # each force's label, and the slip that it is plotted over
    "fy": ("side force (N)", "slip_angle"),
    "mz": ("aligning torque (N m)", "slip_angle"),
    "fx": ("forward force (N)", "slip_ratio"),
}
SLIPS = {"slip_angle": ("slip angle (deg)", DEGREES), "slip_ratio": ("slip ratio", 1.0)}


def shown_loads(tyre: Tyre, rows: Rows) -> np.ndarray:
    """Give a light, a middle and a heavy load (N): of the rows, or about the nominal one."""
    if not rows:
        return NOMINAL_SHARES * tyre.coefficients.FNOMIN * tyre.coefficients.LFZO
    loads = np.sort(rows["fz"])
    return np.unique(loads[(np.array([0.05, 0.5, 0.95]) * len(loads)).astype(int)])


def save_tyre_plot(tyre: Tyre, rows: Rows, title: str, file: FileName) -> None:
    """Plot each force in pure slip, and below it the fit's error in every row."""
    figure, axes = panels(2 if rows else 1, len(PLOTS), sharex="col")
    for column, (force, (label, slip)) in enumerate(PLOTS.items()):
        _plot_curves(axes[column], tyre, rows, force)
        axes[column].set_ylabel(label)
        below = axes[column - len(PLOTS)]
        below.set_xlabel(SLIPS[slip][0])
        if force in rows:
            errors = getattr(modelled(tyre, rows), force) - rows[force]
            below.plot(SLIPS[slip][1] * rows[slip], errors, ".", color=GREY, markersize=3)
            below.set_ylabel(f"error of the {label}")
        elif rows:
            remark = "not measured, but assumed"
            below.text(0.5, 0.5, remark, ha="center", transform=below.transAxes)
            below.set_yticks([])
    axes[0].set_title(literal(title), loc="left", fontsize=10)
    legend_above(axes[len(PLOTS) - 1])
    save_figure(figure, file)


def _plot_curves(axes: Axes, tyre: Tyre, rows: Rows, force: str) -> None:
    """Plot one force at three loads, with the rows that were measured under those conditions."""
    slip = PLOTS[force][1]
    (other,), unit = SLIPS.keys() - {slip}, SLIPS[slip][1]
    low, high = (rows[slip].min(), rows[slip].max()) if force in rows else (-SLIP, SLIP)
    slips = np.linspace(low, high, 200)
    camber = rows["camber"][abs(rows["camber"]).argmin()] if rows else 0.0
    for load, colour in zip(shown_loads(tyre, rows), COLOURS, strict=False):
        curve = getattr(tyre.at(load, camber).forces(**{slip: slips, other: 0.0}), force)
        axes.plot(unit * slips, curve, color=colour, label=f"{load:.0f} N")
        if force in rows:
            near = np.maximum(abs(rows["camber"] - camber), abs(rows[other])) < NEAR_ZERO
            near &= abs(rows["fz"] / load - 1) < NEAR
            if "pressure" in rows:
                near &= abs(rows["pressure"] / tyre.coefficients.INFLPRES - 1) < NEAR
            axes.plot(unit * rows[slip][near], rows[force][near], ".", color=colour, markersize=4)
