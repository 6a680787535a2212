"""Output-error least squares, with intervals that allow for correlated errors and wrong givens."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.special import stdtrit

from suspkin_ros.studies.identify.model import Model
from suspkin_ros.vehicle.parameters import GRAVITY

NOISE = {"steer": 2e-4, "yaw_rate": 1e-3, "yaw": 2e-4, "vy": 2e-3, "drift": 1e-3}  # at least
OPTIONAL = ("lag", "delay", "offset", "reading_offset", "heading")  # 0 unless fitted
PROBE = 1e-3  # of a parameter's spread: the step of the finite differences


class Unknown(NamedTuple):
    """A parameter, and what is believed of it before the drive."""

    start: float
    spread: float  # one standard deviation
    low: float = -math.inf
    high: float = math.inf


class Fit:
    """Fits a model. `values` has every parameter of it; `front` and `rear` are logarithms."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._free, self._given = _unknowns(model), _givens(model)
        self._given = {name: one for name, one in self._given.items() if name not in self._free}
        self._all = self._free | self._given
        self.values = dict.fromkeys(OPTIONAL, 0.0)
        self.values |= {name: one.start for name, one in self._all.items()}
        self._weigh()
        for _ in range(2):  # the second time with each output weighted by its remaining error
            self._solve()
            self._weigh()
        self._slopes = self._jacobian(self._all)
        outputs = model.errors(self.values)
        self._windows = np.concatenate([model.windows(name) for name in outputs])
        self._covariances = self._spread()

    def interval(self, **weights: float) -> float:
        """Give the half-width of the 95 % interval of a weighted sum of fitted parameters."""
        vector = np.array([weights.get(name, 0) * one.spread for name, one in self._free.items()])
        white, jackknife, given = (vector @ one @ vector for one in self._covariances)
        quantile = stdtrit(len(self.model.time) - 1, 0.975)
        return math.sqrt(quantile**2 * max(white, jackknife) + 4 * given)

    def at_bound(self, name: str) -> bool:
        """Tell whether a parameter has run to the end of what is plausible."""
        one, value = self._free[name], self.values[name]
        return not one.low + 0.03 * one.spread < value < one.high - 0.03 * one.spread

    def steering_scale(self) -> tuple[float, float]:
        """Give the factor on the steering that would fit best, and its standard deviation."""
        column = list(self._all).index("steer_scale")
        spread = self._given["steer_scale"].spread
        slopes = np.c_[self._slopes[:, : len(self._free)], self._slopes[:, column] / spread]
        steps = self._steps_without_each_window(slopes)[:, -1]
        return 1 + steps.mean(), math.sqrt((len(steps) - 1) * steps.var())

    def _weigh(self) -> None:
        errors = self.model.errors(self.values)
        self._noise = {n: max(math.sqrt(np.mean(e**2)), NOISE[n]) for n, e in errors.items()}

    def _residuals(self, values: Mapping[str, float]) -> np.ndarray:
        errors = self.model.errors(values)
        return np.concatenate([errors[name] / noise for name, noise in self._noise.items()])

    def _jacobian(self, unknowns: Mapping[str, Unknown]) -> np.ndarray:
        """Give the residuals' slopes, per spread of each parameter."""
        here = self._residuals(self.values)
        moved = (
            self._residuals(self.values | {name: self.values[name] + PROBE * one.spread})
            for name, one in unknowns.items()
        )
        return np.column_stack([(there - here) / PROBE for there in moved])

    def _scaled(self) -> np.ndarray:
        return np.array(
            [(self.values[n] - one.start) / one.spread for n, one in self._free.items()]
        )

    def _solve(self) -> None:
        start, spread, low, high = np.array(list(self._free.values())).T

        def move(scaled: np.ndarray) -> None:
            self.values.update(zip(self._free, (start + spread * scaled).tolist(), strict=True))

        def residuals(scaled: np.ndarray) -> np.ndarray:
            move(scaled)
            return np.r_[self._residuals(self.values), scaled]

        def jacobian(scaled: np.ndarray) -> np.ndarray:
            move(scaled)
            return np.r_[self._jacobian(self._free), np.eye(len(scaled))]

        bounds = (low - start) / spread, (high - start) / spread
        first = np.clip(self._scaled(), *bounds)
        move(least_squares(residuals, first, jacobian, bounds, ftol=1e-4, max_nfev=25).x)

    def _spread(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give the covariances from white noise, the jackknife, and errors in the givens."""
        free, given = np.hsplit(self._slopes, [len(self._free)])
        white = np.linalg.inv(free.T @ free + np.eye(len(self._free)))
        steps, shifts = self._steps_without_each_window(free), white @ free.T @ given
        return white, (len(steps) - 1) * np.cov(steps.T, bias=True), shifts @ shifts.T

    def _steps_without_each_window(self, slopes: np.ndarray) -> np.ndarray:
        """Give the Gauss-Newton step that leaving out one window would cause, for each window."""
        residuals, count = self._residuals(self.values), slopes.shape[1]
        matrix = slopes.T @ slopes + np.eye(count)
        gradient = slopes.T @ residuals + np.pad(self._scaled(), (0, count - len(self._free)))
        steps = []
        for window in range(len(self.model.time)):
            rows, errors = slopes[self._windows == window], residuals[self._windows == window]
            steps.append(np.linalg.solve(matrix - rows.T @ rows, rows.T @ errors - gradient))
        return np.array(steps)


def _unknowns(model: Model) -> dict[str, Unknown]:
    """The priors are wide, and take nothing from the user's guesses."""
    unknowns = {
        name: Unknown(math.log(12 * load), 1.0, math.log(1.5 * load), math.log(120 * load))
        for name, mass in zip(("front", "rear"), model.car.axle_masses, strict=True)
        for load in [mass * GRAVITY]
    }
    unknowns["softening"] = Unknown(0.15, 0.2, 0.0, 0.6)
    if "steer_command" in model.signals:
        unknowns["lag"] = Unknown(0.15, 0.5, 0.002, 1.0)
        unknowns["delay"] = Unknown(0.08, 0.5, -0.05, 0.8)
        unknowns["offset"] = Unknown(0.0, 0.1, -0.2, 0.2)
    if "steer" in model.signals:
        unknowns["reading_offset"] = Unknown(0.0, 0.1, -0.2, 0.2)
    if model.signals.keys() & {"vy", "drift"}:
        # Sideslip in steady bends gives the tyres, which frees the transients to give these.
        unknowns["heading"] = Unknown(0.0, 0.03)
        unknowns["inertia_scale"] = Unknown(1.0, 0.1, 0.4, 2.5)
        if "steer" in model.signals:
            unknowns["latency"] = Unknown(0.0, 0.02, -0.1, 0.2)
    return unknowns


def _givens(model: Model) -> dict[str, Unknown]:
    """What is taken as known unless it is fitted, though only this well."""
    return {
        "inertia_scale": Unknown(1.0, 0.05),
        "latency": Unknown(0.0, 0.0025),  # s of the odometry behind the steering's reading
        "steer_scale": Unknown(1.0, 0.005),
        "gyro_bias": Unknown(0.0, 5e-4),
        "point": Unknown(0.0, 0.005 * model.car.wheelbase),
    }
