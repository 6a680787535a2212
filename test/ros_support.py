"""Real nodes as processes, and a probe on their topics, in a ROS domain of the test's own.

Import the `ros` fixture from here. Nothing sleeps: `until` waits for a condition.
"""

import fcntl
import os
import signal
import subprocess
import tempfile
import time
from array import array
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

rclpy = pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from diagnostic_msgs.msg import DiagnosticArray  # noqa: E402
from geometry_msgs.msg import PoseStamped, TransformStamped  # noqa: E402
from nav_msgs.msg import OccupancyGrid, Odometry  # noqa: E402
from nav_msgs.msg import Path as PathMessage  # noqa: E402
from rclpy.executors import SingleThreadedExecutor  # noqa: E402
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy  # noqa: E402
from sensor_msgs.msg import LaserScan  # noqa: E402
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint  # noqa: E402

from suspkin_ros import Controller, Vehicle  # noqa: E402
from suspkin_ros.common.files import shipped  # noqa: E402
from suspkin_ros.control.settings import ControllerSettings  # noqa: E402
from suspkin_ros.messages.writers import (  # noqa: E402
    fill_header,
    fill_odometry,
    fill_pose,
    fill_time,
)
from suspkin_ros.nodes.executables import command  # noqa: E402
from suspkin_ros.nodes.loop import localhost_only  # noqa: E402
from suspkin_ros.vehicle.state import VehicleState  # noqa: E402

PATIENCE = 120  # s: only a failing test waits this long
RELIABLE = QoSProfile(depth=200)
BEST_EFFORT = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Ros:
    def __init__(self, domain, folder):
        self.domain, self.folder, self.logs = domain, folder, {}
        self.environment = {k: v for k, v in os.environ.items() if k != "ROS_LOCALHOST_ONLY"}
        self.environment |= localhost_only()
        self.environment |= {"ROS_DOMAIN_ID": str(domain), "ROS_LOG_DIR": str(folder / "log")}
        self.context = rclpy.Context()
        rclpy.init(args=[], context=self.context, domain_id=domain)
        self.node = rclpy.create_node("probe", context=self.context, start_parameter_services=False)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self._diagnostics = self.collect(DiagnosticArray, "/diagnostics")

    def run(self, *words):
        """Start any command in this domain."""
        log = self.folder / f"process{len(self.logs)}.log"
        with log.open("w") as stream:
            process = subprocess.Popen(
                list(map(str, words)),
                env=self.environment,
                stdout=stream,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        self.logs[process] = log
        return process

    def parameter_file(self, **parameters):
        file = self.folder / f"parameters{len(self.logs)}.yaml"
        values = {k: str(v) if isinstance(v, Path) else v for k, v in parameters.items()}
        file.write_text(yaml.safe_dump({"/**": {"ros__parameters": values}}))
        return file

    def start(self, executable, *ros_arguments, **parameters):
        """Start one of our nodes."""
        if parameters:
            ros_arguments += ("--params-file", self.parameter_file(**parameters))
        return self.run(*command(executable), "--ros-args", *ros_arguments)

    def output(self, process):
        return self.logs[process].read_text()

    def publisher(self, kind, topic, qos=RELIABLE):
        return self.node.create_publisher(kind, topic, qos)

    def collect(self, kind, topic, qos=RELIABLE):
        """Give a list that grows with the topic's messages while `until` runs."""
        messages = []
        self.node.create_subscription(kind, topic, lambda one: messages.append(one), qos)
        return messages

    def health(self, node):
        """Give a node's last diagnostic status, or None."""
        statuses = (one.status[0] for one in reversed(self._diagnostics))
        return next((status for status in statuses if status.name.endswith(node)), None)

    def says(self, node, text):
        return (status := self.health(node)) is not None and text in status.message

    def until(self, condition, repeat=None):
        """Spin until `condition()` gives something, calling `repeat()` now and every 50 ms."""
        deadline, due = time.monotonic() + PATIENCE, 0.0
        while not (result := condition()):
            if time.monotonic() > deadline:
                health = {one.status[0].name: one.status[0].message for one in self._diagnostics}
                logs = "\n".join(log.read_text()[-2000:] for log in self.logs.values())
                pytest.fail(f"the condition never held; {health}\n{logs}")
            if repeat and time.monotonic() >= due:
                repeat()
                due = time.monotonic() + 0.05
            self.executor.spin_once(timeout_sec=0.05)
        return result

    def wait(self, process):
        """Give a process's exit status."""
        return process.wait(2 * PATIENCE)

    def close(self):
        for process in self.logs:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGINT)
        for process in self.logs:
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
        self.executor.shutdown()
        self.node.destroy_node()
        rclpy.shutdown(context=self.context, uninstall_handlers=False)


