"""How well `identify` does: on simulated cars, and on CommonRoad's multi-body BMW.

    python bench/identify.py [$SUSPKIN_DATA/tum_tracks/Norisring.csv]

Needs `commonroad-vehicle-models`. Without a track it drives the shipped one.
"""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from commonroad_car import data_sheet, lap, logged_drive
from recordings import as_log, random_drive
from rig import hugging

from suspkin_ros import ReferencePath, Vehicle
from suspkin_ros.common.files import shipped
from suspkin_ros.studies.identify.findings import identify
from suspkin_ros.studies.identify.report import summary

CARS = 20


def accuracy() -> None:
    """Print the errors over random cars and sensors, and how often the intervals hold the truth."""
    guess = replace(Vehicle.load(shipped("sedan.yaml")), suspension=None)
    results: dict[str, list[tuple[float, float, bool]]] = {}
    for seed in range(CARS):
        drive, truth = random_drive(guess, seed, seconds=90)
        for key, found in identify(as_log(drive), guess).estimates.items():
            scale = truth[key] / 100 if "stiffness" in key else 1.0
            error, reach = abs(found.value - truth[key]), (found.high - found.low) / 2
            row = error / scale, reach / scale, found.holds(truth[key])
            results.setdefault(key, []).append(row)
    print(f"{CARS} cars, 90 s each; stiffnesses in %, the rest in SI")
    print(f"  {'':26} worst error  mean interval  hold the truth")
    for key, rows in results.items():
        error, reach, held = np.transpose(rows)
        print(f"  {key:26} {error.max():11.2g} {reach.mean():14.2g} {held.sum():12.0f}/{CARS}")


def multi_body(track: ReferencePath) -> None:
    """Lap with the data sheet and with the identified car, hugging each edge in turn."""
    sheet = data_sheet()
    findings = identify(as_log(logged_drive(90)), sheet)
    print(f"\nThe multi-body BMW, identified:\n{summary(findings)}\n")
    for name, car in (("data sheet", sheet), ("identified", findings.car)):
        for side in ("left", "right"):
            result = lap(car, hugging(track.x, track.y, sheet, side, closed=track.closed)).summary()
            print(
                f"{name} {side:5} finished {result['finished']}, minimum clearance "
                f"{result['min_clearance']:+.3f} m, unused width {result['given_away']:.3f} m, "
                f"{result['duration']:.1f} s"
            )


if __name__ == "__main__":
    accuracy()
    multi_body(ReferencePath.load(sys.argv[1] if sys.argv[1:] else shipped("track.csv")))
