"""Cars side by side: their toe and camber curves, and their understeer by cause."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from suspkin_ros.reports.colours import COLOURS
from suspkin_ros.reports.plots import legend_above, literal, panels
from suspkin_ros.simulation.manoeuvres import Skidpad
from suspkin_ros.vehicle.axle import Budget
from suspkin_ros.vehicle.four_wheel.figures import CAR_FIGURES
from suspkin_ros.vehicle.parameters import AXLES, GRAVITY, Vehicle

DEG_PER_G = CAR_FIGURES["understeer"].factor  # per rad/(m/s^2)
CAUSES = [name.replace("_", " ") for name in Budget._fields]


def understeer_verdict(cars: Mapping[str, Vehicle]) -> list[str]:
    """Say which car understeers most, and why; of a single car, how much it does."""
    budgets = {name: DEG_PER_G * np.array(car.budgets) * [[1], [-1]] for name, car in cars.items()}
    ranked = sorted(budgets, key=lambda name: budgets[name].sum())
    low, high = ranked[0], ranked[-1]
    less, more = _texts(np.array([budgets[low].sum(), budgets[high].sum()]))
    if less == more and len(cars) > 1:
        return [f"The cars have the same understeer, {more} deg/g."]
    shares, whole = budgets[high] - budgets[low], "the difference"
    opening = f"{high} understeers more than {low}: {more} against {less} deg/g"
    if len(cars) == 1:
        shares, whole = budgets[high], "it"
        opening = f"{high} {'over' if more[0] == '-' else 'under'}steers by {more.strip('-')} deg/g"
    cause = np.argmax(shares.sum(axis=0) * np.sign(shares.sum()))
    front, rear = _texts(shares[:, cause])
    return [
        f"{opening}, mainly through its {CAUSES[cause]}.",
        f"That cause adds {front} deg/g to {whole} at the front, and {rear} at the rear.",
        *[f"From most to least understeer: {', '.join(ranked[::-1])}."] * (len(cars) > 2),
    ]


def alignment_plot(cars: Mapping[str, Vehicle]) -> Figure:
    """Plot each axle's toe and camber against its travel in roll."""
    figure, axes = panels(1, 4, 3.0, sharey=True)
    plots = [(index, angle) for index in range(2) for angle in ("toe", "camber")]
    for axis, (index, angle) in zip(axes, plots, strict=True):
        for order, (name, car) in enumerate(cars.items()):
            if axle := car.axles[index]:
                travels = axle.sweep.travels
                poses = [axle.sweep.at(travel, 0.0, "left", -travel) for travel in travels]
                angles = np.degrees([pose[angle] if pose.valid else np.nan for pose in poses])
                style = {"color": COLOURS[order], "ls": "--" if order else "-"}
                axis.plot(angles, 1e3 * travels, label=literal(name), **style)
        axis.set_xlabel(f"{AXLES[index]} {angle} (deg)")
    axes[0].set_ylabel("wheel travel in roll (mm)")
    lines = {line.get_label(): line for axis in axes for line in axis.lines}
    figure.suptitle(" ")  # makes room for the legend
    figure.legend(lines.values(), lines, loc="upper right", ncol=3, frameon=False, fontsize=9)
    return figure


def budget_plot(cars: Mapping[str, Vehicle], skidpads: Mapping[str, Skidpad]) -> Figure:
    """Plot the understeer by cause, and its total over the runs on a circle."""
    figure, (causes, circle) = panels(1, 2, 3.6)
    height = 0.8 / len(cars)
    for order, (name, car) in enumerate(cars.items()):
        shares = DEG_PER_G * np.subtract(*car.budgets)
        places = np.arange(len(CAUSES) + 1) - 0.4 + height * (order + 0.5)
        values = np.r_[shares, shares.sum()]
        bars = causes.barh(places, values, height)
        causes.bar_label(bars, _texts(values), padding=2, fontsize=8)
        lateral = skidpads[name].lateral_acceleration / GRAVITY
        circle.plot([0, lateral[-1]], [0, lateral[-1] * shares.sum()], label=literal(name))
        circle.plot(lateral, np.degrees(skidpads[name].extra_steer), "o", color=COLOURS[order])
    causes.set_yticks(range(len(CAUSES) + 1), [*CAUSES, "total"])
    causes.invert_yaxis()
    causes.margins(x=0.15)
    causes.set_xlabel("understeer (deg/g)")
    circle.set(xlabel="lateral acceleration (g)", ylabel="steering beyond kinematic (deg)")
    legend_above(circle, 2)
    return figure


def budget_rows(cars: Mapping[str, Vehicle]) -> list[tuple[str, ...]]:
    """Give a row for each axle and cause, in deg/g."""
    budgets = DEG_PER_G * np.array([car.budgets for car in cars.values()])
    return [
        (f"{axle} {cause}", *_texts(budgets[:, side, index]))
        for side, axle in enumerate(AXLES)
        for index, cause in enumerate(CAUSES)
    ]


def _texts(values: np.ndarray) -> list[str]:
    return [f"{value + 0.0:.2f}" for value in values.round(2)]  # never -0.00
