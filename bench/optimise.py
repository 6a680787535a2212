"""Five targets for the Formula Student front: python bench/optimise.py.

The peer is the script that an engineer would write: SciPy's SLSQP on the same figures, boxes and
limits, for the least sum of squared offsets.
Neither holds the other figures. Times are of the CPU.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.optimize import minimize

from suspkin_ros.common.files import shipped
from suspkin_ros.studies.design.goals import Goals, read_goals
from suspkin_ros.studies.design.search import optimise

FILE = shipped("goals/formula_student_front.yaml")


def ours(goals: Goals) -> np.ndarray:
    """Give the offsets (m) that `suspkin optimise` finds."""
    return np.array(list(optimise(goals).offsets.values()))


def slsqp(goals: Goals) -> np.ndarray:
    """Give the peer's offsets (m). It works in centimetres, which suits its first step."""

    @cache
    def margins(offsets: tuple[float, ...]) -> np.ndarray:
        design = goals.design.moved(dict(zip(goals.boxes, np.divide(offsets, 100), strict=True)))
        return np.hstack(
            [band.margins(design) - band.inset for band in goals.targets + goals.limits]
        )

    found = minimize(
        lambda x: x @ x / 2,
        np.zeros(len(goals.boxes)),
        jac=lambda x: x,
        bounds=100 * np.array(list(goals.boxes.values())),
        constraints={"type": "ineq", "fun": lambda x: margins(tuple(x))},
        method="SLSQP",
        options={"ftol": 1e-3, "eps": 1e-3},
    )
    return found.x / 100


def command_time() -> float:
    """Give the time (s) of the whole command, with Python's start and the page."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "suspkin_ros", "optimise", FILE, "-o", folder]
        subprocess.run(command, check=True, capture_output=True)
    return os.times().children_user + os.times().children_system


def main() -> None:
    """Print the table."""
    goals, times = replace(read_goals(FILE), holds=[]), []
    print("           time (s)  met  moved  sum (mm)  root of squares (mm)")
    for search in (ours, slsqp):
        start = time.process_time()
        offsets = search(goals)
        times.append(time.process_time() - start)
        design = goals.design.moved(dict(zip(goals.boxes, offsets, strict=True)))
        met, moves = sum(band.met(design) for band in goals.targets), 1e3 * abs(offsets)
        print(
            f"{search.__name__:10} {times[-1]:8.2f} {met:4} {(moves > 0.01).sum():6} "
            f"{moves.sum():9.1f} {np.linalg.norm(moves):9.1f}"
        )
    print(f"Ours over SLSQP: {times[0] / times[1]:.2f}. The whole command: {command_time():.1f} s")


if __name__ == "__main__":
    main()
