"""A long run in real time over real topics, with odometry at 50 Hz: lane, memory and latency.

    python bench/soak.py [--minutes 10]

The three nodes run as processes on localhost. This script listens, as a fourth.
"""

from __future__ import annotations

import argparse
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from rclpy.serialization import deserialize_message
from tqdm import tqdm
from trajectory_msgs.msg import JointTrajectory

from suspkin_ros import Controller, ReferencePath, Vehicle, VehicleState
from suspkin_ros.common.files import shipped
from suspkin_ros.messages.readers import nanoseconds, read_state
from suspkin_ros.nodes.executables import PARENT, command
from suspkin_ros.nodes.loop import ALIGNMENT, CONTROLLER, SIMULATOR, localhost_only
from suspkin_ros.nodes.processes import private_domain
from suspkin_ros.track.road import Road

KINDS = {
    "odom": Odometry,
    "tightened_trajectory": JointTrajectory,
    "controller_step": DiagnosticArray,
}
WARM_UP = 10.0  # s before memory is first read


def megabytes(process: subprocess.Popen[bytes]) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) * 1024 / 1e6


def listen(
    nodes: dict[str, subprocess.Popen[bytes]], seconds: float
) -> tuple[dict[str, list[tuple[int, Any]]], np.ndarray]:
    """Give each topic's messages with the times at which they were published, and the memory."""
    heard: dict[str, list[tuple[int, bytes]]] = {topic: [] for topic in KINDS}
    probe = rclpy.create_node("soak")

    def keeper(topic: str) -> Any:
        return lambda data, info: heard[topic].append((info["source_timestamp"], data))

    for topic, kind in KINDS.items():
        probe.create_subscription(kind, topic, keeper(topic), 100, raw=True)
    executor = rclpy.get_global_executor()
    executor.add_node(probe)
    memory = []
    for second in tqdm(range(round(seconds)), unit="s", disable=None, leave=False):
        end = time.monotonic() + 1
        while time.monotonic() < end:
            executor.spin_once(1.0)
        if any(process.poll() is not None for process in nodes.values()):
            sys.exit("a node has ended")
        if second >= WARM_UP:
            memory.append([megabytes(process) for process in nodes.values()])
    read = {
        topic: [(sent, deserialize_message(data, KINDS[topic])) for sent, data in messages]
        for topic, messages in heard.items()
    }
    return read, np.array(memory)


def bare_steps(controller: Controller, states: list[VehicleState], pause: float) -> list[float]:
    """Time `Controller.step` alone. After a pause, as in a node, it finds the caches cold."""
    controller.reset()
    times = []
    for state in states:
        time.sleep(pause)
        started = time.perf_counter()
        controller.step(state)
        times.append(time.perf_counter() - started)
    return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=1.0, help="default 1")
    seconds = max(60 * parser.parse_args().minutes, 2 * WARM_UP)
    files = {"vehicle_file": shipped("sedan.yaml"), "path_file": shipped("track.csv")}
    vehicle, path = Vehicle.load(files["vehicle_file"]), ReferencePath.load(files["path_file"])
    road = Road(path)
    start = dict(
        zip(("initial_x", "initial_y", "initial_yaw"), road.start_pose(vehicle), strict=True)
    )
    parameters = {ALIGNMENT: files, CONTROLLER: files, SIMULATOR: files | start | {"period": 0.02}}
    with private_domain() as domain:
        os.environ.update(localhost_only(), ROS_DOMAIN_ID=str(domain))
        rclpy.init()
        nodes = {}
        try:
            for name, values in parameters.items():
                words = [*command(name), "--ros-args", "--log-level", "warn"]
                words += [word for key, one in values.items() for word in ("-p", f"{key}:={one}")]
                nodes[name] = subprocess.Popen(words, env=os.environ | {PARENT: str(os.getpid())})
            heard, memory = listen(nodes, seconds)
        finally:
            for process in nodes.values():
                process.send_signal(signal.SIGINT)
                process.wait()

    odom = {nanoseconds(one.header.stamp): (sent, one) for sent, one in heard["odom"]}
    answers = [(nanoseconds(one.header.stamp), sent) for sent, one in heard["tightened_trajectory"]]
    answered = [(odom[stamp], sent) for stamp, sent in answers if stamp in odom]
    steps = [[float(v.value) for v in one.status[0].values] for _, one in heard["controller_step"]]
    states = [read_state(one) for _, one in odom.values()]
    poses = np.array([(state.x, state.y, state.yaw) for state in states])
    clearance = np.min(road.clearances(vehicle, *poses.T))
    driven = np.hypot(*np.diff(poses[:, :2], axis=0).T).sum()
    rate = (len(states) - 1) / (states[-1].time - states[0].time)
    print(f"{seconds / 60:g} min, odometry at {rate:.1f} Hz, {driven / road.length:.1f} laps")
    print(f"minimum clearance {clearance:.3f} m\n\n{'ms':38}median    99th")
    controller, stepped = Controller(vehicle, path), [read_state(o[1]) for o, _ in answered]
    rows = {
        "bare step, back to back": bare_steps(controller, stepped, 0.0),
        "bare step, once a period": bare_steps(controller, stepped[:300], 0.05),
        "step inside the node": np.array(steps)[:, 0],
        "callback to publish": np.array(steps)[:, 1],
        "odometry published to answer published": [(s - o[0]) / 1e9 for o, s in answered],
    }
    figures = {name: 1e3 * np.percentile(times, [50, 99]) for name, times in rows.items()}
    for name, (median, worst) in figures.items():
        print(f"{name:38}{median:6.2f}  {worst:6.2f}")
    latency = figures["callback to publish"][1]
    for name in ("bare step, once a period", "bare step, back to back"):
        print(f"99th percentiles, callback to publish / {name}: {latency / figures[name][1]:.1f}")
    print(f"\n{'resident MB':22} at {WARM_UP:g} s  halfway      end")
    for name, column in zip(nodes, memory.T, strict=True):
        print(f"{name:22}{column[0]:8.1f} {column[len(column) // 2]:8.1f} {column[-1]:8.1f}")
    return int(clearance <= 0 or driven < road.length * (seconds >= 60))


if __name__ == "__main__":
    sys.exit(main())
