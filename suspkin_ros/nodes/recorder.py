"""`recorder_node`: keeps the record of a drive, ends it after its laps, and writes its folder."""

from __future__ import annotations

import math
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from rclpy.qos import QoSProfile
from sensor_msgs.msg import TimeReference
from std_msgs.msg import Header
from tqdm import tqdm

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.folders import RECORDING, RUN, RUN_FILES, holding, remove_leftovers
from suspkin_ros.common.guard import claim, guarding
from suspkin_ros.common.notes import listening
from suspkin_ros.control.plan import Plan, Status
from suspkin_ros.messages.aligner import read_alignments
from suspkin_ros.messages.clock import SECOND, nanoseconds
from suspkin_ros.messages.readers import read_joints, read_plan, read_state, with_step
from suspkin_ros.messages.ticks import BACKLOG, LEAD, Ticks
from suspkin_ros.messages.writers import fill_time
from suspkin_ros.nodes.base import BEST_EFFORT, OK, RELIABLE, WARN, BaseNode
from suspkin_ros.nodes.recording import BAGGED, Recording
from suspkin_ros.nodes.settings import RecorderSettings
from suspkin_ros.reports.run import save_run
from suspkin_ros.simulation.run import Run, numbered
from suspkin_ros.simulation.scene import Scene
from suspkin_ros.track.events import cones_beside, event_beside
from suspkin_ros.track.road import Road

KINDS = {**BAGGED, "ground_truth": Odometry, "controller_step": DiagnosticArray}
SAMPLED = {"steering", "wheel_alignment", "tightened_trajectory", "controller_step"}
LATE = {"odom", "scan", *SAMPLED} - {"wheel_alignment"}  # with the sensors' stamp
SAMPLE_TIMEOUT = 60.0  # s by the steady clock without a sample, after which a run is given up
PROGRESS_PERIOD = 5.0  # s between lines of progress, where no bar can be shown
COMMAND_LIFETIME = SECOND // 2  # ns for which a plan stands in for those that did not come


