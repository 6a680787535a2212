"""Open loop: how far a dynamic car drifts from the circle that a kinematic plan promises."""

from __future__ import annotations

from dataclasses import replace
from itertools import product

import numpy as np
from scipy.optimize import brentq

from suspkin_ros.control.margins.mact import analytic_gain, characteristic_speed
from suspkin_ros.reports.paper import Claim, Finding, Panel
from suspkin_ros.simulation.manoeuvres import fitted_gain, peak_drift, step_steer
from suspkin_ros.studies.reproduce.shared import CAR, MISMATCH_TIME, TOP_SPEED, agrees
from suspkin_ros.vehicle.parameters import Vehicle

HORIZON = 1.5  # s
CURVATURE = 0.01  # 1/m
FIRST_INSTANT = 2e-4  # s: so early that the car has not begun to yaw
GRID = list(product((12.0, 14.0, 16.0, TOP_SPEED), np.linspace(0.005, 0.015, 5).tolist()))


def flip_speed(vehicle: Vehicle, time: float) -> float:
    """Give the speed (m/s) at which the simulated drift at `time` turns from inward to outward."""
    return brentq(lambda v: step_steer(vehicle, v, CURVATURE, time)[1][-1], 2, 40, xtol=1e-4)


def transient_bound(speed: float, curvature: float, horizon: float) -> float:
    """Give the drift (m) if the first shortfall in lateral acceleration never eased."""
    return analytic_gain(CAR, speed, horizon) * speed**2 * curvature


def steady_bound(speed: float, curvature: float, horizon: float) -> float:
    """Give the drift (m) from understeer, and from the mean delay with which the car turns in."""
    (front, rear), a, b = CAR.effective_stiffness, CAR.cg_to_front_axle, CAR.cg_to_rear_axle
    understeer = 1 + CAR.understeer_gradient * speed**2 / CAR.wheelbase
    damping = (front + rear) * CAR.yaw_inertia + (a * a * front + b * b * rear) * CAR.mass
    delay = speed * damping / (front * rear * CAR.wheelbase**2 * understeer) - b / speed
    planned, reached = speed**2 * curvature, speed**2 * curvature / understeer
    return (planned - reached) * horizon**2 / 2 + reached * max(delay, 0.0) * horizon


def sign_flip() -> Finding:
    """Find the speed at which the drift changes sign."""
    formula, found = characteristic_speed(CAR), flip_speed(CAR, FIRST_INSTANT)
    uneven = replace(CAR, cornering_stiffness_front=60e3, cornering_stiffness_rear=100e3)
    uneven_found = flip_speed(uneven, FIRST_INSTANT)
    steps = {f"{v} m/s": step_steer(CAR, v, CURVATURE, 0.1) for v in (8, 10, 12, 14, 16)}
    traces = {label: (times, 1e3 * drift) for label, (times, drift) in steps.items()}
    times = np.geomspace(1e-3, HORIZON, 14)
    flips = {
        "80 and 80 kN/rad": (times, [flip_speed(CAR, time) for time in times]),
        "60 front, 100 rear": (times, [flip_speed(uneven, time) for time in times]),
        "$v_c$ of both": (times, [formula] * len(times)),
    }
    later = flip_speed(CAR, HORIZON)
    return Finding(
        "The sign flip",
        f"A step steer to atan(L κ) from straight running, with κ = {CURVATURE} /m. Drift is the "
        "centre of gravity's distance outside the circle of that curvature.",
        {
            "characteristic_speed": found,
            "characteristic_speed_formula": formula,
            "flip_speed_at_horizon": later,
            "flip_speed_uneven_tyres": uneven_found,
        },
        [
            Claim(
                "Drift is inward below v_c = √(C L / M) and outward above",
                f"v_c is {formula:.2f} m/s. The first drift flips at {found:.2f} m/s, but that "
                f"after {HORIZON} s at {later:.1f} m/s",
                [agrees(found, formula), agrees(later, formula)],
            ),
            Claim(
                "That speed follows the mean of the two axles' stiffness",
                f"With a softer front and the same mean, it flips at {uneven_found:.1f} m/s",
                [agrees(uneven_found, formula)],
            ),
        ],
        [
            Panel("time (s)", "outward drift (mm)", traces),
            Panel("time of reading (s)", "speed of the flip (m/s)", flips, logarithmic="x"),
        ],
    )


