"""From late measurements and the commands already sent, to the car as it is now."""

from __future__ import annotations

import math
from collections.abc import Iterator

from suspkin_ros.common.compiled import Workspace
from suspkin_ros.control.estimation.estimate import Estimate
from suspkin_ros.control.estimation.filter import (
    BIAS,
    GRIPS,
    MODEL,
    PARAMETER,
    STATE,
    STATES,
    KalmanFilter,
    predict,
)
from suspkin_ros.control.estimation.friction import ShownFriction
from suspkin_ros.control.estimation.history import History
from suspkin_ros.control.estimation.speed_drive import SpeedDrive
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.single_track import Parameters, State
from suspkin_ros.vehicle.state import VehicleState

MAX_AGE = 0.75  # s: an older state is too stale to drive on
LONGEST_GAP = 0.5  # s between two commands, beyond which the car may have been driven by others
LONGEST_STEP = 0.06  # s: a longer interval is predicted in parts, about one for each command
DISORDER = 0.1  # s by which time may go back without having started again
INSTANT = 1e-5  # s
FROZEN_TIME = 0.3  # s for which a moving car's pose may stay the same


class Observer:
    """Feeds the filter through gaps, leaps and disorder, and predicts from it.

    The filter stays at the last measurement's time, `filtered`, so that later ones can still be
    taken. Commands are recorded at `time`, when they take effect. Neither time goes back.
    """

    def __init__(self, car: Vehicle, settings: ControllerSettings) -> None:
        self._car, self.settings = car, settings
        self.filter = KalmanFilter(car, settings.learn_tyres)
        workspace = Workspace()
        self._model, model = workspace.declare("model", MODEL)
        self._held, held = workspace.declare("held", 4)
        self._predict = workspace.compile({"state": predict(car, model, held)})
        self.reset()

    def reset(self) -> None:
        """Forget everything."""
        self.filter.reset()
        self._speed_drive = SpeedDrive(self.settings.speed_lead)
        self.measurement: VehicleState | None = None  # the last that was taken
        self._steering, self._driving, self._speed_gaps = History(0.0), History(0.0), History(0.0)
        self.time = self.filtered = -math.inf
        self._gear, self._lost = 1, True
        self._moved = math.inf  # when the pose last changed
        self._frozen = False
        self._shown = ShownFriction(self._car)

    @property
    def heading_bias(self) -> float:
        """What the measured yaw reads beyond the true one (rad)."""
        return float(self.filter.estimate[BIAS.heading])

    def frozen(self, state: VehicleState) -> bool:
        """Whether a pose that used to move stands still under a moving car."""
        last, still = self.measurement, state.time - self._moved
        same = last is not None and (state.x, state.y) == (last.x, last.y)
        overdue = still > FROZEN_TIME and still * abs(state.vx) > self._car.wheelbase / 2
        self._frozen = same and (self._frozen or overdue)  # also once the car has stopped
        return self._frozen

    def is_news(self, state: VehicleState) -> bool:
        """Whether a measurement is neither the last one again, nor older."""
        last = self.measurement
        return last is None or (state.time >= last.time and state != last)

    def take(self, state: VehicleState, now: float) -> bool:
        """Correct the estimate by a measurement. Give True if it had to start afresh from it."""
        last, self.measurement, kalman = self.measurement, state, self.filter
        in_step = -DISORDER <= now - self.time <= LONGEST_GAP
        afresh = self._lost or not in_step or state.time < self.filtered - DISORDER
        if last is not None:
            moved = math.hypot(state.x - last.x, state.y - last.y)
            afresh |= moved - abs(last.vx * (state.time - last.time)) > self._car.wheelbase
            if moved or not state.vx:
                self._moved = state.time if moved else math.inf
        if not afresh and not self.settings.shadow:
            self._filter_to(max(state.time, self.filtered + INSTANT), state)
            if kalman.sound():
                return False
            kalman.reset()
            afresh = True
        obeyed = not self.settings.shadow and math.isfinite(self.time)
        kalman.start(state, self._steering.latest if obeyed else None)
        if not (obeyed and in_step):
            self._steering = History(float(kalman.estimate[STATE.steer]))
        if not in_step:
            self._driving, self._speed_gaps, self.time = History(0.0), History(0.0), -math.inf
        self.filtered, self._lost = state.time, False
        return afresh

    def estimate(self, now: float) -> Estimate:
        """Give the car at `now`, under the commands that were sent since it was last measured."""
        self._lost |= now - self.time > LONGEST_GAP and math.isfinite(self.time)
        self.time = now = max(now, self.time + INSTANT)
        kalman, model, measured = self.filter, self._model, self.measurement
        if not self._lost and now - self.filtered > 2 * MAX_AGE:  # dead reckoning
            self._filter_to(now - MAX_AGE, None)
        model[:] = kalman.estimate[:MODEL]
        for held in () if self._lost else self._commands(self.filtered, now):
            self._held[:] = held
            self._predict()
            model[:STATES] = self._predict.results["state"]
        values, yaw_variance = model.tolist(), kalman.covariance.item(STATE.yaw, STATE.yaw)
        return Estimate(
            time=now,
            state=State._make(values[:STATES]),
            parameters=Parameters._make(values[STATES:]),
            steering=self._steering,
            acceleration=self._gear * self._driving.latest,
            gear=self._gear,
            speed_leads=self._speed_drive.leads,
            friction=self._shown.friction,
            age=now - measured.time if measured else 0.0,
            nose_sigma=self._car.nose * abs(yaw_variance) ** 0.5,
            position_sigma=measured.position_sigma if measured else 0.0,
            lost=self._lost,
        )

    def record(self, steer: float, acceleration: float, speed: float) -> None:
        """Note the commands that answer the last `estimate`."""
        self._steering.add(self.time, steer)
        self._speed_gaps.add(self.time, speed - self._model.item(STATE.vx) if speed else 0.0)
        if speed * self._gear < 0:
            self._gear = -self._gear
            self.filter.estimate[STATE.drive] *= -1  # what braked before still brakes
        self._driving.add(self.time, self._gear * acceleration)

    def _filter_to(self, time: float, state: VehicleState | None) -> None:
        kalman, start, before = self.filter, self.filtered, self.filter.estimate.item(STATE.vx)
        *earlier, last = self._commands(start, time)
        for held in earlier:
            kalman.step(held, None)
        kalman.step(last, state)
        self.filtered = time
        if state is not None and time - start > 2 * INSTANT and kalman.sound():
            gear, slope = self._gear, kalman.estimate.item(PARAMETER.slope)
            achieved = (kalman.estimate.item(STATE.vx) - before) / (time - start)
            gap = self._speed_gaps.mean(start, time)
            self._speed_drive.learn(gear * gap, gear * achieved, gear * slope, time - start)
            grips = [kalman.estimate.item(grip) for grip in GRIPS]
            lateral = before * kalman.estimate.item(STATE.yaw_rate)
            self._shown.learn(grips, lateral, time - start)

    def _commands(self, start: float, end: float) -> Iterator[tuple[float, float, float, int]]:
        """Give the steps from one time to another: each one's duration, commands and gear."""
        count, delay = math.ceil((end - start) / LONGEST_STEP), self._car.steer_delay
        for part in range(count):
            step = (end - start) / count
            begins = start + part * step
            steer = self._steering.mean(begins - delay, begins + step - delay)
            yield step, steer, self._gear * self._driving.mean(begins, begins + step), self._gear
