"""What every node shares: parameters, quality of service, a heartbeat and diagnostics."""

from __future__ import annotations

import math
import struct
import sys
from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise
from time import monotonic
from typing import Any, TypeVar

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.settings import Settings
from suspkin_ros.messages.cdr import unpack_points
from suspkin_ros.messages.clock import SECOND
from suspkin_ros.messages.pairing import Pairing
from suspkin_ros.messages.writers import fill_header
from suspkin_ros.nodes.migration import migrated
from suspkin_ros.nodes.parameters import checked, declarations, foreign, read_parameters

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import SubscriptionEventCallbacks  # type: ignore[no-redef]

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
RELIABLE = QoSProfile(depth=20)
BEST_EFFORT = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
HEARTBEAT = 0.025  # s between the watchdogs' checks: half the default control period
DIAGNOSTICS_PERIOD = 0.5  # s between reports of unchanged health
LOG_PERIOD = 2.0  # s between logged errors, whose text may change with every step
PARTNER_TIMEOUT = 2.0  # s that a message waits for its partner while /clock stands still
PARTNER_SIM_TIMEOUT = 0.1  # s of simulated time that it waits otherwise

_Group = TypeVar("_Group", bound=Settings)
Decoder = Callable[[bytes, type], Any]  # reads the bytes of a message type; None is passed over


def decode_points(data: bytes, kind: type) -> Any:
    """Give a path as `StampedPoints` if its bytes can be read in place, and else as a message."""
    return unpack_points(data, kind.__name__) or deserialize_message(data, kind)


