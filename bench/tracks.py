"""Lap every public track from rest, then a cone track, then race: python bench/tracks.py [WORD].

Needs $SUSPKIN_DATA. With WORD, only the runs whose name contains it are driven.
"""

from __future__ import annotations

import os
import sys
from multiprocessing import Pool
from pathlib import Path

from suspkin_ros import ReferencePath, Vehicle
from suspkin_ros.common.files import shipped
from suspkin_ros.simulation.loop import simulate
from suspkin_ros.track.cone_file import read_cones
from suspkin_ros.track.cones import cone_track

Job = tuple[str, str, ReferencePath, dict[str, object]]


def jobs(data: Path) -> list[Job]:
    """Give each run's name, car, path and settings."""
    runs: list[Job] = []
    for folder, car, centre in (("tum", "sedan", ""), ("f1tenth", "f1tenth", "_centerline")):
        settings: dict[str, object] = {"max_speed": 20.0 if car == "sedan" else 6.0}
        for file in sorted((data / f"{folder}_tracks").glob("*.csv")):
            bounds = file.with_name(file.name.replace("_raceline", centre))
            path = ReferencePath.load(file, bounds if bounds != file else None)
            runs.append((file.stem, car, path, settings))
    cones = read_cones(shipped("cones.csv"))
    track = cone_track(cones["blue"], cones["yellow"]).path
    runs.append(("cones.csv", "formula_student", track, {"max_lateral_acceleration": 8.0}))
    norisring = ReferencePath.load(data / "tum_tracks" / "Norisring.csv")
    for name, objective, floor in (
        ("centre line", "tracking", None),
        ("racing", "racing", None),
        ("racing, 0.5 m floor", "racing", 0.5),
    ):
        settings = {"objective": objective, "margin_floor": floor}
        runs.append((f"Norisring, two laps, {name}", "sedan", norisring, settings))
    return runs


def lap(job: Job) -> tuple[str, bool]:
    """Drive from rest; give the run's row of the table and whether it was safe."""
    name, car, path, settings = job
    laps = 2 if "two laps" in name else 1
    summary = simulate(Vehicle.load(shipped(f"{car}.yaml")), path, settings, laps=laps).summary()
    time = ", ".join(f"{seconds:.2f}" for seconds in summary["lap_times"]) or summary["ended"]
    row = f"| {name} | {car} | {time} | {summary['min_clearance']:.3f} |"
    return row, summary["finished"] and summary["min_clearance"] >= 0


def main() -> int:
    """Print the table. The exit status is 1 if any lap was unfinished or left the road."""
    chosen = [
        job for job in jobs(Path(os.environ["SUSPKIN_DATA"])) if "".join(sys.argv[1:]) in job[0]
    ]
    print("| Track | Car | Laps from rest (s) | Minimum clearance (m) |\n|---|---|---|---|")
    safe = True
    with Pool(2) as pool:
        for row, good in pool.imap(lap, chosen):
            print(row, flush=True)
            safe &= good
    return 0 if safe else 1


if __name__ == "__main__":
    sys.exit(main())
