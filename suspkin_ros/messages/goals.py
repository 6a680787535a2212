"""The decisions behind Nav2's `FollowPath` action: its feedback, and when a goal is over."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from suspkin_ros.control.plan import Plan, Status
from suspkin_ros.messages.follower import PathFollower
from suspkin_ros.messages.frames import TransformError
from suspkin_ros.messages.readers import StampedPoints

NO_GOAL = "there is no goal"  # the reason for standing between goals
FAULT_PATIENCE = 3.0  # s for which a goal outlasts a fault or a blockage, which may pass
PROGRESS_PATIENCE = 10.0  # s in which the car must move, as in Nav2's progress checker
PROGRESS = 0.2  # wheelbases that count as moving
FINAL_APPROACH = 1.0  # wheelbases from the goal, within which a new path to it is ignored
SAME_GOAL = 0.05  # wheelbases between the ends of two paths to one goal
CONTINUITY = 0.1  # weight of a jump along the path against distance from it, where it crosses


class Outcome(NamedTuple):
    """How a goal ended."""

    error: str  # the name of one of the action's error codes; NONE is success
    reason: str = ""


class GoalMonitor:
    """Gives a follower one goal after another, and watches it. Times are in seconds."""

    def __init__(self, follower: PathFollower) -> None:
        self.active = False
        self.distance = self.speed = 0.0  # m left along the path, and m/s
        self._follower, self._wheelbase = follower, follower.controller.vehicle.wheelbase
        self._healthy = self._moved = 0.0  # when the car last had no fault, and last moved
        self._place = 0j  # m: where the car last moved to
        self._faulty = False  # the last plan was a fault, which another path may lift
        self._frame, self._points = "", np.zeros(0)  # of the goal's path
        self._left = np.zeros(0)  # m from each point to the goal
        self.stop()

    def start(self, path: StampedPoints, now: float) -> None:
        """Drive a goal's path, in the place of any other."""
        points = path.points
        if not self.active:
            self._healthy = self._moved = now
        elif not self._faulty and self._nearly_at(path.frame, points[-1:]):
            return
        self.active, self._frame, self._points = True, path.frame, points
        self._left = np.r_[np.cumsum(np.abs(np.diff(points))[::-1])[::-1], 0.0]
        self.distance = float(self._left[0])
        self._follower.on_shadow(False, "goal")
        self._follower.on_reference(path)

    def stop(self) -> None:
        """Brake along the path, and wait for the next goal."""
        self.active = False
        self._follower.references.withdraw(NO_GOAL)

    def check(self, plan: Plan | None, now: float) -> Outcome | None:
        """Take the latest plan, and tell how the goal has ended, if it has."""
        follower, references = self._follower, self._follower.references
        if not self.active:
            if plan is None or not plan.speed:  # Nav2's behaviours may now move the car
                follower.on_shadow(True, "goal")
            return None
        if references.settled and references.refusal:
            return Outcome("INVALID_PATH", references.refusal)
        self._faulty = plan is None or plan.status is Status.FAULT
        blocked = plan is not None and plan.status is Status.BLOCKED and not plan.speed
        if not (self._faulty or blocked):
            self._healthy = now
        if references.settled and plan is not None:
            self._measure(now)
            if plan.status is Status.ARRIVED:
                return Outcome("NONE")
        if now - self._healthy > FAULT_PATIENCE:
            error = "TF_ERROR" if isinstance(follower.fault, TransformError) else "NO_VALID_CONTROL"
            return Outcome(error, plan.reason if plan else "no odometry has come")
        if now - self._moved > PROGRESS_PATIENCE:
            reason = f"the car has not moved for {PROGRESS_PATIENCE:g} s"
            return Outcome("FAILED_TO_MAKE_PROGRESS", reason)
        return None

    def _nearly_at(self, frame: str, end: np.ndarray) -> bool:
        if frame != self._frame or not len(end) or not len(self._points):
            return False
        same = abs(end[0] - self._points[-1]) < SAME_GOAL * self._wheelbase
        return bool(same and self.distance < FINAL_APPROACH * self._wheelbase)

    def _measure(self, now: float) -> None:
        step = self._follower.last_step
        if step is None or step.state is None or not math.isfinite(step.state.x + step.state.y):
            return
        place, self.speed = complex(step.state.x, step.state.y), abs(step.state.vx)
        cost = np.abs(self._points - place) + CONTINUITY * np.abs(self._left - self.distance)
        self.distance = float(self._left[cost.argmin()])
        if abs(place - self._place) > PROGRESS * self._wheelbase:
            self._place, self._moved = place, now