@pytest.fixture
def ros(request, tmp_path, monkeypatch):
    """A domain that no other test holds; the next number is this test's too."""
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "log"))
    for domain in getattr(request.module, "ROS_DOMAINS", range(2, 59, 2)):
        file = Path(tempfile.gettempdir(), f"suspkin-{os.getuid()}-test-domain-{domain}.lock")
        with file.open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            session = Ros(domain, tmp_path)
            yield session
            session.close()
            return
    pytest.fail("no free ROS domain")


def idle_controller(car, copy=0, **settings):
    """Give a shipped car's controller, reset and without a path. Building one takes most of a
    second, so each `copy` is built once."""
    controller = _controller(car, copy, **settings)
    controller.configure(**asdict(ControllerSettings(**settings)))
    controller.set_obstacles(np.zeros((0, 2)))
    controller.set_path(None)
    controller.reset()
    return controller


@cache
def _controller(car, copy, **settings):
    return Controller(Vehicle.load(shipped(car)), **settings)


def odometry(time, x=0.0, y=0.0, yaw=0.0, vx=5.0, frame="map", **more):
    message = fill_header(Odometry(child_frame_id="base_link"), round(time * 1e9), frame)
    return fill_odometry(message, VehicleState(time, x, y, yaw, vx, **more))


def path(points, frame="map", time=0.0):
    message = fill_header(PathMessage(), round(time * 1e9), frame)
    for x, y in points:
        message.poses.append(pose := PoseStamped())
        pose.pose.position.x, pose.pose.position.y = float(x), float(y)
    return message


def trajectory(time=(), **columns):
    """Give a `JointTrajectory` that is built point by point, apart from the product's packing."""
    rows = np.array(list(columns.values()), float).T.tolist()
    points = [JointTrajectoryPoint(positions=row) for row in rows]
    for point, seconds in zip(points, time, strict=False):
        fill_time(point.time_from_start, round(seconds * 1e9))
    return JointTrajectory(joint_names=list(columns), points=points)


def straight(y=0.0, frame="map", length=400):
    return path([(x, y) for x in range(-20, length, 20)], frame)


def scan(ranges, time, frame="base_link", first=-2.0, last=2.0, **fields):
    step = (last - first) / max(len(ranges) - 1, 1)
    message = LaserScan(angle_min=first, angle_increment=step, range_max=30.0, **fields)
    message.ranges = array("f", ranges)
    return fill_header(message, round(time * 1e9), frame)


def grid(costs, origin=(0.0, 0.0, 0.0), cell=0.05, frame="map", time=0.0):
    """Give an `OccupancyGrid` of costs by row, from the lowest y."""
    message = OccupancyGrid(data=array("b", costs.ravel().tolist()))
    message.info.height, message.info.width = costs.shape
    message.info.resolution = cell
    fill_pose(message.info.origin.position, message.info.origin.orientation, *origin)
    return fill_header(message, round(time * 1e9), frame)


def links(*rows, time=0.0):
    """Give what a `TFMessage` holds, from rows of parent, child, translation and quaternion."""
    transforms = []
    for parent, child, shift, quaternion in rows:
        link = fill_header(TransformStamped(child_frame_id=child), round(time * 1e9), parent)
        move, turn = link.transform.translation, link.transform.rotation
        move.x, move.y, move.z = map(float, shift)
        turn.x, turn.y, turn.z, turn.w = map(float, quaternion)
        transforms.append(link)
    return SimpleNamespace(transforms=transforms)
