"""Time a whole `Controller.step` with `rti` and with `ipopt`, and compare their laps.

python bench/step.py [TRACK.csv]      default: the shipped track
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Semaphore
from time import perf_counter

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))

from rig import SEDAN, Drive, drive, hugging

from suspkin_ros import Controller, Plan, ReferencePath, Status, VehicleState
from suspkin_ros.common.files import shipped
from suspkin_ros.control.mpc.solvers.ipopt import OPTIONS

TURN = 20  # steps of one lap before the other's: enough to warm the caches


def chosen_path() -> ReferencePath:
    """Give the shipped track, or a lane along one edge of which the named circuit runs."""
    if len(sys.argv) < 2:
        return ReferencePath.load(shipped("track.csv"))
    return hugging(*np.loadtxt(sys.argv[1], delimiter=",")[:, :2].T, SEDAN, closed=True)


def timed_lap(
    path: ReferencePath,
    prepare: Callable[[Controller], None] | None = None,
    pause: Callable[[], object] | None = None,
    **settings: str,
) -> tuple[Drive, np.ndarray]:
    """Drive a lap; give it with each step's time (ms). `prepare` sees the controller first."""
    times: list[float] = []

    def step(controller: Controller, state: VehicleState) -> Plan:
        if prepare and not times:
            prepare(controller)
        if pause and len(times) % TURN == 0:
            pause()
        started = perf_counter()
        plan = controller.step(state)
        times.append(1e3 * (perf_counter() - started))
        return plan

    return drive(SEDAN, path, step=step, **settings), np.array(times)


def beside_rti(
    path: ReferencePath, prepare: Callable[[Controller], None] | None = None, **settings: str
) -> list[tuple[Drive, np.ndarray]]:
    """Time a lap with `rti`, and a peer's. They take turns, since a machine's speed drifts."""
    turns = Semaphore(1), Semaphore(0)

    def lap(own: int) -> tuple[Drive, np.ndarray]:
        def pause() -> None:
            turns[1 - own].release()
            turns[own].acquire()

        turns[own].acquire()
        try:
            if own:
                return timed_lap(path, prepare, pause, **settings)
            return timed_lap(path, pause=pause)
        finally:
            turns[1 - own].release(10_000)  # the other finishes alone

    with ThreadPoolExecutor(2) as threads:
        return list(threads.map(lap, (0, 1)))


def apart(first: Drive, second: Drive) -> str:
    """Give the largest distance between two driven lines, and between the cars at one time."""
    count = min(len(first.states), len(second.states))
    one, other = ((lap["x"] + 1j * lap["y"])[:count] for lap in (first, second))
    course = first["yaw"][:count] + np.arctan2(
        [state.vy for state in first.states[:count]], np.maximum(first["vx"][:count], 0.1)
    )
    gap = 1e3 * (one - other) * np.exp(-1j * course)
    return f"lines {abs(gap.imag).max():.1f} mm and cars {abs(gap).max():.1f} mm apart"


def spread(times: np.ndarray) -> str:
    """Give the median and the slowest of a lap's step times. The first step starts cold."""
    middle, slowest = np.median(times), times[1:].max()
    return f"median {middle:.3f} ms, slowest {slowest:.2f} ms, first {times[0]:.1f} ms"


def profile(path: ReferencePath) -> None:
    """Print the median time of a step's largest parts."""
    spent: dict[str, list[float]] = {}

    def clock(owner: object, name: str, label: str) -> None:
        part, times = getattr(owner, name), spent.setdefault(label, [])

        def clocked(*arguments: object) -> object:
            started = perf_counter()
            result = part(*arguments)
            times.append(1e3 * (perf_counter() - started))
            return result

        setattr(owner, name, clocked)

    def prepare(controller: Controller) -> None:
        solver = controller._planner.mpc.solver
        clock(controller._observer, "take", "estimator")
        clock(solver, "solve", "solver")
        clock(solver, "_linearise", "  of it, CasADi's Jacobians")
        clock(solver._least_squares, "solve", "  of it, the active-set solve")
        clock(controller._planner.mpc._rollout, "_evaluate", "the plan's fit")

    timed_lap(path, prepare)
    for label, times in spent.items():
        print(f"    {label}: {np.median(times):.3f} ms")


def main() -> None:
    path = chosen_path()
    print(f"rti: {spread(timed_lap(path)[1])}")
    profile(path)
    for tolerance in (OPTIONS["ipopt.tol"], 1e-5):  # as shipped, and as loose as 1 cm allows
        OPTIONS["ipopt.tol"] = tolerance
        (fast, fast_times), (lap, times) = beside_rti(path, solver="ipopt")
        faults = (lap["status"] == Status.FAULT).sum()
        ratio = np.median(times) / np.median(fast_times)
        print(f"ipopt to {tolerance:g}: {spread(times)}, {ratio:.1f} times rti's")
        print(f"    {apart(fast, lap)}; {faults} failed solves")


if __name__ == "__main__":
    main()
