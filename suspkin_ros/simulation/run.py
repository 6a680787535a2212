"""The record of one drive, which `simulate`, the recorder node and `replay` all keep."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.control.plan import Plan, Status, Telemetry
from suspkin_ros.kinematics.axle import CORNERS
from suspkin_ros.kinematics.sweep import Alignment
from suspkin_ros.simulation import wording
from suspkin_ros.simulation.judge import Judge
from suspkin_ros.simulation.pace import default_limits
from suspkin_ros.simulation.reasons import Reasons
from suspkin_ros.simulation.scene import Scene
from suspkin_ros.track.event_result import EventResult, judge_event
from suspkin_ros.track.events import Event
from suspkin_ros.track.road import Road
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.state import VehicleState

STATE_COLUMNS = ("time", "x", "y", "yaw", "speed", "vy", "yaw_rate", "steer", "progress")
PLAN_COLUMNS = (
    *("steer_command", "acceleration_command", "speed_command"),
    *("margin_left", "margin_right", "status", "step_time"),
)
ALIGNMENT_COLUMNS = tuple(f"{corner}_{angle}" for corner in CORNERS for angle in ("camber", "toe"))
# The controller's clearance is by its sensors, where a run's is the true one.
TELEMETRY_COLUMNS = tuple(name.replace("clearance", "seen_clearance") for name in Telemetry._fields)
RECORDED = "recorded_steer_command"  # in a replay, the command that the car was really given
COLUMNS = (*STATE_COLUMNS, *PLAN_COLUMNS, *TELEMETRY_COLUMNS, *ALIGNMENT_COLUMNS, RECORDED)
SIDES = ("left", "right")
STALL_TIME, STALL_DISTANCE = 15.0, 0.1  # s and wheelbases: a car that gains less has stalled


class Closest(NamedTuple):
    """Where the body came nearest to an edge, or went furthest beyond one."""

    clearance: float  # m
    side: str
    distance: float  # m from the start of the path


class _Judged(NamedTuple):
    """What is costly to work out from the samples, and stands until the next comes."""

    columns: dict[str, np.ndarray]
    hugged: np.ndarray  # for each side and sample, whether the reference hugs that edge
    box_gaps: np.ndarray  # m: for each box and sample, the clearance
    event: EventResult | None


class Run:
    """One sample a controller step, and the figures made from them.

    `laps` counts only on a loop; an open path is done when the car has arrived. With `laps` None
    the run is never done, and has finished wherever it ends. `about` holds facts for the report,
    such as the margin's name. An `event`'s cones and rules, and a `scene`'s boxes, count in the
    verdict. If `judge` is given another road on the way, laps still count on the first.
    """

    def __init__(
        self,
        vehicle: Vehicle,
        road: Road,
        laps: float | None = 1,
        about: Mapping[str, Any] | None = None,
        event: Event | None = None,
        scene: Scene | None = None,
    ) -> None:
        self.vehicle, self.road, self.laps, self.event = vehicle, road, laps, event
        self.about, self.scene = dict(about or {}), scene or Scene()
        self.progress = 0.0  # m along the path, from the first sample
        self.done = False
        self.ended = ""  # why the run stopped before it was done; set by whoever stops it
        self.reasons = Reasons()
        self._findings = Reasons()
        self.stalled = ""  # why the car is getting no further; empty while it is
        self._last_gain = (0.0, -math.inf)  # time and progress
        self.judge = Judge(vehicle, road)
        self._samples = array("d")
        self._judged: _Judged | None = None

    def __len__(self) -> int:
        return len(self._samples) // len(COLUMNS)

    @property
    def distance(self) -> float:
        """How far the run is to go (m)."""
        if not self.road.closed:
            return self.road.length
        return self.road.length * (self.laps or math.inf)

    @property
    def findings(self) -> list[str]:
        """Where the controller found the car or a sensor not to be as told, at any time."""
        return list(self._findings.latest.values())

    def add(
        self,
        state: VehicleState,
        plan: Plan,
        alignments: Mapping[str, Alignment] | None = None,
        step_time: float = math.nan,
        recorded_steer: float = math.nan,
    ) -> None:
        """Record a state and the plan that answered it, which took `step_time` seconds.

        Of the plan's trajectory only the first margins are read; of an alignment, camber and toe.
        A state without a finite pose and speed is passed over.
        """
        if not math.isfinite(state.time + state.x + state.y + state.yaw + state.vx):
            return
        self.progress = self.judge.add(state)
        row = [state.time, state.x, state.y, state.yaw, state.vx]
        row += [math.nan if v is None else v for v in (state.vy, state.yaw_rate, state.steer)]
        row += [self.progress, plan.steer, plan.acceleration, plan.speed]
        row += [plan.trajectory.margin_left[0], plan.trajectory.margin_right[0]]
        row += [plan.status, step_time, *plan.telemetry]
        for corner in CORNERS:
            wheel = alignments.get(corner) if alignments else None
            row += [wheel.camber, wheel.toe] if wheel else [math.nan, math.nan]
        self._samples.extend([*row, recorded_steer])
        self._judged = None
        if plan.reason:
            self.reasons.add(plan.reason)
        for finding in plan.findings:
            self._findings.add(finding)
        if self.laps:
            lapped = self.road.closed and self.progress >= self.distance
            self.done = self.done or lapped or plan.status == Status.ARRIVED
        gained = self.progress - self._last_gain[1] > STALL_DISTANCE * self.vehicle.wheelbase
        if gained or self.done:
            self._last_gain, self.stalled = (state.time, self.progress), ""
        elif state.time - self._last_gain[0] > STALL_TIME:
            cause = plan.reason and f": {plan.reason}"
            self.stalled = f"no progress for {STALL_TIME:g} s{cause}"

    def columns(self) -> dict[str, np.ndarray]:
        """Give the columns of `run.csv`, in SI units. One that was never measured is absent."""
        return self._judge_all().columns

    def clearance(self) -> np.ndarray:
        """Give each sample's clearance to the nearer edge (m); NaN where neither is known."""
        run = self.columns()
        return np.fmin(run["clearance_left"], run["clearance_right"])

    def closest(self) -> Closest | None:
        """Give the place of the minimum clearance; None if no edge was ever known."""
        run, clearance = self.columns(), self.clearance()
        if not np.isfinite(clearance).any():
            return None
        index = np.nanargmin(clearance)
        side = "left" if run["clearance_left"][index] == clearance[index] else "right"
        return Closest(float(clearance[index]), side, self.judge.along(run["progress"][index]))

    def box_clearance(self) -> np.ndarray:
        """Give each sample's clearance to the nearest box (m); NaN if there is none."""
        return np.fmin.reduce(self._judge_all().box_gaps, initial=np.nan)

    def summary(self) -> dict[str, Any]:
        """Give the content of `summary.json`."""
        (run, hugged, box_gaps, event), clearance = self._judge_all(), self.clearance()
        outside, known = clearance < 0, clearance[~np.isnan(clearance)]
        sides = np.array([run["clearance_left"], run["clearance_right"]])
        duration = float(np.maximum(np.diff(run["time"]), 0).sum())
        steering = float(np.abs(np.diff(run["steer_command"])).sum())
        summary: dict[str, Any] = {
            "finished": bool(self.done or not (self.laps or self.ended)),
            "min_clearance": float(known.min()) if len(known) else None,
            "mean_clearance": float(known.mean()) if len(known) else None,
            "given_away": float(sides[hugged].mean()) if hugged.any() else None,
            "known_edges": list(compress(SIDES, np.isfinite(sides).any(axis=1))),
            "violations": int(outside[0] + (outside[1:] & ~outside[:-1]).sum()),
            "mean_margin": float((run["margin_left"] + run["margin_right"]).mean() / 2),
            "duration": duration,
            "distance": self.progress,
            "lap_times": self._lap_times(),
            "top_speed": float(np.abs(run["speed"]).max()),
            "default_limits": default_limits(run, self.about),
            "steering_activity": steering / duration if duration else 0.0,
            "status_steps": {
                status.name.lower(): count
                for status in Status
                if (count := int((run["status"] == status).sum()))
            },
        }
        if "step_time" in run:
            median, worst = np.nanpercentile(run["step_time"], [50, 99])
            summary |= {"step_time_median": float(median), "step_time_p99": float(worst)}
        if len(box_gaps):
            touched = (np.flatnonzero(box_gaps.min(axis=1) < 0) + 1).tolist()
            summary |= {"box_clearance": float(box_gaps.min()), "boxes_touched": touched}
        if event:
            summary["event"] = asdict(event)
        return summary | {"findings": self.findings, "ended": self.ended, "about": self.about}

    @property
    def succeeded(self) -> bool:
        """Whether the car finished, and its body crossed no edge and touched nothing."""
        summary = self.summary()
        return summary["finished"] and not wording.faults(summary)

    def verdict(self) -> str:
        """Say in one sentence how the run went."""
        return wording.verdict(self.summary())

    def figures(self) -> list[tuple[str, str]]:
        """Give the main figures as labels and text."""
        event = self._judge_all().event
        return [
            *(event.figures() if event else ()),
            *wording.figures(self.summary(), self.columns()),
            *(("reported", reason) for reason, _ in self.reasons.most_common(1)),
            *(("found", finding) for finding in self.findings),
        ]

    def text(self) -> str:
        """Give the short summary that a command prints."""
        return "\n".join(
            [self.verdict(), *(f"  {name:12} {text}" for name, text in self.figures())]
        )

    def _judge_all(self) -> _Judged:
        if not self._samples:
            raise SuspkinError("the run has no samples: the controller never answered a state")
        if self._judged is None:
            table = np.array(self._samples).reshape(-1, len(COLUMNS)).T
            run = {n: v for n, v in zip(COLUMNS, table, strict=True) if not np.isnan(v).all()}
            run["clearance_left"], run["clearance_right"] = self.judge.clearances()
            poses = run["x"] + 1j * run["y"], np.exp(1j * run["yaw"])
            self._judged = _Judged(
                run,
                self.judge.hugged(run["progress"]),
                self.scene.box_gaps(self.vehicle, *poses),
                judge_event(self.event, self.vehicle, run) if self.event else None,
            )
        return self._judged

    def _lap_times(self) -> list[float]:
        run = self.columns()
        if not self.road.closed:
            return []
        reached = np.maximum.accumulate(run["progress"])
        lines = self.road.length * np.arange(1, reached[-1] // self.road.length + 1)
        return np.diff(np.interp(lines, reached, run["time"]), prepend=run["time"][0]).tolist()


def numbered(notes: Iterable[str]) -> dict[str, str]:
    """Give the notes on a run's inputs as entries of its `about`."""
    return {f"note {number}": text for number, text in enumerate(notes, 1)}
