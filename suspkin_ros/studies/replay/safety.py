"""Would the margin have covered the controller's prediction errors on a drive that others drove?

The logged steering and speed stand for the plan. They are turned into the commands that make the
vehicle file's actuators follow them, and given to the controller's own observer one lead time
early. Its estimate is then the plan's end, which `PlanErrors` scores and the margin learns from.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from suspkin_ros.control.estimation.estimate import AT_REST, Estimate
from suspkin_ros.control.estimation.observer import MAX_AGE, Observer
from suspkin_ros.control.estimation.plan_errors import PlanErrors, lead_time
from suspkin_ros.control.presets import make_margin
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.vehicle.envelope import Envelope
from suspkin_ros.vehicle.lag import lag_share
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.state import VehicleState

SPEED_SAMPLES = 5  # averaged, so that the speed's noise does not pass for drive and brakes
MOVING = 0.3  # wheelbases a second: slower steps teach the margin, but are not counted
ONE_MOMENT = 2.0  # s: excesses that lie closer together have one cause
NEAR_LIMIT = 0.7  # of the grip, beyond which tyres are far from linear
GLITCH = 0.5  # of an error: a leap of the pose that is as large explains it
MEMORY = 20.0  # s of driving with which a moment's steering is compared
SURPRISE = 2.0  # times the fastest steering of that time, or the tightest turn, that stands out


class Step(NamedTuple):
    """One prediction, at the time at which it was scored."""

    time: float  # s
    speed: float  # m/s
    lateral_acceleration: float  # m/s^2
    error: float  # m across the car, at the nose or the tail
    kinematic_error: float  # m: the same for a kinematic bicycle
    margin: float  # m that the controller would have kept


class Moment(NamedTuple):
    """A time at which the errors exceeded the margin."""

    worst: Step
    steps: int
    cause: str


class MarginCheck:
    """`steps` has each prediction while the car moved, and `moments` those that went wrong."""

    def __init__(self, car: Vehicle, settings: ControllerSettings) -> None:
        self.settings = replace(settings, shadow=False)
        self._car = car if settings.suspension_aware else replace(car, suspension=None)
        self._observer = Observer(self._car, self.settings)
        self._margin = make_margin(self._car, self.settings)
        self.steps: list[Step] = []
        self.moments: list[Moment] = []
        self.horizon = 0.0  # s: the last prediction's

    def play(self, states: Sequence[VehicleState], steering: np.ndarray, age: float) -> None:
        """Take the controller's states, which are `age` seconds old when it gets them.

        `steering` is the measured angle at each or, where there is no such sensor, the command.
        """
        gaps = np.diff([state.time for state in states])
        breaks = np.flatnonzero((gaps <= 0) | (gaps > MAX_AGE)) + 1
        for start, end in zip([0, *breaks], [*breaks, len(states)], strict=True):
            if end - start > SPEED_SAMPLES:
                self._play_stretch(states[start:end], steering[start:end], age)

    @property
    def findings(self) -> tuple[str, ...]:
        """What the observer found to differ from what it was told, at the end."""
        return self._observer.findings.texts

    def _play_stretch(
        self, states: Sequence[VehicleState], steering: np.ndarray, age: float
    ) -> None:
        car, observer, settings = self._car, self._observer, self.settings
        times = np.array([state.time for state in states])
        speeds = uniform_filter1d([state.vx for state in states], SPEED_SAMPLES, mode="nearest")
        commands = _commands(car, times, speeds, steering, states[0].steer is not None)
        dynamic, kinematic = PlanErrors(car), PlanErrors(car)
        observer.take(states[0], math.inf)  # it starts afresh, and keeps what it has learnt
        estimate, ahead = observer.estimate(times[0]), 0
        for index, state in enumerate(states):
            if index and observer.take(state, observer.time):
                dynamic.reset()
                kinematic.reset()
            pose = observer.filter.estimate[:3].tolist()
            score, simple = (errors.score(state.time, *pose) for errors in (dynamic, kinematic))
            if score and simple:
                self._margin.learn(score)
                lateral = math.copysign(score.demand, steering[index])
                step = Step(state.time, state.vx, lateral, score.error, simple.error, score.margin)
                if score.speed > MOVING * car.wheelbase:
                    seen = slice(int(np.searchsorted(times, state.time - MEMORY)), index + 1)
                    self._count(step, self._causes(step, states[seen], steering[seen], estimate))

            self.horizon = min(age + lead_time(car, estimate.steering), MAX_AGE * 1.9)
            due = np.searchsorted(times, state.time + self.horizon - settings.period / 2)
            if not ahead < due < len(states):
                continue
            for later in range(ahead, due):
                observer.record(*commands[later])
                estimate = observer.estimate(times[later + 1])
            ahead, planned = int(due), estimate.state
            floor, gain = self._margin.tighten(estimate)
            demand = abs(planned.vx * planned.yaw_rate)
            stated = settings.position_sigmas * state.position_sigma
            margin = floor + gain * demand + max(settings.position_uncertainty, stated)
            span = np.s_[index : ahead + 1]
            wheels = estimate.parameters.wheel_angle(steering[span])
            rolled = _roll_without_slip(car, pose, times[span], speeds[span], wheels)
            for errors, end in ((dynamic, planned), (kinematic, rolled)):
                errors.expect(times[ahead], [margin, demand, *end])

    def _count(self, step: Step, causes: Iterator[str]) -> None:
        self.steps.append(step)
        if step.error <= step.margin:
            return
        moment = Moment(step, 1, next(causes))
        if self.moments and abs(step.time - self.moments[-1].worst.time) < ONE_MOMENT:
            last = self.moments.pop()
            worse = max(last, moment, key=lambda one: one.worst.error - one.worst.margin)
            moment = worse._replace(steps=last.steps + 1)
        self.moments.append(moment)

    def _causes(
        self, step: Step, states: Sequence[VehicleState], steering: np.ndarray, estimate: Estimate
    ) -> Iterator[str]:
        """Give what may have caused an excess, likeliest first, from the driving before it."""
        car = self._car
        time, x, y, yaw = np.array([(one.time, one.x, one.y, one.yaw) for one in states]).T
        recent = time[1:] > step.time - 2 * self.horizon  # the filter takes a while to recover
        ages, durations = time[1:][recent] - step.time, np.diff(time)[recent]
        turns = np.diff(np.unwrap(yaw))[recent]
        tightest = max(abs(step.speed), car.wheelbase) * math.tan(car.lock) / car.wheelbase
        if np.abs(turns / durations).max() > SURPRISE * tightest:
            yield "a glitch: the heading turns faster than the car can"
        sideways = (np.diff(x + 1j * y) * np.exp(-1j * yaw[1:])).imag[recent]
        for name, moves in (("heading", car.nose * turns), ("position", sideways)):
            trend = np.polyval(np.polyfit(ages, moves / durations, 1), ages)
            if np.abs(moves - trend * durations).max() > GLITCH * step.error:
                yield f"a glitch: the {name} leaps"
        limit = Envelope(car, step.speed, estimate.friction).lateral
        if (usage := abs(step.lateral_acceleration) / limit) > NEAR_LIMIT:
            yield f"the tyres were near their limit, at {usage:.0%} of the grip"
        rates = np.abs(np.diff(steering) / np.diff(time))
        if rates[recent].max() > SURPRISE * rates[~recent].max(initial=0):
            yield "sudden steering, after calm driving that had narrowed the margin"
        if estimate.trouble:
            yield estimate.trouble
        yield "the car did not turn as it was steered: banking, wind, a bump, or a sensor's lag"


def _commands(
    car: Vehicle, times: np.ndarray, speeds: np.ndarray, steering: np.ndarray, measured: bool
) -> list[list[float]]:
    """Give each step's commands of steering, acceleration and speed."""
    durations, steer = np.diff(times), steering[:-1]
    if measured:  # undo the steering's lag and dead time
        shares = [lag_share(duration, car.steer_time_constant) for duration in durations]
        steer = np.interp(
            times[:-1] + car.steer_delay, times[:-1], steer + np.diff(steering) / shares
        )
    leading = times[:-1] + car.acceleration_time_constant
    acceleration = np.interp(leading, times[:-1], np.diff(speeds) / durations)
    return np.c_[steer, acceleration, speeds[1:] * (abs(speeds[1:]) > AT_REST)].tolist()


def _roll_without_slip(
    car: Vehicle, pose: list[float], times: np.ndarray, speeds: np.ndarray, wheels: np.ndarray
) -> list[float]:
    """Give x, y, yaw, vx, vy and yaw rate of a kinematic bicycle after following these inputs."""
    rates, durations = speeds * np.tan(wheels) / car.wheelbase, np.diff(times)
    turns = durations * (rates[1:] + rates[:-1]) / 2
    headings = pose[2] + np.cumsum(turns) - turns / 2
    moved = np.sum(durations * (speeds[1:] + speeds[:-1]) / 2 * np.exp(1j * headings))
    end = pose[0] + moved.real, pose[1] + moved.imag, pose[2] + turns.sum()
    return [*end, speeds[-1], 0.0, rates[-1]]
