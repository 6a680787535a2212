"""Output-error least squares, with priors, unknown banking, and intervals for correlated errors.

    minimise  sum(((model - measurement) / noise)^2) + sum(((value - mean) / sigma)^2)
              + sum((side force / its spread)^2)

Each window has a side force of its own, for banking and wind, which may change steadily. It also
has its own error of the heading, which turns the measured sideslip. These act almost linearly, so
they are projected out of that window's residuals. Their spreads and each output's noise are
measured between rounds. A window with unusually large errors, as at a glitch, counts for less.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.special import stdtrit

from suspkin_ros.planning.speed import TINY
from suspkin_ros.studies.identify.prediction import MAX_LATENCY, Prediction, Values
from suspkin_ros.vehicle.parameters import GRAVITY
from suspkin_ros.vehicle.single_track import Parameters

PLACES = {"base_link_offset": "drift", "velocity_offset": "vy"}  # and the signal that shows each
# In each output's SI unit. Below this the model's own error rules, and a weight must not grow.
LEAST_NOISE = {"steer": 2e-4, "yaw_rate": 1e-3, "yaw": 2e-4, "vy": 2e-3, "drift": 1e-3}
LEAST_SHARE = 0.01  # of an output's own variation: a lasting error that the model always has
UNUSUAL = 2.0  # times the median window's error, beyond which a window's weight falls
# The first guess at the spread of what differs between windows: a crossfall of 3 % (m/s^2), that
# much change in a second, and the wander of a good heading sensor (rad).
SPREADS = {"side_force": 0.3, "twist": 0.3, "wander": 0.001}
LEAST_SPREAD = 0.07  # of that guess, from which a spread can still grow again
PARTS = 6  # of the drive, that the jackknife leaves out in turn: each is longer than a bend
EVIDENCE = 20  # windows that a longer drive counts as: the model's own errors do not average out
ROUNDS, TOLERANCE, MAX_EVALUATIONS = 5, 1e-3, 12  # the solver takes 2 to 4 evaluations a round
WEIGHINGS = 2  # before each round: the noise and the spreads depend on each other
NEAR_BOUND = 0.05  # sigmas of a prior: the solver stays strictly inside its bounds


class Prior(NamedTuple):
    """What is believed of a value before the drive."""

    mean: float
    sigma: float
    low: float = -math.inf
    high: float = math.inf


class Fit:
    """`values` are the best ones. The stiffnesses `front` and `rear` are logarithms of N/rad."""

    def __init__(self, model: Prediction, stated: Mapping[str, float], one_pose: bool) -> None:
        """`stated` has those of PLACES that the user has measured.

        With `one_pose`, position and heading come in one message.
        """
        self.model = model
        self.values = Parameters.of(model.car)._asdict() | dict.fromkeys(SPREADS, 0.0)
        self.priors = _priors(model, stated, one_pose)
        self._spreads = dict(SPREADS)
        mean, sigma, low, high = np.array(list(self.priors.values())).T
        bounds = (low - mean) / sigma, (high - mean) / sigma
        weight = math.sqrt(min(EVIDENCE / len(model.starts), 1.0))

        def residuals(scaled: np.ndarray) -> np.ndarray:
            self.values.update(zip(self.priors, (mean + sigma * scaled).tolist(), strict=True))
            self.values["front"] = self.values["rear"] + self.values["balance"]
            return np.r_[weight * self._residuals().ravel(), scaled] if self._noise else scaled

        self._noise: dict[str, np.ndarray] = {}
        self._pushed = np.zeros((len(model.measured), 1, 1))  # the side forces' part of the errors
        scaled = residuals(np.clip(0, *bounds))
        for _ in range(ROUNDS):
            for _ in range(WEIGHINGS):
                self._weigh()
            solution = least_squares(
                residuals, scaled, bounds=bounds, ftol=TOLERANCE, max_nfev=MAX_EVALUATIONS
            )
            residuals(scaled := solution.x)
        self._covariances = _covariances(solution.jac, solution.fun, len(model.starts))

    def estimate(self, **weights: float) -> tuple[float, float]:
        """Give a weighted sum of fitted values, and the half-width of its 95 % interval."""
        vector = np.array([weights.get(name, 0) * one.sigma for name, one in self.priors.items()])
        jackknife, white, priors = (vector @ one @ vector for one in self._covariances)
        value = sum(weight * self.values[name] for name, weight in weights.items())
        return value, math.sqrt(max(jackknife, white) + priors)

    def surprise(self, name: str) -> float:
        """Give how far the drive has moved a value, in standard deviations of the move expected."""
        one, index = self.priors[name], list(self.priors).index(name)
        remaining = sum(part[index, index] for part in self._covariances[1:]) / 4
        return (self.values[name] - one.mean) / one.sigma / math.sqrt(max(1 - remaining, 1e-3))

    def at_bound(self, name: str) -> bool:
        """Tell whether a value has run to the end of what is plausible."""
        one, value = self.priors[name], self.values[name]
        return not one.low + NEAR_BOUND * one.sigma < value < one.high - NEAR_BOUND * one.sigma

    def explained(self, name: str) -> float:
        """Give the share of an output's variance that the model explains, apart from glitches."""
        measured, weights = self.model.measured[name], self._noise[name] ** -2
        error = np.mean(weights * (self.model.predict(self.values)[name] - measured) ** 2)
        return float(1 - error / max(np.mean(weights * (measured - measured.mean()) ** 2), 1e-12))

    def _weigh(self) -> None:
        """Measure each output's noise in each window, and then the side forces and their spread."""
        errors = self._errors(self.values)
        for name, left in zip(self.model.measured, errors - self._pushed, strict=True):
            sizes = np.sqrt(np.mean(left**2, axis=1, keepdims=True)) + LEAST_NOISE[name]
            sizes = np.maximum(sizes / UNUSUAL, np.median(sizes))
            # Errors that last are fewer than their samples: compare means over half a window.
            halves = (left / sizes).reshape(2 * len(left), -1)
            correlated = halves.shape[1] * np.mean(halves.mean(axis=1) ** 2)
            least = LEAST_SHARE * self.model.measured[name].std() * math.sqrt(halves.shape[1])
            self._noise[name] = np.maximum(sizes * math.sqrt(max(correlated, 1.0)), least)

        pushes = [self._errors(self.values | {n: one}) - errors for n, one in self._spreads.items()]
        effects = np.stack([self._weighted(push) for push in pushes], axis=2)
        self._directions, strengths, _ = np.linalg.svd(effects, full_matrices=False)
        self._shares = 1 - (1 + strengths**2) ** -0.5
        covariance = np.linalg.inv(np.eye(len(pushes)) + effects.transpose(0, 2, 1) @ effects)
        forces = np.einsum("wkj,wrj,wr->kw", covariance, effects, self._weighted(errors))
        self._pushed = np.einsum("kw,kows->ows", forces, pushes)
        determined = np.sum(1 - np.diagonal(covariance, axis1=1, axis2=2), axis=0)
        for name, ratio in zip(
            self._spreads, np.sum(forces**2, axis=1) / (determined + TINY), strict=True
        ):
            spread = self._spreads[name] * math.sqrt(ratio)  # MacKay's update
            self._spreads[name] = max(spread, LEAST_SPREAD * SPREADS[name])

    def _errors(self, values: Values) -> np.ndarray:
        """Give model less measurement, by output, window and sample."""
        predicted = self.model.predict(values)
        return np.array([predicted[name] - one for name, one in self.model.measured.items()])

    def _weighted(self, errors: np.ndarray) -> np.ndarray:
        """Give a row for each window, of all its errors over their noise."""
        return np.hstack(list(errors / np.array(list(self._noise.values()))))

    def _residuals(self) -> np.ndarray:
        """Whiten each window's errors by (1 + N N')^(-1/2), where N is its side forces' effect."""
        errors = self._weighted(self._errors(self.values))
        along = self._shares * np.einsum("wrk,wr->wk", self._directions, errors)
        return errors - np.einsum("wrk,wk->wr", self._directions, along)


