"""From late measurements and the commands already sent, to the car as it is now."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from suspkin_ros.common.compiled import Workspace
from suspkin_ros.control.estimation.actuators import Actuators, Inputs, Steering
from suspkin_ros.control.estimation.consistency import POSE_PERIOD, Consistency, beyond_grip
from suspkin_ros.control.estimation.estimate import AT_REST, Estimate
from suspkin_ros.control.estimation.filter import (
    ACTUATOR,
    BIAS,
    GRIPS,
    MODEL,
    PARAMETER,
    PLANT,
    SIZE,
    STATE,
    STATES,
    KalmanFilter,
    predict_model,
)
from suspkin_ros.control.estimation.findings import Findings
from suspkin_ros.control.estimation.friction import FrictionEstimate
from suspkin_ros.control.estimation.history import History
from suspkin_ros.control.estimation.speed_drive import SpeedDrive
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.single_track import Parameters, State
from suspkin_ros.vehicle.state import VehicleState

MAX_AGE = 0.75  # s: after a longer silence, of states or of commands, the car may be anywhere
LONGEST_STEP = 0.06  # s: a longer interval is predicted in parts, about one for each command
DISORDER = 0.1  # s by which time may go back without having started again
INSTANT = 1e-5  # s: times closer than this are the same
MOVING_OFF = 1.0  # s of drive, beyond the drivetrain's lag, after which a standing car is held


class Observer:
    """Feeds the filter through gaps, leaps and disorder, and predicts from it.

    The filter stays at the last measurement's time, `filtered`, so that later ones can still be
    taken. Commands are recorded at `time`, when they take effect. Neither time goes back.
    """

    def __init__(self, car: Vehicle, settings: ControllerSettings) -> None:
        self._car, self.settings = car, settings
        self.filter = KalmanFilter(car, settings.learn_tyres)
        self._friction = FrictionEstimate(car)
        workspace = Workspace()
        self._model, model = workspace.declare("model", MODEL)
        self._inputs, inputs = workspace.declare("inputs", len(Inputs._fields))
        self._predict = workspace.compile({"state": predict_model(car, model, inputs)})
        self.reset()

    def reset(self) -> None:
        """Forget everything."""
        self.filter.reset()
        self._consistency = Consistency(self._car, self.filter)
        self.findings = Findings(self._car, self.filter)
        self._speed_drive = SpeedDrive(self.settings.speed_lead)
        self._friction.reset()
        self.measurement: VehicleState | None = None  # the last that was taken
        self._steering, self._driving, self._speed_gaps = History(0.0), History(0.0), History(0.0)
        self.time = self.filtered = -math.inf
        self._gear, self._lost = 1, True
        self._moved = math.inf  # when the pose last changed
        self._stalled = 0.0  # s for which the car has stood under drive
        self._frozen = False

    @property
    def heading_bias(self) -> float:
        """What the measured yaw reads beyond the true one (rad)."""
        return float(self.filter.estimate[BIAS.heading])

    def frozen(self, state: VehicleState) -> bool:
        """Whether a pose that used to move stands still under a moving car."""
        last, still = self.measurement, state.time - self._moved
        same = last is not None and (state.x, state.y) == (last.x, last.y)
        overdue = still > POSE_PERIOD and still * abs(state.vx) > self._car.wheelbase / 2
        self._frozen = same and (self._frozen or overdue)  # also once the car has stopped
        return self._frozen

    def is_news(self, state: VehicleState) -> bool:
        """Whether a measurement is neither the last one again, nor older."""
        last = self.measurement
        return last is None or (state.time >= last.time and state != last)

    def take(self, state: VehicleState, now: float) -> bool:
        """Correct the estimate by a measurement. Give True if the car has to be searched for."""
        last, self.measurement, kalman = self.measurement, state, self.filter
        in_step = -DISORDER <= now - self.time <= MAX_AGE
        afresh = self._lost or not in_step or state.time < self.filtered - DISORDER
        afresh |= last is not None and state.time - last.time > MAX_AGE
        moved = math.hypot(state.x - last.x, state.y - last.y) if last else 0.0
        if moved or abs(state.vx) < AT_REST:
            self._moved = state.time
        if not afresh and not self.settings.shadow:
            self._filter_to(max(state.time, self.filtered + INSTANT), state)
            if not kalman.sound():
                kalman.reset()
            elif math.hypot(*kalman.jump.tolist()) < self._car.wheelbase:
                return False
            afresh = True
        elif last is not None:
            afresh |= moved - abs(last.vx * (state.time - last.time)) > self._car.wheelbase
        obeyed = not self.settings.shadow and math.isfinite(self.time)
        doubted = beyond_grip(self._car, state) if afresh else set()
        missing: dict[str, Any] = dict.fromkeys(doubted.union(self._consistency.dropped) - {"vx"})
        kalman.start(replace(state, **missing), self._steering.latest if obeyed else None)
        self._consistency.last = state
        if not (obeyed and in_step):
            self._steering = History(float(kalman.estimate[STATE.steer]))
        if not in_step:
            self._driving, self._speed_gaps, self.time = History(0.0), History(0.0), -math.inf
        self.filtered, self._lost, self._stalled = state.time, False, 0.0
        return afresh

    def estimate(self, now: float) -> Estimate:
        """Give the car at `now`, under the commands that were sent since it was last measured."""
        self._lost |= now - self.time > MAX_AGE and math.isfinite(self.time)
        self.time = now = max(now, self.time + INSTANT)
        kalman, model, measured = self.filter, self._model, self.measurement
        if not self._lost and now - self.filtered > 2 * MAX_AGE:  # dead reckoning
            self._filter_to(now - MAX_AGE, None)
        model[:] = kalman.estimate[:MODEL]
        for inputs in () if self._lost else self._commands(self.filtered, now):
            self._inputs[:] = inputs
            self._predict()
            model[:STATES] = self._predict.results["state"]
        values = model.tolist()
        delay, lag, slowness, drive_lag, drive_gain, brake_gain = values[PLANT:]
        return Estimate(
            time=now,
            state=State._make(values[:STATES]),
            parameters=Parameters._make(values[STATES:PLANT]),
            steering=Steering(delay, lag, min(1 / slowness, self._car.max_steer_rate)),
            steer_commands=self._steering,
            acceleration=self._gear * self._driving.latest,
            gear=self._gear,
            drive_lag=drive_lag,
            gains=(brake_gain, drive_gain),
            brake_sigma=kalman.sigma(ACTUATOR.brake_gain),
            speed_leads=self._speed_drive.leads,
            friction=self._friction.friction,
            age=now - measured.time if measured else 0.0,
            nose_sigma=self._car.nose * kalman.sigma(STATE.yaw),
            position_sigma=measured.position_sigma if measured else 0.0,
            measured_speed=measured.vx if measured else 0.0,
            stalled=self._stalled > 0,
            lost=self._lost,
            trouble=self.findings.trouble,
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
        for inputs in earlier:
            kalman.step(inputs, None)
        kalman.step(last, self._readings(state, last.steer) if state else None)
        self.filtered = time
        if state is not None and time - start > 2 * INSTANT and kalman.sound():
            self._learn(start, before, last.effort, abs(state.vx) < AT_REST)

    def _readings(self, state: VehicleState, commanded: float) -> list[float | None]:
        """Give each sensor's reading, or None where it is missing or has been dropped."""
        last, dropped = self._consistency.last, self._consistency.dropped
        self._consistency.check(state, commanded)
        if newly := set(self._consistency.dropped).difference(dropped):
            # What it has taught may be wrong. Only the steering's sensor is believed blindly.
            relearn = self.filter.forget if "steer" in newly else self.filter.reopen
            relearn(list(range(STATES, SIZE)))
        readings = [state.x, state.y, state.yaw, state.vx, state.vy, state.yaw_rate, state.steer]
        for name in ("vy", "yaw_rate"):  # odometry without such a sensor repeats one value
            if last and getattr(state, name) == getattr(last, name):
                readings[getattr(STATE, name)] = None
        for name in self._consistency.dropped:
            # A pose that slips behind the wheels must not make the car speed up.
            if name != "vx" or abs(state.vx) < abs(self.filter.estimate[STATE.vx]):
                readings[getattr(STATE, name)] = None
        return readings

    def _learn(self, start: float, speed_before: float, effort: float, stands: bool) -> None:
        """Learn what lies outside the filter, from its step since `start`."""
        learnt, gear, duration = self.filter.estimate.tolist(), self._gear, self.filtered - start
        speed, slope = learnt[STATE.vx], learnt[PARAMETER.slope]
        self._stalled = (self._stalled + duration) * (stands and effort > 0)
        held = self._stalled > MOVING_OFF + learnt[ACTUATOR.drive_lag]
        if held:  # whoever stopped the car has passed for a hill, or for failing actuators
            self.filter.forget([PARAMETER.slope, ACTUATOR.drive_gain, ACTUATOR.drive_lag])
            self.filter.forget([ACTUATOR.steer_slowness])
            self.filter.reopen([ACTUATOR.steer_delay, ACTUATOR.steer_lag, STATE.steer])
        achieved = (speed - speed_before) / duration
        if not (stands or self.settings.speed_override):
            gap = self._speed_gaps.mean(start, self.filtered)
            self._speed_drive.learn(gear * gap, gear * achieved, gear * slope, duration)
        grips, lateral = [learnt[grip] for grip in GRIPS], speed * learnt[STATE.yaw_rate]
        # Only what was commanded counts, since a kerb or a wrong reading changes the speed too.
        along = math.copysign(min(abs(achieved - slope), abs(learnt[STATE.drive])), achieved)
        self._friction.learn(grips, speed, along, lateral, duration)
        self.findings.update(
            Actuators._make(learnt[PLANT:MODEL]),
            self._consistency.dropped,
            held,
            duration * (not stands),
        )

    def _commands(self, start: float, end: float) -> Iterator[Inputs]:
        """Give the filter's steps from one time to another."""
        count = math.ceil((end - start) / LONGEST_STEP)
        delay, half = self.filter.estimate.item(ACTUATOR.steer_delay), self.settings.period / 2
        for part in range(count):
            step = (end - start) / count
            begins = start + part * step
            first, last = begins - delay, begins + step - delay
            steer, since = self._steering.last(first, last)
            share, before = (last - since) / step, self._steering.mean(first, since) - steer
            # A one-sided difference would take the commands' own noise for more dead time.
            older, newer = (self._steering.mean(first + by, last + by) for by in (-half, half))
            slope = (older - newer) / (2 * half)
            driving = self._driving.mean(begins, begins + step), self._gear
            yield Inputs(step, steer, share, before, slope, *driving, self.settings.speed_override)
