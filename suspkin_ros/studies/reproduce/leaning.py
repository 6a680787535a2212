"""A nonlinear leaning bicycle, which has to steer out of a turn before it can lean into it.

A point mass at height h, b ahead of the rear contact, on wheels that do not slip. With the lean p
positive into the turn and the rear wheel's path curvature s = tan(steer) / (L cos p):

    h p'' = g sin p - ((1 - h s sin p) s v^2 + b v s') cos p

The rider steers by the error in lean and by its rate, and the handlebar follows with a lag.
"""

from __future__ import annotations

import math
from itertools import product

import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

from suspkin_ros.reports.paper import Claim, Finding, Panel
from suspkin_ros.vehicle.parameters import GRAVITY

WHEELBASE, HEIGHT, AHEAD = 1.05, 0.9, 0.4  # m
HANDLEBAR_LAG = 0.05  # s
HORIZON = 1.5  # s
BALANCE_RATE = 4.0  # rad/s, critically damped
FIXED_TUNING = 4.0  # m/s: the speed that suits the gains of the rider who never changes them
GRID = list(product((3.0, 4.0, 5.0, 6.0, 7.0), (0.02, 0.04, 0.06, 0.08)))  # m/s and 1/m


def _topple(lean: float, curvature: float, speed: float, curvature_rate: float = 0.0) -> float:
    """Give the lean's acceleration (rad/s^2)."""
    turning = (1 - HEIGHT * curvature * math.sin(lean)) * curvature * speed**2
    lifting = (turning + AHEAD * speed * curvature_rate) * math.cos(lean)
    return (GRAVITY * math.sin(lean) - lifting) / HEIGHT


def ride(speed: float, curvature: float, tuned_for: float, horizon: float = HORIZON) -> np.ndarray:
    """Turn in from upright, with a rider's gains that suit the speed `tuned_for` (m/s).

    The rows are x, y, heading, lean, lean rate and the path's curvature, over `horizon` seconds.
    """
    aim = brentq(_topple, 0.0, 1.2, (curvature, speed))
    steady = math.atan(WHEELBASE * curvature * math.cos(aim))
    stiffness = (GRAVITY + HEIGHT * BALANCE_RATE**2) * WHEELBASE / tuned_for**2
    damping = 2 * BALANCE_RATE * HEIGHT * WHEELBASE / tuned_for**2

    def rates(_: float, state: np.ndarray) -> list[float]:
        heading, lean, lean_rate, bend = state[2:]
        steer = math.atan(WHEELBASE * bend * math.cos(lean))
        turn = (steady + stiffness * (lean - aim) + damping * lean_rate - steer) / HANDLEBAR_LAG
        bending = turn / (WHEELBASE * math.cos(lean) * math.cos(steer) ** 2)
        bending += bend * math.tan(lean) * lean_rate
        motion = [speed * math.cos(heading), speed * math.sin(heading), speed * bend]
        return [*motion, lean_rate, _topple(lean, bend, speed, bending), bending]

    times = np.linspace(0, horizon, 76)
    return solve_ivp(rates, (0, horizon), np.zeros(6), t_eval=times, rtol=1e-6, atol=1e-9).y


def leaning_bicycle() -> Finding:
    """Fit a2 v^2 kappa to the bicycle's peak outward drift, for two riders."""
    demand = np.array([speed**2 * curvature for speed, curvature in GRID])
    fits, plots = {}, []
    for rider in ("scheduled", "fixed"):
        peaks = []
        for speed, curvature in GRID:
            x, y = ride(speed, curvature, speed if rider == "scheduled" else FIXED_TUNING)[:2]
            peaks.append(np.hypot(x, y - 1 / curvature).max() - 1 / curvature)
        drift = np.array(peaks)
        gain = demand @ drift / (demand @ demand)
        fits[rider] = float(1 - np.mean((drift - gain * demand) ** 2) / drift.var())
        law = {f"{gain:.2f} v² κ": ([0, demand.max()], [0, gain * demand.max()])}
        found, title = {"simulated": (demand, drift)}, f"{rider} gains: R² = {fits[rider]:.3f}"
        plots.append(Panel("v² κ (m/s²)", "peak outward drift (m)", law, found, title))
    return Finding(
        "A leaning bicycle",
        f"A point-mass bicycle turns in from upright for {HORIZON} s, at 3 to 7 m/s and 0.02 to "
        "0.08 /m. One rider's gains follow the speed; the other keeps those that suit 4 m/s. The "
        "fit passes through the origin. The summary of the paper does not specify its bicycle.",
        {"leaning_r_squared": fits},
        [
            Claim(
                "v² κ fits a leaning bicycle's drift, with R² = 0.934",
                f"R² is {fits['scheduled']:.3f} or {fits['fixed']:.3f}, by the rider",
                [fit >= 0.934 for fit in fits.values()],
            )
        ],
        plots,
    )
