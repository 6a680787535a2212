"""The recorder's bag. If it cannot be written, it is given up and the run goes on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as PathMessage
from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState, LaserScan
from trajectory_msgs.msg import JointTrajectory

from suspkin_ros.bags.writer import BagWriter
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.notes import note
from suspkin_ros.messages.cdr import pack_columns, pack_path
from suspkin_ros.messages.clock import SECOND, nanoseconds
from suspkin_ros.messages.readers import BOUNDS
from suspkin_ros.nodes.settings import RecorderSettings
from suspkin_ros.track.reference import ReferencePath, path_columns
from suspkin_ros.track.road import Road

# The order of a tick in the bag: each partner before the message that leads it.
BAGGED = {
    "steering": JointState,
    "steer_rack": JointState,
    "wheel_travel": JointState,
    "scan": LaserScan,
    "odom": Odometry,
    "wheel_alignment": JointState,
    "tightened_trajectory": JointTrajectory,
}
REFERENCES = {"reference_trajectory": JointTrajectory, **dict.fromkeys(BOUNDS, PathMessage)}
ANSWERS = ("wheel_alignment", "tightened_trajectory")


class Recording:
    """Writes each tick's messages at the tick's time, after those that say what the files say."""

    def __init__(self, settings: RecorderSettings, path: ReferencePath, road: Road) -> None:
        self.failure = ""
        self._path, self._edges = path, road.edges() if path.bounds else ()
        self._open, self._log_time = ExitStack(), 0
        self._writer = self._open.enter_context(BagWriter(Path(settings.output, "bag")))

    def add(self, stamp: int, tick: Mapping[str, Any], frame: str, age: float | None) -> None:
        """Write a tick's messages, by topic. `age` (s) is the odometry's, to the controller.

        The controller's inputs are logged at the time that it took for the present, which may not
        be the tick's. A replay then plans for the same latency.
        """
        if self.failure:
            return
        messages = {topic: serialize_message(tick[topic]) for topic in BAGGED if topic in tick}
        if not self._log_time:
            messages = self._reference(stamp, frame) | messages
        taken = stamp
        if age is not None and "odom" in tick:
            taken = nanoseconds(tick["odom"].header.stamp) + round(age * SECOND)
        with self._giving_up():
            for topic, data in messages.items():
                time = stamp if topic in ANSWERS else taken
                self._log_time = max(time, self._log_time + 1)  # a player keeps to this order
                kind = REFERENCES.get(topic) or BAGGED[topic]
                name = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
                self._writer.write(f"/{topic}", name, self._log_time, data, topic in REFERENCES)

    def close(self, keep: bool) -> bool:
        """Finish the bag or discard it, and tell whether there is one."""
        with self._giving_up():
            self._open.close() if keep else self._discard()
        return keep and not self.failure

    @contextmanager
    def _giving_up(self) -> Iterator[None]:
        try:
            yield
        except SuspkinError as error:
            self.failure = str(error)
            note(f"{error}; going on without the bag")
            self._discard()  # on a full disk, this makes room for the run's other files

    def _discard(self) -> None:
        with suppress(SuspkinError), self._open:
            raise SuspkinError("a BagWriter that an error leaves keeps nothing")

    def _reference(self, stamp: int, frame: str) -> dict[str, bytes]:
        messages = {"reference_trajectory": pack_columns(stamp, frame, path_columns(self._path))}
        for topic, edge in zip(BOUNDS, self._edges, strict=False):
            messages[topic] = pack_path(stamp, frame, {"x": edge[:, 0], "y": edge[:, 1]})
        return messages
