"""`ackermann_adapter_node`: commands as `ackermann_msgs/AckermannDriveStamped` on `drive`."""

from __future__ import annotations

from typing import Any

from ackermann_msgs.msg import AckermannDrive, AckermannDriveStamped

from suspkin_ros.messages.relay import Command
from suspkin_ros.messages.stacks import ackermann_drive
from suspkin_ros.messages.writers import fill_header
from suspkin_ros.nodes.adapters.base import Adapter


class AckermannAdapter(Adapter):
    """For a drive that takes a speed and a steering angle."""

    def __init__(self, executable: str) -> None:
        super().__init__(executable)
        self.connect(AckermannDriveStamped, "drive")

    def send(self, command: Command) -> None:
        drive = AckermannDrive(**ackermann_drive(command, self.vehicle))
        self.publish(fill_header(AckermannDriveStamped(drive=drive), self.now(), "base_link"))

    def read(self, message: Any) -> tuple[float, float]:
        return message.drive.speed, message.drive.steering_angle
