"""`autoware_adapter_node`: takes the place of Autoware's trajectory follower, ahead of its gate."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Any

from autoware_control_msgs.msg import Control, Lateral, Longitudinal
from autoware_planning_msgs.msg import Path as PlannedPath
from autoware_planning_msgs.msg import Trajectory, TrajectoryPoint
from autoware_vehicle_msgs.msg import SteeringReport
from diagnostic_msgs.msg import DiagnosticStatus
from nav_msgs.msg import Odometry, Path
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from suspkin_ros.common.notes import note
from suspkin_ros.messages.cdr import pack_columns, pack_path, unpack_bounds
from suspkin_ros.messages.clock import SECOND, nanoseconds
from suspkin_ros.messages.prediction import predicted
from suspkin_ros.messages.readers import BOUNDS, StampedPoints, read_points
from suspkin_ros.messages.relay import Command
from suspkin_ros.messages.stacks import (
    LaneBounds,
    autoware_control,
    autoware_emergency,
    autoware_obeys,
)
from suspkin_ros.messages.writers import fill_header, fill_joints, fill_predicted, fill_time
from suspkin_ros.nodes.adapters.base import Adapter
from suspkin_ros.nodes.base import ERROR, LATCHED, NEWEST, OK, RELIABLE, decode_points

CONTROL_STATE = "controller_node_exe: control_state"  # without this diagnostic it cannot engage


class AutowareAdapter(Adapter):
    """Passes Autoware's trajectory, steering and mode to the controller, and its answers back."""

    tolerance = 0.1  # m/s^2: the gate's limit on jerk trims the commands by less than this

    def __init__(self, executable: str) -> None:
        super().__init__(executable)
        self._odometry: Any = None
        self._trajectory: StampedPoints | None = None
        self._lane = LaneBounds()
        self.connect(Control, "control_cmd", LATCHED)
        self._predicted = self.create_publisher(Trajectory, "predicted_trajectory", 1)
        self._reference = self.create_publisher(JointTrajectory, "reference_trajectory", LATCHED)
        self._steering = self.create_publisher(JointState, "steering", RELIABLE)
        self._bounds = [self.create_publisher(Path, topic, LATCHED) for topic in BOUNDS]
        self.listen(
            PlannedPath, "lane_path", self._on_lane, NEWEST, lambda data, _: unpack_bounds(data)
        )
        self.listen_to_any(Trajectory, "trajectory", self._on_reference, decode_points)
        self.listen(SteeringReport, "steering_status", self._on_steering)
        self.listen(Odometry, "odom", lambda one: setattr(self, "_odometry", one), NEWEST)
        if find_spec("autoware_adapi_v1_msgs") is None:
            note("the operation mode is not followed, for want of autoware_adapi_v1_msgs")
            return
        from autoware_adapi_v1_msgs.msg import OperationModeState

        self.listen_to_any(OperationModeState, "operation_mode", self._on_mode)

    def send(self, command: Command) -> None:
        now, (lateral, longitudinal) = self.now(), autoware_control(command)
        message = Control(lateral=Lateral(**lateral), longitudinal=Longitudinal(**longitudinal))
        for part in (message, message.lateral, message.longitudinal):
            fill_time(part.stamp, now)
        self.publish(message)
        emergency = autoware_emergency(command, self._trajectory if self.steers else None)
        level, text = ERROR if emergency else OK, emergency or command.status.name.lower()
        self.diagnose(DiagnosticStatus(level=level, name=CONTROL_STATE, message=text))
        if self._odometry is not None and self._predicted.get_subscription_count():
            frame, height = self._odometry.header.frame_id, self._odometry.pose.pose.position.z
            points = predicted(command.points, self._trajectory)
            message = fill_predicted(Trajectory(), TrajectoryPoint, points, command.gear, height)
            self._predicted.publish(fill_header(message, now, frame))

    def read(self, message: Any) -> tuple[float, float]:
        return message.longitudinal.acceleration, message.lateral.steering_tire_angle

    def _on_lane(self, bounds: list[StampedPoints]) -> None:
        self._lane.take(bounds, self.now() / SECOND)

    def _on_reference(self, message: Any) -> None:
        """Send the bounds with the trajectory, so that the controller builds one line for both."""
        bounds = self._lane.news(self.now() / SECOND)
        for publisher, bound in zip(self._bounds, bounds, strict=False):
            publisher.publish(pack_path(*bound))
        self._trajectory = read_points(message)
        self._reference.publish(pack_columns(*self._trajectory))

    def _on_steering(self, report: Any) -> None:
        joints = {"steer": report.steering_tire_angle}
        self._steering.publish(fill_joints(JointState(), nanoseconds(report.stamp), joints))

    def _on_mode(self, state: Any) -> None:
        self.autonomous = autoware_obeys(state)
