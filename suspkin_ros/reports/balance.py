"""Whole cars side by side: their ride figures, and their balance up to the limit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from suspkin_ros.kinematics.axle import AXLES
from suspkin_ros.kinematics.quantities import DEGREES, figure_rows
from suspkin_ros.reports import page
from suspkin_ros.reports.colours import COLOURS
from suspkin_ros.reports.plots import literal, panels, picture
from suspkin_ros.vehicle.four_wheel.car import TEST_SPEED, WholeCar
from suspkin_ros.vehicle.four_wheel.figures import (
    CAR_FIGURES,
    LIMIT_FIGURES,
    car_figures,
    limit_figures,
)
from suspkin_ros.vehicle.parameters import GRAVITY

KEY = (
    f"Steady left bends at {TEST_SPEED:g} m/s. A car understeers while its steering beyond the "
    "kinematic angle rises. The curves end where an axle slides, or at the lock; a cross marks a "
    "bend that is unstable with the steering held. Dashed lines are the rear axle."
)


def figure_table(cars: Mapping[str, WholeCar]) -> list[Sequence[str]]:
    """Give a header, and a row for each ride and handling figure."""
    figures = [car_figures(car) | limit_figures(car) for car in cars.values()]
    return [("", *cars), *figure_rows(figures, CAR_FIGURES | LIMIT_FIGURES)]


def balance_parts(cars: Mapping[str, WholeCar | None]) -> list[str]:
    """Give the page's text, plots and table. A car that is not whole keeps its colour unused."""
    if not (whole := {name: car for name, car in cars.items() if car}):
        return [page.paragraph("This needs a whole car, with rates and tyres; none is.")]
    plot = picture(balance_plot(cars), "Steering, roll, loads and camber up to the limit")
    return [page.paragraph(KEY), plot, page.table(figure_table(whole))]


def balance_plot(cars: Mapping[str, WholeCar | None]) -> Figure:
    """Plot each car's steady bends against their lateral acceleration."""
    figure, axes = panels(2, 3, 2.9, sharex=True)
    for (name, car), colour in zip(cars.items(), COLOURS, strict=False):
        if not car:
            continue
        bends = car.bends(TEST_SPEED)
        lateral = np.array([bend.lateral_acceleration for bend in bends]) / GRAVITY
        unstable = [not car.is_stable(bend) for bend in bends]
        curves = _curves(car, [car.readings(bend) for bend in bends])
        for axis, (label, lines) in zip(axes, curves.items(), strict=True):
            axis.set_ylabel(label)
            for values, style in zip(lines, ("-", "--"), strict=False):
                axis.plot(lateral, values, style, color=colour, label=literal(name))
            axis.plot(lateral[unstable], lines[0][unstable], "x", color=colour)
    for axis in axes[3:]:
        axis.set_xlabel("lateral acceleration (g)")
    axes[0].legend(frameon=False, fontsize=9)
    return figure


def _curves(car: WholeCar, rows: list[dict[str, float]]) -> dict[str, list[np.ndarray]]:
    found = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    kinematic = car.layout.wheelbase * found["yaw_rate"] / found["speed"]

    def axles(name: str, factor: float) -> list[np.ndarray]:
        return [factor * found[name.format(axle)] for axle in AXLES]

    return {
        "steering beyond kinematic (deg)": [DEGREES * (found["steer"] - kinematic)],
        "outer tyre's slip angle (deg)": axles("slip_angle_{}_right", -DEGREES),
        "roll (deg)": [DEGREES * found["roll"]],
        "inner tyre's load (N)": axles("load_{}_left", 1.0),
        "outer camber to the ground (deg)": axles("camber_{}_right", DEGREES),
        "rack force (N)": [found["rack_force"] * np.sign(car.rack.at(1.0))],
    }
