"""The smallest movement that meets the targets, by sequential linear programming.

With offsets u within their boxes, and miss_k how far figure k lies outside its band:

    minimise    sum |u_i|  +  LAP_WEIGHT (lap time / today's)  +  sum weight_k miss_k

Offsets and figures count in their notable changes: 5 mm, 0.5 deg, 10 %. Absolute values, unlike
squares, move few coordinates, and let few targets give way in a conflict. The weights make the
penalty exact: a target that can be met is never traded for movement or lap time.

A first search leaves the lap out. In it, the figures that are held near today's give way to the
targets. A second search shortens the lap, and in it they give way no further.

The lap's term enters as one more band, whose miss is the greater of two times: one for each axle
as the limit of grip. The search thus sees both sides of the kink at which a car is balanced.

Each iteration takes slopes by finite differences, so that any figure can be a target, and lets
SciPy's `linprog` solve the linearised problem within a trust region. A step that does not lower
the true cost, or breaks the linkage, shrinks the region. Each variable has its own radius, which
halves when its steps change sign, so one that is near its best does not hold back the others. The
search is local.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.optimize import OptimizeResult, linprog
from tqdm import tqdm

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.notes import note
from suspkin_ros.studies.design.bands import Band
from suspkin_ros.studies.design.design import Design
from suspkin_ros.studies.design.goals import Goals
from suspkin_ros.studies.design.lap import Lap
from suspkin_ros.studies.design.names import Variable

LAP_WEIGHT = 2e4  # 0.05 % of lap time is worth 50 mm of movement
HOLD_WEIGHT = 4.0  # a notable change of a held figure is worth 20 mm of movement
TARGET_WEIGHT = 1e3  # above what a notable change of any figure costs in movement or lap time
LIMIT_WEIGHT = 1e6  # travel and lock come before any target
MAX_ITERATIONS = 30
SHRINK = 3  # After a failed step, the trust region is that step divided by this.
# In notable changes:
STEP = 0.02  # of a finite difference: 0.1 mm, well above the noise of a search for the grip
FIRST_RADIUS = 10.0  # of the trust region: 50 mm
MIN_RADIUS = 2e-3  # the last digit that is written
MIN_GAIN = 0.02  # of cost, that is worth another iteration: 0.1 mm
MIN_LAP_GAIN = 1.0  # the same with a lap, whose trials are slow: 0.005 % of its time
NEARBY = 0.05  # a band's edge or a box's end this near to the design may be what stops it
MIN_PRICE = 0.01  # of the strongest variable's effect: a constraint that costs less is not named
NEGLIGIBLE = 1e-5  # of a slope or a distance: the noise of the differences


class Trial(NamedTuple):
    """One design, and how it does. One that cannot be built or solved costs infinitely much."""

    offsets: np.ndarray
    results: np.ndarray  # the margin inside each edge of each band, then the lap's negated costs
    cost: float


class Binding(NamedTuple):
    """The active constraints that keep one target, or the lap, from coming out better."""

    boxes: list[Variable]
    bands: list[Band]
    immovable: bool  # no variable changes it


class Result(NamedTuple):
    """The best design found."""

    offsets: dict[Variable, float]  # SI
    binding: dict[Band | Lap, Binding]  # of each missed target, and of the lap


def optimise(goals: Goals) -> Result:
    """Meet the targets from today's design, and then shorten the lap."""
    firm = dict.fromkeys(goals.targets, TARGET_WEIGHT) | dict.fromkeys(goals.limits, LIMIT_WEIGHT)
    result = _Search(goals, firm | dict.fromkeys(goals.holds, HOLD_WEIGHT)).run({})
    if not goals.lap:
        return result
    reached = goals.design.moved(result.offsets)
    holds = {band.widened(reached): TARGET_WEIGHT for band in goals.holds}
    return _Search(goals, firm | holds, goals.lap).run(result.offsets)


