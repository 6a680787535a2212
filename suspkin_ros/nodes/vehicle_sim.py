"""`vehicle_sim_node`: the simulated car, in real time or in lockstep."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable
from importlib.util import find_spec
from time import monotonic
from typing import Any

from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState, LaserScan, TimeReference
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.messages.aligner import read_alignments
from suspkin_ros.messages.clock import SECOND, nanoseconds
from suspkin_ros.messages.readers import read_columns
from suspkin_ros.messages.ticks import LEAD
from suspkin_ros.messages.writers import (
    fill_header,
    fill_joints,
    fill_odometry,
    fill_pose,
    fill_time,
)
from suspkin_ros.nodes.base import OK, RELIABLE, WARN, BaseNode
from suspkin_ros.nodes.settings import SimulatorNodeSettings
from suspkin_ros.simulation.settings import SimulatorSettings
from suspkin_ros.simulation.simulator import Simulator

COMMANDS, ALIGNMENT, RECORDED = "tightened_trajectory", "wheel_alignment", "recorded"
RETRY = 0.1  # s before an unanswered tick is sent again: discovery can lose the first ones
EARLY_TICK = 0.1  # share of the period by which the timer may fire early
CLOCK_JUMP = 5 * SECOND  # ns: a later tick means that the clock was set


class VehicleSim(BaseNode):
    """Publishes one tick a period. Its messages bear its stamp, but for those of late sensors."""

    def __init__(self, executable: str) -> None:
        super().__init__(executable)
        self._settings = settings = self.group(SimulatorNodeSettings)
        start = settings.initial_x, settings.initial_y, settings.initial_yaw, settings.initial_speed
        self._car = Simulator(settings.vehicle(), self.group(SimulatorSettings), *start)
        self._period = round(settings.period * SECOND)
        self._origin = self._stamp = SECOND  # to ROS, a time of zero means no time
        self._measured, self._truth = self._car.measure(), self._car.truth()
        self._started = False
        self._answers: dict[str, int] = {}  # the last stamp on each topic
        self._awaited = {COMMANDS, ALIGNMENT} if self._car.vehicle.suspension else {COMMANDS}
        self._silent: set[str] = set()  # timed out, and not waited for until they answer again
        self._ticked = self._sent = monotonic()
        self._odometry = Odometry(child_frame_id=settings.base_frame)

        # In this order, a node that has discovered `odom` has also discovered its partner topics.
        self._odom_time = self.create_publisher(TimeReference, "odom_time", RELIABLE)
        self._joints = {
            topic: (self.create_publisher(JointState, topic, RELIABLE), JointState())
            for topic in ("steering", "steer_rack", "wheel_travel")
        }
        self._scan = self._make_laser()
        self._odom = self.create_publisher(Odometry, "odom", RELIABLE)
        self._ground_truth = self.create_publisher(Odometry, "ground_truth", RELIABLE)
        self._tf = None
        if find_spec("tf2_msgs"):
            from tf2_msgs.msg import TFMessage

            self._links = TFMessage(transforms=[TransformStamped()])
            self._tf = self.create_publisher(TFMessage, "/tf", RELIABLE)
        self.listen(JointState, ALIGNMENT, self._on_alignment)
        self.listen(JointTrajectory, COMMANDS, self._on_commands)
        if settings.wait_for_recorder:
            self._awaited.add(RECORDED)
            self.listen(Header, RECORDED, lambda one: self._note(RECORDED, nanoseconds(one.stamp)))
        if settings.lockstep:
            self._time = self.create_publisher(Clock, "/clock", RELIABLE)
        else:
            self._timer = self.create_timer(settings.period, self._tick_in_real_time)
        self.report(WARN, f"waiting for {COMMANDS}")

    def now(self) -> int:
        return self._stamp if self._settings.lockstep else super().now()

    def on_heartbeat(self) -> None:
        if not self._settings.lockstep:
            return
        waited, missing = monotonic() - self._ticked, self._missing()
        if missing and waited > self._settings.lockstep_timeout and not self._held():
            self._silent |= missing
            self._report_silence()
        if not self._missing():
            if waited >= self._settings.period:  # without a controller, keep to real time
                self._tick(self._stamp + self._period)
        elif monotonic() - self._sent >= RETRY:
            self._publish()

    def diagnostic_values(self) -> dict[str, object]:
        return {"time": f"{self._car.time:.2f}", "speed": f"{self._truth.vx:.2f}"}

    def _make_laser(self) -> Callable[[int], None] | None:
        """Give what publishes a scan with a stamp, if the car has a laser."""
        car, file = self._car, self._settings.map_file
        if not (reach := car.settings.laser_range(car.vehicle.wheelbase)):
            return None
        from suspkin_ros.simulation.scene import BEAM_STEP, Scene  # loads SciPy
        from suspkin_ros.track.occupancy import OccupancyMap

        scene = Scene(car.settings.boxes, OccupancyMap.load(file) if file else None)
        publisher = self.create_publisher(LaserScan, "scan", RELIABLE)
        scan = LaserScan(angle_min=-math.pi, angle_increment=BEAM_STEP, range_max=reach)
        scan.angle_max, scan.scan_time = math.pi - BEAM_STEP, self._settings.period

        def publish(stamp: int) -> None:
            scan.ranges = array("f", scene.ranges(car.truth(as_measured=True), reach))
            publisher.publish(fill_header(scan, stamp, self._settings.base_frame))

        return publish

    def _report_silence(self) -> None:
        if self._silent:
            self.report(WARN, f"no answer on {' or '.join(sorted(self._silent))}: going on without")
        else:
            self.report(OK, "following")

    def _held(self) -> bool:
        """Tell whether the car still waits for the recorder to start."""
        return self._settings.wait_for_recorder and RECORDED not in self._answers

    def _missing(self) -> set[str]:
        """Give the topics whose answer the tick still needs. The recorder may trail."""
        missing = set()
        for topic in self._awaited - self._silent:
            answer, lead = self._answers.get(topic), LEAD * self._period * (topic == RECORDED)
            if answer is None or not 0 <= self._stamp - answer <= lead:
                missing.add(topic)
        return missing

    def _note(self, topic: str, stamp: int) -> None:
        self._answers[topic] = stamp
        self._silent.discard(topic)
        if self._settings.lockstep and COMMANDS not in self._silent and not self._missing():
            self._tick(self._stamp + self._period)

    def _on_alignment(self, message: Any) -> None:
        stamp = nanoseconds(message.header.stamp)
        if self._is_news(ALIGNMENT, stamp):
            self._car.set_alignment(self._car_time(stamp), read_alignments(message))
            self._note(ALIGNMENT, stamp)

    def _on_commands(self, message: Any) -> None:
        stamp = nanoseconds(message.header.stamp)
        stamp = self._stamp if stamp == self._odom_stamp() else stamp  # the tick that it answers
        if not self._is_news(COMMANDS, stamp):
            return
        if self._started and not self._settings.lockstep:  # a command acts from when it arrives
            self._advance(min(self.now(), self._stamp + self._period))
        try:
            plan = read_columns(message, ("steer", "acceleration"))
            commands = plan["steer"], plan["acceleration"], plan.get("speed")
            self._car.follow(self._car.time, plan["time"], *commands)
        except SuspkinError as error:
            self.report(WARN, f"{COMMANDS} is refused: {error}")
        else:
            self._silent.discard(COMMANDS)
            self._report_silence()
        self._note(COMMANDS, stamp)

    def _is_news(self, topic: str, stamp: int) -> bool:
        """In lockstep, only the first answer to the present tick may touch the car."""
        if not self._settings.lockstep or topic in self._silent:
            return True
        return stamp == self._stamp != self._answers.get(topic)

    def _car_time(self, stamp: int) -> float:
        return (stamp - self._origin) / SECOND

    def _odom_stamp(self) -> int:
        return self._stamp - round((self._truth.time - self._measured.time) * SECOND)

    def _advance(self, stamp: int) -> None:
        if (duration := self._car_time(stamp) - self._car.time) > 0:
            self._car.advance(duration)

    def _tick_in_real_time(self) -> None:
        """Tick at the last multiple of the period, so that the timer's jitter is not stamped."""
        if self._held():
            return
        late = self.now() - self._stamp
        if not self._started or not -self._period < late < CLOCK_JUMP:
            self._origin += late - self._period
            self._stamp += late - self._period
            self._started, late = True, self._period
            self._timer.reset()
        if periods := (late + int(EARLY_TICK * self._period)) // self._period:
            self._tick(self._stamp + max(periods, 1) * self._period)

    def _tick(self, stamp: int) -> None:
        self._advance(stamp)
        self._stamp, self._ticked = stamp, monotonic()
        self._measured, self._truth = self._car.measure(), self._car.truth()
        self._publish()

    def _publish(self) -> None:
        state, frame = self._measured, self._settings.odom_frame
        stamp, measured = self._stamp, self._odom_stamp()
        if self._settings.lockstep:  # first: the controller takes the odometry's age from it
            fill_time((time := Clock()).clock, stamp)
            self._time.publish(time)
        if self._odom_time.get_subscription_count():
            fill_time((link := TimeReference()).time_ref, measured)
            self._odom_time.publish(fill_header(link, stamp))
        joints = {
            "steering": (measured, {} if state.steer is None else {"steer": state.steer}),
            "steer_rack": (stamp, {"rack": self._car.rack()}),
            "wheel_travel": (stamp, self._car.wheel_travels()),
        }
        for topic, (publisher, message) in self._joints.items():
            publisher.publish(fill_joints(message, *joints[topic]))
        if self._scan:
            self._scan(measured)
        self._odom.publish(fill_odometry(fill_header(self._odometry, measured, frame), state))
        if self._ground_truth.get_subscription_count():
            truth = fill_odometry(fill_header(self._odometry, stamp, frame), self._truth)
            self._ground_truth.publish(truth)
        if self._tf is not None and self._tf.get_subscription_count():
            link = fill_header(self._links.transforms[0], measured, frame)
            link.child_frame_id, place = self._settings.base_frame, link.transform
            fill_pose(place.translation, place.rotation, state.x, state.y, state.yaw)
            self._tf.publish(self._links)
        self._sent = monotonic()
