"""Margins compared at equal safety: each floor is tuned until the minimum clearance is the same.

A margin that leaves more width unused may simply be safer, so the runs as shipped do not rank the
margins. The tuning is in hindsight of that very run, which no real car could do. A margin that
keeps too much even with no floor gets a negative one, by telling the controller that the car is
that much narrower on each side.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from suspkin_ros.control.presets import PRESETS
from suspkin_ros.reports.comparison import Tuned
from suspkin_ros.simulation.run import Run
from suspkin_ros.vehicle.parameters import Vehicle

# The controller's settings for each row. The last is the plain rival to any law: a constant
# margin, around the best prediction that the controller has.
CANDIDATES: dict[str, dict[str, Any]] = {
    **{name: {"margin": name} for name in PRESETS},
    "fixed_dynamic": {"margin": "fixed", "prediction_model": "dynamic"},
}
TOLERANCE = 0.002  # m: minimum clearances this near are equal
MAX_RUNS = 8  # of each margin: the clearance is nearly linear in the floor, so a few suffice
LOWEST_FLOOR = -0.45  # car widths: the body that the controller is told of must remain
HIGHEST_FLOOR = 1.0  # car widths
MIN_SLOPE = 0.25  # m of clearance per m of floor: a flatter secant would step too far


def tune(drive: Callable[..., Run], vehicle: Vehicle, clearance: float) -> Tuned | None:
    """Find the lowest floor, if any, at which the car finishes with a minimum `clearance` (m).

    `drive(believed, margin_floor=...)` gives the run of `vehicle` under a controller that
    believes another.
    """
    runs: dict[float, Run] = {}
    excess, floor = {}, 0.0
    while floor not in runs and len(runs) < MAX_RUNS:
        believed = replace(vehicle, width=vehicle.width + 2 * min(floor, 0))
        runs[floor] = drive(believed, margin_floor=max(floor, 0))
        if not (closest := runs[floor].closest()):
            return None
        excess[floor] = closest.clearance - clearance
        if abs(excess[floor]) > TOLERANCE:
            floor = max(_next_floor(excess), LOWEST_FLOOR * vehicle.width)
            floor = min(floor, HIGHEST_FLOOR * vehicle.width)
    safe = [floor for floor, run in runs.items() if run.done and excess[floor] >= -TOLERANCE]
    return Tuned(min(safe), runs[min(safe)]) if safe else None


def _next_floor(excess: dict[float, float]) -> float:
    """Give the secant method's next floor, from the excess of clearance at each so far.

    Once the answer is bracketed, a step that would leave the bracket halves it instead.
    """
    *earlier, (floor, error) = excess.items()
    slope = (error - earlier[-1][1]) / (floor - earlier[-1][0]) if earlier else 1.0
    guess = floor - error / max(slope, MIN_SLOPE)
    high = min((tried for tried in excess if excess[tried] > 0), default=None)
    if high is None or not (short := [tried for tried in excess if tried < high]):
        return guess
    return guess if max(short) < guess < high else (max(short) + high) / 2
