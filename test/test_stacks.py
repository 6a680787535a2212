"""The adapters and TF in closed loop, with each stack's own messages."""

import math
import signal
import sys
from functools import partial
from importlib.util import find_spec

import numpy as np
import pytest
from ros_support import LATCHED, RELIABLE, links, path, trajectory
from ros_support import ros as ros

# isort: split
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Path as PathMessage
from ros_driving import Driver, write_circle
from ros_stacks import (
    SMALL_CAR,
    drive,
    off_circle,
    read_ackermann,
    read_twist,
    small_car,
    start_stack,
    upstream,
    wait_for_commands,
)
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory

from suspkin_ros import Status


def test_an_f1tenth_car_laps_on_speed_and_steering_angle_alone(ros):
    kind = upstream("ackermann_msgs.msg").AckermannDriveStamped
    circle = write_circle(ros.folder / "circle.csv", 3.0, 0.4)
    parameters = {"path_file": circle, "base_link_offset": 0.0}  # this pose is the rear axle's
    start_stack(ros, "ackermann", {"odom": "/ego_racecar/odom"}, SMALL_CAR, **parameters)
    driver, commands = Driver(ros, "/ego_racecar/odom"), ros.collect(kind, "/drive")
    wait_for_commands(ros, driver, commands)
    car = small_car()

    history = drive(ros, driver, car, commands, read_ackermann, 9)
    assert sum(state.vx for state, _ in history) * 0.05 > 2 * math.pi * 3.0
    assert off_circle(history, 3.0) < 0.1
    limits = [(one.drive.acceleration, one.drive.steering_angle_velocity) for one in commands]
    assert np.min(limits) > 0


@pytest.mark.slow
@pytest.mark.parametrize("through_tf", [False, True], ids=["one frame", "map and odom"])
def test_a_twist_drive_follows_a_plan_to_its_end(ros, through_tf):
    """With TF, `map` lies 5 m from `odom` and is turned by a right angle, over two links."""
    angles = np.linspace(0, 2.5, 60)
    x, y = 4 * np.sin(angles), 4 - 4 * np.cos(angles)
    goal, frame = (x[-1], y[-1]), "odom"
    broadcast = list
    if through_tf:
        kind = upstream("tf2_msgs.msg").TFMessage
        (x, y), frame = (3 - y, 4 + x), "map"
        shift = links(("map", "site", (3, 4, 0), (0, 0, 0, 1))).transforms
        turn = links(("site", "odom", (0, 0, 0), (0, 0, 1, 1))).transforms
        ros.publisher(kind, "/tf_static", LATCHED).publish(kind(transforms=shift))
        broadcast = partial(ros.publisher(kind, "/tf").publish, kind(transforms=turn))

    start_stack(ros, "twist", {"reference_path": "plan"}, SMALL_CAR)
    driver, commands = Driver(ros), ros.collect(TwistStamped, "cmd_vel")
    plans = ros.publisher(PathMessage, "plan")

    def send():
        broadcast()
        plans.publish(path(zip(x, y, strict=True), frame))

    wait_for_commands(ros, driver, commands, "odom", send)
    car = small_car()

    history = drive(ros, driver, car, commands, read_twist, 8, "odom", broadcast)
    last, plan = history[-1]
    assert plan.status is Status.ARRIVED and math.dist((last.x, last.y), goal) < 0.15
    assert math.dist((plan.trajectory.x[0], plan.trajectory.y[0]), goal) < 0.15
    assert off_circle(history, 4.0) < 0.1 and driver.last.header.frame_id == "odom"


def test_the_simulator_broadcasts_its_pose(ros):
    messages = ros.collect(upstream("tf2_msgs.msg").TFMessage, "/tf")
    ros.start("vehicle_sim_node", initial_x=3, initial_yaw=1.0)
    (link,) = ros.until(lambda: messages)[0].transforms
    assert (link.header.frame_id, link.child_frame_id) == ("map", "base_link")
    place = link.transform
    assert (place.translation.x, place.rotation.z) == pytest.approx((3, math.sin(0.5)))


def speed_of(message):
    if hasattr(message, "drive"):
        return message.drive.speed
    return (
        message.longitudinal.velocity if hasattr(message, "lateral") else round(message.linear.x, 5)
    )


@pytest.mark.parametrize("stack", ["twist", "ackermann", "autoware"])
def test_an_adapter_stops_the_car_on_silence_on_handover_and_on_ctrl_c(ros, stack):
    kind, topic = Twist, "cmd_vel"
    if stack == "ackermann":
        kind, topic = upstream("ackermann_msgs.msg").AckermannDriveStamped, "drive"
    elif stack == "autoware":
        kind, topic = upstream("autoware_control_msgs.msg").Control, "control_cmd"
    node = f"{stack}_adapter_node"
    process = ros.start(node, stamped=False, use_sim_time=True)  # and no /clock
    commands, enable = ros.collect(kind, topic), ros.publisher(Bool, "enable", LATCHED)
    trajectories = ros.publisher(JointTrajectory, "tightened_trajectory", RELIABLE)

    def send(speed=2.0):
        columns = {"time": np.array([0.0, 100.0]), "x": [0, 200], "speed": [speed] * 2}
        columns |= {"steer": [0.1, 0.1], "acceleration": [0, 0]}
        trajectories.publish(trajectory(**columns))

    def commanded(speed):
        return lambda: commands and speed_of(commands[-1]) == speed

    ros.until(commanded(2), send)
    ros.until(commanded(0), lambda: send(math.nan))
    ros.until(lambda: ros.says(node, "stopping"))
    assert {speed_of(one) for one in commands} == {0, 2}

    ros.until(commanded(2), send)
    enable.publish(Bool(data=False))
    ros.until(lambda: commanded(0)() and ros.says(node, "disabled"))
    enable.publish(Bool(data=True))
    ros.until(commanded(2), send)
    process.send_signal(signal.SIGINT)
    ros.until(commanded(0))
    assert ros.wait(process) == 0


BROKEN_ADAPTER = """
from suspkin_ros.nodes import executables
from suspkin_ros.nodes.adapters.twist import TwistAdapter

TwistAdapter._on_applied = lambda *_: 1 / 0
executables.twist_adapter_node()
"""


def test_an_adapter_that_meets_an_error_stops_the_car_before_it_ends(ros):
    words = "--ros-args", "-p", "command_timeout:=60"
    process = ros.run(sys.executable, "-c", BROKEN_ADAPTER, *words)
    commands, applied = ros.collect(TwistStamped, "cmd_vel"), ros.publisher(TwistStamped, "applied")
    send = ros.publisher(JointTrajectory, "tightened_trajectory").publish
    plan = trajectory(speed=[2], steer=[0], acceleration=[0])
    ros.until(lambda: commands and commands[-1].twist.linear.x == 2, lambda: send(plan))
    ros.until(lambda: commands[-1].twist.linear.x == 0, lambda: applied.publish(commands[-1]))
    assert ros.wait(process) == 1 and "ZeroDivisionError" in ros.output(process)


@pytest.mark.parametrize("stack", ["ackermann", "autoware"])
def test_a_missing_message_package_is_named(ros, stack):
    package = "ackermann_msgs" if stack == "ackermann" else "autoware_control_msgs"
    if find_spec(package):
        pytest.skip(f"{package} is installed")
    process = ros.start(f"{stack}_adapter_node")
    assert ros.wait(process) == 2
    (line,) = ros.output(process).splitlines()
    assert package.replace("_", "-") in line
