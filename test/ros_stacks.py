"""Closing the loop through a stack's adapter, with a car that reads only that stack's command."""

import math
import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from ros_support import grid, odometry

# isort: split
from ros_driving import PATIENT

from suspkin_ros import ReferencePath, Status, Vehicle
from suspkin_ros.common.files import shipped
from suspkin_ros.simulation.settings import SimulatorSettings
from suspkin_ros.simulation.simulator import Simulator

LAUNCH = Path(__file__).parents[1] / "launch"
SMALL_CAR = shipped("f1tenth.yaml")
SMALL_WHEELBASE = 0.3302


def upstream(module):
    return pytest.importorskip(module, reason=f"needs the ROS package {module.partition('.')[0]}")


def start_stack(ros, name, remappings, vehicle, namespace="", **parameters):
    """Use the stack's launch file where there is `ros2 launch`, and else start its two nodes."""
    if find_spec("launch_ros") and shutil.which("ros2"):
        own = ros.parameter_file(**PATIENT, **parameters)
        arguments = f"vehicle:={vehicle}", f"params_file:={own}", "use_sim_time:=true"
        arguments += (f"namespace:={namespace}",) * bool(namespace)
        ros.run("ros2", "launch", LAUNCH / f"{name}.launch.py", *arguments)
        return
    words = ["--params-file", shipped(f"params/{name}.yaml"), "-r", f"__ns:=/{namespace}"]
    words += [word for pair in remappings.items() for word in ("-r", ":=".join(pair))]
    for node in ("mact_mpc_node", f"{name.replace('nav2', 'twist')}_adapter_node"):
        ros.start(node, *words, vehicle_file=vehicle, use_sim_time=True, **PATIENT, **parameters)


def drive(ros, driver, car, commands, read, seconds, frame="map", before=lambda: None, gate=None):
    """Close the loop, and give the true states and the plans.

    `read` gives a command message's steering, signed acceleration and speed, as the stack's car
    would. The car keeps a command until the next. Its odometry has no lateral velocity.
    `gate` takes a command message, and gives the one that reaches the car.
    """
    history = []
    for _ in range(round(seconds / 0.05)):
        before()
        now, seen = car.truth(), len(commands)
        state = odometry(10 + now.time, now.x, now.y, now.yaw, now.vx, frame, yaw_rate=now.yaw_rate)
        plan = driver.ask(state)

        def answer(seen=seen, plan=plan):
            wanted = pytest.approx((plan.steer, plan.speed), abs=1e-5)
            return next((one for one in commands[seen:] if read(one)[::2] == wanted), 0)

        command = ros.until(answer)
        steer, acceleration, speed = read(gate(command) if gate else command)
        car.follow(car.time, [0, 1e9], [steer] * 2, [acceleration] * 2, [speed] * 2)
        car.advance(0.05)
        history.append((now, plan))
    return history


def wait_for_commands(ros, driver, commands, frame="map", before=lambda: None):
    """Stand at the origin until the controller drives and its commands get through."""
    plans = []

    def tick():
        before()
        plans.append(driver.step(vx=0.0, frame=frame))

    ros.until(lambda: plans and plans[-1].status is not Status.FAULT and commands, tick)


def small_car(**pose):
    """The 1:10 car, with a drive that takes only a speed."""
    return Simulator(Vehicle.load(SMALL_CAR), SimulatorSettings(speed_drive_lag=0.2), **pose)


def wall_costs():
    """Give an inflated costmap of a wall from x = 3 to 5 m, with its face at y = 0.1 m."""
    x, y = np.meshgrid(np.arange(0.025, 10, 0.05), np.arange(-1.975, 2, 0.05))
    away = np.hypot(np.maximum(abs(x - 4) - 1, 0), np.maximum(0.1 - y, 0))
    return grid(np.select([away == 0, away < 0.3, away < 3], [100, 99, 50]), (0.0, -2.0, 0.0))


def wall_gap(history):
    """Give the small car's least distance from that wall's face, while it is beside it."""
    side = np.linspace(-0.125, SMALL_WHEELBASE + 0.125, 12) + 0.155j
    points = np.ravel([complex(s.x, s.y) + side * np.exp(1j * s.yaw) for s, _ in history])
    return 0.1 - points.imag[abs(points.real - 4) <= 1].max()


def read_ackermann(message):
    return message.drive.steering_angle, 0.0, message.drive.speed


def read_twist(message):
    """As ros2_control's steering controllers do: a speed of zero centres the wheels."""
    speed, yaw_rate = message.twist.linear.x, message.twist.angular.z
    return math.atan(yaw_rate * SMALL_WHEELBASE / speed) if speed else 0.0, 0.0, speed


def off_circle(history, radius):
    return max(abs(math.hypot(state.x, state.y - radius) - radius) for state, _ in history)


def turn_of(file):
    """Give a shipped manoeuvre as x, y, the car's yaw and its speed, and its last pose."""
    path = ReferencePath.load(shipped(file))
    chords = np.diff(path.x + 1j * path.y) * np.copysign(1, path.speed[1:])
    yaw = np.angle(np.r_[chords[0], chords])
    last = yaw[-1] + np.angle(chords[-1] / chords[-2]) / 2
    return np.c_[path.x, path.y, yaw, path.speed], (path.x[-1], path.y[-1], last)


def assert_at(state, pose):
    assert math.dist((state.x, state.y), pose[:2]) < 0.1
    assert abs(math.remainder(state.yaw - pose[2], math.tau)) < math.radians(2)
