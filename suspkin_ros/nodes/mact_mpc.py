"""`mact_mpc_node`: odometry and a reference in, a trajectory of commands out."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from importlib.util import find_spec
from time import monotonic
from typing import TYPE_CHECKING, Any

from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from rcl_interfaces.msg import SetParametersResult
from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState, LaserScan
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.control.controller import Controller
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.messages.cdr import pack_columns, pack_path
from suspkin_ros.messages.clock import SECOND, nanoseconds
from suspkin_ros.messages.follower import PERIOD_JITTER, Answer, PathFollower
from suspkin_ros.messages.settings import InputSettings
from suspkin_ros.messages.writers import fill_header, plan_columns
from suspkin_ros.nodes.base import LATCHED, NEWEST, OK, RELIABLE, WARN, BaseNode, decode_points
from suspkin_ros.nodes.displays import corridor_message
from suspkin_ros.nodes.health import Health, step_state, step_values
from suspkin_ros.nodes.parameters import checked
from suspkin_ros.nodes.settings import ActionSettings, PathFiles

if TYPE_CHECKING:
    from suspkin_ros.nodes.follow_path import FollowPathServer

DISPLAY_PERIOD = 0.1  # s between displays
LINE_WIDTH = 1 / 40  # of the car's width, for the corridor's markers
TF_DEPTH = 100  # messages, as in tf2's own listener


class MactMpc(BaseNode):
    """Connects a `PathFollower` to its topics, and watches the odometry by the steady clock."""

    def __init__(self, executable: str) -> None:
        super().__init__(executable)
        files, inputs = self.group(PathFiles), self.group(InputSettings)
        path, edges = files.path(inputs.closed), files.edges()
        controller = Controller(files.vehicle(), path, **asdict(self.group(ControllerSettings)))
        self._follower = follower = PathFollower(
            controller, inputs, self._publish, path, edges, self.now, live=True
        )
        if not files.vehicle_file:
            self.get_logger().warning("vehicle_file is not set: steering for the shipped sedan")
        self._answer: Answer | None = None
        self._shown: Answer | None = None
        self._health = Health(self.get_logger().warning)
        self._heard_at: int | None = None  # the time of the last new odometry, by the node's clock
        self._heard = self._sent = self._drawn = -math.inf  # by the steady clock
        self._has_transforms = False

        self._trajectory = self.create_publisher(JointTrajectory, "tightened_trajectory", RELIABLE)
        self._step = self.create_publisher(DiagnosticArray, "controller_step", RELIABLE)
        self._planned = self.create_publisher(Path, "planned_path", 1)
        self._corridor = self.create_publisher(MarkerArray, "corridor", 1)
        self._action: FollowPathServer | None = None
        if self.group(ActionSettings).follow_path:
            self._serve_goals(files)
        else:
            for kind, topic in (Path, "reference_path"), (JointTrajectory, "reference_trajectory"):
                self.listen_to_any(kind, topic, follower.on_reference, decode_points)
        for side in ("left", "right"):
            take = partial(follower.on_bound, side)
            self.listen_to_any(Path, f"{side}_bound", take, decode_points)
        self._listen_to_flag("enable", follower.on_enable)
        self._listen_to_flag("shadow", follower.on_shadow)
        self._listen_to_flag("speed_override", follower.on_speed_override)
        self._listen_to_obstacles()
        self.listen(JointState, "steering", follower.on_steering)
        # This comes last, so that a step sees the other messages that arrived with its odometry.
        self.listen(Odometry, "odom", self._on_odometry, NEWEST)
        self.add_on_set_parameters_callback(self._configure)

    def on_heartbeat(self) -> None:
        follower, period = self._follower, self._follower.controller.settings.period
        self.limit_wait(follower.pairing)
        if not follower.enabled:
            self.report(OK, "disabled")
        elif follower.last_step is None:
            self.report(WARN, "waiting for odometry")
        elif monotonic() - self._sent >= (1 - PERIOD_JITTER) * period:
            follower.on_silence(monotonic() - self._heard, self._paused())
        if self._action is not None:
            self._action.check(self._answer.plan if self._answer and follower.last_step else None)
        if follower.frames.needed and not self._has_transforms:
            self._listen_to_transforms()
        if self._answer is not self._shown and monotonic() - self._drawn >= DISPLAY_PERIOD:
            self._draw()

    def diagnostic_values(self) -> dict[str, object]:
        return self._health.values(self._answer.plan) if self._answer else {}

    def finish(self) -> int:
        if self._action is not None:
            self._action.close()
        return 0

    def _serve_goals(self, files: PathFiles) -> None:
        from suspkin_ros.nodes.follow_path import FollowPathServer

        if files.path_file:
            raise SuspkinError("with follow_path the paths come from goals: leave path_file unset")
        self._action = FollowPathServer(self, self._follower)
        self._listen_to_transforms()  # they must be known when the first goal comes

    def _listen_to_flag(self, topic: str, callback: Callable[[bool], None]) -> None:
        self.listen_to_any(Bool, topic, lambda message: callback(message.data))

    def _listen_to_obstacles(self) -> None:
        obstacles = self._follower.obstacles
        self.listen(LaserScan, "scan", obstacles.on_scan, NEWEST)
        self.listen_to_any(
            OccupancyGrid,
            "costmap",
            lambda one: obstacles.on_costmap(one, self.is_latched("costmap")),
        )
        if find_spec("map_msgs"):
            from map_msgs.msg import OccupancyGridUpdate

            updates = f"{self.resolve_topic_name('costmap')}_updates"
            self.listen(OccupancyGridUpdate, updates, obstacles.on_costmap_update, RELIABLE)

    def _on_odometry(self, message: Any) -> None:
        stamp, before = nanoseconds(message.header.stamp), self._heard
        if self._heard_at is None:
            self._follower.pairing.in_step = self.has_publisher("steering")
        self._heard = monotonic()
        if self._follower.on_odometry(message):
            self._heard_at = max(stamp, self.now())
            return
        last = self._follower.last_step
        if self._paused() and last and last.stamp == stamp:  # a lockstep car is asking again
            self._send(last)
            self._describe(last, math.nan)
        else:
            self._heard = before

    def _paused(self) -> bool:
        """Tell whether simulated time has not moved on from the last odometry."""
        period = self._follower.controller.settings.period * SECOND
        return self.sim_time and self.now() - (self._heard_at or 0) <= period

    def _publish(self, answer: Answer) -> None:
        self._send(answer)
        self._answer = answer
        latency = self._sent - self._heard
        if answer.state is not None:
            self._health.timings.append((answer.step_time, latency))
        self._describe(answer, latency)
        self.report(*self._health.state(answer.plan))

    def _send(self, answer: Answer) -> None:
        data = pack_columns(answer.stamp, answer.frame, plan_columns(answer.plan))
        self._sent = monotonic()  # not after: the readers that publishing wakes may run first
        self._trajectory.publish(data)

    def _describe(self, answer: Answer, latency: float) -> None:
        if answer.state is not None and self._step.get_subscription_count():
            times = {"step_time": answer.step_time, "latency": latency}
            status = self.health(times | step_values(answer.plan))
            status.level, status.message = step_state(answer.plan)
            self._step.publish(fill_header(DiagnosticArray(status=[status]), answer.stamp))

    def _draw(self) -> None:
        """Build the displays only if someone listens, since the markers cost as much as a step."""
        self._shown, self._drawn = self._answer, monotonic()
        assert self._answer is not None
        stamp, frame, plan, *_ = self._answer
        points, controller = plan.trajectory, self._follower.controller
        if self._planned.get_subscription_count():
            self._planned.publish(pack_path(stamp, frame, points._asdict()))
        if self._corridor.get_subscription_count():
            lines, width = controller.corridor(), controller.vehicle.width * LINE_WIDTH
            frame = self._follower.references.frame or frame
            self._corridor.publish(corridor_message(stamp, frame, lines, width))

    def _listen_to_transforms(self) -> None:
        """Subscribe only once frames differ: a busy /tf is costly in Python."""
        self._has_transforms = True
        if find_spec("tf2_msgs") is None:
            self.get_logger().warning("the frames differ, and TF needs the package tf2_msgs")
            return
        from tf2_msgs.msg import TFMessage

        static = QoSProfile(depth=TF_DEPTH, durability=LATCHED.durability)
        add = self._follower.frames.add
        self.listen(TFMessage, "/tf", lambda message: add(message))
        self.listen(TFMessage, "/tf_static", lambda message: add(message, static=True), static)

    def _configure(self, parameters: list[Any]) -> Any:
        values = {one.name: one.value for one in parameters if one.name in self.declared}
        try:
            changes = {
                name: checked(name, self.declared[name], one) for name, one in values.items()
            }
            self._follower.configure(**changes)
        except SuspkinError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
