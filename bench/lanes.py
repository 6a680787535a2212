"""Lap a circuit along one edge of a 3.5 m lane, with cars that are hard to control.

    python bench/lanes.py TRACK.csv

Each row is two laps from rest, one along each edge: the least clearance of the body (negative is
outside the lane), and the mean clearance to the edge that the reference runs along.
"""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))

from rig import HEAVY, LATE, OVERSTEERING, SEDAN, drive, hugging

BLIND = {"missing_sensors": "vy,steer"}
DRIFTING = {"pose_error": 0.1}
WIDER = {"position_uncertainty": 0.1}


def tyres(front: float, rear: float) -> dict[str, float]:
    """Give the simulator's settings for saturating tyres of the wrong stiffness."""
    return {"saturating_tyres": True, "front_stiffness_scale": front, "rear_stiffness_scale": rear}


CASES = {  # the car, what the controller is not told, and its settings
    "the sedan": (SEDAN, {}, {}),
    "heavy, slow steering": (HEAVY, {}, {}),
    "oversteering": (OVERSTEERING, {}, {}),
    "noise, 0.015 rad offset": (SEDAN, {"sensor_noise": 1, "extra_steer_offset": 0.015}, {}),
    "late, blind": (LATE, BLIND, {}),
    "drifting pose": (SEDAN, DRIFTING, WIDER),
    **{
        f"late, blind, drifting, tyres {front}/{rear}": (
            LATE,
            BLIND | DRIFTING | tyres(front, rear),
            WIDER,
        )
        for front, rear in ((0.85, 1.15), (1.15, 0.85), (1.3, 0.7), (1.4, 0.5))
    },
    "late, blind, tyres 1.15/0.85, not learnt": (
        LATE,
        BLIND | tyres(1.15, 0.85),
        {"learn_tyres": False},
    ),
    "late, blind, tyres 1.15/0.85, 7 m/s^2": (
        LATE,
        BLIND | tyres(1.15, 0.85),
        {"max_lateral_acceleration": 7},
    ),
    "0.05 s of dead time not declared": (SEDAN, {"delay": 0.05}, {}),
    "0.10 s of dead time not declared": (SEDAN, {"delay": 0.1}, {}),
}


def main() -> None:
    x, y = np.loadtxt(sys.argv[1], delimiter=",")[:, :2].T
    for name, (car, faults, settings) in CASES.items():
        faults = dict(faults)
        real = replace(car, steer_delay=car.steer_delay + faults.pop("delay", 0))
        laps = [
            drive(car, hugging(x, y, car, side, closed=True), real=real, faults=faults, **settings)
            for side in ("left", "right")
        ]
        least = min(lap.clearance for lap in laps)
        mean = np.mean([lap.given_away for lap in laps])
        print(f"{name:44} least {least:+.3f} m, given away {mean:.3f} m", flush=True)


if __name__ == "__main__":
    main()
