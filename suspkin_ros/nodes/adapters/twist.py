"""`twist_adapter_node`: commands as a speed and a yaw rate on `cmd_vel`."""

from __future__ import annotations

import math
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped

from suspkin_ros.messages.relay import Command
from suspkin_ros.messages.stacks import twist
from suspkin_ros.messages.writers import fill_header
from suspkin_ros.nodes.adapters.base import Adapter
from suspkin_ros.nodes.settings import TwistSettings


class TwistAdapter(Adapter):
    """For a drive that works out the steering from a speed and a yaw rate."""

    def __init__(self, executable: str) -> None:
        super().__init__(executable)
        self._settings = self.group(TwistSettings)
        self.connect(TwistStamped if self._settings.stamped else Twist, "cmd_vel")

    def send(self, command: Command) -> None:
        message = fill_header(TwistStamped(), self.now(), "base_link")
        velocities = twist(command, self.vehicle.wheelbase, self._settings.hold_speed)
        message.twist.linear.x, message.twist.angular.z = velocities
        self.publish(message if self._settings.stamped else message.twist)

    def read(self, message: Any) -> tuple[float, float]:
        velocity = message.twist if self._settings.stamped else message
        speed, turning = velocity.linear.x, velocity.angular.z * self.vehicle.wheelbase
        return speed, math.atan(turning / speed) if speed else 0.0