def scaling() -> Finding:
    """Fit the drift's power of speed, curvature and horizon, and check both bounds."""
    base = {"speed": TOP_SPEED, "curvature": CURVATURE, "horizon": HORIZON}
    ranges = {
        "speed": (np.geomspace(12.5, 25, 9), "m/s"),
        "curvature": (np.geomspace(0.002, 0.015, 9), "1/m"),
        "horizon": (np.geomspace(0.05, 3, 13), "s"),
    }
    powers, covered, plots = {}, [], []
    for name, (values, unit) in ranges.items():
        cases = [base | {name: value} for value in values.tolist()]
        drift = np.array([peak_drift(CAR, **case) for case in cases])
        transient = np.array([transient_bound(**case) for case in cases])
        steady = np.array([steady_bound(**case) for case in cases])
        powers[name] = float(np.polyfit(np.log(values), np.log(drift), 1)[0])
        covered.append([transient >= drift, steady >= drift])
        bounds = {"transient bound": (values, transient), "steady-state bound": (values, steady)}
        found, title = {"simulated": (values, drift)}, f"power {powers[name]:.2f}"
        plots.append(Panel(f"{name} ({unit})", "peak drift (m)", bounds, found, title, "xy"))
    holds = np.hstack(covered)  # for each bound and case
    (by_transient, by_steady), count = holds.sum(axis=1).tolist(), holds.shape[1]
    return Finding(
        "Scaling",
        f"Each quantity is varied in turn about {TOP_SPEED:g} m/s, {CURVATURE} /m and {HORIZON} s. "
        "The transient bound is (v² - v_c²) κ T² / 2. The steady-state bound is our own "
        "derivation: the drift from understeer, plus that from the mean delay of the turn-in.",
        {
            "scaling_powers": powers,
            "bounds_hold": {"transient": by_transient, "steady": by_steady, "cases": count},
        },
        [
            Claim(
                "Peak drift grows as κ T²",
                f"Powers {powers['curvature']:.2f} and {powers['horizon']:.2f}",
                [agrees(powers["curvature"], 1) and agrees(powers["horizon"], 2)],
            ),
            Claim(
                "Peak drift grows as v²",
                f"Power {powers['speed']:.2f} from 12.5 to 25 m/s: steeper, as v² - v_c² is",
                [agrees(powers["speed"], 2)],
            ),
            Claim(
                "A transient and a steady-state bound cover it",
                f"Of {count} cases the first covers {by_transient} and the second {by_steady}",
                [bool(holds.any(axis=0).all())],
            ),
        ],
        plots,
    )


