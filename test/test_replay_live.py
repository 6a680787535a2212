"""A recorded lockstep run gives its answers again: offline, and from the nodes on real topics.

The bag is played from here with rclpy, a tick at a time, so that rosbag2 is not needed.
"""

import json
import os
import signal
import sys
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from ros_support import LATCHED, RELIABLE
from ros_support import ros as ros

# isort: split
from nav_msgs.msg import Odometry
from rclpy.serialization import deserialize_message
from recordings import read_csv, suspkin
from ros_driving import write_circle
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from suspkin_ros.messages.readers import nanoseconds

rosbag2 = pytest.importorskip("rosbags.rosbag2", reason="needs the `bags` extra")

ROS_DOMAINS = range(60, 79, 2)
LAUNCH = Path(__file__).parents[1] / "launch" / "replay.launch.py"
KINDS = {kind.__name__: kind for kind in (Odometry, JointState, JointTrajectory)}
ANSWERS = {"/tightened_trajectory": JointTrajectory, "/wheel_alignment": JointState}
SETTINGS = {"max_speed": 7.0, "margin_floor": 0.1}


@pytest.fixture
def recorded(ros):
    """The folder of a lap with noisy sensors, driven by the nodes."""
    circle, folder = write_circle(ros.folder / "circle.csv", 14.0, 2.5), ros.folder / "recorded"
    process = ros.run(
        *(sys.executable, "-m", "suspkin_ros", "closed-loop", "--lockstep", "--record"),
        *("--path", circle, "--params-file", ros.parameter_file(**SETTINGS)),
        *("--sensor-noise", 1, "-o", folder),
    )
    assert ros.wait(process) == 0, ros.output(process)
    return folder


@pytest.mark.slow
def test_a_bag_holds_the_latency_that_the_controller_planned_for(ros, capsys):
    """Here that differs from the simulator's by a setting; a late `/clock` does the same."""
    circle, folder = write_circle(ros.folder / "circle.csv", 14.0, 2.5), ros.folder / "late"
    process = ros.run(
        *(sys.executable, "-m", "suspkin_ros", "closed-loop", "--lockstep", "--record"),
        *("--path", circle, "--params-file", ros.parameter_file(assumed_latency=0.03)),
        *("--odometry-latency", 0.05, "-o", folder),
    )
    assert ros.wait(process) == 0, ros.output(process)
    _, text = suspkin(capsys, "replay", folder / "bag", "-o", ros.folder / "again")
    assert "the same as the recorded commands" in text


def ticks_of(bag):
    """Give the bag's messages by topic, for each stamp."""
    with rosbag2.Reader(bag) as reader:
        messages = [
            (one.topic, deserialize_message(data, KINDS[one.msgtype.rpartition("/")[2]]))
            for one, _, data in reader.messages()
        ]
    return [dict(tick) for _, tick in groupby(messages, lambda one: one[1].header.stamp)]


def play_twice_and_compare(ros, bag):
    ticks, clock = ticks_of(bag), ros.publisher(Clock, "/clock")
    inputs = {topic: message for topic, message in ticks[0].items() if topic not in ANSWERS}
    publishers = {
        topic: ros.publisher(type(message), topic, LATCHED if "reference" in topic else RELIABLE)
        for topic, message in inputs.items()
    }
    heard = {topic: ros.collect(kind, topic) for topic, kind in ANSWERS.items()}
    ros.until(lambda: all(one.get_subscription_count() for one in publishers.values()))
    ros.until(lambda: ros.health("mact_mpc_node") and ros.health("wheel_alignment_node"))
    assert len(ticks) > 150
    for tick in ticks[:100] * 2:
        stamp = tick["/odom"].header.stamp

        def publish(tick=tick, stamp=stamp):
            clock.publish(Clock(clock=stamp))
            for topic, message in tick.items():
                if topic in publishers:
                    publishers[topic].publish(message)

        def answers(stamp=stamp):
            found = {t: m for t, some in heard.items() for m in some if m.header.stamp == stamp}
            return len(found) == len(ANSWERS) and found

        for topic, message in ros.until(answers, publish).items():
            assert message == tick[topic], f"{topic} at {nanoseconds(stamp)} ns"
            heard[topic].clear()


@pytest.mark.slow
def test_replay_and_the_live_nodes_give_the_recorded_answers(ros, recorded, capsys):
    again = ros.folder / "again"
    options = "--params-file", recorded / "parameters.yaml", "-o", again
    status, text = suspkin(capsys, "replay", recorded / "bag", *options)
    assert status == 0 and "the same as the recorded commands" in text, text
    first, second = read_csv(recorded / "run.csv"), read_csv(again / "run.csv")
    names = [name for name in first if name.endswith(("_command", "_toe", "_camber"))]
    assert len(names) == 11 and np.ptp(first["rear_left_camber"]) > 0.005
    for name in ("time", "status", *names):
        np.testing.assert_array_equal(second[name], first[name], name)
    _, text = suspkin(capsys, "replay", recorded / "bag", "--max-speed", 3, "-o", again)
    assert "deg RMS" in text and "obeyed other commands" in text
    assert "choose another -o" in suspkin(capsys, "replay", recorded / "bag", "-o", recorded)[1]

    for executable in ("wheel_alignment_node", "mact_mpc_node"):
        ros.start(executable, use_sim_time=True, **SETTINGS)
    play_twice_and_compare(ros, recorded / "bag")


@pytest.fixture
def launch(ros):
    pytest.importorskip("ros2launch", reason="needs ros2launch, which comes with ROS 2")
    parameters = f"params_file:={ros.parameter_file(**SETTINGS)}"
    return lambda *arguments: ros.run("ros2", "launch", LAUNCH, parameters, *arguments)


def test_the_launched_nodes_give_the_recorded_answers_and_a_report(ros, launch, recorded):
    process = launch(f"path:={ros.folder / 'circle.csv'}", f"output:={ros.folder / 'live'}")
    ros.until(lambda: ros.health("recorder_node"))
    play_twice_and_compare(ros, recorded / "bag")
    os.killpg(process.pid, signal.SIGINT)  # as Ctrl-C in a terminal does
    assert ros.wait(process) == 0, ros.output(process)
    assert json.loads((ros.folder / "live/summary.json").read_text())["min_clearance"] > 0


def test_the_launch_names_a_missing_bag(ros, launch):
    process = launch(f"bag:={ros.folder / 'absent'}")
    assert ros.wait(process) != 0 and "absent: no such file or folder" in ros.output(process)


@pytest.fixture
def player():
    pytest.importorskip("ros2bag", reason="needs ros2bag, which comes with ROS 2")


def test_the_launch_plays_a_bag_reports_and_ends(ros, player, launch, recorded):
    files = f"bag:={recorded / 'bag'}", f"path:={ros.folder / 'circle.csv'}"
    process = launch(*files, f"output:={ros.folder / 'live'}")
    assert ros.wait(process) == 0, ros.output(process)
    assert json.loads((ros.folder / "live/summary.json").read_text())["distance"] > 50
