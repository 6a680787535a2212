"""What the adapters share: their topics toward the controller, and a stop on exit."""

from __future__ import annotations

from time import monotonic, sleep
from typing import Any

from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.messages.override import Override
from suspkin_ros.messages.readers import read_plan
from suspkin_ros.messages.relay import REPEAT, Command, CommandRelay
from suspkin_ros.messages.settings import RelaySettings
from suspkin_ros.nodes.base import ERROR, LATCHED, LOG_PERIOD, NEWEST, OK, RELIABLE, WARN, BaseNode
from suspkin_ros.nodes.settings import VehicleFile

FLAGS = ("speed_override", "shadow")
LAST_STOPS = 5  # sent before the node ends: a publisher's very last message can be lost


class Adapter(BaseNode):
    """Connects a `CommandRelay` to its topics. A subclass gives `send`, which commands its car.

    The topic `applied` carries what reaches the drive. While that differs from the commands, the
    adapter tells the controller so, on `speed_override` and `shadow`.
    """

    tolerance = 0.05  # m/s: a smaller change of the speed is rounding or a drive's dead band

    def __init__(self, executable: str) -> None:
        super().__init__(executable)
        self.autonomous = True  # false while the stack says that a person drives
        self._override, self._told = Override(self.tolerance), [False, False]
        self._flags = [self.create_publisher(Bool, name, LATCHED) for name in FLAGS]
        self._publisher: Any = None
        self.vehicle, settings = self.group(VehicleFile).vehicle(), self.group(RelaySettings)
        self._relay = CommandRelay(settings, self.vehicle.max_deceleration, self.send, monotonic())
        self._silence = f"no tightened_trajectory for {settings.command_timeout:g} s: stopping"
        self.listen_to_any(Bool, "enable", lambda one: self._relay.on_enable(one.data, monotonic()))
        self.listen(JointTrajectory, "tightened_trajectory", self._on_trajectory, NEWEST)
        self.report(WARN, "waiting for tightened_trajectory")

    def send(self, command: Command) -> None:
        """Publish a command."""
        raise NotImplementedError

    def read(self, message: Any) -> tuple[float, float]:
        """Give the speed or the acceleration, and the steering, of one of the stack's commands."""
        raise NotImplementedError

    @property
    def steers(self) -> bool:
        """Whether the car obeys the steering commands."""
        return self.autonomous and not self._override.steering

    def connect(self, kind: type, topic: str, qos: Any = RELIABLE) -> None:
        """Create the publisher of the stack's commands, and watch what becomes of them."""
        self._publisher = self.create_publisher(kind, topic, qos)
        self.listen(kind, "applied", self._on_applied, NEWEST)

    def publish(self, message: Any) -> None:
        """Send one of the stack's commands."""
        self._publisher.publish(message)
        self._override.on_sent(self.read(message), monotonic())

    def on_heartbeat(self) -> None:
        self._relay.on_timer(monotonic())
        self._tell_controller()
        if not self._relay.enabled:
            self.report(OK, "disabled")
        elif self._relay.timed_out:
            self.report(ERROR, self._silence)

    def finish(self) -> int:
        for _ in range(LAST_STOPS if self._relay.enabled else 0):
            self._relay.stop(monotonic())
            sleep(REPEAT)
        return 0

    def _on_applied(self, message: Any) -> None:
        self._override.on_applied(self.read(message), monotonic())
        self._tell_controller()

    def _tell_controller(self) -> None:
        flags = [self._override.speed, not self.steers]
        for publisher, flag, told in zip(self._flags, flags, self._told, strict=True):
            if flag != told:
                publisher.publish(Bool(data=flag))
        self._told = flags

    def _on_trajectory(self, message: Any) -> None:
        try:
            plan = read_plan(message)
        except SuspkinError as error:
            text = f"tightened_trajectory is refused: {error}"
            self.get_logger().warning(text, throttle_duration_sec=LOG_PERIOD)
            return
        self._relay.on_plan(plan, monotonic())
        if self._relay.enabled:
            self.report(OK, "passing commands on" + ", overridden" * any(self._told))
