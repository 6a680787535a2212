"""Count how often the true error exceeds `mact_online`, over random cars, roads and sensors.

python bench/risk.py RISK [DRIVES [FIRST_SEED]]      default: 200 drives from seed 1000
"""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))

from scenarios import random_drive, true_errors

from suspkin_ros import Status


def main(risk: float, drives: int = 200, first_seed: int = 1000) -> None:
    exceeded = steps = outside = crossings = 0
    given_away = []
    for seed in range(first_seed, first_seed + drives):
        car, run = random_drive(seed, margin_risk=risk)
        errors, margins = true_errors(car, run)
        exceeded, steps = exceeded + (errors > margins).sum(), steps + len(errors)
        given_away.append(run.given_away)
        clearance = np.minimum(run.left, run.right)
        if (out := np.flatnonzero(clearance < 0)).size:
            outside, crossings = outside + out.size, crossings + 1
            warned = (run["status"][max(out[0] - 40, 0) : out[0]] != Status.DRIVING).any()
            print(
                f"seed {seed}: {-clearance.min():.3f} m outside, from {run['time'][out[0]]:.1f} s; "
                + ("warned" if warned else "not warned")
                + " in the 2 s before"
            )
    print(f"risk {risk:g}: exceeded in {exceeded} of {steps} steps, {exceeded / steps:.2g}")
    print(f"outside in {outside} steps, on {crossings} of {drives} drives")
    print(f"{np.mean(given_away):.3f} m of unused width")


if __name__ == "__main__":
    main(float(sys.argv[1]), *map(int, sys.argv[2:]))
