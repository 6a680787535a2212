"""Drive random cars that have two or more troubles at once, and untroubled ones beside them.

    python bench/troubles.py [TROUBLED [UNTROUBLED [FIRST_SEED]]]      default: 300, 100, 1000

Every crossing of an edge is listed, with whether the status warned within the 2 s before. A car
weaves on if its steering swings through a third of its lock four times in its last 10 s.
"""

from __future__ import annotations

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))

from scenarios import troubled_drive

from suspkin_ros import Status

PERIOD = 0.05  # s


class Outcome(NamedTuple):
    crossing: str  # empty if the car kept its lane
    warned: bool
    weaves: bool
    ended: str
    degraded: float  # share of the steps
    findings: tuple[str, ...]


def judge(seed: int, count: int) -> Outcome:
    car, troubles, run = troubled_drive(seed, count)
    clearance, status = np.minimum(run.left, run.right), run["status"]
    crossing, warned = "", True
    if (out := np.flatnonzero(clearance < 0)).size:
        warned = (status[max(out[0] - round(2 / PERIOD), 0) : out[0]] != Status.DRIVING).any()
        crossing = f"seed {seed}: {-clearance.min():.3f} m outside from {out[0] * PERIOD:.1f} s"
        crossing += f", {'warned' if warned else 'NOT WARNED'}; {', '.join(troubles)}"
    steer = run["steer"][-round(10 / PERIOD) :]
    swings = np.diff(np.sign(steer[abs(steer) > car.max_steer / 6]))
    last, degraded = run.plans[-1], np.isin(status, (Status.DEGRADED, Status.FAULT)).mean()
    ended = last.status.name + (f" ({last.reason.split(',')[0]})" * (last.status is Status.FAULT))
    ended = "".join(letter for letter in ended if letter not in "0123456789.")
    findings = tuple({text[:24] for plan in run.plans for text in plan.findings})
    return Outcome(crossing, bool(warned), np.count_nonzero(swings) >= 4, ended, degraded, findings)


def report(name: str, seeds: range, counts: list[int]) -> bool:
    """Drive and print one group; tell whether every crossing was warned of, and none weaves."""
    with ProcessPoolExecutor(2) as pool:
        outcomes = list(pool.map(judge, seeds, counts))
    crossings = [one for one in outcomes if one.crossing]
    unwarned = sum(not one.warned for one in crossings)
    weaving = [seed for seed, one in zip(seeds, outcomes, strict=True) if one.weaves]
    print(f"{len(seeds)} {name} cars: {len(crossings)} cross an edge, {unwarned} of them unwarned")
    print("".join(f"    {one.crossing}\n" for one in crossings), end="")
    print(f"    weaving on: {weaving}\n    ended: {dict(Counter(one.ended for one in outcomes))}")
    degraded = np.array([one.degraded for one in outcomes])
    print(f"    alarms on {np.count_nonzero(degraded)} drives, {degraded.mean():.2%} of steps")
    print(f"    findings on {sum(bool(one.findings) for one in outcomes)} drives")
    return not unwarned and not weaving


def main(troubled: int = 300, untroubled: int = 100, first: int = 1000) -> int:
    seeds = range(first, first + troubled)
    holds = not troubled or report("troubled", seeds, [2 + seed % 3 for seed in seeds])
    if untroubled:
        holds &= report("untroubled", range(first, first + untroubled), [0] * untroubled)
    return int(not holds)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
