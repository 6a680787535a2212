"""Closed loop: the product's own controller on held arcs, with each of its margins."""

from __future__ import annotations

import math
from itertools import product
from typing import Any

import numpy as np

from suspkin_ros.reports.paper import Claim, Finding, Panel
from suspkin_ros.simulation.loop import simulate
from suspkin_ros.simulation.manoeuvres import LINEAR
from suspkin_ros.simulation.run import Run
from suspkin_ros.simulation.settings import Start
from suspkin_ros.studies.reproduce.shared import CAR, MISMATCH_TIME, TOP_SPEED, agrees
from suspkin_ros.track.reference import ReferencePath

HALF_WIDTH = 0.85  # m
DURATION = 20.0  # s: long enough for a kinematic planner to start oscillating
ENTRY = 0.25  # share of the duration in which the car settles on the arc
ARCS = list(product((14.0, 16.0, TOP_SPEED), (0.01, 0.0125, 0.015)))  # m/s and 1/m
HEADER = (
    *("", "Arcs safe", "After entry"),
    *("Mean margin (m)", "First step's (m)", "Minimum clearance (m)"),
)


def hold_arc(speed: float, curvature: float, duration: float, **settings: Any) -> Run:
    """Enter a left bend in mid-lane, running straight, with the reference on its outer edge."""
    angles = np.linspace(0, math.tau, 720, endpoint=False)
    x, y = np.sin(angles) / curvature, (1 - np.cos(angles)) / curvature
    path = ReferencePath.from_arrays(x, y, (2 * HALF_WIDTH, 0.0), speed, closed=True)
    settings |= {
        "max_speed": TOP_SPEED,
        "max_lateral_acceleration": 5.0,  # just above the hardest arc's
        "mismatch_time": MISMATCH_TIME,
    }
    laps = duration * speed * curvature / math.tau
    start = Start(start_speed=speed)
    return simulate(CAR, path, settings, LINEAR, laps, start=start, pose=(0.0, HALF_WIDTH, 0.0))


def closed_loop(duration: float = DURATION) -> Finding:
    """Hold every arc with every margin, none of the paper's having a floor."""

    def on_every_arc(margin: str, **settings: Any) -> list[Run]:
        return [hold_arc(*arc, duration, margin=margin, **settings) for arc in ARCS]

    runs = {"mact": on_every_arc("mact", margin_floor=0.0)}
    largest = max(run.summary()["mean_margin"] for run in runs["mact"])
    runs["constant"] = on_every_arc("fixed", margin_floor=largest)
    runs["tube"] = on_every_arc("tube")
    runs["adaptive"] = on_every_arc("adaptive", margin_floor=0.0)
    runs["mact_online"] = on_every_arc("mact_online")
    runs["none"] = on_every_arc("none")
    found = {name: _figures(group) for name, group in runs.items()}
    margins, clearances = {}, {}
    for name, group in runs.items():
        hardest = group[-1].columns()
        early = hardest["time"] <= ENTRY * duration
        margins[name] = hardest["time"][early], hardest["margin_right"][early]
        clearances[name] = hardest["time"], hardest["clearance_right"]
    rows = [(name, *(round(value, 3) for value in each.values())) for name, each in found.items()]
    return Finding(
        "Closed loop",
        f"Arcs at 14, 16 and 18 m/s and 0.01, 0.0125 and 0.015 /m, each held for {duration:g} s in "
        f"a lane of ±{HALF_WIDTH} m whose outer edge is the reference, with T = {MISMATCH_TIME} s. "
        "The car enters in mid-lane. The constant is the largest mean margin of mact, so the cut "
        "against it is the grid's own arithmetic, 1 - mean/max of v² κ, on a grid chosen to give "
        "the paper's figure: it shows how such a figure arises, and is no evidence for it. The "
        "tube is a real tube MPC, sized for the hardest arc. mact_online is not in the paper.",
        {
            "margin_cut_vs_constant": _cut(found, "constant"),
            "margin_cut_vs_tube": _cut(found, "tube"),
            "closed_loop": found,
        },
        closed_loop_claims(found),
        [
            Panel("time (s)", "margin (m)", margins, title="The entry to the hardest arc"),
            Panel("time (s)", "m", clearances, title="Clearance to its outer edge"),
        ],
        [HEADER, *rows],
    )


def closed_loop_claims(found: dict[str, dict[str, Any]]) -> list[Claim]:
    """Judge the paper's claims by each margin's figures over the arcs."""
    mact, tube, none = found["mact"], found["tube"], found["none"]
    first, lagging = (it["first_margin"] / it["mean_margin"] for it in (mact, found["adaptive"]))
    return [
        Claim(
            "MACT is always safe in closed loop",
            f"{mact['safe']} of {len(ARCS)} arcs throughout, and {mact['safe_after_entry']} after "
            f"the entry; with no margin, {none['safe']} and {none['safe_after_entry']}",
            [mact["safe"] == len(ARCS)],
        ),
        Claim(
            "Its mean margin is 34 % less than tube MPC's, and it is as safe",
            f"{100 * _cut(found, 'tube'):.0f} % less than our tube's, with {mact['safe']} arcs "
            f"safe against {tube['safe']}; {100 * _cut(found, 'constant'):.1f} % less than a "
            "worst-case constant",
            [agrees(_cut(found, "tube"), 0.34) and mact["safe"] >= tube["safe"]],
        ),
        Claim(
            "Its margin is right from the first step, where an adaptive one lags",
            f"At the first step it has {100 * first:.0f} % of its mean margin, and the adaptive "
            f"one {100 * lagging:.0f} %",
            [agrees(first, 1) and not agrees(lagging, 1)],
        ),
    ]


def step_time(duration: float = 4.0) -> Finding:
    """Time whole steps of `mact` on the hardest arc, with the paper's solver and with ours."""
    times, steps = {}, {}
    for solver in ("ipopt", "rti"):
        run = hold_arc(*ARCS[-1], duration, margin="mact", margin_floor=0.0, solver=solver)
        columns = run.columns()
        times[solver] = run.summary()["step_time_median"]
        steps[solver] = columns["time"], 1e3 * columns["step_time"]
    claimed = {"10 ms": ([0, duration], [10, 10])}
    return Finding(
        "Step time",
        "A whole controller step by the wall clock, on this computer, with whatever else it runs.",
        {"step_time_median": times},
        [
            Claim(
                "A step with IPOPT takes under 10 ms",
                f"Median {1e3 * times['ipopt']:.1f} ms, and {1e3 * times['rti']:.2f} ms with rti, "
                "on this computer under its present load",
                [times["ipopt"] < 0.010],
            )
        ],
        [Panel("time (s)", "step (ms)", claimed, steps, logarithmic="y")],
    )


def _cut(found: dict[str, dict[str, Any]], other: str) -> float:
    """Give the share by which the mean margin of `mact` is less than another's."""
    return float(1 - found["mact"]["mean_margin"] / found[other]["mean_margin"])


def _figures(runs: list[Run]) -> dict[str, Any]:
    held = [run.columns()["clearance_right"][round(ENTRY * len(run)) :] for run in runs]
    return {
        "safe": sum(run.succeeded for run in runs),
        "safe_after_entry": sum(bool(clearance.min() >= 0) for clearance in held),
        "mean_margin": float(np.mean([run.summary()["mean_margin"] for run in runs])),
        "first_margin": float(np.mean([run.columns()["margin_right"][0] for run in runs])),
        "min_clearance": min(run.summary()["min_clearance"] for run in runs),
    }