class BaseNode(Node):
    """A node whose parameters are those that `PARAMETERS` lists under its executable's name."""

    def __init__(self, executable: str) -> None:
        super().__init__(executable)
        self.done = False
        self.declared = declarations(executable)
        given = {name: one.value for name, one in self._parameter_overrides.items()}
        files = [file for flag, file in pairwise(sys.argv) if flag == "--params-file"]
        stored = [self._read_file(file, executable) for file in files]
        if others := foreign(given):
            self.get_logger().warning(f"ignoring unknown parameters: {', '.join(others)}")
        if any(found.get("margin") == given.get("margin") for found in stored):
            given = migrated(given)
        self.values = {name: self._declare(name, given) for name in self.declared}
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", RELIABLE)
        self._level, self._message, self._reported = OK, "", -math.inf
        self._logged = "", 0.0  # the last logged message, and when the next error may follow
        self._wait: tuple[int, float, int] | None = None  # a stamp, and since when on both clocks
        # Timers on the node's own clock stop with /clock, and a watchdog must not.
        self.create_timer(HEARTBEAT, self._heartbeat, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def group(self, settings: type[_Group]) -> _Group:
        """Give those of the node's parameters that a class of settings declares."""
        return settings(**{name: self.values[name] for name in settings.declarations()})

    @property
    def sim_time(self) -> bool:
        """Whether the node's clock is `/clock`."""
        return bool(self.get_parameter("use_sim_time").value)

    def now(self) -> int:
        """Give the node's time (ns)."""
        return int(self.get_clock().now().nanoseconds)

    def listen(
        self,
        kind: type,
        topic: str,
        callback: Callable[[Any], None],
        qos: Any = BEST_EFFORT,
        decode: Decoder | None = None,
    ) -> None:
        """Subscribe; by default to reliable and best-effort publishers alike."""
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        if decode is None:
            self.create_subscription(kind, topic, callback, qos, event_callbacks=quiet)
            return

        def take(data: bytes) -> None:
            try:
                message = decode(data, kind)
            except (RuntimeError, ValueError, struct.error):
                self.get_logger().warning(f"dropped a damaged message on {topic}")
                return
            if message is not None:
                callback(message)

        self.create_subscription(kind, topic, take, qos, event_callbacks=quiet, raw=True)

    def listen_to_any(
        self,
        kind: type,
        topic: str,
        callback: Callable[[Any], None],
        decode: Decoder = deserialize_message,
    ) -> None:
        """Take a topic's newest message once, whatever its publisher offers.

        No one subscription matches latched, volatile and best-effort publishers without loss.
        """
        last, sources = b"", set[int]()  # the last bytes, and the subscriptions that brought them

        def decode_once(source: int, data: bytes, kind: type) -> Any:
            nonlocal last, sources
            if data == last and source not in sources:  # another subscription's copy
                sources.add(source)
                return None
            last, sources = data, {source}
            return decode(data, kind)

        # Best effort may have missed the newest message, so its copy is taken first.
        for source, qos in enumerate((NEWEST, LATCHED, QoSProfile(depth=1))):
            self.listen(kind, topic, callback, qos, partial(decode_once, source))

    def is_latched(self, topic: str) -> bool:
        """Tell whether no publisher of a topic is volatile."""
        publishers = self.get_publishers_info_by_topic(self.resolve_topic_name(topic))
        return all(one.qos_profile.durability == LATCHED.durability for one in publishers)

    def has_publisher(self, topic: str) -> bool:
        """Tell whether anyone publishes a topic, under whichever name it was remapped to."""
        return bool(self.count_publishers(self.resolve_topic_name(topic)))

    def limit_wait(self, pairing: Pairing) -> None:
        """From the heartbeat: give up on a partner message that is overdue."""
        if not pairing.waiting:
            self._wait = None
        elif self._wait is None or self._wait[0] != pairing.waiting[0][0]:
            self._wait = pairing.waiting[0][0], monotonic(), self.now()
        # While /clock stands still, as in lockstep, waiting costs the car nothing.
        elif (
            not self.sim_time
            or monotonic() - self._wait[1] > PARTNER_TIMEOUT
            or abs(self.now() - self._wait[2]) > PARTNER_SIM_TIMEOUT * SECOND
        ):
            pairing.flush()

    def report(self, level: bytes, message: str) -> None:
        """Set the node's health. A new level is published and logged at once."""
        changed, self._level, self._message = level != self._level, level, message
        if changed:
            self._publish_diagnostics()
        if changed or (
            level == ERROR and message != self._logged[0] and monotonic() > self._logged[1]
        ):
            self._logged = message, monotonic() + LOG_PERIOD
            if level == ERROR:
                self.get_logger().error(message)
            else:
                self.get_logger().info(message)

    def on_heartbeat(self) -> None:
        """Do what is due by the steady clock."""

    def diagnostic_values(self) -> dict[str, object]:
        """Give the values that go out with the diagnostics."""
        return {}

    def finish(self) -> int:
        """Do the last work, while ROS is still up, and give the exit status."""
        return 0

    def health(self, values: Mapping[str, object]) -> Any:
        """Give the node's health as a `DiagnosticStatus`."""
        return DiagnosticStatus(
            level=self._level,
            name=self.get_fully_qualified_name().lstrip("/"),
            message=self._message,
            hardware_id="suspkin",
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )

    def diagnose(self, status: Any) -> None:
        """Publish a `DiagnosticStatus`."""
        self._diagnostics.publish(fill_header(DiagnosticArray(status=[status]), self.now()))

    def _heartbeat(self) -> None:
        self.on_heartbeat()
        if monotonic() - self._reported >= DIAGNOSTICS_PERIOD:
            self._publish_diagnostics()

    def _publish_diagnostics(self) -> None:
        self._reported = monotonic()
        self.diagnose(self.health(self.diagnostic_values()))

    def _read_file(self, file: str, executable: str) -> dict[str, Any]:
        """Read a parameter file, and refuse a section that ROS would pass over in silence."""
        found = read_parameters(file, name := self.get_fully_qualified_name(), executable)
        if lost := sorted(found.keys() & self.declared.keys() - self._parameter_overrides.keys()):
            raise SuspkinError(f"{file}: {', '.join(lost)} must stand under the full name {name}")
        return found

    def _declare(self, name: str, given: Mapping[str, Any]) -> Any:
        item = self.declared[name]
        value = checked(name, item, given[name]) if name in given else item.default
        descriptor = ParameterDescriptor(
            description=item.description,
            additional_constraints=item.range or item.unit,
            read_only=not item.live,
            dynamic_typing=True,  # so that 10 will do for 10.0, and a value can be unset
        )
        if item.kind is float and math.isfinite(item.high):
            limits = FloatingPointRange(from_value=float(item.low), to_value=float(item.high))
            descriptor.floating_point_range = [limits]
        self.declare_parameter(name, value, descriptor, ignore_override=True)
        return value
