"""What the controller node's diagnostics say."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

import numpy as np

from suspkin_ros.control.plan import Plan, Status
from suspkin_ros.messages.goals import NO_GOAL
from suspkin_ros.nodes.base import ERROR, OK, WARN
from suspkin_ros.simulation.reasons import Reasons

LEVELS = {Status.DEGRADED: WARN, Status.BLOCKED: WARN, Status.FAULT: ERROR}
TIMED_STEPS = 200  # over which the diagnostics give percentiles


def step_state(plan: Plan) -> tuple[bytes, str]:
    """Give the level and the message of a plan's status."""
    return LEVELS.get(plan.status, OK), plan.reason or plan.status.name.lower()


def step_values(plan: Plan) -> dict[str, object]:
    """Give a plan's telemetry and findings by name."""
    findings = {f"finding {number}": text for number, text in enumerate(plan.findings, 1)}
    return {**plan.telemetry._asdict(), **findings}


class Health:
    """Sums up the recent steps. Each finding goes to `log` once, however its numbers change."""

    def __init__(self, log: Callable[[str], object]) -> None:
        self.timings: deque[tuple[float, float]] = deque(maxlen=TIMED_STEPS)  # step and latency, s
        self._log, self._findings = log, Reasons()

    def state(self, plan: Plan) -> tuple[bytes, str]:
        """Take the latest plan, and give the node's level and message."""
        for finding in plan.findings:
            known = len(self._findings.latest)
            self._findings.add(finding)
            if len(self._findings.latest) > known:
                self._log(finding)
        level, message = (OK, "waiting for a goal") if plan.reason == NO_GOAL else step_state(plan)
        parts = dict.fromkeys([message, *plan.findings])  # a reason may itself be a finding
        return max(level, WARN if plan.findings else OK), "; ".join(parts)

    def values(self, plan: Plan) -> dict[str, object]:
        """Give the values that go out with the diagnostics."""
        values = {
            "status": plan.status.name,
            "margin_left": plan.trajectory.margin_left[0],
            "margin_right": plan.trajectory.margin_right[0],
        }
        for name, times in zip(("step_time", "latency"), np.transpose(self.timings), strict=False):
            values[f"{name}_median"], values[f"{name}_p99"] = np.percentile(times, [50, 99])
        return {
            name: value if isinstance(value, str) else f"{value:.6g}"
            for name, value in (values | step_values(plan)).items()
        }
