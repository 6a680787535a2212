"""What a path costs, by its size: python bench/paths.py. Times are of this process's CPU."""

from __future__ import annotations

import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from suspkin_ros import Controller, ReferencePath, Vehicle, VehicleState
from suspkin_ros.common.files import shipped
from suspkin_ros.planning.reference_line import reference_line

CAR = Vehicle.load(shipped("sedan.yaml"))


def milliseconds(work: Callable[[], object], repeats: int = 3) -> float:
    """Give the least time that the work takes."""
    return 1e3 * min(timeit.repeat(work, timer=time.process_time, number=1, repeat=repeats))


def winding(count: int, spacing: float = 0.25) -> tuple[np.ndarray, np.ndarray]:
    """Give a road that bends to a radius of 120 m."""
    x = spacing * np.arange(count)
    return x, 30 * np.cos(x / 60)


def prepare(file: Path) -> Controller:
    """Read a file and make a controller ready to drive it."""
    return Controller(CAR, ReferencePath.load(file))


def step_time(controller: Controller) -> float:
    """Give the median time (ms) of a step along the first 100 m of `winding`."""
    times = []
    for index, (x, y) in enumerate(zip(*winding(200, 0.5), strict=True)):
        yaw = np.arctan(-0.5 * np.sin(x / 60))
        step = partial(controller.step, VehicleState(0.05 * index, x, y, yaw, 10.0))
        times.append(milliseconds(step, 1))
    return float(np.median(times))


def build(x: np.ndarray, y: np.ndarray, edges: bool) -> None:
    """Make the reference line of a path that has just arrived."""
    path = ReferencePath.from_arrays(x, y, (3, 3))
    if edges:
        path = path.with_edges(*(np.column_stack([x, y + side])[::4] for side in (2, -2)))
    reference_line(path.with_corridor(1.75, 1.75), CAR)


def main() -> None:
    """Print both tables."""
    print("| Points | `load` (ms) | Over `numpy.loadtxt` | Ready to drive (ms) | Step (ms) |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "road.csv")
        for count in (1_000, 10_000, 100_000):
            ReferencePath.from_arrays(*winding(count), (1.75, 1.75)).save(file)
            load = milliseconds(partial(ReferencePath.load, file))
            peer = milliseconds(partial(np.loadtxt, file, delimiter=",", skiprows=1))
            ready, step = milliseconds(partial(prepare, file)), step_time(prepare(file))
            print(f"| {count:,} | {load:.1f} | {load / peer:.1f} | {ready:.0f} | {step:.2f} |")
    print("\n| Rolling path | From arrays to reference line (ms) |\n|---|---|")
    x, y = winding(200, 0.5)
    noisy = y + np.random.default_rng(0).normal(0, 0.01, len(y))
    cases = {
        "100 m, clean": (x, y, False),
        "100 m, 1 cm of jitter": (x, noisy, False),
        "15 m, jitter and two edges": (x[:31], noisy[:31], True),
        "100 m, jitter and two edges": (x, noisy, True),
        "60 m, a right-angled corner": (np.array([0, 30, 30]), np.array([0, 0, 30]), False),
    }
    for name, case in cases.items():
        print(f"| {name} | {milliseconds(partial(build, *case), 10):.1f} |")


if __name__ == "__main__":
    main()
