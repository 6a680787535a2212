"""The plot of an axle's combined heave, roll and steer."""

from __future__ import annotations

import numpy as np

from suspkin_ros.common.files import FileName
from suspkin_ros.kinematics.motion import SIDES
from suspkin_ros.kinematics.quantities import DEGREES
from suspkin_ros.reports.plots import legend_above, literal, panels, save_figure

INPUTS = {
    "roll": ("roll (deg)", DEGREES),
    "heave": ("heave (mm)", 1e3),
    "rack": ("rack travel (mm)", 1e3),
}


def save_motion_plot(columns: dict[str, np.ndarray], title: str, file: FileName) -> None:
    """Plot over the first of INPUTS that moves."""
    along = next((name for name in INPUTS if np.ptp(columns[name])), "roll")
    label, factor = INPUTS[along]
    figure, (camber, toe, centre) = panels(1, 3)
    labels = {"ground_camber": "camber to the ground", "toe": "toe-in"}
    for axis, (name, text) in zip((camber, toe), labels.items(), strict=True):
        for side in SIDES:
            axis.plot(factor * columns[along], DEGREES * columns[f"{name}_{side}"], label=side)
        axis.set(xlabel=label, ylabel=f"{text} (deg)")
    path = 1e3 * columns["roll_center_y"], 1e3 * columns["roll_center_height"]
    dots = centre.scatter(*path, c=factor * columns[along], s=12)
    figure.colorbar(dots, label=label)
    centre.set(xlabel="roll centre, to the left (mm)", ylabel="its height (mm)")
    camber.set_title(literal(title), loc="left", fontsize=10)
    legend_above(toe)
    save_figure(figure, file)
