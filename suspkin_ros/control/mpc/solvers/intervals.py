"""Least squares in which some rows aim at an interval, not at a value.

    minimise over d      |A d - target|^2 + |distance(B d, [low, high])|^2

The cost is convex and piecewise quadratic. Once the rows outside their intervals are known, one
Cholesky solve gives the minimum, and from one step of the controller to the next they hardly
change. A general QP solver would need a slack variable for each row, and cost several times more.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg.lapack import dposv

FULL_STEPS = 4  # full Newton steps are quickest but can cycle; a line search cannot
MAX_ITERATIONS = 40


class IntervalLeastSquares:
    """Solves for whatever its arrays hold at the time, from the last solution's active rows."""

    def __init__(
        self,
        costs: np.ndarray,
        target: np.ndarray,
        limits: np.ndarray,
        ends: tuple[np.ndarray, np.ndarray],
        tolerance: float,
    ) -> None:
        """A row within `tolerance` of an end may be taken for either inside or outside."""
        self._costs, self._target = costs, target
        self._limits, (self._low, self._high), self._tolerance = limits, ends, tolerance
        self.reset()

    def reset(self) -> None:
        """Start the next solve with no row active."""
        self._excess = np.zeros(len(self._low))  # of each row, beyond its interval

    def solve(self) -> np.ndarray | None:
        """Give the minimiser, or the best point within the iteration limit; None if singular."""
        limits, low, high = self._limits, self._low, self._high
        hessian, pull = self._costs.T @ self._costs, self._target @ self._costs
        excess, point = self._excess, np.zeros(len(pull))
        nearest = np.where(excess > 0, high, low)
        for iteration in range(1, MAX_ITERATIONS + 1):
            active = excess.nonzero()[0]
            rows, ends = limits[active], nearest.take(active)
            _, trial, failed = dposv((hessian + rows.T.dot(rows)).T, pull + ends.dot(rows), 1, 1, 1)
            if failed:
                return None
            reached = limits @ trial
            nearest = np.minimum(np.maximum(reached, low), high)
            excess = reached - nearest
            mistaken = excess.copy()  # by how much each row's residual was not the assumed one
            mistaken[active] = released = ends - nearest.take(active)
            if mistaken.dot(mistaken) <= self._tolerance**2:
                # A heavy row that is wrongly held hardly leaves its end, so its force is tested.
                force = released.dot(rows)
                if force.dot(force / hessian.diagonal()) <= (self._tolerance / 4) ** 2:
                    point = trial
                    break
            if iteration >= FULL_STEPS:
                point = self._search(point, trial - point, hessian, pull)
                excess = self._beyond(reached := limits @ point)
                nearest = reached - excess
        self._excess = excess
        return point

    def _beyond(self, values: np.ndarray) -> np.ndarray:
        return values - np.minimum(np.maximum(values, self._low), self._high)

    def _search(
        self, start: np.ndarray, step: np.ndarray, hessian: np.ndarray, pull: np.ndarray
    ) -> np.ndarray:
        """Give the exact minimum on a step. The cost's slope is linear between rows' crossings."""
        values, rates = self._limits @ start, self._limits @ step
        with np.errstate(divide="ignore", invalid="ignore"):
            crossings = np.concatenate(
                [(self._low - values) / rates, (self._high - values) / rates]
            )
        lengths = np.concatenate(
            [[0.0], np.sort(crossings[(crossings > 0) & (crossings < 1)]), [1]]
        )
        excess = self._beyond(values + lengths[:, None] * rates)
        curved = hessian @ step
        slopes = curved @ start - pull @ step + lengths * (curved @ step) + excess @ rates
        return start + np.interp(0.0, slopes, lengths) * step
