"""The controller: a state in, a plan out."""

from __future__ import annotations

import math
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.control.estimator import Estimator
from suspkin_ros.control.fallback import braking_along, standing
from suspkin_ros.control.history import History
from suspkin_ros.control.margins import MARGINS
from suspkin_ros.control.model import Motion, Traits
from suspkin_ros.control.plan import Plan, Status, Trajectory
from suspkin_ros.control.planner import Planner
from suspkin_ros.control.problem import POINTS, Tuning
from suspkin_ros.control.reference import ReferencePath
from suspkin_ros.control.rollout import Outlook
from suspkin_ros.control.route import Route
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.control.speed import Stop, creep_speed, lateral_limit
from suspkin_ros.control.validity import LARGEST, doubt, implausible
from suspkin_ros.vehicle.parameters import GRAVITY, Vehicle
from suspkin_ros.vehicle.state import VehicleState

LONGEST_GAP = 0.5  # s between states, over which the estimate is still carried forward
FACING_BACK = math.radians(100)  # turning round would take the car off the road
AT_REST = 0.1  # m/s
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
        self._margin = MARGINS[self.settings.margin](self._car, self.settings)
        self._planner = Planner(self._car, self.settings, self._margin.dynamic)
        self._estimator = Estimator(self._car, self.settings.learn_tyres)
        elapsed = self._planner.problem.elapsed
        self._profile_times = np.r_[elapsed, self.settings.speed_lead]
        self._route: Route | None = None
        self._has_path = False
        self.reset()
        self.set_path(path)

    def set_path(self, path: ReferencePath | None) -> None:
        """Follow another path from the next step on. With None, the car brakes."""
        if path is not None and (self._route is None or path != self._route.path):
            self._adopt(Route(path, self._car, self.settings, self._margin))
        self._has_path = path is not None

    def configure(self, **changes: Any) -> None:
        """Change limits, weights and margins while running. If one is refused, none is applied."""
        settings = ControllerSettings.from_mapping(asdict(self.settings) | changes)
        for name, declaration in settings.declarations().items():
            if not declaration.live and getattr(settings, name) != getattr(self.settings, name):
                raise SuspkinError(f"{name} cannot be changed while running")
        if settings == self.settings:
            return
        if self._route is not None:
            margin = MARGINS[settings.margin](self._car, settings)
            self._adopt(Route(self._route.path, self._car, settings, margin))
        self._margin.configure(settings)
        self.settings = settings

    def reset(self) -> None:
        """Forget the car's motion, the commands given and all that was learnt."""
        self._estimator.forget()
        self._state: VehicleState | None = None
        self._plan: Plan | None = None
        self._good: tuple[float, Trajectory] | None = None
        self._steering, self._driving = History(0.0), History(0.0)
        self._time = -math.inf  # of the last command
        self._lost = True  # the estimate of the motion cannot be carried forward
        if self._route is not None:
            self._route.station = 0.0

    def step(self, state: VehicleState) -> Plan:
        """Give the command to apply now, with the trajectory behind it."""
        if complaint := implausible(state):
            return self.brake(state.time, complaint)
        if self._state is not None and state.time <= self._state.time:
            if state == self._state and self._plan is not None:
                return self._plan
            self.reset()
        self._observe(state)
        if not self._has_path:
            return self._stop(state.time, "there is no reference path", 0.0)
        sigmas = self.settings.covariance_sigmas * state.position_sigma
        return self._drive(state.time, max(self.settings.position_uncertainty, sigmas))

    def brake(self, time: float, reason: str) -> Plan:
        """Give a stop along the last good plan, for a time (s) at which there is no usable state.

        The car is dead-reckoned from its last state. The next `step` drives on.
        """
        if not self._time < time < LARGEST["time"]:
            time = self._time + self.settings.period if self._plan else 0.0
        blind = 0.0
        if self._state is not None and not self._lost:
            if time - self._estimator.time > LONGEST_GAP:
                self._lost = True
            else:
                self._estimator.update(time, None, self._steering, self._driving)
                blind = min(BLIND_DRIFT * (time - self._state.time), 0.1 * self._car.wheelbase)
        return self._stop(time, reason, blind)

    def corridor(self) -> dict[str, np.ndarray]:
        """Give `left`, `right`, `tightened_left` and `tightened_right` (n, 2) along the plan."""
        if self._route is None or self._good is None:
            return {}
        line = self._route.course.section(self._planner.problem.sections[::POINTS])
        centre, normal = np.c_[line.x, line.y], np.c_[-line.sin, line.cos]
        margin = self._good[1].margin_left[1:]
        offsets = {
            "left": line.left,
            "right": -line.right,
            "tightened_left": line.left - margin,
            "tightened_right": margin - line.right,
        }
        return {name: centre + offset[:, None] * normal for name, offset in offsets.items()}

    def _adopt(self, route: Route) -> None:
        if self._route is not None:  # where the new path passes a place twice, keep to this pass
            route.station = self._route.station * self._route.course.spacing / route.course.spacing
        self._route = route

    def _observe(self, state: VehicleState) -> None:
        """Bring the estimate up to a state, or start afresh from it after a gap or a leap."""
        estimator, last = self._estimator, self._state
        if last is not None and not self._lost:
            gap = state.time - last.time
            leap = math.hypot(state.x - last.x, state.y - last.y) - abs(last.vx) * gap
            carried = estimator.time < state.time and gap <= LONGEST_GAP
            self._lost = not carried or leap > self._car.wheelbase
        self._state = state
        if self.settings.shadow:
            estimator.start(state, None)
            self._steering, self._driving = History(estimator.steer), History(0.0)
            self._margin.reset()
            if not self._lost:
                return
        elif not self._lost:
            estimator.update(state.time, state, self._steering, self._driving)
            if estimator.sound():
                return
            estimator.forget()
        estimator.start(state, self._steering.latest if self._plan else None)
        if not 0 < state.time - self._time <= LONGEST_GAP:
            self._steering, self._driving = History(estimator.steer), History(0.0)
        self._planner.reset()
        self._margin.reset()
        self._lost, self._resting, self._outside = False, False, 0.0
        self._aim = state.vx + self.settings.speed_lead * self._car.max_acceleration
        if self._route is not None:
            self._route.stop = None

    def _drive(self, time: float, uncertainty: float) -> Plan:
        route, car = self._route, self._car
        assert route is not None
        now = Motion(*self._estimator.motion.tolist())
        moved, spacing = route.stop is None, route.course.spacing
        stop = route.locate(now.x, now.y, now.yaw)
        # A lagging drivetrain has already committed the car to this station.
        committed = route.station + car.acceleration_time_constant * now.vx / spacing
        remaining = (stop.station - committed) * spacing
        if self._resting:
            self._resting = remaining < 0.15 * car.wheelbase
        else:
            self._resting = remaining < 0.015 * car.wheelbase and abs(now.vx) < AT_REST
        if self._resting:
            return self._rest(time, now, stop)

        askew = route.heading_error(now.yaw)
        if askew > FACING_BACK:
            return self._fall_back(
                time, f"the car faces {math.degrees(askew):.0f} deg off the path"
            )

        traits = Traits(*self._estimator.traits.tolist())
        speeds = route.profile.ahead(committed, stop.station, self._profile_times, traits.slope)
        astray = max(self._outside / car.wheelbase - 0.2, askew - 0.6)
        if astray > 0:
            creep = creep_speed(car)
            speeds = np.minimum(speeds, creep + max(speeds[0] - creep, 0) / (1 + 30 * astray) ** 2)
        outlook = self._solve(time, speeds[:-1], uncertainty, moved)
        if isinstance(outlook, str):
            return self._fall_back(time, f"the solver failed: {outlook}")
        if outlook.pinch > 0 and uncertainty > self.settings.position_uncertainty:
            reason = f"the corridor is too narrow for a position error of {uncertainty:.2f} m"
            return self._stop(time, reason, uncertainty, Status.BLOCKED)

        rise = self.settings.period * car.max_acceleration
        aim = min(max(speeds[-1], speeds[0] / 2), max(self._aim, now.vx) + rise)
        self._aim = min(aim, now.vx + car.max_acceleration * 1.0)
        reason = doubt(car, self.settings.max_speed, now, traits, outlook)
        reason = reason or route.profile.squeeze(route.station)
        reason = reason or ("slowed to rejoin the path" if astray > 0.1 else "")
        status = Status.DEGRADED if reason else Status.DRIVING
        if stop.status is Status.BLOCKED and speeds[-2] < max(speeds[0], 1e-9):
            near = remaining < max(now.vx, 1.0) * (now.vx / car.max_deceleration + 1.0)
            status, reason = (stop.status, stop.reason) if near else (status, reason)
        return self._issue(time, max(self._aim - outlook.slowed, 0.0), status, reason)

    def _solve(self, time: float, speeds: Any, uncertainty: float, moved: bool) -> Outlook | str:
        route, car, settings, margin = self._route, self._car, self.settings, self._margin
        assert route is not None
        problem = self._planner.problem
        problem.start[:], problem.traits[:] = self._estimator.motion, self._estimator.traits
        problem.speeds[:] = speeds
        pending = self._steering.pending(time, car.steer_delay, problem.delay_steps)
        problem.earlier[:] = *pending, self._driving.latest
        further = margin.prepare(time, problem.start, problem.earlier[:-1], problem.traits[0])
        problem.tuning[:] = Tuning(
            settings.lateral_weight,
            settings.heading_weight * margin.heading_weight,
            settings.steer_rate_weight * margin.steer_rate_weight,
            settings.speed_weight,
            settings.corridor_weight * margin.corridor_weight,
            min(1.5 * lateral_limit(car, settings), 0.9 * car.friction * GRAVITY),
            margin.floor + further,
            margin.gain,
            uncertainty,
        )
        outlook = self._planner.solve(route.course, route.station, moved)
        if not isinstance(outlook, str):
            self._outside = outlook.outside_ahead
        return outlook

    def _stop(self, time: float, reason: str, wider: float, status: Status = Status.FAULT) -> Plan:
        """Brake as hard as the car allows, and keep to the corridor meanwhile."""
        if self._route is None or self._lost:
            return self._fall_back(time, reason)
        now = Motion(*self._estimator.motion.tolist())
        if abs(now.vx) < AT_REST:
            return self._rest(time, now, Stop(0.0, status, reason))
        moved = self._route.stop is None
        self._route.locate(now.x, now.y, now.yaw)
        uncertainty = self.settings.position_uncertainty + wider
        if isinstance(self._solve(time, 0.0, uncertainty, moved), str):
            return self._fall_back(time, reason)
        self._aim = max(now.vx - self.settings.speed_lead * self._car.max_deceleration, 0.0)
        return self._issue(time, self._aim, status, reason)

    def _issue(self, time: float, aim: float, status: Status, reason: str) -> Plan:
        """Give the plan that the planner has just made."""
        trajectory = Trajectory(*self._planner.columns.copy())
        trajectory.speed[0] = aim
        trajectory.steer[0] = self._margin.correct(time, trajectory.steer[0])
        self._good = time, trajectory
        return self._command(time, trajectory, status, reason)

    def _rest(self, time: float, now: Motion, stop: Stop) -> Plan:
        self._planner.reset()
        self._margin.reset()
        self._aim, self._good = self.settings.speed_lead * self._car.max_acceleration, None
        trajectory = standing(now[:3], self._steering.latest, self._car.max_deceleration / 2, 1.0)
        return self._command(time, trajectory, stop.status, stop.reason)

    def _fall_back(self, time: float, reason: str) -> Plan:
        self._lost, deceleration = True, self._car.max_deceleration
        if self._good is not None:
            trajectory = braking_along(self._good[1], time - self._good[0], deceleration)
        else:
            pose = (self._state.x, self._state.y, self._state.yaw) if self._state else (0.0,) * 3
            trajectory = standing(pose, self._steering.latest, deceleration, 1.0)
        return self._command(time, trajectory, Status.FAULT, reason)

    def _command(self, time: float, trajectory: Trajectory, status: Status, reason: str) -> Plan:
        """Hold the first steering command to the lock and the rate, and record both commands."""
        car, latest = self._car, self._steering.latest
        reach = car.max_steer_rate * self.settings.period
        steer = min(max(float(trajectory.steer[0]), latest - reach), latest + reach)
        trajectory.steer[0] = steer = min(max(steer, -car.max_steer), car.max_steer)
        acceleration, speed = float(trajectory.acceleration[0]), float(trajectory.speed[0])
        self._steering.add(time, steer)
        self._driving.add(time, acceleration)
        self._time = time
        self._plan = Plan(steer, acceleration, speed, status, reason, trajectory)
        return self._plan
