"""One pass over a recording, feeding each message to the object that a live node would feed."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from suspkin_ros.bags.log import is_bag, read_log
from suspkin_ros.bags.reader import Bag
from suspkin_ros.bags.recording import Event, Recording
from suspkin_ros.bags.signals import (
    DAMPERS,
    MESSAGES,
    NUMBERS,
    OBSTACLES,
    ODOMETRY,
    POSE,
    TRAVELS,
    Source,
    Sources,
)
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import FileName, replacing
from suspkin_ros.common.guard import discard
from suspkin_ros.control.controller import Controller
from suspkin_ros.control.validity import implausible
from suspkin_ros.messages.clock import SECOND
from suspkin_ros.messages.follower import Answer, PathFollower
from suspkin_ros.messages.readers import read_state
from suspkin_ros.messages.references import Edges
from suspkin_ros.messages.settings import InputSettings
from suspkin_ros.simulation.run import RECORDED, Run
from suspkin_ros.studies.replay.driven import (
    LONGEST_GAP,
    driven_lines,
    driven_reference,
    is_plausible,
)
from suspkin_ros.studies.replay.odometry import with_odometry
from suspkin_ros.studies.replay.safety import MarginCheck
from suspkin_ros.studies.replay.table import TableRecording
from suspkin_ros.studies.replay.wheels import KEPT, Wheels
from suspkin_ros.track.reference import ReferencePath
from suspkin_ros.track.road import Road
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.state import VehicleState

MAX_AGE = SECOND // 2  # ns: an older alignment or recorded command belongs to no sample
OBEYED = 0.005  # rad: within this of the recorded commands, the car obeyed the replayed ones
BEYOND_LOCK = 1.2  # times the vehicle's lock: more than an offset or noise explains
SPEED_NOISE = 0.2  # m/s allowed for, so that a gyro's noise at rest is no tight turn
NOTABLE_SHARE = 0.02  # of the steps: fewer tight turns than this may be a sensor's glitches


@dataclass(frozen=True)
class Setup:
    """The car and the controller that a bag is replayed through."""

    vehicle: Vehicle
    path: ReferencePath | None = None  # until the bag brings a reference
    edges: Edges | None = None  # for a reference without widths
    settings: Mapping[str, Any] = field(default_factory=dict)  # the controller's
    inputs: InputSettings = field(default_factory=InputSettings)


def open_recording(
    location: Path, mapped: Sources, message_folder: FileName | None = None
) -> Recording | TableRecording:
    """Open a bag, or any other file as a CSV log."""
    if not is_bag(location):
        return TableRecording(location, read_log(location, mapped))
    dispensable = "steer_command", *OBSTACLES
    return Recording(Bag(location, message_folder), MESSAGES + NUMBERS, mapped, dispensable)


class Replay:
    """After `play`, `run` is the record; it stays None if the bag holds wheel travel only."""

    def __init__(self, recording: Recording | TableRecording, setup: Setup) -> None:
        self._recording, self._sources, self._setup = recording, recording.sources, setup
        self._travelled = bool(self._sources.keys() & {*TRAVELS, *DAMPERS})
        missing = [name for name in POSE if name not in self._sources]
        if missing and not (self._travelled and setup.vehicle.suspension):
            raise SuspkinError(
                f"{recording.location}: found no odometry; give {', '.join(missing)} with --map "
                f"SIGNAL=TOPIC:FIELD or SIGNAL=COLUMN. It holds {recording.contents()}"
                + "".join(f". Note: {note}" for note in recording.notes)
            )
        self._posed = not missing
        self._own_line = self._posed and not setup.path and "reference" not in self._sources
        measured = ",".join(sorted(setup.inputs.measured & self._sources.keys()))
        inputs = replace(setup.inputs, measured_states=measured)
        commander = self._sources.get("steer_command", Source(""))
        obeyed = recording.kinds.get(commander.name) == "JointTrajectory"
        settings: dict[str, Any] = {"shadow": not obeyed, **setup.settings}
        controller = Controller(setup.vehicle, setup.path, **settings)
        self._logged = 0  # ns: when the latest message was logged, which is the node's clock
        self._follower = PathFollower(
            controller, inputs, self._on_answer, setup.path, setup.edges, lambda: self._logged
        )
        self.run: Run | None = None
        self._path: ReferencePath | None = None  # the last sample's reference
        self._wheels: Wheels | None = None
        self._start = 0  # the stamp from which the files' times count
        self._sampled = -math.inf  # the last sample's stamp
        self._pending: tuple[Answer, ReferencePath] | None = None
        self._commands: deque[tuple[int, float]] = deque(maxlen=KEPT)  # the recorded ones
        self._left_out: Counter[str] = Counter()  # steps left out of the record, by reason
        self._gaps: list[float] = []  # s
        self._too_tight = self._past_lock = 0
        self._states: list[VehicleState] = []  # as the controller got them
        self._shadow = controller.settings.shadow

    def play(self, folder: FileName) -> None:
        """Stream the bag. The alignment, at the rate of the wheel travel, goes to alignment.csv."""
        file = Path(folder, "alignment.csv")
        with ExitStack() as stack:
            if self._travelled and self._setup.vehicle.suspension:
                draft = stack.enter_context(replacing(file))
                table = stack.enter_context(draft.open("w", encoding="utf-8"))
                self._wheels = Wheels(self._setup.vehicle, "rack" in self._sources, table)
            self._stream()
            if self._posed and self.run is None:
                causes = self._left_out or Counter(["the controller was never enabled"])
                cause = causes.most_common(1)[0][0]
                raise SuspkinError(f"{self._recording.location}: nothing to replay: {cause}")
        if self._wheels is None:
            discard(file)

    def check_margin(self) -> MarginCheck | None:
        """Try the margin on the drive, if others drove it and it has steering and motion."""
        if self.run is None or not self._shadow:
            return None
        columns, settings = self.run.columns(), self._follower.controller.settings
        check = MarginCheck(self._setup.vehicle, settings)
        if (steering := columns.get("steer", columns.get(RECORDED))) is not None:
            known = np.isfinite(steering) & [not implausible(one, 0.0) for one in self._states]
            states = list(compress(self._states, known))
            check.play(states, steering[known], float(np.median(columns["state_age"])))
        return check if check.steps else None

    def comparison(self) -> str:
        """Say how the replayed steering compares with the recorded commands, if there are any."""
        if not len(apart := np.degrees(self._differences())):
            return ""
        mean = math.sqrt(np.mean(apart**2))
        how = (
            f"{mean:.3g} deg RMS, and at most {apart.max():.3g} deg, from"
            if mean
            else "the same as"
        )
        return f"The replayed steering is {how} the recorded commands, over {len(apart)} steps."

    def facts(self) -> dict[str, str]:
        """Say, by label, what was read."""
        odometry = self._sources.get("odom", Source("")).name
        facts = {
            signal: str(source)
            for signal, source in self._sources.items()
            if source not in (Source(odometry, ODOMETRY.get(signal, "?")), Source(signal))
        }
        if self._own_line:
            facts["reference"] = "the driven line, so the clearance says little of the driving"
        if self._posed and self._shadow:
            facts["shadow"] = "on: each command plans from the recorded state, and learns nothing"
        facts["first stamp"] = f"{self._start / SECOND:.6f} s"
        return facts

    def notes(self) -> Iterator[str]:
        """Say what was damaged, missing or doubtful."""
        yield from self._recording.notes
        if self._wheels:
            yield from self._wheels.notes()
        elif self._travelled:
            yield "no alignment: the vehicle file has no suspension block"
        if self.run is None:
            yield "no odometry: only the wheel alignment was replayed"
        elif self._too_tight > NOTABLE_SHARE * len(self.run):
            yield "the recorded car turns tighter than this vehicle can; give its --vehicle"
        if self._past_lock:
            yield (
                f"steer is beyond this vehicle's lock in {self._past_lock} steps; it must be the "
                "road wheels' angle in radians"
            )
        if not self._shadow and self._differences().max(initial=0) > OBEYED:
            yield (
                "the car obeyed other commands, from other settings or another release: give the "
                "recorded run's settings, or --shadow"
            )
        if self._gaps:
            yield (
                "gaps in the odometry, in which the controller would have braked: "
                f"{len(self._gaps)}, the longest {max(self._gaps):.2f} s"
            )
        for reason, count in self._left_out.most_common(3):
            yield f"{count} steps are left out of the record: {reason}"

    def _differences(self) -> np.ndarray:
        """Give the steering's distance (rad) from each recorded command."""
        columns = self.run.columns() if self.run else {}
        apart = np.abs(columns.get("steer_command", np.empty(0)) - columns.get(RECORDED, np.nan))
        return apart[np.isfinite(apart)]

    def _stream(self) -> None:
        follower, sources, recording = self._follower, self._sources, self._recording
        lines = self._driven_lines() if self._own_line else {}
        roles = {sources[role].name: role for role in MESSAGES if role in sources}
        updates = f"{sources['costmap'].name}_updates" if "costmap" in sources else None
        if updates in recording.kinds:
            roles[updates] = "costmap_updates"
        if sources.keys() & {"reference", "left_bound", *OBSTACLES} or follower.references.frame:
            roles |= {name: "tf" for name, kind in recording.kinds.items() if kind == "TFMessage"}
        count, last, started = 0, math.inf, False
        for event, odometry in with_odometry(recording.events(sources, roles), sources):
            if event.values and not started:
                self._start, started = event.stamp, True
            self._logged = event.logged
            self._feed(event, roles.get(event.topic, ""))
            if odometry is None:
                continue
            if count in lines:
                follower.pairing.flush()
                vehicle, settings = self._setup.vehicle, follower.controller.settings
                follower.on_reference(driven_reference(lines.pop(count), vehicle, settings))
            if (gap := (event.stamp - last) / SECOND) > follower.settings.odometry_timeout:
                self._gaps.append(gap)
            follower.on_odometry(odometry)
            count, last = count + 1, event.stamp
        follower.pairing.flush()
        if self._wheels:
            self._wheels.flush()
        self._sample()

    def _feed(self, event: Event, role: str) -> None:
        follower, values = self._follower, event.values
        if role == "tf":
            follower.frames.add(event.message, static=event.topic.endswith("tf_static"))
        elif role == "reference":
            follower.on_reference(event.message)
        elif role.endswith("_bound"):
            follower.on_bound(role.removesuffix("_bound"), event.message)
        elif role == "enable":
            follower.on_enable(event.message.data)
        elif role == "shadow":
            follower.on_shadow(event.message.data)
        elif role == "speed_override":
            follower.on_speed_override(event.message.data)
        elif role == "scan":
            follower.obstacles.on_scan(event.message)
        elif role == "costmap":
            follower.obstacles.on_costmap(event.message)
        elif role == "costmap_updates":
            follower.obstacles.on_costmap_update(event.message)
        if "steer" in values:
            follower.on_steer(event.stamp, values["steer"])
        if "steer_command" in values:
            self._commands.append((event.stamp, values["steer_command"]))
        if self._wheels:
            self._wheels.start = self._start
            self._wheels.take(event)

    def _driven_lines(self) -> dict[int, np.ndarray]:
        poses = with_odometry(self._recording.events(ODOMETRY), self._sources)
        offset = self._setup.inputs.base_link_offset
        states = (read_state(odometry, offset) for _, odometry in poses if odometry is not None)
        if not (lines := driven_lines(states, self._setup.vehicle)):
            raise SuspkinError(
                f"{self._recording.location}: it holds no reference, and the car does not move; "
                "give a reference with --path"
            )
        lines[0] = lines.pop(min(lines))
        return lines

    def _on_answer(self, answer: Answer) -> None:
        self._sample()
        if self._follower.references.path is None:
            self._left_out[answer.plan.reason] += 1
        else:
            self._pending = answer, self._follower.references.path

    def _sample(self) -> None:
        """Record the previous step, now that the other topics of its instant have come."""
        if self._pending is None:
            return
        (answer, path), self._pending = self._pending, None
        stamp, plan, state, vehicle = answer.stamp, answer.plan, answer.state, self._setup.vehicle
        if state is None or not is_plausible(state):
            self._left_out[plan.reason or "the pose is out of range"] += 1
            return
        run = self._run_along(path, continuous=0 < stamp - self._sampled < LONGEST_GAP * SECOND)
        wheels = _at(self._wheels.recent, stamp) if self._wheels else None
        self._states.append(replace(state, time=(stamp - self._start) / SECOND))
        run.add(self._states[-1], plan, wheels, recorded_steer=_at(self._commands, stamp, math.nan))
        self._sampled = stamp
        slowest = abs(state.yaw_rate or 0.0) * vehicle.wheelbase / math.tan(vehicle.max_steer)
        self._too_tight += slowest > BEYOND_LOCK * abs(state.vx) + SPEED_NOISE
        self._past_lock += abs(state.steer or 0.0) > BEYOND_LOCK * vehicle.max_steer

    def _run_along(self, path: ReferencePath, continuous: bool) -> Run:
        """Give the record, ready to judge its next pose against `path`."""
        settings = self._follower.controller.settings
        changed, self._path = path is not self._path and path != self._path, path
        if self.run is None or changed:
            road = Road(path, settings.corridor_left, settings.corridor_right)
        else:
            road = self.run.judge.road
        if self.run is None:
            self.run = Run(self._setup.vehicle, road, None, {"margin": settings.margin})
        elif changed or not continuous:
            self.run.judge.set_road(road, continuous)
        return self.run


def _at(recent: deque[tuple[int, Any]], stamp: int, otherwise: Any = None) -> Any:
    """Give the latest value that is not later than `stamp`, if it is fresh."""
    fresh = (value for then, value in reversed(recent) if 0 <= stamp - then < MAX_AGE)
    return next(fresh, otherwise)
