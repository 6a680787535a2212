"""The steering servo and the single-track car, run from the log's inputs over many short windows.

The car is that of vehicle/single_track.py, with these inputs and stiffnesses:

    T d' = command(t - delay) - d                         within the steering rate
    d_f = tan(d) - roll steer                             d_r = -roll steer
    1 / C = (1 + softening (v r / friction / g)^2) / C_tyres + the axle's compliance
    C_tyres = C_0 exp(-+ transfer m v' / g / the axle's mass)      front -, rear +

and C_f times cos^3(d), which is what is left of the front force across the body at large angles.

Roll steer, with camber thrust, follows the lateral acceleration through the body's roll lag. It
and the compliance are those of the vehicle's suspension block, and zero without one.

Time is that of the turning signal: `yaw_rate`, or else `yaw`. Every other signal has a latency
behind it, which may be negative. A heading that is `skew` later than its position looks like slip:

    logged drift(t + latency_position) = drift(t) + skew * integral of (v r)(t - skew / 2)

Arrays are (windows, steps). A window starts from the measured state and is scored only after a
run-in, so that the noise in that state has died away.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.fft import dct, idct
from scipy.ndimage import uniform_filter1d

from suspkin_ros.studies.identify.log import Series
from suspkin_ros.vehicle.lag import lag_share
from suspkin_ros.vehicle.linear_single_track import state_space
from suspkin_ros.vehicle.parameters import AXLES, GRAVITY, Vehicle

STEP = 0.0125  # s: a quarter of the controller's period
RUN_IN = 1.25  # s: several time constants of a car's yaw response
SCORED = 2.0  # s: short enough for the pose's own drift to stay small
FIRST, LAST = round(RUN_IN / STEP), round((RUN_IN + SCORED) / STEP)  # indices of the scored part
OUTPUTS = ("steer", "yaw_rate", "yaw", "vy", "drift")
SIDESLIPS = ("vy", "drift")
INTEGRALS = ("yaw", "drift")  # outputs whose level within a window means nothing
MAX_LATENCY = 0.3  # s, either way: each window is run on for as long
COMMAND_HOLD = 10.0  # s for which the first and the last command hold: longer than a window
SPEED_SPAN = 0.4  # s over which the speed is differenced, against its noise
SPECTRUM_LINES = 41  # averaged for a signal's power: that leaves 22 % of scatter
DIVERGED = 1e3  # m/s and rad/s: bounds the residuals of an unstable trial car
# The parameters that change the car's motion. The others only change how it is measured.
MOTION = (*AXLES, "softening", "transfer", "inertia_scale", "steer_scale", "latency_speed")
SERVO, STEER_READING = ("lag", "delay", "offset"), ("latency_steer", "reading_offset")

Parameters = Mapping[str, float]  # by the names that fit.py declares


class _Samples(NamedTuple):
    """An output's measurements within the scored parts, and their places on the windows' grid."""

    window: np.ndarray
    step: np.ndarray  # the index of that in which each lies
    fraction: np.ndarray  # of that step
    value: np.ndarray


def window_times(starts: np.ndarray, extra: float = 0.0) -> np.ndarray:
    """Give the grid of each window whose scored part begins at one of `starts` (s)."""
    return starts[:, None] + STEP * np.arange(-FIRST, LAST - FIRST + 1 + round(extra / STEP))


def integral(rates: np.ndarray) -> np.ndarray:
    """Integrate along each window, from zero."""
    return STEP * (np.cumsum(rates, axis=1) - (rates + rates[:, :1]) / 2)


class Model:
    """Predicts those of OUTPUTS that are among the signals.

    `vy` and `drift`, its integral, belong to a point `point` metres ahead of the rear axle.
    """

    def __init__(
        self, car: Vehicle, signals: Mapping[str, Series], starts: np.ndarray, point: float
    ) -> None:
        self.car, self.signals, self.point = car, signals, point
        self.time, self._grid = window_times(starts), window_times(starts, MAX_LATENCY)
        self.sideslip = next((name for name in SIDESLIPS if name in signals), "")
        self.speed = signals["speed"].at(self.time)
        self.measured = {name: signals[name].at(self.time) for name in OUTPUTS if name in signals}
        self.acceleration = self.speed * self.measured["yaw_rate"]
        self._roll_steers = [one.roll_steer + one.roll_camber for one in car.budgets]
        self._compliances = [sum(axle.compliance) if axle else 0.0 for axle in car.axles]
        self._yaw_rate = signals["yaw_rate"].at(self._grid)
        before, after = (signals["speed"].at(self._grid + way * SPEED_SPAN / 2) for way in (-1, 1))
        self._forward_acceleration = _middles(after - before) / SPEED_SPAN
        if "steer" in signals:
            self._steer = _denoised(signals["steer"])
        self._servo = lru_cache(maxsize=4)(self._run_servo)
        self._motion = lru_cache(maxsize=2 * len(MOTION))(self._run)  # outlasts a Jacobian's steps
        self._samples = {name: self._place(signals[name]) for name in self.measured}
        self.turning = "yaw" if "yaw" in signals else "yaw_rate"
        if "yaw" in signals:
            del self._samples["yaw_rate"]  # it was derived from the yaw
        if "steer_command" not in signals:
            self._samples.pop("steer", None)
        else:
            time, value = signals["steer_command"]
            time = np.r_[time[0] - COMMAND_HOLD, time, time[-1] + COMMAND_HOLD]
            area = np.cumsum(np.r_[value[0], value] * np.diff(time))
            self._command_area = Series(time, np.r_[0, area])

    def predict(self, p: Parameters, commanded: bool = False) -> dict[str, np.ndarray]:
        """Give the outputs. The car is steered as measured, unless `commanded` or not measured."""
        outputs = {}
        if "steer_command" in self.signals:
            outputs["steer"] = self._servo(p["lag"], p["delay"]) + p["offset"] - p["reading_offset"]
        measured = "steer" in self.signals and not (commanded and outputs)
        names = (*MOTION, *(STEER_READING if measured else SERVO))
        speed, vy, rate = self._motion(*((name, p[name]) for name in names)).copy()
        vy += (self.point + p["point"]) * rate + p["heading"] * speed
        vy *= p["sideslip_scale"]
        outputs["vy"] = _delayed(vy, p["latency_vy"])
        vy += p["skew"] * _delayed(speed * rate, p["skew"] / 2)
        outputs["drift"] = _delayed(integral(vy), p["latency_position"])
        rate += p["gyro_bias"]
        outputs |= {"yaw_rate": rate, "yaw": integral(rate)}
        return {name: values[:, : LAST + 1] for name, values in outputs.items()}

    def errors(self, p: Parameters) -> dict[str, np.ndarray]:
        """Give model minus measurement at each output's own samples within the scored parts."""
        outputs, errors = self.predict(p), {}
        for name, (window, index, fraction, value) in self._samples.items():
            before, after = outputs[name][window, index], outputs[name][window, index + 1]
            errors[name] = self._centred(name, before + fraction * (after - before) - value)
        return errors

    def windows(self, name: str) -> np.ndarray:
        """Give the window of each sample of an output."""
        return self._samples[name].window

    def explained(self, p: Parameters) -> dict[str, float]:
        """Give the part of each output's variance that the model explains."""
        explained = {}
        for name, error in self.errors(p).items():
            variance = self._centred(name, self._samples[name].value).var()
            explained[name] = float(1 - error.var() / max(variance, 1e-12))
        return explained

    def _centred(self, name: str, values: np.ndarray) -> np.ndarray:
        """Take each window's mean out of an integral."""
        if name not in INTEGRALS:
            return values
        window = self.windows(name)
        return values - np.bincount(window, values)[window] / np.bincount(window)[window]

    def _place(self, series: Series) -> _Samples:
        window = np.searchsorted(self.time[:, FIRST], series.time, "right") - 1
        position = (series.time - self.time[window, 0]) / STEP
        inside = (window >= 0) & (position < LAST)
        index, fraction = np.divmod(position[inside], 1)
        return _Samples(window[inside], index.astype(int), fraction, series.value[inside])

    def _run_servo(self, lag: float, delay: float) -> np.ndarray:
        """Each command holds until the next. Its mean over a step keeps this smooth in `delay`."""
        car = self.car
        targets = np.diff(self._command_area.at(self._grid - delay), axis=1) / STEP
        targets = np.clip(targets, -car.max_steer, car.max_steer).T
        gain, reach = lag_share(STEP, lag), car.max_steer_rate * STEP
        angles = [self.measured["steer"][:, 0] if "steer" in self.measured else targets[0]]
        for target in targets:
            turn = gain * (target - angles[-1])
            angles.append(angles[-1] + np.minimum(np.maximum(turn, -reach), reach))
        return np.array(angles).T

    def _run(self, *items: tuple[str, float]) -> np.ndarray:
        """Give speed, vy and yaw rate, for the parameters of MOTION and one way of steering."""
        p = dict(items)
        if "lag" in p:
            wheel = self._servo(p["lag"], p["delay"]) + p["offset"]
        else:
            wheel = self._steer.at(self._grid + p["latency_steer"]) + p["reading_offset"]
        speed = self.signals["speed"].at(self._grid + p["latency_speed"])
        return np.array([speed, *self._run_car(p, speed, p["steer_scale"] * wheel)])

    def _run_car(self, p: Parameters, speeds: np.ndarray, wheel: np.ndarray) -> np.ndarray:
        """Give the rear axle's vy and the yaw rate, from steady sideslip at each window's start."""
        car, speed, steer = self.car, _middles(speeds), _middles(wheel)
        transition, by_steer = self._discretised(p, speed, steer)
        steered = by_steer[:, 0] * np.tan(steer)
        by_roll = -by_steer[:, 0] * self._roll_steers[0] - by_steer[:, 1] * self._roll_steers[1]
        rolled = self.acceleration[:, 0].copy()  # the lateral acceleration that the roll matches
        roll_share = lag_share(STEP, car.suspension.roll_time_constant) if car.suspension else 0.0
        slip = rolled * car.axle_masses[1] / math.exp(p["rear"])
        states = [np.array([-slip * self.speed[:, 0], self.measured["yaw_rate"][:, 0]])]
        for step in range(len(speed)):
            vy, rate = states[-1]
            after = transition[:, 0, step] * vy + transition[:, 1, step] * rate + steered[:, step]
            states.append(after)
            if roll_share:
                after += by_roll[:, step] * rolled
                gained = after[0] - vy + car.cg_to_rear_axle * (after[1] - rate)
                lateral = gained / STEP + speed[step] * (after[1] + rate) / 2
                rolled += roll_share * (lateral - rolled)
        return np.clip(np.array(states).transpose(1, 2, 0), -DIVERGED, DIVERGED)

    def _discretised(
        self, p: Parameters, speed: np.ndarray, steer: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give each step's matrices by the implicit midpoint rule, which is stable at low speed.

        x(t + h) = (2 M - 1) x(t) + h M B u        M = (1 - h A / 2)^-1
        """
        car, lateral = self.car, speed * _middles(self._yaw_rate)
        softer = 1 + p["softening"] * np.minimum((lateral / (car.friction * GRAVITY)) ** 2, 1)
        moved = p["transfer"] * car.mass * self._forward_acceleration / GRAVITY  # kg, to the rear
        front, rear = (
            1 / (softer * np.exp(way * moved / mass - p[axle]) + compliance)
            for axle, way, mass, compliance in zip(
                AXLES, (1, -1), car.axle_masses, self._compliances, strict=True
            )
        )
        front *= np.cos(steer) ** 3
        by_state, by_steer = state_space(car, speed, front, rear, p["inertia_scale"])
        identity = np.eye(2)[..., None, None]
        (a, b), (c, d) = identity - STEP / 2 * by_state
        inverse = np.array([[d, -b], [-c, a]]) / (a * d - b * c)
        return 2 * inverse - identity, STEP * np.einsum("ij...,jk...->ik...", inverse, by_steer)


def _denoised(series: Series) -> Series:
    """Apply a Wiener filter, taking the top quarter of the spectrum for white noise.

    Noise in the input would favour a sluggish car, which passes less of it on.
    """
    spectrum = dct(series.value)
    power = uniform_filter1d(spectrum**2, SPECTRUM_LINES)
    noise = power[3 * len(power) // 4 :].mean()
    return Series(series.time, idct(spectrum * (1 - noise / np.maximum(power, noise + 1e-30))))


def _delayed(values: np.ndarray, latency: float) -> np.ndarray:
    """Shift each window later by `latency` seconds, holding its ends."""
    whole, fraction = divmod(-latency / STEP, 1)
    index = np.arange(values.shape[1]) + int(whole)
    before, after = (values.take(index + step, axis=1, mode="clip") for step in (0, 1))
    return before + fraction * (after - before)


def _middles(values: np.ndarray) -> np.ndarray:
    """Give the values in the middle of each step, as (steps, windows)."""
    return np.ascontiguousarray((values[:, 1:] + values[:, :-1]).T) / 2
