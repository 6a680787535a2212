"""What a setup is worth in a lap, and what knowing it is worth to the controller.

    python bench/setups.py [laps | knowing]

Both drive the four-wheel car with the shipped controller settings.
"""

from __future__ import annotations

import math
import sys
from dataclasses import replace

from suspkin_ros import ReferencePath, Vehicle
from suspkin_ros.common.files import shipped
from suspkin_ros.simulation.loop import simulate
from suspkin_ros.simulation.settings import SimulatorSettings
from suspkin_ros.track.events import load_event

FOUR_WHEEL = SimulatorSettings(plant="four_wheel")
AT_THE_LIMIT = {"max_lateral_acceleration": 30.0, "max_speed": 30.0}  # so that only grip limits
RACER = Vehicle.load(shipped("formula_student.yaml"))
CONES = load_event(shipped("cones.csv"), RACER, None).path


def leaning(degrees: float) -> Vehicle:
    """Give the Formula Student car with this much more static camber on both axles."""
    car = RACER
    for axle, suspension in zip(("front", "rear"), RACER.suspensions, strict=True):
        assert suspension
        car = car.with_axle(axle, suspension.moved({}, camber=math.radians(degrees)))
    return car


def laps() -> None:
    """Race each setup twice round the shipped cone track."""
    setups = {
        "As shipped": RACER,
        **{f"Camber {change:+g} deg": leaning(change) for change in (3, -1.5, -5)},
        "Front bar 1500 N m/rad": RACER.with_axle("front", bar_rate=1500.0),
        "No front bar": RACER.with_axle("front", bar_rate=0.0),
        "Rear bar 1500 N m/rad": RACER.with_axle("rear", bar_rate=1500.0),
        **{f"Centre of gravity {1e3 * h:g} mm": replace(RACER, cg_height=h) for h in (0.22, 0.36)},
    }
    print("| Setup | Front grip (g) | Rear grip (g) | Flying lap (s) | Minimum clearance (m) |")
    print("|---|---|---|---|---|")
    for name, car in setups.items():
        run = simulate(car, CONES, AT_THE_LIMIT | {"objective": "racing"}, FOUR_WHEEL, laps=2)
        summary, (front, rear) = run.summary(), car.axle_friction
        time = f"{summary['lap_times'][-1]:.2f}" if run.done else summary["ended"]
        clearance = summary["min_clearance"]
        print(f"| {name} | {front:.3f} | {rear:.3f} | {time} | {clearance:.3f} |", flush=True)


def knowing() -> None:
    """Drive a first lap from rest, with and without the suspension block."""
    lane = ReferencePath.load(shipped("track.csv"))
    sedan, steered = (Vehicle.load(shipped(f"{n}.yaml")) for n in ("sedan", "sedan_roll_steer"))
    drives = {
        "Sedan, 4 m/s²": (sedan, lane, {}),
        "Roll-steer sedan, 4 m/s²": (steered, lane, {}),
        "Sedan, at the limit": (sedan, lane, AT_THE_LIMIT),
        "Roll-steer sedan, at the limit": (steered, lane, AT_THE_LIMIT),
        "Formula Student, racing": (RACER, CONES, AT_THE_LIMIT | {"objective": "racing"}),
    }
    print("| Drive | Controller | Lap (s) | Minimum clearance (m) | Mean margin (m) |")
    print("|---|---|---|---|---|")
    for name, (car, path, settings) in drives.items():
        for aware in (True, False):
            run = simulate(car, path, {**settings, "suspension_aware": aware}, FOUR_WHEEL)
            summary = run.summary()
            time = f"{summary['lap_times'][0]:.2f}" if run.done else summary["ended"]
            figures = f"{summary['min_clearance']:.3f} | {summary['mean_margin']:.3f}"
            print(
                f"| {name} | {'aware' if aware else 'unaware'} | {time} | {figures} |", flush=True
            )


if __name__ == "__main__":
    for table in (laps, knowing):
        if sys.argv[1:] in ([], [table.__name__]):
            table()
            print()