def _covariances(jacobian: np.ndarray, residuals: np.ndarray, windows: int) -> list[np.ndarray]:
    """Give three covariances, each times its 95 % quantile squared, in sigmas of the priors.

    The first two measure the data's part, by a jackknife and as white noise. The third is the
    priors' part, which covers what the drive does not show.
    """
    matrix, gradient = jacobian.T @ jacobian, jacobian.T @ residuals
    inverse = np.linalg.inv(matrix)
    data, count = inverse - inverse @ inverse, min(PARTS, windows)
    steps = []
    for part in np.array_split(np.arange(len(residuals) - len(matrix)).reshape(windows, -1), count):
        rows, errors = jacobian[part.ravel()], residuals[part.ravel()]
        steps.append(np.linalg.solve(matrix - rows.T @ rows, rows.T @ errors - gradient))
    jackknife = (count - 1) * np.cov(np.transpose(steps), bias=True)
    return [stdtrit(count - 1, 0.975) ** 2 * jackknife, 4 * data, 4 * inverse @ inverse]


def _priors(model: Prediction, stated: Mapping[str, float], one_pose: bool) -> dict[str, Prior]:
    """Give the values to fit. The priors are wide, and centred on the vehicle file."""
    car, (front, rear) = model.car, model.car.effective_stiffness
    stiffnesses = (math.log(per_load * car.axle_masses[1] * GRAVITY) for per_load in (1.5, 150))
    peak = np.percentile(np.abs(model.acceleration), 99) / GRAVITY
    grip = Prior(max(math.log(1.1 * peak / min(car.axle_friction)), 0.0), 0.3, -1.0, 3.0)
    reach = -1.5 * car.wheelbase, 2.5 * car.wheelbase
    places = {key: Prior(0.0, 0.5 * car.wheelbase, *reach) for key in PLACES}  # m
    places |= {key: Prior(place, 0.02 * car.wheelbase) for key, place in stated.items()}
    headed = bool(model.signals.keys() & {"yaw", "drift"})  # a heading has shown the gyro's bias
    latency = Prior(0.0, 0.05, -MAX_LATENCY, MAX_LATENCY)  # s
    return {
        "rear": Prior(math.log(rear), 0.7, *stiffnesses),
        "balance": Prior(math.log(front / rear), 0.4),  # `front` less `rear`
        "front_grip": grip,
        "rear_grip": grip,
        "load_sensitivity": Prior(0.6, 0.3, -0.2, 1.2),
        "inertia_scale": Prior(1.0, 0.15, 0.4, 2.5),
        "steer_gain": Prior(car.steer_gain, 0.15, 0.2, 5.0),
        "progression": Prior(0.0, 0.2),  # share that the gain grows by, from straight to the lock
        "offset": Prior(car.steer_offset, 0.05, -0.2, 0.2),  # rad
        "banking": Prior(0.0, 0.3),  # m/s^2 toward the inside of a usual bend
        "gyro_bias": Prior(0.0, 3e-4 if headed else 3e-3),  # rad/s
        "gyro_lag": Prior(0.01, 0.1 if "steer" in model.signals else 0.005, 0.0, 1.0),  # s
        "lag": Prior(car.steer_time_constant, 0.2, 0.002, 1.0),  # s
        "delay": Prior(car.steer_delay, 0.2, -0.05, 0.8),  # s
        "steer_bias": Prior(0.0, 0.02 if "steer" in model.measured else 1e-6),  # rad
        "latency_steer": latency if "steer" in model.signals else Prior(0.0, 1e-6),
        **places,
        "vy_misalignment": Prior(0.0, 0.03),  # rad
        "vy_scale": Prior(1.0, 0.03),
        "latency_vy": latency,
        "pose_misalignment": Prior(0.0, 0.03),  # rad
        "latency_pose": latency,
        "skew": Prior(0.0, 0.005 if one_pose else 0.05),  # s
    }
