"""What the sensors should have read, by the controller's own single-track model.

The drive is cut into short windows. Each starts from the measured yaw rate, follows the logged
speed and steering, and is scored only after a run-in, in which the error of that start dies away.
Arrays are (windows, steps). Around the model stand the steering and the sensors:

    T d' = command(t - delay) - d        within the steering rate; `steer` reads d + its bias
    wheel angle = steer_gain d (1 + progression (d^2 - usual d^2) / lock^2) + offset
    vy = the rear axle's + place r + misalignment v        and likewise the rate of `drift`

Time is that of the turning signal, `yaw_rate` or else `yaw`, before its own first-order filter.
Every other signal has a latency behind it, which may be negative. A heading that is `skew` later
than its position adds skew v r to the rate of `drift`, and so looks like slip.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

import casadi as ca
import numpy as np
from scipy.fft import dct, idct
from scipy.ndimage import uniform_filter1d
from scipy.signal import lfilter

from suspkin_ros.bags.log import Series
from suspkin_ros.vehicle.lag import lag_share
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.single_track import Parameters, State, move, pack, parts

STEP = 0.025  # s: half the controller's period, for a small car's quick response
RUN_IN = 1.25  # s: several time constants of a car's yaw response
SCORED = 2.0  # s: short enough for the banking to stay the same, and the pose's drift small
MAX_LATENCY = 0.3  # s, either way: each window runs on for as long
GRID = np.arange(-RUN_IN, SCORED + MAX_LATENCY + STEP / 2, STEP)  # s from the scored part's start
SAMPLES = np.arange(0, SCORED, 0.05)  # s: the measurements nearest to these are scored
INTEGRALS = ("yaw", "drift")  # outputs whose level within a window means nothing
COMMAND_HOLD = 10.0  # s for which the first and the last command hold: longer than a window
SPEED_SPAN = 0.3  # s over which the speed is averaged, against its noise
BEND_SPAN = 4.0  # s over which curvature is averaged to give the road's, without the weaving
SPECTRUM_LINES = 41  # averaged for a signal's power: that leaves 22 % of scatter
# The values that change the car's motion. The others only change how it is measured.
LINKAGE = ("latency_steer", "steer_bias", "progression")
MOTION = (*Parameters._fields, "inertia_scale", "banking", "twist", *LINKAGE)
SERVO = ("lag", "delay")

Values = Mapping[str, float]  # by the names that fit.py declares


class Prediction:
    """Predicts the signals that a log has, in the windows whose scored parts begin at `starts`."""

    def __init__(self, car: Vehicle, signals: Mapping[str, Series], starts: np.ndarray) -> None:
        self.car, self.signals, self.starts = car, signals, starts
        self.turning = "yaw" if "yaw" in signals else "yaw_rate"
        self._grid = grid = starts[:, None] + GRID
        self.speed = signals["speed"].mean(grid, SPEED_SPAN)
        self._yaw_rate = signals["yaw_rate"].mean(grid, STEP)
        self.acceleration = self.speed * signals["yaw_rate"].mean(grid, SPEED_SPAN)
        bend = signals["yaw_rate"].mean(grid, BEND_SPAN) / self.speed
        self._bend = np.tanh(_middles(bend) / (bend.std() + abs(bend.mean())))
        outputs = [self.turning, *(name for name in ("vy", "drift") if name in signals)]
        if "steer" in signals:
            self._steer = _denoised(signals["steer"])
            outputs += ["steer"] * ("steer_command" in signals)
        nearest = {name: signals[name].nearest(starts[:, None] + SAMPLES) for name in outputs}
        self.times = {name: series.time for name, series in nearest.items()}
        self.measured = {name: _centred(name, series.value) for name, series in nearest.items()}
        self._servo = lru_cache(maxsize=4)(self._run_servo)
        self._motion = lru_cache(maxsize=2 * len(MOTION))(self._run)  # outlasts a Jacobian's steps
        self._driver = lru_cache(maxsize=2)(self._compile)

    def predict(self, p: Values) -> dict[str, np.ndarray]:
        """Give each output at its `times`."""
        names = MOTION if "steer" in self.signals else MOTION + SERVO
        vy, rate = self._motion(*((name, p[name]) for name in names))
        pose, velocity = (p[f"{name}_misalignment"] + p["wander"] for name in ("pose", "vy"))
        drift = vy + p["base_link_offset"] * rate + pose * self.speed
        vy = p["vy_scale"] * vy + p["velocity_offset"] * rate + velocity * self.speed
        heading = _integral(rate)
        drift += self.speed * (heading - self._at(heading, self._grid - p["skew"]))
        gyro = _filtered(rate, p["gyro_lag"]) + p["gyro_bias"]
        outputs = {
            "yaw_rate": gyro,
            "yaw": _integral(gyro),
            "vy": vy,
            "drift": _integral(drift),
        }
        if "steer" in self.measured:
            outputs["steer"] = self._servo(p["lag"], p["delay"]) + p["steer_bias"]
        latencies = {"vy": p["latency_vy"], "drift": p["latency_pose"]}
        return {
            name: _centred(name, self._at(outputs[name], times - latencies.get(name, 0.0)))
            for name, times in self.times.items()
        }

    def _at(self, values: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Interpolate within each window."""
        steps = np.clip((times - self._grid[:, :1]) / STEP, 0, len(GRID) - 1)
        places = steps + len(GRID) * np.arange(len(values))[:, None]
        return np.interp(places, np.arange(values.size), values.ravel())

    def _run_servo(self, lag: float, delay: float) -> np.ndarray:
        """Each command holds until the next. Its mean over a step keeps this smooth in `delay`."""
        car, (time, value) = self.car, self.signals["steer_command"]
        time = np.r_[time[0] - COMMAND_HOLD, time, time[-1] + COMMAND_HOLD]
        area = Series(time, np.r_[0, np.cumsum(np.r_[value[0], value] * np.diff(time))])
        targets = np.diff(area.at(self._grid - delay), axis=1) / STEP
        targets = np.clip(targets, -car.max_steer, car.max_steer).T
        share, reach = lag_share(STEP, lag), car.max_steer_rate * STEP
        angles = [self._steer.at(self._grid[:, 0]) if "steer" in self.signals else targets[0]]
        for target in targets:
            turn = share * (target - angles[-1])
            angles.append(angles[-1] + np.minimum(np.maximum(turn, -reach), reach))
        return np.array(angles).T

    def _run(self, *items: tuple[str, float]) -> np.ndarray:
        """Give the rear axle's vy and the yaw rate, from steady sideslip at each window's start."""
        p = dict(items)
        if "steer" in self.signals:
            steer = self._steer.at(self._grid + p["latency_steer"]) - p["steer_bias"]
        else:
            steer = self._servo(p["lag"], p["delay"])
        squares = (steer / self.car.max_steer) ** 2
        usual = np.average(squares, weights=squares)  # leaves `steer_gain` the best constant one
        steer = steer * (1 + p["progression"] * (squares - usual))
        side = p["side_force"] + p["banking"] * self._bend + p["twist"] * (GRID[1:] - SCORED / 2)
        slip = (self.acceleration[:, 0] - side[:, 0]) * self.car.axle_masses[1] / np.exp(p["rear"])
        motion = np.empty((len(self.starts), len(GRID), 2))
        motion[:, 0] = np.c_[-slip * self.speed[:, 0], self._yaw_rate[:, 0]]
        courses = (
            self.speed[:, :-1],
            np.diff(self.speed) / STEP,
            steer[:, :-1],
            np.diff(steer),
            side,
        )
        inputs = np.stack(courses, axis=2)
        parameters = np.array([p[name] for name in Parameters._fields])
        buffer, evaluate = self._driver(p["inertia_scale"]).buffer()
        buffer.set_arg(2, parameters.data)
        for held, states in zip(inputs, motion, strict=True):
            buffer.set_arg(0, states[0].data)
            buffer.set_arg(1, held.reshape(-1).data)
            buffer.set_res(0, states[1:].reshape(-1).data)
            evaluate()
        return motion.transpose(2, 0, 1)

    def _compile(self, inertia_scale: float) -> ca.Function:
        """Give a function that runs one window along the logged speed and steering."""
        car = replace(self.car, yaw_inertia=self.car.yaw_inertia * inertia_scale)
        motion, held = ca.SX.sym("motion", 2), ca.SX.sym("held", 5)
        values = ca.SX.sym("parameters", len(Parameters._fields))
        speed, acceleration, steer, turn, side_force = parts(held)
        now = State(0, 0, 0, speed, motion[0], motion[1], steer, acceleration)
        parameters = Parameters(*parts(values))._replace(side_force=side_force)
        steering, driving = (steer + turn / 2, steer + turn), (acceleration, acceleration)
        after = move(car, now, parameters, steering, driving, STEP, dynamic=True)
        step = ca.Function("step", [motion, held, values], [pack((after.vy, after.yaw_rate))])
        first, course = ca.MX.sym("first", 2), ca.MX.sym("course", 5, len(GRID) - 1)
        given = ca.MX.sym("parameters", values.numel())
        run = step.mapaccum(len(GRID) - 1)(first, course, given)
        return ca.Function("window", [first, course, given], [run])


def _denoised(series: Series) -> Series:
    """Apply a Wiener filter, taking the top quarter of the spectrum for white noise.

    Noise in the input would favour a sluggish car, which passes less of it on.
    """
    spectrum = dct(series.value)
    power = uniform_filter1d(spectrum**2, SPECTRUM_LINES)
    noise = power[3 * len(power) // 4 :].mean()
    return Series(series.time, idct(spectrum * (1 - noise / np.maximum(power, noise + 1e-30))))


def _centred(name: str, values: np.ndarray) -> np.ndarray:
    """Take each window's mean out of an integral."""
    return values - values.mean(axis=1, keepdims=True) if name in INTEGRALS else values


def _filtered(values: np.ndarray, lag: float) -> np.ndarray:
    """Pass each window through a first-order filter, by the bilinear transform."""
    steps, first = 2 * lag / STEP, values[:, :1]
    return first + lfilter([1, 1], [1 + steps, 1 - steps], values - first)


def _integral(rates: np.ndarray) -> np.ndarray:
    return STEP * (np.cumsum(rates, axis=1) - rates / 2)


def _middles(values: np.ndarray) -> np.ndarray:
    return (values[:, 1:] + values[:, :-1]) / 2
