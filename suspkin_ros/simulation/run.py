"""The record of one drive, which `simulate`, the recorder node and `replay` all keep."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.control.plan import Plan, Status, Telemetry
from suspkin_ros.kinematics.axle import CORNERS
from suspkin_ros.kinematics.sweep import Alignment
from suspkin_ros.simulation.judge import Judge
from suspkin_ros.simulation.reasons import Reasons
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
COLUMNS = STATE_COLUMNS + PLAN_COLUMNS + TELEMETRY_COLUMNS + ALIGNMENT_COLUMNS
STEERING_COLUMNS = ("steer_delay", "steer_time_constant", "max_steer_rate")
PATIENCE = 15.0  # s in which a car must gain a tenth of its wheelbase, or has stalled


class Closest(NamedTuple):
    """Where the body came nearest to an edge, or went furthest beyond one."""

    clearance: float  # m
    side: str
    distance: float  # m from the start of the path


class Run:
    """One sample a controller step, and the figures made from them.

    `laps` counts only on a loop; an open path is done when the car has arrived. With `laps` None
    the run is never done, and has finished wherever it ends. `about` holds facts for the report,
    such as the margin's name. With an `event`, its cones and rules count in the verdict.
    """

    def __init__(
        self,
        vehicle: Vehicle,
        road: Road,
        laps: float | None = 1,
        about: Mapping[str, Any] | None = None,
        event: Event | None = None,
    ) -> None:
        self.vehicle, self.road, self.laps, self.event = vehicle, road, laps, event
        self.about = dict(about or {})
        self.progress = 0.0  # m along the path, from the first sample
        self.done = False
        self.ended = ""  # why the run stopped before it was done; set by whoever stops it
        self.reasons = Reasons()
        self._findings = Reasons()
        self.stalled = ""  # why the car is getting no further; empty while it is
        self._last_gain = (0.0, -math.inf)  # time and progress
        self._judge = Judge(vehicle, road)
        self._samples = array("d")
        self._columns: dict[str, np.ndarray] = {}
        self._hugged = np.zeros((2, 0), bool)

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

    def set_road(self, road: Road, continuous: bool = True) -> None:
        """Judge the samples to come against `road`. Laps still count on the first road.

        Unless `continuous`, the drive starts anew there, as after a gap in a recording.
        """
        self._judge.set_road(road, continuous)

    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        """Give the left and the right edge that the drive was judged against, as points (n, 2)."""
        return self._judge.edges()

    def add(
        self,
        state: VehicleState,
        plan: Plan,
        alignments: Mapping[str, Alignment] | None = None,
        step_time: float = math.nan,
    ) -> None:
        """Record a state and the plan that answered it, which took `step_time` seconds.

        Of the plan's trajectory only the first margins are read; of an alignment, camber and toe.
        A state without a finite pose and speed is passed over.
        """
        if not math.isfinite(state.time + state.x + state.y + state.yaw + state.vx):
            return
        self.progress = self._judge.add(state)
        row = [state.time, state.x, state.y, state.yaw, state.vx]
        row += [math.nan if v is None else v for v in (state.vy, state.yaw_rate, state.steer)]
        row += [self.progress, plan.steer, plan.acceleration, plan.speed]
        row += [plan.trajectory.margin_left[0], plan.trajectory.margin_right[0]]
        row += [plan.status, step_time, *plan.telemetry]
        for corner in CORNERS:
            wheel = alignments.get(corner) if alignments else None
            row += [wheel.camber, wheel.toe] if wheel else [math.nan, math.nan]
        self._samples.extend(row)
        self._columns = {}
        if plan.reason:
            self.reasons.add(plan.reason)
        for finding in plan.findings:
            self._findings.add(finding)
        if self.laps:
            lapped = self.road.closed and self.progress >= self.distance
            self.done = self.done or lapped or plan.status == Status.ARRIVED
        if self.progress > self._last_gain[1] + self.vehicle.wheelbase / 10 or self.done:
            self._last_gain, self.stalled = (state.time, self.progress), ""
        elif state.time - self._last_gain[0] > PATIENCE:
            self.stalled = f"no progress for {PATIENCE:g} s" + (plan.reason and f": {plan.reason}")

    def columns(self) -> dict[str, np.ndarray]:
        """Give the columns of `run.csv`, in SI units. One that was never measured is absent."""
        if not self._samples:
            raise SuspkinError("the run has no samples: the controller never answered a state")
        if not self._columns:
            table = np.array(self._samples).reshape(-1, len(COLUMNS)).T
            found = {n: v for n, v in zip(COLUMNS, table, strict=True) if not np.isnan(v).all()}
            found["clearance_left"], found["clearance_right"] = self._judge.clearances()
            self._columns, self._hugged = found, self._judge.hugged(found["progress"])
        return self._columns

    def clearance(self) -> np.ndarray:
        """Give each sample's clearance to the nearer edge (m)."""
        run = self.columns()
        return np.minimum(run["clearance_left"], run["clearance_right"])

    def closest(self) -> Closest | None:
        """Give the place of the minimum clearance; None if no edge was ever known."""
        run, clearance = self.columns(), self.clearance()
        if not np.isfinite(clearance).any():
            return None
        index = np.nanargmin(clearance)
        side = "left" if run["clearance_left"][index] == clearance[index] else "right"
        return Closest(float(clearance[index]), side, self._judge.along(run["progress"][index]))

    def event_result(self) -> EventResult | None:
        """Give the time, the stop and the cones touched, if the run is among cones."""
        return judge_event(self.event, self.vehicle, self.columns()) if self.event else None

    def summary(self) -> dict[str, Any]:
        """Give the content of `summary.json`."""
        run, clearance = self.columns(), self.clearance()
        outside = clearance < 0
        duration = float(np.maximum(np.diff(run["time"]), 0).sum())
        steering = float(np.abs(np.diff(run["steer_command"])).sum())
        summary = {
            "finished": bool(self.done or not (self.laps or self.ended)),
            "min_clearance": float(clearance.min()),
            "mean_clearance": float(clearance.mean()),
            "given_away": self._given_away(),
            "violations": int(outside[0] + (outside[1:] & ~outside[:-1]).sum()),
            "mean_margin": float((run["margin_left"] + run["margin_right"]).mean() / 2),
            "duration": duration,
            "distance": self.progress,
            "lap_times": self._lap_times(),
            "top_speed": float(np.abs(run["speed"]).max()),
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
        if result := self.event_result():
            summary["event"] = asdict(result)
        return summary | {"findings": self.findings, "ended": self.ended, "about": self.about}

    @property
    def succeeded(self) -> bool:
        """Whether the car finished, with its whole body inside the edges all the way."""
        summary = self.summary()
        faults = summary["event"]["faults"] if self.event else []
        return summary["finished"] and not summary["violations"] and not faults

    def verdict(self) -> str:
        """Say in one sentence how the run went."""
        summary = self.summary()
        drive = f"{summary['distance']:.0f} m in {summary['duration']:.1f} s"
        outcome = f"Finished {drive}"
        if not summary["finished"]:
            outcome = f"Did not finish ({self.ended or 'stopped early'}): {drive}"
        faults = summary["event"]["faults"] if self.event else []
        if count := summary["violations"]:
            times = "once" if count == 1 else f"{count} times"
            faults.insert(0, f"left the lane {times}, by up to {-summary['min_clearance']:.3f} m")
        return "; ".join([outcome, *faults]) + "." if faults else f"{outcome}, inside the edges."

    def figures(self) -> list[tuple[str, str]]:
        """Give the main figures as labels and text."""
        summary = self.summary()
        minimum, mean = summary["min_clearance"], summary["mean_clearance"]
        steps = ", ".join(f"{count} {name}" for name, count in summary["status_steps"].items())
        rows = [
            ("clearance", f"{minimum:.3f} m minimum, {mean:.3f} m on average"),
            ("margin", f"{summary['mean_margin']:.3f} m on average"),
            ("top speed", f"{summary['top_speed']:.1f} m/s"),
            ("steps", steps),
        ]
        if (unused := summary["given_away"]) is not None:
            rows.insert(1, ("unused width", f"{unused:.3f} m, where the reference hugs an edge"))
        if laps := summary["lap_times"]:
            rows.insert(0, ("lap times", ", ".join(f"{lap:.2f} s" for lap in laps[:10])))
        if result := self.event_result():
            rows[:0] = result.figures()
        rows += _telemetry_rows(self.columns())
        if "step_time_median" in summary:
            median, worst = 1e3 * summary["step_time_median"], 1e3 * summary["step_time_p99"]
            rows.append(("step time", f"{median:.2f} ms median, {worst:.2f} ms 99th percentile"))
        rows += [("reported", reason) for reason, _ in self.reasons.most_common(1)]
        return rows + [("found", finding) for finding in self.findings]

    def text(self) -> str:
        """Give the short summary that a command prints."""
        return "\n".join(
            [self.verdict(), *(f"  {name:12} {text}" for name, text in self.figures())]
        )

    def _given_away(self) -> float | None:
        """Give the mean clearance to an edge that the reference hugs; None if it hugs neither."""
        run = self.columns()
        clearances = np.array([run["clearance_left"], run["clearance_right"]])
        return float(clearances[self._hugged].mean()) if self._hugged.any() else None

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


def _telemetry_rows(run: Mapping[str, np.ndarray]) -> list[tuple[str, str]]:
    """Give the tracking error, the odometry's age and the learnt biases, where there were any."""
    rows = []
    for label, name, unit in (("off line", "lateral_error", "m"), ("latency", "state_age", "s")):
        if name in run and (most := np.nanmax(size := np.abs(run[name]))):
            rows.append(
                (label, f"{np.nanmean(size):.3f} {unit} on average, {most:.3f} {unit} at most")
            )
    if "steer_offset" in run:
        biases = np.degrees([run["steer_offset"][-1], run["heading_bias"][-1]])
        steering, heading = biases.round(2) + 0.0  # adding zero takes the sign from -0
        if steering or heading:
            rows.append(
                ("learnt", f"biases of {steering:g} deg in steering, {heading:g} in heading")
            )
    if "steer_delay" in run:
        delay, lag, rate = (run[name][-1] for name in STEERING_COLUMNS)
        rows.append(("steering", f"dead time {delay:.2f} s, lag {lag:.2f} s, {rate:.2f} rad/s"))
    return rows