class _Search:
    """Searches the boxes of some goals, with a weight on the miss of each band."""

    def __init__(self, goals: Goals, weights: Mapping[Band, float], lap: Lap | None = None) -> None:
        self._goals, self._bands, self._lap = goals, list(weights), lap
        self._scales = np.array([variable.quantity.notable for variable in goals.boxes])
        self._low, self._high = np.transpose(list(goals.boxes.values())) / self._scales
        self._weights = np.array([*weights.values(), *([1.0] if lap else [])])
        sizes = [len(margins) for margins in self._margins(goals.design)]
        self._owners = np.repeat(np.eye(len(sizes)), sizes, axis=0)  # (margins, bands)
        self._insets = self._owners[:, : len(self._bands)] @ [band.inset for band in self._bands]

    def run(self, start: Mapping[Variable, float]) -> Result:
        """Search from some offsets (SI), or from the nearest that the boxes hold."""
        offsets = [start.get(variable, 0.0) for variable in self._goals.boxes] / self._scales
        here = self._try(np.clip(offsets, self._low, self._high))
        if math.isinf(here.cost):
            raise SuspkinError(
                f"{self._goals.file}: at the nearest corner of the boxes the linkage cannot move; "
                "boxes hold offsets from today's position, not coordinates"
            )
        if (here.results >= 0).all():
            return Result(self._in_si(here.offsets), {})
        radius = np.clip((self._high - self._low) / 2, MIN_RADIUS, FIRST_RADIUS)
        step = np.zeros_like(radius)
        for _ in tqdm(range(MAX_ITERATIONS), desc="searching", disable=None, leave=False):
            before, last_step, slopes = here, step, self._slopes(here)
            here, radius = self._improve(here, slopes, radius)
            step = here.offsets - before.offsets
            radius = np.where(step * last_step < 0, radius / 2, np.maximum(radius, 2 * abs(step)))
            if before.cost - here.cost < (MIN_LAP_GAIN if self._lap else MIN_GAIN):
                break
        else:
            note(f"{self._goals.file}: the search was still gaining after {MAX_ITERATIONS} steps")
        missed = (here.results < 0) @ self._owners > 0
        binding = {
            aim: self._binding(index, here, slopes)
            for index, aim in enumerate([*self._bands, self._lap])
            if aim and missed[index] and (aim is self._lap or aim in self._goals.targets)
        }
        return Result(self._in_si(here.offsets), binding)

    def _binding(self, index: int, here: Trial, slopes: np.ndarray) -> Binding:
        """Try to better one band alone, while no other gets worse, and see what binds.

        The multipliers of that linear program are the prices of the boxes and the other bands.
        """
        own, count = self._owners[:, index] > 0, len(here.offsets)
        if (strongest := abs(slopes[own]).max()) < NEGLIGIBLE:
            return Binding([], [], immovable=True)
        worst = np.minimum((here.results - self._insets)[:, None] * self._owners, 0.0).min(axis=0)
        results = np.where(own, here.results, here.results - self._owners @ worst)
        weights = np.where(self._weights < TARGET_WEIGHT, 0.0, TARGET_WEIGHT)
        weights[index] = 1 / strongest
        costs = np.r_[np.zeros(2 * count), weights]
        program = self._program(here.offsets, results, slopes, np.full(count, NEARBY), costs)
        prices = -program.ineqlin.marginals * ~own
        # What each variable would still gain, once the other bands' prices are paid.
        gains = -program.ineqlin.marginals @ slopes
        room = np.where(gains > 0, self._high - here.offsets, here.offsets - self._low)
        boxes = compress(self._goals.boxes, (abs(gains) > MIN_PRICE) & (room < NEARBY))
        bands = compress(self._bands, prices * abs(slopes).max(axis=1) @ self._owners > MIN_PRICE)
        return Binding(list(boxes), list(bands), immovable=False)

    def _improve(
        self, here: Trial, slopes: np.ndarray, radius: np.ndarray
    ) -> tuple[Trial, np.ndarray]:
        """Give a better design if there is one, and the trust region in which it was found."""
        while radius.max() > MIN_RADIUS:
            step = self._step(here.offsets, here.results, slopes, radius)
            if self._cost(here.offsets + step, here.results + slopes @ step) >= here.cost:
                break
            there = self._try(here.offsets + step)
            if here.cost <= there.cost < math.inf:  # a second-order correction
                corrected = there.results - slopes @ step
                second = self._step(here.offsets, corrected, slopes, radius)
                there = self._try(here.offsets + second)
            if there.cost < here.cost:
                return there, radius
            radius = radius * (abs(step) / radius).max() / SHRINK
        return here, radius

    def _step(
        self, offsets: np.ndarray, results: np.ndarray, slopes: np.ndarray, radius: np.ndarray
    ) -> np.ndarray:
        count = len(offsets)
        costs = np.r_[np.ones(2 * count), self._weights]
        solution = self._program(offsets, results, slopes, radius, costs).x
        return solution[:count] - solution[count : 2 * count] - offsets

    def _program(
        self,
        offsets: np.ndarray,
        results: np.ndarray,
        slopes: np.ndarray,
        radius: np.ndarray,
        costs: np.ndarray,
    ) -> OptimizeResult:
        """Solve the linear program in p, n and the misses, where p - n are the new offsets."""
        low, high = np.clip([offsets - radius, offsets + radius], self._low, self._high)
        bounds = np.maximum([*zip(low, high, strict=True), *zip(-high, -low, strict=True)], 0.0)
        return linprog(
            costs,
            A_ub=np.hstack([-slopes, slopes, -self._owners]),
            b_ub=results - slopes @ offsets - self._insets,
            bounds=[*bounds, *[(0.0, None)] * len(self._weights)],
            method="highs",
        )

    def _slopes(self, here: Trial) -> np.ndarray:
        """Give the results' Jacobian. Step back where the design ahead is broken."""
        slopes = np.zeros((len(here.results), len(here.offsets)))
        for index, unit in enumerate(np.eye(len(here.offsets))):
            for step in (STEP, -STEP):
                if (there := self._try(here.offsets + step * unit)).cost < math.inf:
                    slopes[:, index] = (there.results - here.results) / step
                    break
        return slopes

    def _try(self, offsets: np.ndarray) -> Trial:
        with suppress(SuspkinError):
            results = np.hstack(self._margins(self._goals.design.moved(self._in_si(offsets))))
            if np.isfinite(results).all():
                return Trial(offsets, results, self._cost(offsets, results))
        return Trial(offsets, np.empty(0), math.inf)

    def _margins(self, design: Design) -> list[np.ndarray]:
        margins, lap = [band.margins(design) for band in self._bands], self._lap
        return [*margins, -LAP_WEIGHT * lap.times(design) / lap.today] if lap else margins

    def _cost(self, offsets: np.ndarray, results: np.ndarray) -> float:
        """Give the objective. A step aims one inset inside a band, and half of that suffices."""
        misses = np.maximum((self._insets / 2 - results)[:, None] * self._owners, 0.0)
        return abs(offsets).sum() + self._weights @ misses.max(axis=0)

    def _in_si(self, offsets: np.ndarray) -> dict[Variable, float]:
        return dict(zip(self._goals.boxes, (offsets * self._scales).tolist(), strict=True))
