"""The steering servo and the 2-DOF car, run from the log's inputs over many short windows at once.

    T d' = command(t - delay) - d                         within the steering rate
    m (vy' + v r) = F_f + F_r                             I r' = a F_f - b F_r
    F_f = C_f cos^3(d) (tan(d) - (vy + a r) / v - roll steer)
    F_r = C_r (-(vy - b r) / v - roll steer)
    1 / C = (1 + softening (v r / friction / 9.81)^2) / C_tyres + the bushings' compliance

Roll steer, with camber thrust, follows the lateral acceleration through the body's roll lag. It
and the compliance are those of the vehicle's suspension block, and zero without one.

Arrays are (windows, steps). A window starts from the measured state and is scored only after a
run-in, so that the noise in that state has died away.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from suspkin_ros.studies.identify.log import Series
from suspkin_ros.vehicle.dynamics import lag_share
from suspkin_ros.vehicle.parameters import AXLES, GRAVITY, Vehicle

STEP = 0.0125  # s
RUN_IN, SCORED = 1.25, 2.0  # s
FIRST, LAST = round(RUN_IN / STEP), round((RUN_IN + SCORED) / STEP)
OUTPUTS = ("steer", "yaw_rate", "yaw", "vy", "drift")


def window_times(starts: np.ndarray) -> np.ndarray:
    """Give the grid of each window whose scored part begins at one of `starts` (s)."""
    return starts[:, None] + STEP * np.arange(-FIRST, LAST - FIRST + 1)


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
        self.time = window_times(starts)
        self.speed = signals["speed"].at(self.time)
        self.measured = {name: signals[name].at(self.time) for name in OUTPUTS if name in signals}
        self.acceleration = self.speed * self.measured["yaw_rate"]
        self._roll_steers = [one.roll_steer + one.roll_camber for one in car.budgets]
        self._compliances = [
            (one.compliance_steer + one.compliance_camber) / mass
            for one, mass in zip(car.budgets, car.axle_masses, strict=True)
        ]
        self._servo = lru_cache(maxsize=4)(self._run_servo)
        self._samples = {name: self._place(signals[name]) for name in self.measured}
        self.turning = "yaw" if "yaw" in signals else "yaw_rate"
        if "yaw" in signals:
            del self._samples["yaw_rate"]  # it was derived from the yaw
        if "steer_command" not in signals:
            self._samples.pop("steer", None)
        else:
            time, value = signals["steer_command"]
            time = np.r_[time[0] - 10, time, time[-1] + 10]
            area = np.cumsum(np.r_[value[0], value] * np.diff(time))
            self._command_area = Series(time, np.r_[0, area])

    def predict(self, p: Mapping[str, float], commanded: bool = False) -> dict[str, np.ndarray]:
        """Give the outputs. The car is steered as measured, unless `commanded` or not measured."""
        outputs = {}
        if "steer_command" in self.signals:
            servo = self._servo(p["lag"], p["delay"])
            wheel = servo + p["offset"]
            outputs["steer"] = wheel - p["reading_offset"]
        if "steer" in self.signals and not (commanded and outputs):
            wheel = self.signals["steer"].at(self.time - p["latency"]) + p["reading_offset"]
        vy, rate = self._run_car(p, p["steer_scale"] * wheel)
        vy += (self.point + p["point"] - self.car.cg_to_rear_axle) * rate + p[
            "heading"
        ] * self.speed
        rate += p["gyro_bias"]
        return outputs | {"yaw_rate": rate, "yaw": integral(rate), "vy": vy, "drift": integral(vy)}

    def errors(self, p: Mapping[str, float]) -> dict[str, np.ndarray]:
        """Give model minus measurement at each output's own samples within the scored parts."""
        outputs, errors = self.predict(p), {}
        for name, (window, step, part, value) in self._samples.items():
            before, after = outputs[name][window, step], outputs[name][window, step + 1]
            errors[name] = self._centred(name, before + part * (after - before) - value)
        return errors

    def windows(self, name: str) -> np.ndarray:
        """Give the window of each sample of an output."""
        return self._samples[name][0]

    def explained(self, p: Mapping[str, float]) -> dict[str, float]:
        """Give the part of each output's variance that the model explains."""
        return {
            name: float(
                1 - error.var() / max(self._centred(name, self._samples[name][3]).var(), 1e-12)
            )
            for name, error in self.errors(p).items()
        }

    def _centred(self, name: str, values: np.ndarray) -> np.ndarray:
        """An integral's level within a window means nothing, so take it out."""
        if name not in ("yaw", "drift"):
            return values
        window = self.windows(name)
        return values - np.bincount(window, values)[window] / np.bincount(window)[window]

    def _place(self, series: Series) -> tuple[np.ndarray, ...]:
        window = np.searchsorted(self.time[:, FIRST], series.time, "right") - 1
        position = (series.time - self.time[window, 0]) / STEP
        inside = (window >= 0) & (position < LAST)
        step, part = np.divmod(position[inside], 1)
        return window[inside], step.astype(int), part, series.value[inside]

    def _run_servo(self, lag: float, delay: float) -> np.ndarray:
        """Each command holds until the next. Its mean over a step keeps this smooth in `delay`."""
        car = self.car
        targets = np.diff(self._command_area.at(self.time - delay), axis=1) / STEP
        targets = np.clip(targets, -car.max_steer, car.max_steer).T
        gain, reach = lag_share(STEP, lag), car.max_steer_rate * STEP
        angles = [self.measured["steer"][:, 0] if "steer" in self.measured else targets[0]]
        for target in targets:
            turn = gain * (target - angles[-1])
            angles.append(angles[-1] + np.minimum(np.maximum(turn, -reach), reach))
        return np.array(angles).T

    def _run_car(self, p: Mapping[str, float], wheel: np.ndarray) -> np.ndarray:
        """Give vy at the centre of gravity and yaw rate, by the implicit midpoint rule."""
        car = self.car
        a, b, mass = car.cg_to_front_axle, car.cg_to_rear_axle, car.mass
        inertia = car.yaw_inertia * p["inertia_scale"]
        speed, steer, lateral = (
            np.ascontiguousarray((one[:, 1:] + one[:, :-1]).T) / 2
            for one in (self.speed, wheel, self.acceleration)
        )
        usage = np.minimum((lateral / (car.friction * GRAVITY)) ** 2, 1)
        front, rear = (
            STEP / 2 / speed / ((1 + p["softening"] * usage) / math.exp(p[axle]) + give)
            for axle, give in zip(AXLES, self._compliances, strict=True)
        )
        front *= np.cos(steer) ** 3
        moment = a * front - b * rear
        # The state at a step's middle solves [[m11, m12], [m21, m22]] middle = start + pushed.
        m11, m12 = 1 + (front + rear) / mass, moment / mass + STEP / 2 * speed
        m21, m22 = moment / inertia, 1 + (a * a * front + b * b * rear) / inertia
        scale = (2 / (m11 * m22 - m12 * m21))[:, None]
        by_vy, by_rate = np.stack([m22, -m21], 1) * scale, np.stack([-m12, m11], 1) * scale
        per_front = (by_vy / mass + by_rate * (a / inertia)) * (front * speed)[:, None]
        per_rear = (by_vy / mass - by_rate * (b / inertia)) * (rear * speed)[:, None]
        pushed = per_front * np.tan(steer)[:, None]
        by_roll = -per_front * self._roll_steers[0] - per_rear * self._roll_steers[1]
        by_vy[:, 0] -= 1
        by_rate[:, 1] -= 1
        rate = self.measured["yaw_rate"][:, 0]
        slip = self.acceleration[:, 0] * car.axle_masses[1] / math.exp(p["rear"])
        states = [np.array([b * rate - slip * self.speed[:, 0], rate])]
        rolled = self.acceleration[:, 0].copy()  # the lateral acceleration that the roll matches
        follow = lag_share(STEP, car.suspension.roll_time_constant) if car.suspension else 0.0
        for step, constant in enumerate(pushed):
            vy, rate = states[-1]
            states.append(after := by_vy[step] * vy + by_rate[step] * rate + constant)
            if follow:
                after += by_roll[step] * rolled
                sideways = (after[0] - vy) / STEP + speed[step] * (after[1] + rate) / 2
                rolled += follow * (sideways - rolled)
        return np.clip(np.array(states).transpose(1, 2, 0), -1e3, 1e3)
