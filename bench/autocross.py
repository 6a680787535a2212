"""Race random four-wheel Formula Student cars round random cone maps, with default settings.

    python bench/autocross.py [CARS [FIRST_SEED]]      default: 100 cars from seed 1000

Every fifth car is raced again with 2 kg more and less, which gives the scatter of its time.
"""

from __future__ import annotations

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))

from scenarios import random_autocross


def race(seed: int) -> tuple[float, float, str]:
    """Give the minimum clearance (m), the range of the times over their mean, and any fault."""
    runs = [random_autocross(seed, extra) for extra in ((0,) if seed % 5 else (0, -2, 2))]
    summaries = [run.summary() for run in runs]
    times = [summary["event"]["time"] or np.nan for summary in summaries]
    faults = [f"seed {seed}: {run.verdict()}" for run in runs if not run.succeeded]
    scatter = np.ptp(times) / np.mean(times) if len(runs) > 1 else np.nan
    return min(summary["min_clearance"] for summary in summaries), scatter, "\n".join(faults)


def main(cars: int = 100, first: int = 1000) -> int:
    with ProcessPoolExecutor(2) as pool:
        clearances, scatters, faults = zip(*pool.map(race, range(first, first + cars)), strict=True)
    failed = list(filter(None, faults))
    print(*failed, f"{cars - len(failed)} of {cars} cars keep the lane and touch no cone", sep="\n")
    print(f"minimum clearance {min(clearances):.3f} m, median {np.median(clearances):.3f} m")
    middle, worst = np.nanmedian(scatters), np.nanmax(scatters)
    print(f"range of the time over 4 kg: median {middle:.2%}, largest {worst:.2%}")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
