"""Race the shipped cars at the limit of grip, in the simulator with load transfer.

    python bench/limit.py [CASE ...]      default: every case

Each row is two laps from rest with `objective: racing`: the second lap's time over that of a point
mass with the file's whole grip on the centre line, and the body's minimum clearance.
"""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))

from scenarios import RACES, point_mass_lap, race

CASES = {  # what the controller is not told
    "dry": {},
    "four_wheel": {"plant": "four_wheel"},
    "late": {"odometry_latency": 0.04, "sensor_noise": 1, "missing_sensors": "vy"},
    "overstated": {"friction_scale": 1 / 1.2},
    "wet": {"friction_scale": 0.7},  # from the second lap on
}


def main(cases: list[str]) -> None:
    for case in cases:
        for name in RACES:
            car, path, top = RACES[name]()
            if case == "four_wheel" and not car.whole_car:
                continue
            run, lap = race(car, path, top, CASES[case], wet_later=case == "wet")
            grip = car.friction * CASES[case].get("friction_scale", 1)
            reference = point_mass_lap(replace(car, friction=grip), path, top)
            clearance = np.minimum(run.left, run.right)
            print(
                f"{case:10} {name:16} {lap / reference:.3f} of the reference time, "
                f"clearance {run.clearance:+.2f} m"
                f" at {run['time'][clearance.argmin()]:.0f} s,"
                f" friction learnt {run.plans[-1].telemetry.friction:.2f} of {grip:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:] or list(CASES))