def analytic_bound() -> Finding:
    """Find the top speeds at which the analytic a2 covers the simulated drift."""
    speeds, safe_from, plots = np.linspace(6, 30, 25), {}, []
    for horizon in (MISMATCH_TIME, HORIZON):
        safe_from[horizon] = brentq(
            lambda v, t: analytic_gain(CAR, v, t) - fitted_gain(CAR, v, t), 12, 30, (horizon,), 1e-2
        )
        curves = {
            "analytic": (speeds, [analytic_gain(CAR, v, horizon) for v in speeds]),
            "fitted": (speeds, [fitted_gain(CAR, v, horizon) for v in speeds]),
        }
        plots.append(Panel("top speed (m/s)", "a2 (s²)", curves, title=f"T = {horizon} s"))
    lagging = replace(CAR, steer_time_constant=0.2)
    lagged = step_steer(lagging, TOP_SPEED, CURVATURE, MISMATCH_TIME, ideal=False)[1].max()
    excess = float(lagged / transient_bound(TOP_SPEED, CURVATURE, MISMATCH_TIME))
    gains = {
        "analytic": analytic_gain(CAR, TOP_SPEED, MISMATCH_TIME),
        "fitted": fitted_gain(CAR, TOP_SPEED, MISMATCH_TIME),
    }
    return Finding(
        "Where the analytic a2 is a bound",
        "The fitted a2 is the lowest that covers simulated step steers up to the top speed. Below "
        "v_c the analytic one would be negative, and is held at zero. For a top speed of "
        f"{TOP_SPEED:g} m/s and T = {MISMATCH_TIME} s they are {gains['fitted']:.4f} and "
        f"{gains['analytic']:.4f} s²; the controller takes either as margin_gain, and "
        "`suspkin handling` gives both for your own car. A steering lag of 0.2 s that the planner "
        f"does not know makes the drift {excess:.1f} times the analytic margin.",
        {
            "margin_gain": gains,
            "analytic_is_bound_from_speed": {f"{t} s": v for t, v in safe_from.items()},
            "drift_over_margin_with_lag": excess,
        },
        [
            Claim(
                "The analytic a2 is safe without fitting",
                f"Only for top speeds from {safe_from[MISMATCH_TIME]:.1f} m/s (T = {MISMATCH_TIME} "
                f"s) or {safe_from[HORIZON]:.1f} m/s (T = {HORIZON} s)",
                [speed < TOP_SPEED for speed in safe_from.values()],
            )
        ],
        plots,
    )


def scenarios() -> Finding:
    """Compare the margin wasted by a fixed, a fitted and an analytic law on 20 scenarios."""
    demand = np.array([speed**2 * curvature for speed, curvature in GRID])
    drift = np.array([peak_drift(CAR, speed, curvature, HORIZON) for speed, curvature in GRID])
    fitted, analytic = float((drift / demand).max()), analytic_gain(CAR, TOP_SPEED, HORIZON)
    margins = {
        "fixed": np.full(len(GRID), drift.max()),
        "analytic": analytic * demand,
        "fitted": fitted * demand,
    }
    waste = {name: float((margin - drift).mean()) for name, margin in margins.items()}
    safe = {name: int((margin >= drift - 1e-12).sum()) for name, margin in margins.items()}
    cut = {name: 1 - waste[name] / waste["fixed"] for name in margins}
    order, gains = demand.argsort(), {"fitted": fitted, "analytic": analytic}
    laws = {f"{name} margin": (demand[order], margin[order]) for name, margin in margins.items()}
    return Finding(
        "Twenty scenarios",
        f"Step steers at 12, 14, 16 and 18 m/s and five curvatures from 0.005 to 0.015 /m, for "
        f"{HORIZON} s. Waste is the margin less the drift. The fixed margin and the fitted a2 are "
        "the smallest that cover these same scenarios, so they are safe by construction. The grid "
        "was chosen because it gives the paper's figure.",
        {
            "fixed_margin": float(drift.max()),
            "a2_fitted": fitted,
            "a2_analytic": analytic,
            "waste_cut_fitted": cut["fitted"],
            "waste_cut_analytic": cut["analytic"],
            "scenarios_safe": safe,
        },
        [
            Claim(
                "All 20 scenarios are safe, with 84 % less waste than a fixed margin",
                "; ".join(
                    f"{safe[name]} safe and {100 * cut[name]:.0f} % less by the {name} a2, {a2:.3f}"
                    for name, a2 in gains.items()
                ),
                [safe[name] == len(GRID) and agrees(cut[name], 0.84) for name in gains],
            )
        ],
        [Panel("v² κ (m/s²)", "m", laws, {"peak drift": (demand, drift)})],
        [("Margin", "Mean waste (m)"), *((name, f"{mean:.2f}") for name, mean in waste.items())],
    )
