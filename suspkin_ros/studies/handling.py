"""From hardpoints to lap: each design's understeer budget, margin and run."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from suspkin_ros.common.files import FileName, write_json
from suspkin_ros.control.margins.mact import analytic_gain, characteristic_speed
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.kinematics.quantities import Quantity, figure_rows
from suspkin_ros.reports import comparison, page
from suspkin_ros.reports.balance import balance_parts
from suspkin_ros.reports.plots import picture
from suspkin_ros.reports.run import run_inputs
from suspkin_ros.reports.understeer import (
    DEG_PER_G,
    alignment_plot,
    budget_plot,
    budget_rows,
    understeer_verdict,
)
from suspkin_ros.simulation.manoeuvres import RADIUS, Skidpad, constant_radius, fitted_gain
from suspkin_ros.simulation.run import Run
from suspkin_ros.vehicle.differences import differences
from suspkin_ros.vehicle.four_wheel.figures import limit_figures
from suspkin_ros.vehicle.parameters import AXLES, Vehicle

CONTROLLERS = {
    "aware": {"suspension_aware": True, "learn_tyres": False},
    "unaware": {"suspension_aware": False, "learn_tyres": False},
    "aware, learning": {"suspension_aware": True, "learn_tyres": True},
    "unaware, learning": {"suspension_aware": False, "learn_tyres": True},
}
MAX_SHOWN_DIFFERENCES = 3  # more would push the first plot off a laptop's screen
DEFAULT = "aware, learning"  # the controller as shipped
CHAIN = {  # the figures that lead from the tyres to the margin
    "effective_stiffness_front": Quantity("Effective stiffness, front", "N/rad", decimals=0),
    "effective_stiffness_rear": Quantity("Effective stiffness, rear", "N/rad", decimals=0),
    "understeer_gradient": Quantity("Understeer, predicted", "deg/g", DEG_PER_G, 2),
    "understeer_gradient_measured": Quantity("Understeer on a circle", "deg/g", DEG_PER_G, 2),
    "characteristic_speed": Quantity("v_c", "m/s", decimals=2),
    "a2_analytic": Quantity("a2, analytic", "s²", decimals=4),
    "a2_fitted": Quantity("a2, fitted", "s²", decimals=4),
}


@dataclass(frozen=True)
class Design:
    """One car, with what was measured of it."""

    vehicle: Vehicle
    skidpad: Skidpad
    figures: dict[str, float]  # SI, under the keys of CHAIN
    runs: dict[str, Run]  # under the keys of CONTROLLERS


def study(vehicle: Vehicle, settings: ControllerSettings, drive: Callable[..., Run]) -> Design:
    """Measure a car. `drive(vehicle, **settings)` gives one run."""
    skidpad = constant_radius(vehicle)
    law = vehicle, settings.max_speed, settings.mismatch_time
    values = (
        *vehicle.effective_stiffness,
        vehicle.understeer_gradient,
        skidpad.understeer_gradient,
        characteristic_speed(vehicle),
        analytic_gain(*law),
        fitted_gain(*law),
    )
    runs = {name: drive(vehicle, **changes) for name, changes in CONTROLLERS.items()}
    return Design(vehicle, skidpad, dict(zip(CHAIN, values, strict=True)), runs)


def chain_table(designs: Mapping[str, Design]) -> list[Sequence[str]]:
    """Give a header, and a row for each figure from stiffness to a2."""
    return [("", *designs), *figure_rows([design.figures for design in designs.values()], CHAIN)]


def lap_table(designs: Mapping[str, Design]) -> list[Sequence[str]]:
    """Give a header, and a row for each design and controller."""
    return comparison.margin_table(_runs(designs, list(CONTROLLERS)))


def save_handling(designs: Mapping[str, Design], folder: FileName) -> Path:
    """Write `results.json` and the page; give the page's location."""
    results = {name: _results(design) for name, design in designs.items()}
    write_json(Path(folder, "results.json"), results)
    vehicles = {name: design.vehicle for name, design in designs.items()}
    skidpads = {name: design.skidpad for name, design in designs.items()}
    driven = {name: design.runs[DEFAULT] for name, design in designs.items()}
    failures, about = comparison.failures(driven), next(iter(driven.values())).about
    inputs = {key: value for key, value in about.items() if key not in CONTROLLERS[DEFAULT]}
    sentence, *details = understeer_verdict(vehicles)
    sentence += " Not every lap succeeded." * bool(failures)
    parts = [
        page.answer(sentence, *details, *failures, ok=False if failures else None),
        *run_inputs(inputs | {"vehicle": ", ".join(designs)}),
    ]
    if rows := differences(list(vehicles.values())):
        table = page.table([("All that differs", *designs), *rows])
        title = f"All {len(rows)} differences between the cars"
        parts += [page.folded(title, table) if len(rows) > MAX_SHOWN_DIFFERENCES else table]
    parts += [
        page.heading("Understeer by cause"),
        picture(
            budget_plot(vehicles, skidpads), "Understeer by cause, and the constant-radius run"
        ),
        page.paragraph(
            "Each bar is the front axle's slip angle per g less the rear's. The lines on the right "
            "are their total. The dots are measured by driving the single-track car round a circle "
            f"of {RADIUS} wheelbases. Load transfer is all that a whole car shows beyond the other "
            "causes."
        ),
        page.folded(
            "Each axle's slip angle", page.table([("deg/g", *designs), *budget_rows(vehicles)])
        ),
    ]
    if any(any(vehicle.axles) for vehicle in vehicles.values()):
        parts += [picture(alignment_plot(vehicles), "Toe and camber against wheel travel")]
    else:
        parts += [page.paragraph("No car has a suspension block, so only the tyres count.")]
    parts += [
        page.heading("Ride, and the balance up to the limit"),
        *balance_parts({name: vehicle.whole_car for name, vehicle in vehicles.items()}),
        page.heading("From stiffness to margin"),
        page.paragraph(
            "An axle's effective stiffness is that of its tyres with the suspension's effect, and "
            "is what the controller predicts with. The margin mact keeps a2 v² κ from an edge, at "
            "the speed v in a bend of curvature κ. Its analytic a2 follows from v_c, the speed "
            "above which the car drifts outward. The fitted a2 is the smallest that covers "
            "simulated step steers; give it to mact as margin_gain to use it."
        ),
        page.table(chain_table(designs)),
        page.heading("Lap"),
        page.paragraph(
            "The aware controller knows the effective stiffnesses, and the unaware one only the "
            "tyres'. A learning one also estimates them while it drives, as it does by default. "
            + comparison.KEY
        ),
        page.table(lap_table(designs)),
        picture(comparison.traces(_runs(designs, ["aware", "unaware"]), 2), "The laps"),
    ]
    return page.write_page(Path(folder, "report.html"), "From hardpoints to lap", parts)


def _runs(designs: Mapping[str, Design], kinds: list[str]) -> dict[str, Run]:
    return {f"{name}: {kind}": each.runs[kind] for name, each in designs.items() for kind in kinds}


def _results(design: Design) -> dict[str, Any]:
    budgets = zip(AXLES, design.vehicle.budgets, strict=True)
    car = design.vehicle.whole_car
    return {
        **design.figures,
        "whole_car": design.vehicle.figures() | limit_figures(car) if car else None,
        "budget": {axle: budget._asdict() for axle, budget in budgets},
        "runs": {name: run.summary() for name, run in design.runs.items()},
    }
