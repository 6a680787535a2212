"""The controller: a state in, a plan out."""

from __future__ import annotations

import math
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.control.estimation.estimate import Estimate
from suspkin_ros.control.estimation.observer import DISORDER, MAX_AGE, Observer
from suspkin_ros.control.estimation.plan_errors import LARGE_ERROR
from suspkin_ros.control.guidance import Guidance, LineRequest, Lines
from suspkin_ros.control.modes.base import Fault
from suspkin_ros.control.modes.supervisor import Supervisor
from suspkin_ros.control.plan import NO_PATH, Plan, Telemetry
from suspkin_ros.control.presets import make_planner
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.control.validity import LARGEST, implausible
from suspkin_ros.planning.obstacles import NO_OBSTACLES, Obstacles
from suspkin_ros.track.corridor import known
from suspkin_ros.track.reference import ReferencePath
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.state import VehicleState

BLIND_DRIFT = 0.25  # m/s by which the margin grows while the car brakes without odometry


class Controller:
    """Keeps a car's whole body inside a path's corridor, tightened by a margin.

    The keyword arguments are the fields of `ControllerSettings`, listed in docs/reference.md.
    Call `step` once a period, and apply each plan's command until the next.
    """

    def __init__(
        self, vehicle: Vehicle, path: ReferencePath | None = None, **settings: Any
    ) -> None:
        self.settings = ControllerSettings.from_mapping(settings)
        self.vehicle = vehicle
        self._car = vehicle if self.settings.suspension_aware else replace(vehicle, suspension=None)
        self._observer = Observer(self._car, self.settings)
        self._planner = make_planner(self._car, self.settings)
        self._supervisor = Supervisor(self._planner)
        self._prepared: Lines | None = None
        self._guidance: Guidance | None = None  # the last path's: a car without any brakes along it
        self._obstacles = NO_OBSTACLES
        self.reset()
        self.set_path(path)

    def prepare_path(self, path: ReferencePath) -> None:
        """Do the slow part of `set_path` beforehand. Another thread may call `step` meanwhile."""
        self._prepare(path)

    def set_path(self, path: ReferencePath | None) -> None:
        """Follow another path from the next step on. With None, the car brakes.

        The path in force keeps its line, unless `prepare_path` has since made another for it.
        """
        if path is not None:
            before = self._guidance
            made = (one for one in (self._prepared, before and before.lines) if one)
            lines = next((one for one in made if one.request.path == path), None)
            lines = lines or self._prepare(path)
            if before is None or lines is not before.lines:
                if before and before.arrived and path != before.lines.request.path:
                    before.reset()
                given = self._car, self.settings, self._planner.margin, self._obstacles
                self._guidance = Guidance(lines, *given, before)
        self._path_fault = Fault(NO_PATH) if path is None else None

    def set_obstacles(self, points: ArrayLike, radius: float = 0.0) -> None:
        """Keep the body `radius` (m) and its margin from points (n, 2), until the next call."""
        self._obstacles = Obstacles.checked(points, radius)
        if self._guidance is not None:
            self._guidance.obstacles = self._obstacles

    def configure(self, **changes: Any) -> None:
        """Change limits, weights and margins while running. If one is refused, none is applied."""
        settings = ControllerSettings.from_mapping(asdict(self.settings) | changes)
        for name, declaration in settings.declarations().items():
            if not declaration.live and getattr(settings, name) != getattr(self.settings, name):
                raise SuspkinError(f"{name} cannot be changed while running")
        if settings == self.settings:
            return
        self._planner.configure(settings)
        if self._guidance is not None:
            self._guidance.configure(settings, self._planner.margin)
        self.settings = self._observer.settings = settings

    def reset(self) -> None:
        """Forget the car's motion, the commands given and all that was learnt."""
        self._observer.reset()
        self._planner.reset()
        self._plan: Plan | None = None
        self._stepped = -math.inf  # the last step's `now`
        if self._guidance is not None:
            self._guidance.reset()

    def resume(self) -> None:
        """Lift a fault that holds the car until someone has looked. What was learnt is kept."""
        self._planner.monitor.reset()

    def step(self, state: VehicleState, now: float | None = None) -> Plan:
        """Give the command that takes effect at `now` (s), with the trajectory behind it.

        `now` is on the clock of `state.time`, which it equals if unset.
        """
        observer, now = self._observer, state.time if now is None else now
        if complaint := implausible(state, now):
            return self.brake(now, complaint)
        now = max(now, state.time)
        if now < self._stepped - DISORDER:  # time has started again, as when a bag loops
            monitor, straggles = self._planner.monitor, now > self._stepped - MAX_AGE
            fault = monitor.fault
            self.reset()
            monitor.fault = fault if straggles else ""  # one late state must not set a car off
        stepped, self._stepped = self._stepped, now
        if observer.frozen(state):
            return self.brake(now, "the pose stands still, though the car has moved")
        if (age := now - state.time) > MAX_AGE:
            return self.brake(now, f"the state is {age:.2f} s old")
        if observer.is_news(state):
            self._take(state, now)
        elif self._plan is not None and now <= stepped:
            return self._plan
        return self._answer(observer.estimate(now), self._path_fault)

    def brake(self, time: float, reason: str) -> Plan:
        """Give a stop along the last good plan, for a time (s) at which there is no usable state.

        The car is dead-reckoned from its last state. The next `step` drives on.
        """
        last = self._observer.time
        if not last < time < LARGEST["time"]:
            time = last + self.settings.period if math.isfinite(last) else 0.0
        estimate = self._observer.estimate(time)
        widening = min(BLIND_DRIFT * estimate.age, LARGE_ERROR * self._car.wheelbase)
        return self._answer(estimate, Fault(reason, widening))

    def corridor(self) -> dict[str, np.ndarray]:
        """Give `left`, `right`, `tightened_left` and `tightened_right` (n, 2) along the plan.

        Places without an edge are left out.
        """
        if self._planner.last is None:
            return {}
        line = self._planner.mpc.axle_sections()
        centre, normal = np.c_[line.x, line.y], np.c_[-line.sin, line.cos]
        margin = self._planner.last[1].margin_left[1:]
        offsets = {
            "left": line.left,
            "right": -line.right,
            "tightened_left": line.left - margin,
            "tightened_right": margin - line.right,
        }
        return {
            name: (centre + offset[:, None] * normal)[known(abs(offset))]
            for name, offset in offsets.items()
        }

    def _prepare(self, path: ReferencePath) -> Lines:
        """Give a path's lines for the present settings. They are kept until the next request."""
        request = LineRequest.of(path, self._car, self.settings, self._planner.margin)
        if (lines := self._prepared) is None or lines.request != request:
            self._prepared = lines = Lines(request, request.lines(self._car))
        return lines

    def _take(self, state: VehicleState, now: float) -> None:
        """Correct the estimate by a new measurement, and score the plan that it answers."""
        observer, planner = self._observer, self._planner
        if observer.take(state, now):
            planner.restart()
            self._supervisor.reset()
            if self._guidance is not None:
                self._guidance.progress.lose()
        elif self.settings.shadow:
            planner.drop_plans()
        else:
            pose, jump = observer.filter.estimate[:3].tolist(), observer.filter.jump.tolist()
            planner.learn(state.time, pose, jump, state.position_sigma)

    def _answer(self, estimate: Estimate, fault: Fault | None) -> Plan:
        """Plan, hold the first steering command to the lock and the rate, and record both."""
        car = self._car
        trajectory, status, reason = self._supervisor.plan(estimate, self._guidance, fault)
        latest, since = estimate.steer_commands.latest, estimate.steer_commands.time
        reach = estimate.steering.rate * min(estimate.time - since, self.settings.period)
        if estimate.stalled:  # whoever holds the car may hold its wheels too, so do not wind up
            reach = 0.0
        steer = min(max(trajectory.steer.item(0), latest - reach), latest + reach)
        trajectory.steer[0] = steer = min(max(steer, -car.max_steer), car.max_steer)
        commands = steer, trajectory.acceleration.item(0), trajectory.speed.item(0)
        self._observer.record(*commands)
        report = self._telemetry(estimate), self._observer.findings.texts
        self._plan = Plan(*commands, status, reason, trajectory, *report)
        return self._plan

    def _telemetry(self, estimate: Estimate) -> Telemetry:
        learnt, progress = estimate.parameters, self._guidance and self._guidance.progress
        return Telemetry(
            lateral_error=progress.direction * progress.offset if progress else math.nan,
            heading_error=progress.heading_error if progress else math.nan,
            clearance=self._planner.clearance if known(self._planner.clearance) else math.nan,
            state_age=estimate.age,
            plan_error=self._planner.errors.latest,
            steer_offset=learnt.offset,
            heading_bias=self._observer.heading_bias,
            side_force=learnt.side_force,
            slope_force=learnt.slope,
            stiffness_front=math.exp(learnt.front),
            stiffness_rear=math.exp(learnt.rear),
            friction=min(estimate.friction),
            speed_lead=estimate.speed_leads[1 if estimate.gear * estimate.acceleration > 0 else 0],
            steer_delay=estimate.steering.delay,
            steer_time_constant=estimate.steering.lag,
            max_steer_rate=estimate.steering.rate,
        )
