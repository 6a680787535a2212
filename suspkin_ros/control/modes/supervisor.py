"""The state machine of the driving modes. A new mode is a function, a name and a transition here.

    TRACKING  <->  WAITING     at rest at a stop of the path
       |      <->  TURNING     at rest, with the wheels away from the curve ahead
       | a fault
    BRAKING   -->  HALTED      at rest
       | no estimate, no line, or no solution
    FALLBACK

The last three return to TRACKING on the first step without a fault. The monitor's faults stay.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto

from suspkin_ros.control.estimation.estimate import AT_REST, Estimate
from suspkin_ros.control.guidance import Guidance
from suspkin_ros.control.modes import stopping, tracking
from suspkin_ros.control.modes.base import Fault, Proposal, Situation, to_stop
from suspkin_ros.control.modes.setting_off import turn_wheels, wheels_turned
from suspkin_ros.control.mpc.solvers.base import SolverError
from suspkin_ros.control.plan import Status
from suspkin_ros.control.planner import Planner
from suspkin_ros.planning.progress import AT_STOP


class Mode(Enum):
    """What the controller is doing with the car."""

    TRACKING = auto()
    WAITING = auto()
    TURNING = auto()
    BRAKING = auto()
    HALTED = auto()
    FALLBACK = auto()


PLANS: dict[Mode, Callable[[Planner, Situation], Proposal | Fault]] = {
    Mode.TRACKING: tracking.track,
    Mode.WAITING: stopping.stand,
    Mode.TURNING: turn_wheels,
    Mode.BRAKING: stopping.brake,
    Mode.HALTED: stopping.stand,
    Mode.FALLBACK: stopping.fall_back,
}


class Supervisor:
    """Chooses each step's mode, and a safer one if that mode meets a fault."""

    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self.reset()

    def reset(self) -> None:
        """Take the car for one that has not stopped at any place of its path."""
        self.mode = Mode.HALTED

    def plan(self, estimate: Estimate, guidance: Guidance | None, fault: Fault | None) -> Proposal:
        """Give the plan of the mode that suits the situation."""
        before = self.mode
        if latched := self._planner.monitor.fault:
            fault = (fault or Fault(""))._replace(reason=latched, status=Status.FAULT)
        self.mode, fault = self._transition(estimate, guidance, fault)
        if self.mode is Mode.TRACKING is not before and abs(estimate.state.vx) < AT_REST:
            # At rest the drive takes over from the brakes at once, without a jolt.
            estimate = estimate._replace(acceleration=-estimate.parameters.slope)
        situation = Situation(estimate, guidance.progress if guidance else None, fault)
        try:
            outcome = PLANS[self.mode](self._planner, situation)
        except SolverError as error:
            outcome = _without_steering(fault, f"the solver failed: {error}")
        return self.plan(estimate, guidance, outcome) if isinstance(outcome, Fault) else outcome

    def _transition(
        self, estimate: Estimate, guidance: Guidance | None, fault: Fault | None
    ) -> tuple[Mode, Fault | None]:
        now = estimate.state
        if guidance is None or estimate.lost or (fault and not fault.can_steer):
            return Mode.FALLBACK, fault
        if fault and estimate.gear * now.vx < AT_REST:  # the brakes also stop a car rolling back
            return Mode.WAITING if self.mode is Mode.WAITING else Mode.HALTED, fault
        guidance.locate(now)
        if reason := guidance.progress.off_path(now.vx):
            return Mode.FALLBACK, _without_steering(fault, reason)
        return (Mode.BRAKING, fault) if fault else (self._without_fault(estimate, guidance), None)

    def _without_fault(self, estimate: Estimate, guidance: Guidance) -> Mode:
        car, now, progress = self._planner.car, estimate.state, guidance.progress
        left = to_stop(estimate, progress) / (AT_STOP * car.wheelbase)
        # A car comes to rest within half of the tolerance, so that noise cannot set it off again.
        waiting = left < 1 if self.mode is Mode.WAITING else left < 0.5 and abs(now.vx) < AT_REST
        if waiting and guidance.at_cusp:
            guidance.next_leg(now)
            return Mode.TURNING
        if waiting:
            return Mode.WAITING
        setting_off = self.mode is not Mode.TRACKING and not self._planner.settings.shadow
        if setting_off and abs(now.vx) < AT_REST and not wheels_turned(car, estimate, progress):
            return Mode.TURNING
        return Mode.TRACKING


def _without_steering(fault: Fault | None, reason: str) -> Fault:
    """Give a fault that rules out the MPC. The first reason is the one to tell."""
    return Fault(fault.reason if fault else reason, can_steer=False)
