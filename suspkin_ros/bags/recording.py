"""A bag as signals: which topic holds each, and their values on one clock."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from tqdm import tqdm

from suspkin_ros.bags.reader import Bag
from suspkin_ros.bags.signals import (
    DAMPERS,
    KINDS,
    ODOMETRY,
    PATH_TYPES,
    POSE,
    TRAVELS,
    Source,
    Sources,
    joints,
)
from suspkin_ros.common.errors import SuspkinError, listed, unknown
from suspkin_ros.messages.clock import SAME_CLOCK, SECOND, nanoseconds

MAX_LISTED = 30  # topics in an error message
PEEK = 20  # messages of a topic in which its joints' names are looked for
OTHER_CLOCK = 2 * SECOND  # by which a topic's stamps may differ from the odometry's
FIELDS = {  # signal: by the name of a type, its field
    "steer": {"JointState": "position[steer]", "SteeringReport": "steering_tire_angle"},
    "steer_command": {
        "JointTrajectory": "points[0].positions[steer]",
        "AckermannDrive": "steering_angle",
        "AckermannDriveStamped": "drive.steering_angle",
        "Control": "lateral.steering_tire_angle",
        "AckermannControlCommand": "lateral.steering_tire_angle",
    },
    "rack": {"JointState": "position[rack]"},
    **{signal: {"JointState": f"position[{corner}]"} for signal, corner in TRAVELS.items()},
    **{signal: {"Odometry": field} for signal, field in ODOMETRY.items()},
}
# Our own nodes publish paths on these topics, which are therefore never the reference.
OUTPUTS = ("planned_path", "tightened_trajectory", "left_bound", "right_bound")


class Event(NamedTuple):
    """One message, and the signals that it holds."""

    topic: str
    stamp: int  # ns, on the odometry's clock
    logged: int  # ns, on the recorder's clock
    skew: int  # ns by which the odometry's clock is ahead of that one; 0 if they are one clock
    message: Any
    values: dict[str, float]


class Recording:
    """`sources` says where each of the `wanted` signals is, if the bag has it.

    Signals that the user has not `mapped` are found by type. Where several topics would do, that
    is an error, or only a note for a signal that is `dispensable`.
    """

    def __init__(
        self, bag: Bag, wanted: Collection[str], mapped: Sources, dispensable: Collection[str] = ()
    ) -> None:
        self.bag, self.sources = bag, dict[str, Source]()
        self.location, self.notes = bag.location, bag.notes
        # The name of each topic's type, without its package.
        self.kinds = {name: one.type.rpartition("/")[2] for name, one in bag.topics.items()}
        self._first = cache(self._first_messages)
        if "time" in mapped:
            raise SuspkinError("--map time is for CSV logs; a bag's messages bring their own time")
        placed = {signal for signal in POSE if mapped.get(signal)}
        damped = {DAMPERS[signal] for signal in DAMPERS if mapped.get(signal)}
        for signal in dict.fromkeys(("odom", *wanted)):
            if signal in mapped:
                found = [self._checked(signal, source) for source in [mapped[signal]] if source]
            elif (signal == "odom" and len(placed) == len(POSE)) or TRAVELS.get(signal) in damped:
                found = []
            else:
                found = self._candidates(signal)
            if len(found) == 1:
                self.sources[signal] = found[0]
            elif found:
                names = ", ".join(source.name for source in found)
                problem = f"several topics could be {signal}: {names}; choose with --map {signal}="
                if signal not in dispensable:
                    raise SuspkinError(f"{bag.location}: {problem}TOPIC")
                bag.notes[f"{problem}TOPIC"] = None

    def contents(self) -> str:
        """List the bag's topics and their types, for an error message."""
        names = [f"{name} ({self.kinds[name]})" for name in sorted(self.bag.topics)]
        names += [f"{name} (no messages)" for name in sorted(self.bag.named - {*self.bag.topics})]
        return listed(names, MAX_LISTED)

    def events(self, signals: Collection[str], further: Collection[str] = ()) -> Iterator[Event]:
        """Stream the messages that hold these signals, and those of the `further` topics.

        A topic without stamps, or with stamps from another clock, is timed by its log times.
        """
        readers: dict[str, list[tuple[str, Source]]] = {topic: [] for topic in further}
        for signal, source in self.sources.items():
            if signal in signals:
                fields = readers.setdefault(source.name, [])
                fields += [(signal, source)] if source.field else []
        odometry = [self.sources[key].name for key in ("x", "speed") if key in self.sources]
        clock_topic = [*odometry, *readers][0]
        _, logged, message = self._first(clock_topic)[0]
        stamped = {clock_topic: self._stamped(clock_topic)}
        skew = _skew(_stamp(message), logged) if stamped[clock_topic] else 0
        total = sum(self.bag.counts.get(topic, 0) for topic in readers) or None
        stream = self.bag.messages(readers)
        for topic, logged, message in tqdm(stream, total=total, disable=None, leave=False):
            stamp = _stamp(message)
            if topic not in stamped:
                stamped[topic] = self._stamped(topic) and abs(stamp - logged - skew) < OTHER_CLOCK
            if not stamped[topic]:
                stamp = logged + skew
            elif topic == clock_topic:
                skew = _skew(stamp, logged)
            values = {signal: source.read(message) for signal, source in readers[topic]}
            found = {signal: value for signal, value in values.items() if value is not None}
            yield Event(topic, stamp, logged, skew, message, found)

    def _stamped(self, topic: str) -> bool:
        return any(_stamp(message) for _, _, message in self._first(topic))

    def _first_messages(self, topic: str) -> list[tuple[str, int, Any]]:
        large = self.kinds[topic] in (*PATH_TYPES, "OccupancyGrid")
        if first := list(islice(self.bag.messages([topic]), 1 if large else PEEK)):
            return first
        raise SuspkinError(f"{self.bag.location}: no message of {topic} can be read")

    def _candidates(self, signal: str) -> list[Source]:
        if signal in ODOMETRY:
            odometry = self.sources.get("odom")
            return [Source(odometry.name, ODOMETRY[signal])] if odometry else []
        kinds = FIELDS.get(signal) or dict.fromkeys(KINDS.get(signal, ()), "")
        topics = [topic for topic in sorted(self.bag.topics) if self.kinds[topic] in kinds]
        ends = {topic: topic.rpartition("/")[2] for topic in topics}
        if signal == "reference":
            named = [topic for topic in topics if ends[topic].startswith("reference_")]
            topics = named or [topic for topic in topics if ends[topic] not in OUTPUTS]
        elif signal in KINDS and signal != "odom":
            topics = [topic for topic in topics if ends[topic] == signal]
        found = [Source(topic, kinds[self.kinds[topic]]) for topic in topics]
        return [source for source in found if self._holds(source)]

    def _holds(self, source: Source) -> bool:
        """Tell whether a topic that has the right type also has the signal."""
        try:
            messages = [message for _, _, message in self._first(source.name)]
            if source.field:
                return any(source.read(message) is not None for message in messages)
        except SuspkinError as error:
            self.bag.notes[f"not used: {error}"] = None
            return False
        return self.kinds[source.name] != "JointTrajectory" or {"x", "y"} <= {*joints(messages[0])}

    def _checked(self, signal: str, source: Source) -> Source:
        """Complete what the user mapped, and try it on the first messages."""
        topic = source.name if source.name in self.bag.topics else "/" + source.name.lstrip("/")
        if topic in self.bag.named - {*self.bag.topics}:
            raise SuspkinError(f"{self.bag.location}: {topic} has no messages")
        if topic not in self.bag.topics:
            raise SuspkinError(f"{self.bag.location}: {unknown('topic', topic, self.bag.topics)}")
        kind, messages = self.kinds[topic], [message for _, _, message in self._first(topic)]
        if signal in KINDS:
            if kind not in KINDS[signal]:
                expected = " or ".join(KINDS[signal])
                raise SuspkinError(f"--map {signal}: {topic} holds {kind}, not {expected}")
            return Source(topic)
        field = source.field or FIELDS.get(signal, {}).get(kind)
        default = "data" if hasattr(messages[0], "data") else ""  # as in std_msgs
        source = replace(source, name=topic, field=field or default)
        if all(source.read(message) is None for message in messages):
            names = ", ".join(joints(messages[0]))
            hint = f"; its names are {names}" if names else ""
            raise SuspkinError(f"{source}: the topic's messages have no such element{hint}")
        return source


def _skew(stamp: int, logged: int) -> int:
    """Give the clocks' difference (ns). A stamp that is only a little old is late, not skewed."""
    return 0 if 0 <= logged - stamp <= SAME_CLOCK else stamp - logged


def _stamp(message: Any) -> int:
    """Give a message's own time (ns), or 0 if it has none."""
    stamp = getattr(getattr(message, "header", message), "stamp", None)
    return nanoseconds(stamp) if hasattr(stamp, "nanosec") else 0
