"""What many laps say: the bound on a share, and the ranges that move the clearance."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
from scipy.stats import beta, spearmanr

CONFIDENCE = 0.95
MIN_LAPS = 10  # with fewer, a rank correlation's p-value is not to be trusted


class Effect(NamedTuple):
    """How one range moves the minimum clearance."""

    name: str
    correlation: float  # Spearman's
    both_ways: bool  # it is of the distance from the range's middle, as for a bias of either sign
    thirds: tuple[float, ...]  # m: the median clearance in the low, middle and high third


def upper_bound(count: int, laps: int) -> float:
    """Give the share that `count` in `laps` independent laps rule out, by Clopper and Pearson."""
    return float(beta.ppf(CONFIDENCE, count + 1, laps - count)) if count < laps else 1.0


def effects(
    names: Collection[str], draws: Callable[[str], np.ndarray], clearance: np.ndarray
) -> list[Effect]:
    """Give the ranges that matter beyond chance.

    Each is tested twice: by its draws, and by their distance from the middle. By Bonferroni's
    rule, the chance of naming any range that has no effect is at most 1 - CONFIDENCE.
    """
    if len(clearance) < MIN_LAPS or not np.ptp(clearance):
        return []
    found = []
    for name in names:
        if not np.ptp(values := draws(name)):
            continue
        shapes = values, abs(values - (values.min() + values.max()) / 2)
        tests = [tuple(spearmanr(shape, clearance)) for shape in shapes]
        both_ways = bool(tests[1][1] < tests[0][1])
        correlation, chance = tests[both_ways]
        if chance * len(shapes) * len(names) < 1 - CONFIDENCE:
            thirds = np.array_split(clearance[values.argsort()], 3)
            medians = tuple(float(np.median(third)) for third in thirds)
            found.append(Effect(name, float(correlation), both_ways, medians))
    return found