class Recorder(BaseNode):
    """Makes one sample of each pose and the messages that bear its stamp."""

    def __init__(self, executable: str) -> None:
        super().__init__(executable)
        self._settings = settings = self.group(RecorderSettings)
        self._folder = ExitStack()
        self._folder.enter_context(guarding(RUN))
        with listening() as notes:
            path = settings.path(settings.closed)
        if path is None:
            raise SuspkinError("path_file is not set, and a drive is judged against a path")
        self._folder.enter_context(holding(settings.output))
        claim(*RUN_FILES, *RECORDING * settings.record, within=settings.output)
        road = Road(path, settings.corridor_left, settings.corridor_right)
        files = {name: self.values[f"{name}_file"] for name in ("path", "bounds", "vehicle")}
        about = {name: Path(file).name for name, file in files.items() if file}
        about |= {"margin": settings.margin, **numbered(notes)}
        car, file = settings.vehicle(), settings.path_file
        event = event_beside(file, path, car) if cones_beside(file).exists() else None
        scene = Scene(settings.boxes, path.grid)
        self._run = Run(car, road, settings.laps or None, about, event, scene)
        self._plan: Plan | None = None
        self._start = self._commanded = 0  # stamps
        self._sampled = self._told = monotonic()
        total = math.ceil(self._run.distance) if math.isfinite(self._run.distance) else None
        self._bar = tqdm(desc=about["margin"], total=total, unit="m", disable=None, leave=False)
        self._bag = Recording(settings, path, road) if settings.record else None

        self._pose = "ground_truth" if settings.ground_truth else "odom"
        self._topics = {self._pose, *SAMPLED, *(BAGGED if settings.record else ())} - {"scan"}
        expected = self._topics if settings.ground_truth else {"tightened_trajectory"}
        self._ticks = Ticks(self._pose, expected, self._sample)
        offer = RELIABLE if settings.ground_truth else BEST_EFFORT  # a real car's may be either
        qos = QoSProfile(depth=LEAD + BACKLOG, reliability=offer.reliability)
        self._linked = False  # the simulator tells which tick each sensor's stamp belongs to
        if settings.ground_truth:
            self.listen(TimeReference, "odom_time", self._link, qos)
        if settings.ground_truth and settings.record:  # a real car's scans belong to no tick
            self.listen(KINDS["scan"], "scan", partial(self._take, "scan"), qos)
        for topic in sorted(self._topics):
            self.listen(KINDS[topic], topic, partial(self._take, topic), qos)
        self._recorded = self.create_publisher(Header, "recorded", RELIABLE)
        self.report(WARN, "waiting for the controller's first answer")

    def on_heartbeat(self) -> None:
        """Tell the simulator how far the record has got. In real time it first needs a start."""
        run, stamp = self._run, self._ticks.released
        if stamp is not None or (not self.sim_time and all(map(self.has_publisher, self._topics))):
            header = Header()
            fill_time(header.stamp, stamp or 0)
            self._recorded.publish(header)
        self._bar.update(max(int(min(run.progress, run.distance)) - self._bar.n, 0))
        if self._bar.disable and len(run) and monotonic() - self._told > PROGRESS_PERIOD:
            self._told = monotonic()
            self.get_logger().info(f"{run.progress:.0f} m driven")
        if run.laps and monotonic() - self._sampled > SAMPLE_TIMEOUT:
            run.ended, self.done = f"no odometry or no commands for {SAMPLE_TIMEOUT:g} s", True

    def diagnostic_values(self) -> dict[str, object]:
        return {"samples": len(self._run), "distance": f"{self._run.progress:.1f}"}

    def finish(self) -> int:
        run, interrupted = self._run, not self.done
        self._ticks.flush()
        self._bar.close()
        empty = interrupted and not len(run)
        recorded = self._bag is not None and self._bag.close(keep=not empty)
        if empty:
            return 0
        if self._settings.ground_truth:
            remove_leftovers(self._settings.output, ("parameters.yaml", *RECORDING * recorded))
        if interrupted and run.laps and not run.done:
            run.ended = run.ended or "interrupted"
        report = save_run(run, self._settings.output, "Closed loop on ROS 2")
        with suppress(BrokenPipeError):  # the reader, such as `head`, has seen enough
            print(f"{run.text()}\nReport: {report}", flush=True)
        self._folder.close()
        if self._bag is not None and self._bag.failure:
            raise SuspkinError(f"{self._bag.failure}; the rest of the run is saved")
        return int(not (interrupted or run.succeeded))

    def _take(self, topic: str, message: Any) -> None:
        if self._settings.ground_truth and not self._linked:
            self._linked = self.has_publisher("odom_time")
        add = self._ticks.add_late if self._linked and topic in LATE else self._ticks.add
        add(topic, nanoseconds(message.header.stamp), message)

    def _link(self, message: Any) -> None:
        self._ticks.link(nanoseconds(message.time_ref), nanoseconds(message.header.stamp))

    def _sample(self, stamp: int, tick: dict[str, Any]) -> None:
        if self.done:
            return
        step_time = self._update_plan(stamp, tick)
        if self._bag is not None:
            stepped = math.isfinite(step_time)
            age = self._plan.telemetry.state_age if self._plan and stepped else None
            self._bag.add(stamp, tick, tick[self._pose].header.frame_id, age)
        if self._plan is None:
            return
        run, self._start, self._sampled = self._run, self._start or stamp, monotonic()
        steer = read_joints(tick["steering"]).get("steer") if "steering" in tick else None
        offset = 0.0 if self._settings.ground_truth else self._settings.base_link_offset
        state = read_state(tick[self._pose], offset, steer=steer)
        wheels = read_alignments(tick["wheel_alignment"]) if "wheel_alignment" in tick else None
        run.add(replace(state, time=(stamp - self._start) / SECOND), self._plan, wheels, step_time)
        if run.laps:
            run.ended = run.stalled
        self.done = run.done or bool(run.ended)
        self.report(OK, "recording")

    def _update_plan(self, stamp: int, tick: dict[str, Any]) -> float:
        """Take the tick's plan, or hold the last one, and give the step's time (s)."""
        try:
            self._plan, self._commanded = read_plan(tick["tightened_trajectory"]), stamp
        except (KeyError, SuspkinError):  # the car's adapter refuses a malformed one too
            if self._plan is not None and stamp - self._commanded > COMMAND_LIFETIME:
                self._plan = replace(self._plan, status=Status.FAULT, reason="no commands came")
            return math.nan
        if "controller_step" not in tick:
            return math.nan
        self._plan, step_time = with_step(self._plan, tick["controller_step"])
        return step_time
